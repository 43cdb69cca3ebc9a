package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"errand/skills"
)

// A Client calls a model and its fallbacks. It is safe for concurrent use.
type Client struct {
	models   []*model // the main one first
	retryFor time.Duration
}

// New contacts no server.
func New(config Config) *Client {
	main := config.endpoint()
	c := &Client{models: []*model{newModel(config, main, "llm")}, retryFor: cmp.Or(config.RetryFor, defaultRetryFor)}
	for i, fallback := range config.Fallbacks {
		block := fmt.Sprintf("llm.fallbacks[%d]", i)
		at := main.beside(block, fallback.BaseURL, fallback.APIKey)
		if at.url.String() == main.url.String() {
			fallback.API = cmp.Or(fallback.API, config.API)
			fallback.Timeout = cmp.Or(fallback.Timeout, config.Timeout)
		}
		m := newModel(fallback, at, block)
		m.fallback = true
		c.models = append(c.models, m)
	}
	return c
}

// Name is the main model's.
func (c *Client) Name() string { return c.models[0].name }

// ContextTokens is the main model's context as far as it is known now, so ask before each request.
// Unless the config gives it, the first Complete asks the server, and returns an *OverflowError
// rather than send a request that the server would cut silently.
func (c *Client) ContextTokens() int { return c.models[0].contextTokens() }

// Complete makes one model call, with retries and fallbacks. Its error is an *OverflowError,
// ErrImagesRefused, the context's, or a *skills.Problem.
func (c *Client) Complete(ctx context.Context, req Request) (Reply, error) {
	var reply Reply
	failures := make([]*failure, len(c.models))
	var up, down []func() error
	for i, m := range c.models {
		try := func() (err error) {
			began := time.Now()
			reply, err = m.complete(ctx, req)
			f, failed := errors.AsType[*failure](err)
			if !failed {
				return err
			}
			if i == 0 && callerCanMend(f.err) {
				return f.err
			}
			failures[i] = f
			m.shun(f, time.Since(began))
			slog.Warn("model call failed", "model", m.name, "server", m.host(), "status", f.status, "transient", f.transient)
			return f
		}
		if m.isDown() {
			down = append(down, try)
		} else {
			up = append(up, try)
		}
	}
	err := retry(ctx, c.retryFor, append(up, down...)...)
	if _, allFailed := errors.AsType[*skills.Problem](err); allFailed && !slices.Contains(failures, nil) {
		err = verdict(failures)
	}
	return reply, err
}

func callerCanMend(err error) bool {
	_, overflow := errors.AsType[*OverflowError](err)
	return overflow || errors.Is(err, ErrImagesRefused)
}

// verdict picks what to report once the models have failed: what a smaller request would mend,
// else the main model's problem.
func verdict(failures []*failure) error {
	for _, f := range failures {
		if callerCanMend(f.err) {
			return f.err
		}
	}
	if main, ok := errors.AsType[*skills.Problem](failures[0].err); ok && len(failures) > 1 {
		return &skills.Problem{What: main.What + " No fallback answered either.", Fix: main.Fix}
	}
	return failures[0].err
}
