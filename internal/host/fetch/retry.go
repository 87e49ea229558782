package fetch

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// pauses holds the wait before each further attempt.
var pauses = []time.Duration{500 * time.Millisecond, time.Second, 2 * time.Second}

// TransientError marks a failure that may go away on a retry, such as a timeout.
type TransientError struct{ Err error }

func (e TransientError) Error() string { return e.Err.Error() }
func (e TransientError) Unwrap() error { return e.Err }

// Retry calls attempt until it returns anything but a TransientError, four times
// at most. Once ctx has ended, the error is that of ctx.
func Retry(ctx context.Context, attempt func() error) error {
	for n := 0; ; n++ {
		err := attempt()
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case !errors.As(err, new(TransientError)):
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
