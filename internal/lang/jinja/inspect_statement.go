package jinja

import (
	"fmt"
	"strings"
)

// body reads the body of the block that opener starts, up to one of the tags in ends. The last of ends is the block's
// closing tag, and the others continue it, as else does. With no ends, it reads to the end of the file. It returns what
// the body writes, and the name of the tag at which it stopped.
func (in *inspector) body(opener token, ends ...string) (pieces []piece, end string) {
	defer in.restoreDepth(in.descend())
	for {
		in.stopAtLexFault()
		t := in.next()
		in.tagLine = t.line
		switch {
		case t.kind == tokenEOF && len(ends) == 0:
			return pieces, ""
		case t.kind == tokenEOF:
			panic(&SyntaxError{Line: opener.line, Cause: fmt.Sprintf("{%% %s %%} has no {%% %s %%}", opener.text, ends[len(ends)-1])})
		case t.kind == tokenText:
			pieces = append(pieces, piece{text: t.text, line: t.line})
		case t.is("{{"):
			in.bareTuple(in.expr)
			in.need("}}")
			pieces = append(pieces, unknownAt(t)...)
		case in.peek().is(ends...):
			return pieces, in.next().text
		case in.peek().is(closingTags...) && len(ends) > 0:
			in.fail(fmt.Sprintf("expected {%% %s %%} for the {%% %s %%} on line %d", ends[len(ends)-1], opener.text, opener.line))
		case in.peek().is(closingTags...):
			in.fail("this tag belongs to no open block")
		default:
			pieces = append(pieces, in.tagContent()...)
			in.need("%}")
		}
	}
}

var closingTags = strings.Fields(`elif else endif endfor endset endwith endmacro endcall endfilter endblock
	endautoescape endload endprofile endraw`)

// block ends the tag in progress, and reads the body after it.
func (in *inspector) block(opener token, ends ...string) ([]piece, string) {
	in.accept(":")
	in.need("%}")
	return in.body(opener, ends...)
}

// optionalBlock is block for a body that a rendering may leave out.
func (in *inspector) optionalBlock(opener token, ends ...string) ([]piece, string) {
	defer func(certain bool) { in.certain = certain }(in.certain)
	in.certain = false
	return in.block(opener, ends...)
}

// tagContent reads a statement up to its last %}, and returns what it writes.
func (in *inspector) tagContent() (pieces []piece) {
	tag := in.peek()
	switch in.name() {
	case "if":
		return in.ifBlock(tag)
	case "for":
		return in.forBlock(tag)
	case "break", "continue":
		return []piece{{jump: true}}
	case "set":
		in.assignment(tag)
	case "do":
		in.bareTuple(in.expr)
	case "print":
		in.itemsToTagEnd(in.expr)
		return unknownAt(tag)
	case "with":
		in.itemsToTagEnd(func() {
			in.target()
			in.need("=")
			in.expr()
		})
		pieces, _ = in.block(tag, "endwith")
	case "autoescape":
		in.expr()
		pieces, _ = in.block(tag, "endautoescape")
	case "profile":
		in.need("as")
		in.expr()
		pieces, _ = in.block(tag, "endprofile")
	case "load_yaml", "load_json", "load_text":
		in.need("as")
		in.target()
		in.block(tag, "endload")
	case "macro":
		in.name()
		in.need("(")
		in.parameters()
		in.optionalBlock(tag, "endmacro")
	case "call":
		if in.accept("(") {
			in.parameters()
		}
		in.expr()
		in.optionalBlock(tag, "endcall")
		return unknownAt(tag)
	case "filter":
		for in.filterCall(); in.accept("|"); {
			in.filterCall()
		}
		in.block(tag, "endfilter")
		return unknownAt(tag)
	case "block":
		name := in.name()
		in.accept("scoped")
		in.accept("required")
		in.optionalBlock(tag, "endblock")
		in.accept(name)
		return unknownAt(tag)
	case "extends":
		in.extends = true
		in.expr()
	case "include":
		in.load(tag)
		return unknownAt(tag)
	case "import", "from", "import_yaml", "import_json", "import_text":
		in.load(tag)
	default:
		panic(&SyntaxError{Line: tag.line, Cause: "neither Jinja nor Salt has this tag", Found: tag.text})
	}
	return pieces
}

// itemsToTagEnd calls item for each of the comma-separated items in the rest of a tag, which may have none.
func (in *inspector) itemsToTagEnd(item func()) {
	if !in.peek().is("%}") {
		in.bareTuple(item)
	}
}

func (in *inspector) ifBlock(tag token) []piece {
	var choice piece
	var branch []piece
	end := "elif"
	for end == "elif" {
		in.bareTuple(in.operation)
		branch, end = in.optionalBlock(tag, "elif", "else", "endif")
		choice.branches = append(choice.branches, branch)
	}
	choice.branches = append(choice.branches, in.elseBlock(tag, end, "endif"))
	return []piece{choice}
}

func (in *inspector) forBlock(tag token) []piece {
	in.target()
	in.need("in")
	in.bareTuple(in.operation)
	if in.accept("if") {
		in.expr()
	}
	recursive := in.accept("recursive")
	body, end := in.optionalBlock(tag, "else", "endfor")
	otherwise := in.elseBlock(tag, end, "endfor")
	if recursive {
		return unknownAt(tag)
	}
	return []piece{{branches: [][]piece{body}, loop: true}, {branches: [][]piece{otherwise, nil}}}
}

// elseBlock reads the last branch of a block, if the branch before it ended at an else.
func (in *inspector) elseBlock(tag token, endedAt, end string) (pieces []piece) {
	if endedAt == "else" {
		pieces, _ = in.optionalBlock(tag, end)
	}
	return pieces
}

func (in *inspector) assignment(tag token) {
	if in.target(); in.accept("=") {
		in.bareTuple(in.expr)
		return
	}
	if !in.peek().is("|", ":", "%}") {
		in.fail(`expected "="`)
	}
	for in.accept("|") {
		in.filterCall()
	}
	in.block(tag, "endset")
}

// parameters reads on from after the opening parenthesis.
func (in *inspector) parameters() {
	in.separated(")", func() {
		if in.name(); in.accept("=") {
			in.expr()
		}
	})
}

// load reads a tag that loads another template.
func (in *inspector) load(tag token) {
	before := in.tokens
	in.expr()
	name, literal := before[0].value.(string)
	literal = literal && len(before)-len(in.tokens) == 1
	load := Import{Tag: tag.text, Name: name, Line: tag.line, First: !in.loads}

	switch tag.text {
	case "include":
		load.Optional = in.accept("ignore", "missing")
		in.contextClause()
	case "from":
		in.need("import")
		for !in.contextClause() {
			if in.name(); in.accept("as") {
				in.name()
			}
			if in.contextClause() || !in.accept(",") {
				break
			}
		}
	default:
		in.need("as")
		in.name()
		in.contextClause()
	}
	in.loads = true
	if literal && in.certain {
		in.imports = append(in.imports, load)
	}
}

func (in *inspector) contextClause() bool {
	return in.accept("with", "context") || in.accept("without", "context")
}
