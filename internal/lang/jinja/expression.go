package jinja

import "github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"

var constants = map[string]any{"true": true, "True": true, "false": false, "False": false, "none": nil, "None": nil}

func constant(v any) expression {
	return func(s *scope) any {
		s.spend(1)
		return v
	}
}

// The functions below parse expressions, in order from the lowest precedence to the highest.

func (p *parser) tuple(item func() expression) expression {
	line := p.peek().line
	items := []expression{item()}
	if !p.peek().is(",") {
		return items[0]
	}
	for p.accept(",") && !p.peek().is(")", "}}", "%}") {
		items = append(items, item())
	}
	return func(s *scope) any { return tuple(s.all(items, line)) }
}

// all evaluates the items of a list, a tuple or a mapping.
func (s *scope) all(items []expression, line int) []any {
	values := make([]any, len(items))
	for i, item := range items {
		v := item(s)
		s.at(line)
		values[i] = s.defined(v)
	}
	return values
}

func (p *parser) conditional() expression {
	defer p.restoreDepth(p.depth)
	p.deeper()
	e := p.or()
	for line := p.peek().line; p.accept("if"); p.deeper() {
		then, condition := e, p.or()
		otherwise := constant(undefined{what: "the result of an if with no else", blank: true})
		if p.accept("else") {
			otherwise = p.conditional()
		}
		e = func(s *scope) any {
			if s.holds(condition, line) {
				return then(s)
			}
			return otherwise(s)
		}
	}
	return e
}

func (p *parser) or() expression  { return p.chain(p.and, "or") }
func (p *parser) and() expression { return p.chain(p.not, "and") }

func (p *parser) not() expression {
	line := p.peek().line
	if !p.accept("not") {
		return p.comparison()
	}
	defer p.restoreDepth(p.depth)
	p.deeper()
	operand := p.not()
	return func(s *scope) any { return !s.holds(operand, line) }
}

func (p *parser) comparison() expression {
	first, line := p.sum(), p.peek().line
	var operators []string
	var operands []expression
	for {
		if p.accept("not", "in") {
			operators = append(operators, "not in")
		} else if p.peek().is("==", "!=", "<", "<=", ">", ">=", "in") {
			operators = append(operators, p.next().text)
		} else {
			break
		}
		operands = append(operands, p.sum())
	}
	if len(operands) == 0 {
		return first
	}
	return func(s *scope) any {
		left := first(s)
		for i, operand := range operands {
			right := operand(s)
			if s.at(line); !s.compare(operators[i], left, right) {
				return false
			}
			left = right
		}
		return true
	}
}

func (p *parser) sum() expression     { return p.chain(p.concat, "+", "-") }
func (p *parser) concat() expression  { return p.chain(p.product, "~") }
func (p *parser) product() expression { return p.chain(p.power, "*", "/", "//", "%") }
func (p *parser) power() expression   { return p.chain(p.filtered, "**") }

// chain parses operands joined by operators that group to the left.
func (p *parser) chain(operand func() expression, operators ...string) expression {
	defer p.restoreDepth(p.depth)
	e := operand()
	for ; p.peek().is(operators...); p.deeper() {
		op := p.next()
		left, right := e, operand()
		e = func(s *scope) any {
			a := left(s)
			if op.kind == tokenWord {
				if s.at(op.line); s.truth(a) == (op.text == "or") {
					return a
				}
				return right(s)
			}
			b := right(s)
			s.at(op.line)
			return s.binary(op.text, a, b)
		}
	}
	return e
}

func (p *parser) filtered() expression {
	defer p.restoreDepth(p.depth)
	for e := p.signed(); ; p.deeper() {
		switch {
		case p.accept("|"):
			e = p.filter(e)
		case p.accept("is"):
			e = p.test(e)
		default:
			return e
		}
	}
}

func (p *parser) filter(operand expression) expression {
	line, name := p.peek().line, p.word()
	f := filterNamed(name, line)
	return apply(f, name, operand, p.arguments(), line)
}

func (p *parser) test(operand expression) expression {
	negated := p.accept("not")
	line, name := p.peek().line, p.word()
	f := testNamed(name, line)
	var args func(*scope) arguments
	if t := p.peek(); t.kind == tokenLiteral || t.is("[", "{") || t.kind == tokenWord && !t.is("else", "or", "and") {
		if t.is("if", "is", "in", "not") { // Jinja would take the keyword for the test's argument.
			panic(failAt(line, "invalid Jinja: put parentheses around the test %q before %q", name, t.text))
		}
		only := p.postfix() // as in `n is divisibleby 3`
		args = func(s *scope) arguments { return arguments{positional: []any{only(s)}} }
	} else {
		args = p.arguments()
	}
	e := apply(f, name, operand, args, line)
	return func(s *scope) any { return s.holds(e, line) != negated }
}

