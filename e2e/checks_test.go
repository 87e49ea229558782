package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"mvdan.cc/sh/v3/syntax"
)

var (
	// scriptWord matches one word of a scenario's line. Within quotes, a doubled quote stands for itself.
	scriptWord = regexp.MustCompile(`(?:'[^']*'|[^\s'])+`)
	quotedPart = regexp.MustCompile(`'((?:[^']|'')*)'`)
	// quotedVariable matches a variable in a pattern. Within quotes it is not expanded, so its $ stands for a line's end.
	quotedVariable = regexp.MustCompile(`(^|[^\\])\$\{?[A-Z]`)
	// setsErrexit matches a shell script that ends at the first command that fails.
	setsErrexit = regexp.MustCompile(`(?m)^(set|#!/bin/sh) -\w*e`)
)

// idleChecks describes each check in a scenario that would pass although what it looks for is wrong.
func idleChecks(archive *txtar.Archive) []string {
	var found []string
	hasOutput := false
	for i, line := range strings.Split(string(archive.Comment), "\n") {
		words := scriptWord.FindAllString(line, -1)
		for len(words) > 0 && strings.HasPrefix(words[0], "[") {
			words = words[1:]
		}
		negated := len(words) > 0 && words[0] == "!"
		if negated {
			words = words[1:]
		}
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		var reasons []string
		switch command := words[0]; {
		case command == "exec" || command == "wait" || command == "guest" && slices.Index(words, "sh") == 1:
			hasOutput = !strings.HasPrefix(words[len(words)-1], "&")
		case negated && !hasOutput && (command == "stdout" || command == "stderr"):
			reasons = append(reasons, "there is no output to search; a background command has some only after wait")
		case negated && slices.Contains([]string{"stdout", "stderr", "grep"}, command):
			if slices.ContainsFunc(quotedPart.FindAllString(line, -1), quotedVariable.MatchString) {
				reasons = append(reasons, "a variable within quotes is not expanded, so the pattern matches nothing")
			}
		}
		if script, errexit := inlineScript(words); script != "" {
			reasons = append(reasons, idleCommands(script, errexit, negated)...)
		}
		for _, reason := range reasons {
			found = append(found, fmt.Sprintf("line %d: %s", i+1, reason))
		}
	}
	for _, file := range archive.Files {
		if script := string(file.Data); strings.HasSuffix(file.Name, ".sh") || strings.HasPrefix(script, "#!/bin/sh") {
			// A script without `set -e` may still be run with `sh -e`.
			for _, reason := range idleCommands(script, setsErrexit.MatchString(script) || strings.Contains(string(archive.Comment), "sh -e "), false) {
				found = append(found, file.Name+": "+reason)
			}
		}
	}
	return found
}

// inlineScript returns the shell script in a command's words, if any, and whether it runs with `sh -e`.
func inlineScript(words []string) (script string, errexit bool) {
	if len(words) < 3 {
		return "", false
	}
	switch rest := words[2:]; words[0] + " " + words[1] {
	case "guest sh", "guest wait":
		if rest[0] == "-name" && len(rest) > 2 {
			rest = rest[2:]
		}
		script, errexit = rest[0], true
	case "exec sh":
		if len(rest) > 1 && (rest[0] == "-c" || rest[0] == "-ec") {
			script, errexit = rest[1], rest[0] == "-ec"
		}
	}
	return quotedPart.ReplaceAllStringFunc(script, func(part string) string { return strings.ReplaceAll(part[1:len(part)-1], "''", "'") }), errexit
}

// idleCommands describes the checks in a shell script whose status does not reach the script's own. mustFail is
// whether the scenario expects the script to fail.
func idleCommands(script string, errexit, mustFail bool) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		// Some scenarios give the plugin a broken script on purpose. A broken check fails by itself.
		return nil
	}
	var reasons []string
	refuse := func(stmt *syntax.Stmt, reason string) {
		reasons = append(reasons, fmt.Sprintf("`%s` %s", strings.TrimSuffix(script[stmt.Pos().Offset():stmt.End().Offset()], ";"), reason))
	}
	searches := func(stmt *syntax.Stmt) {
		for _, last := range deciding(stmt) {
			if name, flags := commandOf(last); name == "grep" && strings.Contains(flags, "r") && !strings.Contains(flags, "q") {
				refuse(last, "also fails with a match, if one path cannot be read; add `| grep .`")
			}
		}
	}
	// sequence looks at commands that run one after another. The status of the last counts only if lastCounts.
	var sequence func(stmts []*syntax.Stmt, lastCounts bool)
	sequence = func(stmts []*syntax.Stmt, lastCounts bool) {
		for i, stmt := range stmts {
			counts := lastCounts && i == len(stmts)-1
			list, _ := stmt.Cmd.(*syntax.BinaryCmd)
			switch {
			case counts:
			case stmt.Negated:
				refuse(stmt, "cannot end the script, not even with `sh -e`; put it last, or add `|| exit 1`")
			case list != nil && list.Op == syntax.AndStmt && isCheck(list.Y):
				refuse(stmt, "goes on if its first part fails, even with `sh -e`; put it last, or add `|| exit 1`")
			case isCheck(stmt) && !errexit:
				refuse(stmt, "cannot end the script; use `sh -e`")
			case isCheck(stmt) && mustFail:
				refuse(stmt, "ends the script as expected, so what follows is not checked; join the checks with ||")
			}
			switch compound := stmt.Cmd.(type) {
			case *syntax.Block:
				sequence(compound.Stmts, counts || stmt.Negated)
			case *syntax.ForClause:
				sequence(compound.Do, false)
			case *syntax.WhileClause:
				sequence(compound.Do, false)
			case *syntax.IfClause:
				for branch := compound; branch != nil; branch = branch.Else {
					sequence(branch.Then, counts)
				}
			}
		}
	}
	sequence(file.Stmts, true)
	syntax.Walk(file, func(node syntax.Node) bool {
		if stmt, _ := node.(*syntax.Stmt); stmt != nil && (stmt.Negated || mustFail && stmt == file.Stmts[len(file.Stmts)-1]) {
			searches(stmt)
		}
		return true
	})
	return reasons
}

