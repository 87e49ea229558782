package options

import (
	"strings"
	"time"
)

const (
	defaultStartRetryTimeout = 5 * time.Minute
	// maxRepeats is the limit on max_reboots and max_passes.
	maxRepeats = 100
)

// checkSequence checks the options for reboots and passes, and returns start_retry_timeout.
func (s *Shared) checkSequence(problems *Problems) time.Duration {
	for _, option := range []struct {
		name  string
		value int
	}{{"max_reboots", s.MaxReboots}, {"max_passes", s.MaxPasses}} {
		if option.value < 0 || option.value > maxRepeats {
			problems.Addf(option.name, "%d is out of range; give a number up to %d, or leave it out", option.value, maxRepeats)
		}
	}
	text := strings.TrimSpace(problems.Known(s.StartRetryTimeout))
	if text == "" {
		return defaultStartRetryTimeout
	}
	timeout, err := time.ParseDuration(strings.ToLower(text))
	if err != nil || timeout <= 0 {
		problems.Addf("start_retry_timeout", `%q is not a duration; write it like "90s" or "10m"`, text)
	}
	return timeout
}