func apply(f builtin, name string, operand expression, args func(*scope) arguments, line int) expression {
	return func(s *scope) any {
		v, a := operand(s), args(s)
		s.at(line)
		return f.call(s.run, name, v, a)
	}
}

func (p *parser) signed() expression {
	if !p.peek().is("-", "+") {
		return p.postfix()
	}
	defer p.restoreDepth(p.depth)
	p.deeper()
	op := p.next()
	operand := p.signed()
	return func(s *scope) any {
		v := operand(s)
		s.at(op.line)
		return s.unary(op.text, v)
	}
}

func (p *parser) postfix() expression {
	defer p.restoreDepth(p.depth)
	for e := p.primary(); ; p.deeper() {
		operand, line := e, p.peek().line
		switch {
		case p.accept("."):
			e = p.member(operand, line)
		case p.accept("["):
			e = p.subscript(operand, line)
		case p.peek().is("("):
			args := p.arguments()
			e = func(s *scope) any {
				v, a := operand(s), args(s)
				s.at(line)
				f, ok := s.defined(v).(function)
				if !ok {
					panic(s.fail("%s cannot be called", kind(v)))
				}
				return f(s.run, a)
			}
		default:
			return e
		}
	}
}

// member parses what follows a dot: an index, a method call or an attribute.
func (p *parser) member(operand expression, line int) expression {
	if n, ok := p.peek().value.(int64); ok {
		p.next()
		return item(operand, constant(n), line)
	}
	name := p.word()
	if p.peek().is("(") {
		args := p.arguments()
		return func(s *scope) any {
			v, a := operand(s), args(s)
			s.at(line)
			return s.method(v, name).call(s.run, name, v, a)
		}
	}
	return func(s *scope) any {
		v := operand(s)
		s.at(line)
		return s.attribute(v, name)
	}
}

func item(operand, key expression, line int) expression {
	return func(s *scope) any {
		v, k := operand(s), key(s)
		s.at(line)
		return s.item(v, k)
	}
}

func (p *parser) subscript(operand expression, line int) expression {
	bounds := []expression{constant(nil), constant(nil), constant(nil)}
	if !p.peek().is(":") {
		if bounds[0] = p.conditional(); p.accept("]") {
			return item(operand, bounds[0], line)
		}
	}
	for i := 1; i < len(bounds) && p.accept(":"); i++ {
		if !p.peek().is(":", "]") {
			bounds[i] = p.conditional()
		}
	}
	p.expect("]")
	return func(s *scope) any {
		v, b := operand(s), s.all(bounds, line)
		return s.slice(v, b[0], b[1], b[2])
	}
}

// arguments parses a list of arguments in parentheses, if one comes next.
func (p *parser) arguments() func(*scope) arguments {
	var values []expression
	var names []string
	if p.accept("(") {
		p.each(")", func() {
			switch t := p.peek(); {
			case t.is("*", "**"):
				panic(refuseAt(t.line, "%s before an argument", t.text))
			case t.kind == tokenWord && p.tokens[1].is("=") && !t.is(names...):
				names = append(names, p.word())
				p.expect("=")
			case len(names) > 0:
				panic(p.unexpected("a new named argument"))
			}
			values = append(values, p.conditional())
		})
	}
	return func(s *scope) arguments {
		all := make([]any, len(values))
		for i, value := range values {
			all[i] = value(s)
		}
		split := len(all) - len(names)
		return arguments{positional: all[:split], names: names, named: all[split:]}
	}
}

func (p *parser) primary() expression {
	t := p.peek()
	var items []expression
	switch {
	case t.kind == tokenLiteral:
		return p.literal()
	case t.kind == tokenWord:
		if v, ok := constants[p.word()]; ok {
			return constant(v)
		}
		return func(s *scope) any {
			s.at(t.line)
			return s.lookup(t.text)
		}
	case p.accept("(", ")"):
		return constant(tuple{})
	case p.accept("("):
		e := p.tuple(p.conditional)
		p.expect(")")
		return e
	case p.accept("["):
		p.each("]", func() { items = append(items, p.conditional()) })
		return func(s *scope) any {
			s.at(t.line)
			return &list{s.all(items, t.line)}
		}
	case p.accept("{"):
		p.each("}", func() {
			key := p.conditional()
			p.expect(":")
			items = append(items, key, p.conditional())
		})
		return func(s *scope) any {
			s.at(t.line)
			m, values := saltyaml.NewMap(), s.all(items, t.line)
			for i := 0; i < len(values); i += 2 {
				m.Set(s.key(values[i]), values[i+1])
			}
			return m
		}
	}
	panic(p.unexpected("a value"))
}

// literal parses a number, or strings that stand side by side.
func (p *parser) literal() expression {
	if _, ok := p.peek().value.(string); !ok {
		return constant(p.next().value)
	}
	var joined []byte
	for text, ok := p.peek().value.(string); ok; text, ok = p.peek().value.(string) {
		joined = append(joined, text...)
		p.next()
	}
	return constant(string(joined))
}
