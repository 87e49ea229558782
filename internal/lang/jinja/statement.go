package jinja

import "slices"

func (p *parser) template() statement {
	p.scan()
	return p.body(token{})
}

// body parses statements up to a tag that is one of ends, whose name it leaves
// as the next token. With no ends, it parses to the end of the file.
func (p *parser) body(opener token, ends ...string) statement {
	if p.blocks > maxBlocks {
		panic(failAt(opener.line, "tags are nested deeper than the limit of %d levels", maxBlocks))
	}
	p.blocks++
	defer func() { p.blocks-- }()

	var parts []statement
	for {
		t := p.next()
		if t.kind == tokenEOF && len(ends) > 0 {
			panic(failAt(opener.line, "%s has no %s", opener.text, ends[0]))
		}
		if t.kind == tokenEOF || t.is("{%") && p.peek().is(ends...) {
			break
		}
		parts = append(parts, p.statement(t))
	}
	return func(s *scope) flow {
		for _, part := range parts {
			if f := part(s); f != flowOn {
				return f
			}
		}
		return flowOn
	}
}

// innerBody parses a body that has a scope of its own, with the tag that ends it.
func (p *parser) innerBody(opener token, jumps *bool, ends ...string) (body statement, end string) {
	p.expect("%}")
	nested, outerJumps := p.nested, p.jumps
	p.nested, p.jumps = true, jumps
	body = p.body(opener, ends...)
	p.nested, p.jumps = nested, outerJumps
	return body, p.word()
}

func (p *parser) statement(t token) statement {
	switch {
	case t.kind == tokenText:
		return func(s *scope) flow {
			s.at(t.line)
			s.write(t.text, true)
			return flowOn
		}
	case t.is("{{"):
		value := p.tuple(p.conditional)
		p.expect("}}")
		return func(s *scope) flow {
			v := value(s)
			s.at(t.line)
			s.write(s.printed(v), false)
			return flowOn
		}
	}
	tag := p.blockTag(p.peek())
	p.expect("%}")
	return tag
}

func (p *parser) blockTag(t token) statement {
	switch p.word() {
	case "if":
		return p.ifTag(t)
	case "for":
		return p.forTag(t)
	case "set":
		return p.setTag(t)
	case "macro":
		return p.macroTag(t)
	case "load_yaml":
		p.expect("as")
		name := p.newName()
		body, _ := p.innerBody(t, nil, "endload")
		return func(s *scope) flow {
			text := s.capture(body, s.inner())
			s.at(t.line)
			s.set(name, s.loadYAML(text))
			return flowOn
		}
	case "do":
		value := p.tuple(p.conditional)
		return func(s *scope) flow {
			value(s)
			return flowOn
		}
	case "break":
		return p.jump(t, flowBreak)
	case "continue":
		return p.jump(t, flowContinue)
	case "elif", "else", "endif", "endfor", "endset", "endmacro", "endload", "endraw":
		panic(failAt(t.line, "invalid Jinja: %s does not belong to the tag that is open here", t.text))
	}
	panic(refuseAt(t.line, "the tag %q", t.text))
}

func (p *parser) jump(t token, f flow) statement {
	if p.jumps == nil {
		panic(failAt(t.line, "%s must stand directly in a for loop", t.text))
	}
	*p.jumps = true
	return func(*scope) flow { return f }
}

func (p *parser) ifTag(t token) statement {
	type branch struct {
		line      int
		condition expression
		body      statement
	}
	var branches []branch
	for word := "if"; word != "endif"; word = p.word() {
		b, ends := branch{line: p.peek().line, condition: constant(true)}, []string{"endif"}
		if word != "else" {
			b.condition, ends = p.tuple(p.or), append(ends, "elif", "else")
		}
		p.expect("%}")
		b.body = p.body(t, ends...)
		branches = append(branches, b)
	}
	return func(s *scope) flow {
		for _, b := range branches {
			if s.holds(b.condition, b.line) {
				return b.body(s)
			}
		}
		return flowOn
	}
}

