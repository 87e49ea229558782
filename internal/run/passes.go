package run

import (
	"fmt"
	"strings"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/salt/result"
)

// EndPass tells the user how a pass has ended, and reports whether another pass has to follow.
func (r *Run) EndPass(res *result.Result, pass, maxPasses int) bool {
	for _, state := range res.States {
		r.show(state)
	}
	counted := res.Ignoring(r.options.IdempotentIgnore)
	var unsettled []string
	if len(res.Errors) > 0 {
		unsettled = append(unsettled, "no state ran: "+r.line(strings.Join(res.Errors, " "), detailWidth))
	}
	for _, status := range []result.Status{result.Failed, result.Changed} {
		if states := counted.With(status); len(states) > 0 {
			unsettled = append(unsettled, fmt.Sprintf("%s %s (%s)", plural(len(states), "state"), status, r.list(states)))
		}
	}
	reason := strings.Join(unsettled, ", and ")

	switch {
	case reason == "" && len(counted.States) < len(res.States):
		r.console.Say(fmt.Sprintf("Settled: pass %d changed only %s, which idempotent_ignore lists.", pass, plural(len(res.States)-len(counted.States), "state")))
		return false
	case reason == "":
		r.console.Say(fmt.Sprintf("Settled: pass %d changed nothing.", pass))
		return false
	case pass == maxPasses:
		r.console.Error(fmt.Sprintf("Not settled after %d passes, which is max_passes. In the last, %s", pass, reason))
		return false
	}
	r.releaseLog(result.State{Comment: strings.Join(res.Errors, "\n")})
	r.console.Say(fmt.Sprintf("Pass %d of at most %d follows, as %s", pass+1, maxPasses, reason))
	return true
}
