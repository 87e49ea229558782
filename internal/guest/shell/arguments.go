package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Arguments is what can be known of shell text that follows a command's name, without running it.
type Arguments struct {
	// Words are the command's own arguments without their quotes. An expansion counts as empty.
	Words []string
	// Redirected is whether the text also redirects, pipes or goes on to another command.
	Redirected bool
	// GoesOn is whether another command follows this one, as after && or ;.
	GoesOn bool
	// Expands is whether the shell runs a command or lists a folder to make the words.
	Expands bool
}

// ParseArguments fails on text that a shell could not parse.
func ParseArguments(text string) (Arguments, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader("x "+text), "")
	if err != nil {
		return Arguments{}, err
	}
	arguments := Arguments{Redirected: len(file.Stmts) > 1, GoesOn: len(file.Stmts) > 1}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			arguments.Expands = true
		case *syntax.Lit:
			arguments.Expands = arguments.Expands || strings.ContainsAny(node.Value, "*?")
		}
		return true
	})
	statement := file.Stmts[0]
	for {
		joined, ok := statement.Cmd.(*syntax.BinaryCmd)
		if !ok {
			break
		}
		statement, arguments.Redirected = joined.X, true
		arguments.GoesOn = arguments.GoesOn || joined.Op == syntax.AndStmt || joined.Op == syntax.OrStmt
	}
	arguments.Redirected = arguments.Redirected || len(statement.Redirs) > 0
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		for _, word := range call.Args[1:] {
			arguments.Words = append(arguments.Words, literal(word.Parts))
		}
	}
	return arguments, nil
}

func literal(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(literal(part.Parts))
		}
	}
	return text.String()
}
