package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"errand/internal/lanes"
	"errand/skills"
)

// effectGrace lets an action finish at /stop or shutdown, so that its outcome is known.
const effectGrace = 5 * time.Second

var errPanic = errors.New("the tool crashed")

func (c *call) run(ctx context.Context) (Outcome, error) {
	result, err := c.attempt(ctx)
	switch {
	case err == nil:
		return c.done(result), nil
	case errors.Is(err, errPanic) && (c.effect == skills.Read || c.tool.Repeatable):
		return c.failed(err), nil
	case errors.Is(err, errPanic):
		outcome := c.unknown()
		outcome.Notice = c.failed(err).Notice + " " + outcome.Notice
		return outcome, nil
	case unclear(err):
		slog.Warn("a tool's outcome is unclear", "tool", c.tool.Name, "error", err)
		return c.recover(ctx, c.tool.Repeatable)
	}
	return c.failed(err), nil
}

// mayResume reports whether an action that a crash cut off may run again. If it left no checkpoint it
// starts from the world as it is now, so its plan must still be the one that was let through.
func (c *call) mayResume(ctx context.Context) bool {
	if !c.tool.Repeatable || c.effect == skills.Read || c.effect == skills.Write {
		return c.tool.Repeatable
	}
	if note, err := c.Call.Checkpoint.Load(); note != "" || err != nil {
		return err == nil
	}
	plan, err := guarded(ctx, c.tool, c.bound.Prepare)
	if err != nil {
		return false
	}
	rule, err := c.decide(plan)
	return rule == "" && err == nil
}

// recover settles a call that started and gave no clear answer.
func (c *call) recover(ctx context.Context, repeatable bool) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	if c.effect == skills.Read || repeatable {
		result, err := c.attempt(ctx)
		if err == nil {
			return c.done(result), nil
		}
		// A refusal of the repeat says nothing about an action's first attempt.
		if c.effect == skills.Read {
			return c.failed(err), ctx.Err()
		}
	}
	found, err := guarded(ctx, c.tool, func(ctx context.Context) (*skills.Result, error) {
		result, done, err := c.bound.Lookup(ctx)
		if !done {
			return nil, err
		}
		return &result, err
	})
	if err == nil && found != nil {
		return c.done(*found), nil
	}
	return c.unknown(), ctx.Err()
}

func (c *call) attempt(ctx context.Context) (skills.Result, error) {
	if c.effect != skills.Read {
		lingering, done := lanes.Linger(ctx, effectGrace)
		defer done()
		ctx = lingering
	}
	return guarded(ctx, c.tool, c.bound.Run)
}

func unclear(err error) bool {
	return errors.Is(err, skills.ErrUnclear) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
}

// guarded runs a part of a tool within its time limit, and outlives its panic or its hanging.
func guarded[T any](ctx context.Context, tool skills.Tool, part func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, tool.Timeout, fmt.Errorf("no answer within %s: %w", tool.Timeout, context.DeadlineExceeded))
	defer cancel()
	type answer struct {
		value T
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("a tool panicked", "tool", tool.Name, "panic", cause, "stack", string(debug.Stack()))
				answered <- answer{err: errPanic}
			}
		}()
		value, err := part(ctx)
		if err != nil && ctx.Err() != nil {
			// However the tool words it, it was cut off.
			err = errors.Join(err, ctx.Err())
		}
		answered <- answer{value, err}
	}()
	select {
	case a := <-answered:
		return a.value, a.err
	case <-ctx.Done():
		var none T
		if cause := context.Cause(ctx); errors.Is(cause, ctx.Err()) {
			return none, cause
		}
		return none, ctx.Err()
	}
}
