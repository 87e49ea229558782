package options

import (
	"cmp"
	"strings"
	"time"

	"github.com/packerpluginsalt/packer-plugin-salt/internal/engine"
)

const (
	defaultStartRetryTimeout = 5 * time.Minute
	// maxRepeats is the limit on max_reboots and max_passes.
	maxRepeats = 100
)

func (s *Shared) checkSequence(problems *Problems) engine.Plan {
	for _, option := range []struct {
		name  string
		value int
	}{{"max_reboots", s.MaxReboots}, {"max_passes", s.MaxPasses}} {
		if option.value < 0 || option.value > maxRepeats {
			problems.Addf(option.name, "%d is out of range; give a number up to %d, or leave it out", option.value, maxRepeats)
		}
	}
	plan := engine.Plan{
		MaxPasses:         cmp.Or(s.MaxPasses, 1),
		MaxReboots:        s.MaxReboots,
		RebootIfRequired:  s.RebootIfRequired,
		VerifyIdempotent:  s.VerifyIdempotent,
		IdempotentIgnore:  s.IdempotentIgnore,
		NoExitOnFailure:   s.NoExitOnFailure,
		StartRetryTimeout: defaultStartRetryTimeout,
	}
	if text := strings.TrimSpace(problems.Known(s.StartRetryTimeout)); text != "" {
		var err error
		if plan.StartRetryTimeout, err = time.ParseDuration(strings.ToLower(text)); err != nil || plan.StartRetryTimeout <= 0 {
			problems.Addf("start_retry_timeout", `%q is not a duration; write it like "90s" or "10m"`, text)
		}
	}
	return plan
}
