package fetch

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// pauses holds the wait before each further attempt.
var pauses = []time.Duration{500 * time.Millisecond, time.Second, 2 * time.Second}

// PassingError marks a failure that may go away on a retry, such as a timeout.
type PassingError struct{ Err error }

func (e PassingError) Error() string { return e.Err.Error() }
func (e PassingError) Unwrap() error { return e.Err }

// Retry calls attempt until it returns anything but a PassingError, four times
// at most. Once ctx has ended, the error is that of ctx.
func Retry(ctx context.Context, attempt func() error) error {
	for n := 0; ; n++ {
		err := attempt()
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case !errors.As(err, new(PassingError)):
			return err
		case n == len(pauses):
			return fmt.Errorf("%w (tried %d times)", err, n+1)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pauses[n]):
		}
	}
}
