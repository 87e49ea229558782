package preflight

import (
	"fmt"
	"slices"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/lang/saltyaml"
)

func (t *tree) reportMissing(target sls, at saltyaml.Position) {
	problem := "the SLS %s does not exist in %s; %s"
	if isGlob(target.name) {
		problem = "the glob %s matches no SLS in %s; %s"
	}
	t.report(at, problem, t.quote(at.File, target.name, "on this line"), t.describe(target.env), t.hint(target))
}

func (t *tree) describe(env *environment) string {
	if t.isPillar {
		return "the pillar environment " + env.name
	}
	return "the environment " + env.name
}

// hint suggests a remedy for a missing SLS. It quotes only the names of existing files, since the missing name may be a secret.
func (t *tree) hint(missing sls) string {
	if missing.env.lists(missing.name) {
		return "Salt reads each dot as a slash, so rename the file or folder that has a dot in its name"
	}
	for _, env := range t.environments {
		if _, found := env.find(missing.name); found {
			return "it is in " + t.describe(env)
		}
	}
	name := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(missing.name, ".sls"), "/init"), "/", ".")
	if near := nearest(name, missing.env.names); near != "" {
		return didYouMean(near)
	}
	for _, known := range missing.env.names {
		if strings.HasSuffix(known, "."+name) {
			return didYouMean(known)
		}
	}
	return "correct the name, or add the file"
}

func didYouMean(name string) string { return fmt.Sprintf("did you mean %q?", name) }

// maxEdits is the most typing mistakes that a hint allows for, in a long name.
const maxEdits = 4

// nearest returns the first of the candidates that are closest to name, or "" if none is close.
func nearest(name string, candidates []string) string {
	best, limit := "", min(maxEdits, 1+len(name)/3)
	row := make([]int, len(name)+1)
	for _, candidate := range candidates {
		if edits := distance(name, candidate, limit, row); edits <= limit {
			best, limit = candidate, edits-1
		}
	}
	return best
}

// distance returns Levenshtein's distance, or any number over limit once it is certain to pass that. It runs for every
// name in the tree, so it allocates nothing: row is scratch space, one longer than a.
func distance(a, b string, limit int, row []int) int {
	if len(a)-len(b) > limit || len(b)-len(a) > limit {
		return limit + 1
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	row = row[:len(a)+1]
	for i := range row {
		row[i] = i
	}
	for j := range len(b) {
		diagonal := row[0]
		row[0] = j + 1
		for i := range len(a) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[i+1]
			row[i+1] = min(replace, row[i]+1, row[i+1]+1)
		}
		if slices.Min(row) > limit {
			return limit + 1
		}
	}
	return row[len(a)]
}
