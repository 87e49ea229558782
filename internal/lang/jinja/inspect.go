package jinja

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Outline is what can be known of a template without rendering it.
type Outline struct {
	// Imports are the templates that are always loaded, and whose names are string literals.
	Imports []Import
	// Lines are the lines that the template may write, without the blank ones. If they cannot be worked out, there is
	// one line whose text is Unknown.
	Lines []Line
}

// Import is a tag that loads another template.
type Import struct {
	// Tag is import, from, include, import_yaml, import_json or import_text.
	Tag  string
	Name string
	Line int
	// Optional is set by "ignore missing".
	Optional bool
	// First is whether no tag before this one can have loaded a template.
	First bool
}

// SyntaxError is a fault for which Jinja refuses a template.
type SyntaxError struct {
	Line int
	// Cause quotes nothing of the template but Jinja's own keywords and delimiters.
	Cause string
	// Found is the name or the symbol at which the fault shows, if any. It may be part of a secret.
	Found string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// ErrUndecided is for a template that Inspect cannot read, though Jinja might.
var ErrUndecided = errors.New("only Jinja can tell whether the template is valid")

// Jinja takes any of Unicode's spaces around raw and endraw, and the lexer only the usual ones.
var unusualRaw = regexp.MustCompile(`[\v\x1c-\x1f[:^ascii:]]\s*(end)?raw\s*[-+]?%\}|\{%[-+]?\s*(end)?raw\s*[\v\x1c-\x1f[:^ascii:]]`)

// Inspect checks the syntax of source, which must have LF line ends, against the whole grammar of Jinja with Salt's
// extensions. An error is a *SyntaxError or ErrUndecided.
//
// It accepts a few things that Jinja refuses, such as an unknown filter, but never refuses what Jinja accepts.
func Inspect(source string, opts Options) (outline *Outline, err error) {
	if strings.Contains(source, "raw") && unusualRaw.MatchString(source) {
		return nil, ErrUndecided
	}
	// The inspector reports errors by panicking, and they are recovered here.
	defer func() {
		switch p := recover().(type) {
		case nil:
		case *SyntaxError:
			outline, err = nil, p
		case tooDeep:
			outline, err = nil, ErrUndecided
		default:
			panic(p)
		}
	}()

	in := inspector{certain: true}
	in.lexer = lexer{rest: strings.TrimSuffix(source, "\n"), line: 1, opts: opts, full: true}
	in.scanToFault()
	pieces, _ := in.body(token{})
	if in.extends {
		// The parent template decides what is written.
		return &Outline{Lines: unknownLines()}, nil
	}
	return &Outline{Imports: in.imports, Lines: possibleLines(pieces)}, nil
}

// inspector follows the grammar of jinja2/parser.py. It moves through the tokens as the parser of Render does.
type inspector struct {
	parser
	lexFault *Error // why the tokens end early
	tagLine  int    // where the tag in progress opens
	certain  bool   // every rendering runs the tag in progress
	loads    bool   // an earlier tag may load a template
	extends  bool
	imports  []Import
}

// scanToFault runs the lexer. It saves a lexer error until the parser reaches that place, since an earlier syntax error
// is more likely to be the real cause.
func (in *inspector) scanToFault() {
	defer func() {
		if p := recover(); p != nil {
			fault, ok := p.(*Error)
			if !ok {
				panic(p)
			}
			in.lexFault = fault
			in.emit(tokenEOF, "", nil)
		}
	}()
	in.scan()
}

// stopAtLexFault reports the lexer's fault if the tokens have run out because of it.
func (in *inspector) stopAtLexFault() {
	if in.lexFault != nil && in.peek().kind == tokenEOF {
		panic(&SyntaxError{Line: in.lexFault.Line, Cause: in.lexFault.Cause})
	}
}

// fail reports a fault at the next token.
func (in *inspector) fail(cause string) {
	in.stopAtLexFault()
	t := in.peek()
	fault := &SyntaxError{Line: t.line, Cause: cause}
	if t.line != in.tagLine {
		fault.Cause += fmt.Sprintf(" in the tag that opens on line %d", in.tagLine)
	}
	if t.kind == tokenWord || t.kind == tokenSymbol {
		fault.Found = t.text
	}
	panic(fault)
}

func (in *inspector) need(text string) {
	if !in.accept(text) {
		in.fail(fmt.Sprintf("expected %q", text))
	}
}

func (in *inspector) name() string {
	if in.peek().kind != tokenWord {
		in.fail("expected a name")
	}
	return in.next().text
}

// separated calls item for each of the comma-separated items before closer.
func (in *inspector) separated(closer string, item func()) {
	for !in.accept(closer) {
		if item(); !in.peek().is(closer) && !in.accept(",") {
			in.fail(fmt.Sprintf("expected a comma or %q", closer))
		}
	}
}

// tooDeep is the panic that bounds the recursion.
type tooDeep struct{}

// descend counts one more level of blocks or expressions, and returns the depth for restoreDepth.
func (in *inspector) descend() int {
	if in.depth++; in.depth > maxDepth {
		panic(tooDeep{})
	}
	return in.depth - 1
}