// deciding returns the commands whose status may become that of stmt.
func deciding(stmt *syntax.Stmt) []*syntax.Stmt {
	list, isList := stmt.Cmd.(*syntax.BinaryCmd)
	switch {
	case !isList:
		return []*syntax.Stmt{stmt}
	case list.Op == syntax.Pipe:
		return deciding(list.Y)
	}
	return append(deciding(list.X), deciding(list.Y)...)
}

// isCheck reports whether a command is there only for its status.
func isCheck(stmt *syntax.Stmt) bool {
	name, flags := commandOf(stmt)
	return stmt.Negated || name == "test" || name == "[" || name == "cmp" || name == "grep" && strings.Contains(flags, "q")
}

// commandOf returns the name of a simple command, and the letters of its short flags.
func commandOf(stmt *syntax.Stmt) (name, flags string) {
	call, isCall := stmt.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 {
		return "", ""
	}
	for _, argument := range call.Args[1:] {
		if word := argument.Lit(); strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") {
			flags += word[1:]
		}
	}
	return call.Args[0].Lit(), flags
}

// refuseIdleChecks ends the test if a scenario has a check that cannot fail.
func refuseIdleChecks(t *testing.T, file string) {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if found := idleChecks(archive); len(found) > 0 {
		t.Fatalf("e2e/%s has checks that cannot fail:\n%s", file, strings.Join(found, "\n"))
	}
}

// This needs no tools, so it also covers the scenarios that a run skips.
func TestEachCheckOfAScenarioCanFail(t *testing.T) {
	files, _ := filepath.Glob("testdata/*/*.txtar")
	deeper, _ := filepath.Glob("testdata/*/*/*.txtar")
	if len(files) == 0 {
		t.Fatal("found no scenario")
	}
	for _, file := range append(files, deeper...) {
		t.Run(file, func(t *testing.T) { refuseIdleChecks(t, file) })
	}
}

func TestIdleChecks(t *testing.T) {
	for scenario, want := range map[string]string{
		`guest sh 'test ! -e /a; ! pgrep x'`:                  "",
		`guest sh '! pgrep x || exit 1; ls'`:                  "",
		`guest sh '! pgrep x && rm /a'`:                       "",
		`guest sh 'test -e /a && echo found; ls'`:             "",
		`guest sh '! grep -r x /a /b | grep .'`:               "",
		`! guest sh 'grep -rq x /a /b || test -e /c'`:         "",
		"exec packer &p&\nwait p\n! stdout 'x$|\\$A'$B":       "",
		"-- a.sh --\nset -e\ntest -e /a\nls":                  "",
		`guest sh 'ls; ! pgrep ''x''; ls'`:                    "line 1: `! pgrep 'x'` cannot end",
		`[linux] guest wait -name b '! ls | grep x; ls'`:      "`! ls | grep x` cannot end",
		`guest sh 'for f in a b; do ! ls $f; done'`:           "`! ls $f` cannot end",
		`guest sh 'if ls; then :; else { ! id; }; fi; ls'`:    "`! id` cannot end",
		`guest sh 'test -e /a && test -e /b; ls'`:             "goes on if its first part fails",
		`exec sh -c 'cmp a b; ls'`:                            "use `sh -e`",
		`! guest sh 'test -e /a; test -e /b'`:                 "what follows is not checked",
		`guest sh '! grep -r x /a /b'`:                        "also fails with a match",
		`! guest sh 'pgrep x || grep -rs x /a /b'`:            "also fails with a match",
		"exec ls\nexec packer &p&\nguest wait ls\n! stdout x": "line 4: there is no output",
		"exec ls\n! stdout 'in $WORK'":                        "not expanded",
		"-- a.sh --\nset -e\n! ls\nls":                        "a.sh: `! ls` cannot end",
	} {
		got := strings.Join(idleChecks(txtar.Parse([]byte(scenario))), "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", scenario, got, want)
		}
	}
}
