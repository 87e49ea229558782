package jinja

import "slices"

// The parser compiles a template into these functions.
type (
	expression func(*scope) any
	statement  func(*scope) flow
)

// flow says how a statement ended.
type flow int

const (
	flowOn flow = iota
	flowBreak
	flowContinue
)

type parser struct {
	lexer
	assigned map[string]bool
	blocks   int   // open block tags
	depth    int   // of the expression in progress
	nested   bool  // not in the template's own scope
	jumps    *bool // whether the open loop has break or continue; nil outside a loop
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEOF {
		p.tokens = p.tokens[1:]
	}
	return t
}

// is reports whether the token is one of the given words or symbols.
func (t token) is(texts ...string) bool {
	return (t.kind == tokenWord || t.kind == tokenSymbol) && slices.Contains(texts, t.text)
}

// accept takes the given words or symbols if they all come next.
func (p *parser) accept(texts ...string) bool {
	for i, text := range texts {
		if !p.tokens[i].is(text) {
			return false
		}
	}
	p.tokens = p.tokens[len(texts):]
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		panic(p.unexpected(text))
	}
}

func (p *parser) word() string {
	if p.peek().kind != tokenWord {
		panic(p.unexpected("a name"))
	}
	return p.next().text
}

func (p *parser) unexpected(want string) *Error {
	return failAt(p.peek().line, "invalid Jinja: expected %s, found %s", want, p.peek().text)
}

// each calls item for each of the comma-separated items before closer.
func (p *parser) each(closer string, item func()) {
	for !p.accept(closer) {
		if item(); !p.peek().is(closer) && !p.accept(",") {
			panic(p.unexpected("a comma or " + closer))
		}
	}
}

// deeper counts one more level of an expression.
func (p *parser) deeper() {
	if p.depth++; p.depth > maxDepth {
		panic(failAt(p.peek().line, "an expression passes the limit of %d levels", maxDepth))
	}
}

// restoreDepth is deferred by whatever calls deeper.
func (p *parser) restoreDepth(depth int) { p.depth = depth }