func (p *parser) forTag(t token) statement {
	assign := p.targets(p.variable)
	p.expect("in")
	items := p.tuple(p.or)
	var condition expression
	if p.accept("if") {
		condition = p.conditional()
	}
	if p.accept("recursive") {
		panic(refuseAt(t.line, "a recursive loop"))
	}
	var jumps bool
	var otherwise statement
	body, end := p.innerBody(t, &jumps, "endfor", "else")
	if end == "else" {
		if jumps { // Jinja would also run the else when no pass reached the end of the body.
			panic(refuseAt(t.line, "else on a loop with break or continue"))
		}
		otherwise, _ = p.innerBody(t, nil, "endfor")
	}

	return func(s *scope) flow {
		bound := func(item any) *scope {
			inner := s.inner()
			s.at(t.line)
			assign(inner, item)
			return inner
		}
		source := items(s)
		s.at(t.line)
		if condition != nil {
			source = keep(s.iterate(source), func(item any) bool { return bound(item).holds(condition, t.line) })
		}
		l := &loop{source: source, items: s.iterate(source)}
		for item, ok := l.next(); ok; item, ok = l.next() {
			inner := bound(item)
			inner.set("loop", l)
			if body(inner) == flowBreak {
				break
			}
		}
		if l.index == 0 && otherwise != nil {
			otherwise(s.inner())
		}
		return flowOn
	}
}

func (p *parser) setTag(t token) statement {
	var assign func(*scope, any)
	if p.peek().kind == tokenWord && p.tokens[1].is(".") {
		owner := p.word()
		p.expect(".")
		name := p.word()
		assign = func(s *scope, v any) {
			ns, ok := s.defined(s.lookup(owner)).(namespace)
			if !ok {
				panic(s.fail("set can change %s.%s only if %[1]s is a namespace()", owner, name))
			}
			ns[name] = v
		}
	} else {
		assign = p.targets(p.newName)
	}

	var value expression
	switch {
	case p.accept("="):
		value = p.tuple(p.conditional)
	case p.accept("|"):
		panic(refuseAt(t.line, "a filter on a set block"))
	default:
		body, _ := p.innerBody(t, nil, "endset")
		value = func(s *scope) any { return s.capture(body, s.inner()) }
	}
	return func(s *scope) flow {
		v := value(s)
		s.at(t.line)
		assign(s, v)
		return flowOn
	}
}

// targets parses `a`, `a, b` or `(a, b)`, and returns what assigns to them.
func (p *parser) targets(name func() string) func(*scope, any) {
	enclosed := p.accept("(")
	names := []string{name()}
	for p.accept(",") {
		if p.peek().is("(") {
			panic(refuseAt(p.peek().line, "nested unpacking"))
		}
		names = append(names, name())
	}
	if enclosed {
		p.expect(")")
	}
	if len(names) == 1 {
		return func(s *scope, v any) { s.set(names[0], v) }
	}
	return func(s *scope, v any) {
		items := s.items(v)
		if len(items) != len(names) {
			panic(s.fail("cannot unpack %d values into %d names", len(items), len(names)))
		}
		for i, name := range names {
			s.set(name, items[i])
		}
	}
}

// variable parses a name that is about to be given a value.
func (p *parser) variable() string {
	line, name := p.peek().line, p.word()
	if _, isConstant := constants[name]; isConstant || slices.Contains(jinjaNames, name) || name == "loop" {
		panic(failAt(line, "the name %q belongs to Jinja; choose another", name))
	}
	return name
}

// newName is like variable, for a name that a tag such as set or macro adds to the current scope. It records the name
// in p.assigned.
func (p *parser) newName() string {
	name := p.variable()
	p.assigned[name] = true
	return name
}

func (p *parser) macroTag(t token) statement {
	if p.nested {
		panic(refuseAt(t.line, "a macro inside a loop, a macro or a set block"))
	}
	m := macro{name: p.newName()}
	p.expect("(")
	p.each(")", func() {
		if p.peek().is(m.params...) {
			panic(p.unexpected("a new name"))
		}
		m.params = append(m.params, p.variable())
		if len(m.defaults) > 0 || p.peek().is("=") {
			p.expect("=")
			m.defaults = append(m.defaults, p.conditional())
		}
	})
	m.body, _ = p.innerBody(t, nil, "endmacro")
	return func(s *scope) flow {
		s.set(m.name, m.in(s))
		return flowOn
	}
}
