package llm

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// retry runs the tries in order until one succeeds. Each gets one go at once; those that failed
// for a passing reason get more, each at its own pace, for as long as budget after the first failure.
// An error that is not a *failure ends it all. Otherwise the result is the last failure's.
func retry(ctx context.Context, budget time.Duration, tries ...func() error) error {
	type waiting struct {
		try  func() error
		due  time.Time
		pace backoff.ExponentialBackOff
	}
	queue := make([]waiting, len(tries))
	for i, try := range tries {
		queue[i] = waiting{try: try, pace: backoff.ExponentialBackOff{
			InitialInterval: 250 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: 8 * time.Second,
		}}
	}
	var deadline time.Time
	for {
		next := queue[0]
		queue = queue[1:]
		if !next.due.IsZero() {
			select {
			case <-time.After(time.Until(next.due)):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		err := next.try()
		f, ok := errors.AsType[*failure](err)
		if !ok {
			return err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(budget)
		}
		next.due = time.Now().Add(max(f.wait, next.pace.NextBackOff()))
		if f.transient && next.due.Before(deadline) {
			queue = append(queue, next)
		}
		// A slow try may have used up the time of those that wait for another go.
		late := time.Now().After(deadline)
		queue = slices.DeleteFunc(queue, func(w waiting) bool { return late && !w.due.IsZero() })
		if len(queue) == 0 {
			return f.err
		}
		slices.SortStableFunc(queue, func(a, b waiting) int { return a.due.Compare(b.due) })
	}
}
