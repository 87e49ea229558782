package jinja

// Precedence has no bearing on what is valid, so all binary operators are read alike.

// expr reads an expression, with any inline if.
func (in *inspector) expr() {
	defer in.restoreDepth(in.descend())
	in.operation()
	for in.accept("if") {
		if in.operation(); in.accept("else") {
			in.expr()
		}
	}
}

// operation reads operands and the operators between them.
func (in *inspector) operation() {
	for mayNegate := true; ; {
		for mayNegate && in.peek().is("not") {
			in.next()
		}
		in.operand()
		mayNegate = in.peek().is("and", "or")
		if mayNegate || in.peek().is("+", "-", "*", "/", "//", "%", "**", "~", "==", "!=", "<", "<=", ">", ">=", "in") {
			in.next()
		} else if !in.accept("not", "in") {
			return
		}
	}
}

// operand reads a value with its signs, filters and tests.
func (in *inspector) operand() {
	for in.peek().is("-", "+") {
		in.next()
	}
	in.atom()
	in.accessors()
	for {
		switch {
		case in.accept("|"):
			in.filterCall()
		case in.accept("is"):
			in.testCall()
		case in.accept("("):
			in.callArguments()
		default:
			return
		}
	}
}

func (in *inspector) atom() {
	switch t := in.peek(); {
	case t.isString():
		for in.peek().isString() {
			in.next()
		}
	case t.kind == tokenWord, t.kind == tokenLiteral:
		in.next()
	case in.accept("("):
		in.separated(")", in.expr)
	case in.accept("["):
		in.separated("]", in.expr)
	case in.accept("{"):
		in.separated("}", func() {
			in.expr()
			in.need(":")
			in.expr()
		})
	default:
		in.fail("expected a value")
	}
}

// accessors reads the attributes, subscripts and calls after a value.
func (in *inspector) accessors() {
	for {
		switch {
		case in.accept("."):
			if t := in.peek(); t.kind == tokenLiteral && !t.isString() {
				in.next()
			} else {
				in.name()
			}
		case in.accept("["):
			in.separated("]", in.indexOrSlice)
		case in.accept("("):
			in.callArguments()
		default:
			return
		}
	}
}

func (in *inspector) indexOrSlice() {
	if !in.peek().is(":") {
		in.expr()
	}
	for colons := 0; colons < 2 && in.accept(":"); colons++ {
		if !in.peek().is(":", ",", "]") {
			in.expr()
		}
	}
}

// callArguments reads on from after the opening parenthesis.
func (in *inspector) callArguments() {
	named := false
	in.separated(")", func() {
		switch {
		case in.accept("*"), in.accept("**"):
			named = true
		case in.peek().kind == tokenWord && in.tokens[1].is("="):
			named = true
			in.tokens = in.tokens[2:]
		case named:
			in.fail("an argument without a name follows one with a name")
		}
		in.expr()
	})
}

func (in *inspector) dottedName() {
	for in.name(); in.accept("."); {
		in.name()
	}
}

func (in *inspector) filterCall() {
	if in.dottedName(); in.accept("(") {
		in.callArguments()
	}
}

func (in *inspector) testCall() {
	in.accept("not")
	in.dottedName()
	switch t := in.peek(); {
	case in.accept("("):
		in.callArguments()
	case t.kind == tokenLiteral, t.is("[", "{"), t.kind == tokenWord && !t.is("else", "or", "and"):
		// One argument needs no parentheses.
		in.atom()
		in.accessors()
	}
}

// bareTuple reads one item, or several with commas and no parentheses.
func (in *inspector) bareTuple(item func()) {
	for item(); in.accept(",") && !in.peek().is("}}", "%}"); {
		item()
	}
}

// target reads what set, for and with assign to.
func (in *inspector) target() {
	in.bareTuple(func() {
		if in.peek().is("(") {
			in.atom()
		} else {
			in.dottedName()
		}
	})
}
