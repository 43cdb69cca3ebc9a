package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"

	"errand/gateways"
	"errand/internal/httpx"
)

const (
	requestTimeout  = 30 * time.Second
	transferTimeout = 5 * time.Minute
)

// A Client is one bot account. It is safe for concurrent use, and none of its errors holds a token.
type Client struct {
	config Config
	rest   *discordgo.Session
	skew   atomic.Int64 // how far Discord's clock is ahead of ours
	// unclear holds, by Call.Key, the time at which a discord_send of unknown outcome began.
	unclear sync.Map

	openTimeout time.Duration
	readTimeout time.Duration
}

// New touches no network.
func New(config Config) *Client {
	config.Token = strings.TrimPrefix(strings.TrimSpace(config.Token), "Bot ")
	config.APIURL = strings.TrimSuffix(cmp.Or(config.APIURL, discordgo.EndpointDiscord), "/")
	// Discord acknowledges a heartbeat about every 41 seconds, so a live socket is never quiet for 100.
	c := &Client{config: config, openTimeout: requestTimeout, readTimeout: 100 * time.Second}
	c.rest = c.newSession()
	return c
}

// Config returns what the client was made from.
func (c *Client) Config() Config { return c.config }

// newSession leaves retries, reconnects and logging to us: discordgo would repeat a POST,
// sleep through a cancelled context and reconnect for ever.
func (c *Client) newSession() *discordgo.Session {
	session, _ := discordgo.New("Bot " + c.config.Token) // It has no way to fail.
	session.Client = &http.Client{Transport: transport{c}, Timeout: transferTimeout}
	session.MaxRestRetries = 0
	session.ShouldRetryOnRateLimit = false
	session.ShouldReconnectOnError = false
	session.StateEnabled = false
	session.SyncEvents = true
	session.LogLevel = discordgo.LogError - 1
	return session
}

// transport sends to api_url what discordgo addresses to discord.com, and reads Discord's clock.
type transport struct{ client *Client }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if path, ours := strings.CutPrefix(request.URL.String(), discordgo.EndpointDiscord); ours {
		target, err := url.Parse(t.client.config.APIURL + "/" + path)
		if err != nil {
			return nil, errors.New("api_url is not an address")
		}
		request = request.Clone(request.Context())
		request.URL, request.Host = target, target.Host
	}
	response, err := httpx.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		skew := time.Until(date) // up to a second short, so what follows a time is never missed
		if skew.Abs() < 2*time.Second {
			skew = 0 // The header has whole seconds, so our own clock is the better guess.
		}
		t.client.skew.Store(int64(skew))
	}
	return response, nil
}

// A body is the encoded content of a request.
type body struct {
	kind string
	data []byte
}

// do makes one attempt. A request that Discord turned down gives a *gateways.SendError.
func (c *Client) do(ctx context.Context, timeout time.Duration, method, path string, in body, out any) error {
	if c.config.Token == "" || strings.ContainsFunc(c.config.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return refusal{status: http.StatusUnauthorized}.explain()
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// A bucket of its own never waits, where a shared one would sleep with no regard for ctx.
	bucket := discordgo.NewRatelimiter().LockBucket("")
	data, err := c.rest.RequestWithLockedBucket(method, discordgo.EndpointAPI+path, in.kind, in.data, bucket, 0, discordgo.WithContext(ctx))
	if err != nil {
		return c.translate(err)
	}
	if out == nil {
		return nil
	}
	if err := json.Unmarshal(data, out); err != nil {
		return fmt.Errorf("cannot read Discord's answer: %w", err)
	}
	return nil
}

// write makes one attempt, with in as its JSON body unless that is nil.
func (c *Client) write(ctx context.Context, method, path string, in, out any) (err error) {
	content := body{kind: "application/json"}
	if in != nil {
		if content.data, err = json.Marshal(in); err != nil {
			return err
		}
	}
	return c.do(ctx, requestTimeout, method, path, content, out)
}

func get[T any](ctx context.Context, c *Client, path string) (value T, err error) {
	err = patiently(ctx, func() error { return c.do(ctx, requestTimeout, http.MethodGet, path, body{}, &value) })
	return value, err
}

// patiently waits out short rate limits.
func patiently(ctx context.Context, attempt func() error) error {
	for tries := 1; ; tries++ {
		err := attempt()
		limit, _ := errors.AsType[*gateways.SendError](err)
		if !Failed(err, gateways.Throttled) || tries == 5 || limit.RetryAfter > 15*time.Second {
			return err
		}
		select {
		case <-time.After(limit.RetryAfter):
		case <-ctx.Done():
			return err
		}
	}
}

// route joins the segments of a path, each of which stays one segment.
func route(segments ...string) string {
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return strings.Join(segments, "/")
}
