// Package slack is the Slack client that the gateway uses, and the skill that its tokens switch on.
package slack

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/slack-go/slack"

	"errand/gateways"
	"errand/internal/httpx"
)

const (
	callTimeout     = 30 * time.Second
	transferTimeout = 10 * time.Minute
	defaultRate     = 5 // sends a second
	maxPage         = 999
)

// A Client is one installed Slack app. It is safe for concurrent use.
type Client struct {
	config      Config
	bot, user   *sdk.Client
	pingTimeout time.Duration

	self      atomic.Pointer[Self]
	accounts  cache[account]
	directory cache[[]Profile]
	chats     cache[Chat]
}

// New touches no network.
func New(config Config) *Client {
	config.APIURL = strings.TrimRight(cmp.Or(config.APIURL, sdk.APIURL), "/") + "/"
	config.SendsPerSecond = cmp.Or(config.SendsPerSecond, defaultRate)
	c := &Client{config: config, pingTimeout: 30 * time.Second}
	c.bot, c.user = c.api(config.BotToken), c.api(config.UserToken)
	return c
}

func (c *Client) api(token string) *sdk.Client {
	return sdk.New(token, sdk.OptionAPIURL(c.config.APIURL), sdk.OptionHTTPClient(httpx.Client), sdk.OptionAppLevelToken(c.config.AppToken))
}

// Pace returns the rate of all sends together, and the pause between those to one chat.
func (c *Client) Pace() (perSecond float64, interval time.Duration) {
	const editInterval = time.Minute / 50
	return c.config.SendsPerSecond, time.Duration(float64(editInterval) / max(1, c.config.SendsPerSecond/defaultRate))
}

// Self is the bot's own account.
type Self struct{ UserID, Name, TeamID string }

// Self asks Slack only once.
func (c *Client) Self(ctx context.Context) (Self, error) {
	if self := c.self.Load(); self != nil {
		return *self, nil
	}
	auth, err := c.identify(ctx, botToken, c.bot)
	if err != nil {
		return Self{}, err
	}
	self := Self{UserID: auth.UserID, Name: auth.User, TeamID: auth.TeamID}
	c.self.Store(&self)
	return self, nil
}

func (c *Client) identify(ctx context.Context, as credential, api *sdk.Client) (*sdk.AuthTestResponse, error) {
	if err := c.checkForm(as); err != nil {
		return nil, err
	}
	return readAs(ctx, c, as, api.AuthTestContext)
}

// attempt makes one request, and explains its failure.
func (c *Client) attempt(ctx context.Context, as credential, timeout time.Duration, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return c.explain(as, request(ctx))
}

// write is never repeated.
func (c *Client) write(ctx context.Context, request func(context.Context) error) error {
	return c.attempt(ctx, botToken, callTimeout, request)
}

func read[T any](ctx context.Context, c *Client, request func(context.Context) (T, error)) (T, error) {
	return readAs(ctx, c, botToken, request)
}

// readAs waits out rate limits for as long as ctx allows, and tries a failed request twice more.
func readAs[T any](ctx context.Context, c *Client, as credential, request func(context.Context) (T, error)) (result T, err error) {
	pauses := []time.Duration{100 * time.Millisecond, 500 * time.Millisecond}
	for {
		err = c.attempt(ctx, as, callTimeout, func(ctx context.Context) (err error) {
			result, err = request(ctx)
			return err
		})
		pause, throttled := retryAfter(err)
		if !throttled {
			if err == nil || Refused(err) || len(pauses) == 0 {
				return result, err
			}
			pause, pauses = pauses[0], pauses[1:]
		}
		if !wait(ctx, pause) {
			return result, err
		}
	}
}

func retryAfter(err error) (pause time.Duration, throttled bool) {
	if refusal, ok := errors.AsType[*gateways.SendError](err); ok && refusal.Reason == gateways.Throttled {
		return refusal.RetryAfter, true
	}
	return 0, false
}

// wait gives up at once if ctx would end first.
func wait(ctx context.Context, pause time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < pause {
		return false
	}
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// paged reads each page when it is needed. Only an empty cursor is the end: a short page is not.
func paged[T any](ctx context.Context, c *Client, fetch func(ctx context.Context, cursor string) (items []T, next string, err error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor := ""; ; {
			var next string
			items, err := read(ctx, c, func(ctx context.Context) (items []T, err error) {
				items, next, err = fetch(ctx, cursor)
				return items, err
			})
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if cursor = next; cursor == "" {
				return
			}
		}
	}
}

// take collects up to limit items, or all of them if limit is zero.
func take[T any](items iter.Seq2[T, error], limit int) (taken []T, err error) {
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		if taken = append(taken, item); len(taken) == limit {
			break
		}
	}
	return taken, nil
}
