package result

import "testing"

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, id string
		want        bool
	}{
		{"/etc/*", "/etc/nginx/nginx.conf", true},
		{`C:\app\*`, `C:\app\bin\x.exe`, true},
		{"run-[!a]?", "run-b1", true},
		{"run-[!a]?", "run-a1", false},
		{"[ -f x", "[ -f x", true},
		{"web", "web-restart", false},
		{"WEB", "web", false},
	} {
		if got := (Patterns{c.pattern}).Match(State{ID: c.id}); got != c.want {
			t.Errorf("%q on %q: got %v", c.pattern, c.id, got)
		}
	}
	all := Result{States: []State{{Status: Changed}, {Status: Pending}, {Status: Failed}}}
	if left := all.Ignoring(Patterns{"*"}).States; len(left) != 1 || left[0].Status != Failed {
		t.Errorf("got %+v", left)
	}
}
