// Package egress is the one HTTP client for URLs that the model chose. It reaches only public
// addresses and those that the config lists, and adds credentials that the model never sees.
package egress

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"code.dny.dev/ssrf"
)

const (
	timeLimit    = time.Minute // for a request with all its redirects
	maxResponse  = 20 << 20    // after decompression
	maxRedirects = 10
)

// A Client is safe for concurrent use.
type Client struct {
	private  []place
	bindings []binding
	offline  bool

	public    *ssrf.Guardian
	resolve   Resolver
	dial      Dialer
	transport *http.Transport
	timeLimit time.Duration
}

// A Resolver is like net.Resolver.LookupNetIP.
type Resolver func(ctx context.Context, network, host string) ([]netip.Addr, error)

// A Dialer is like net.Dialer.DialContext. It is given checked addresses, never names.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// An Option changes how a Client reaches the network.
type Option func(*Client)

// WithResolver replaces the system's resolver.
func WithResolver(resolve Resolver) Option { return func(c *Client) { c.resolve = resolve } }

// WithDialer replaces the system's dialer.
func WithDialer(dial Dialer) Option { return func(c *Client) { c.dial = dial } }

// New touches no network. An entry that names no host or network grants nothing.
func New(config Config, options ...Option) *Client {
	c := &Client{public: ssrf.New(), resolve: net.DefaultResolver.LookupNetIP, dial: new(net.Dialer).DialContext, timeLimit: timeLimit}
	for _, entry := range config.AllowPrivate {
		if at, ok := parsePlace(entry); ok {
			c.private = append(c.private, at)
		}
	}
	for _, credential := range config.Credentials {
		if at, ok := parsePlace(credential.Host); ok && strings.TrimSpace(credential.Value) != "" {
			c.bindings = append(c.bindings, bind(credential, at))
		}
	}
	for _, option := range options {
		option(c)
	}
	// There is no proxy, which would dial unchecked. Each request gets a new HTTP/1 connection,
	// since net/http repeats requests by itself on reused and HTTP/2 ones.
	c.transport = &http.Transport{
		DialContext:            c.connect,
		DisableKeepAlives:      true,
		Protocols:              new(http.Protocols),
		TLSHandshakeTimeout:    connectTimeout,
		MaxResponseHeaderBytes: 256 << 10,
	}
	c.transport.Protocols.SetHTTP1(true)
	return c
}

// Offline returns a client that reaches only the hosts that the config names, and whether there is any.
func (c *Client) Offline() (client *Client, reachesAny bool) {
	limited := *c
	limited.offline = true
	return &limited, len(c.private)+len(c.bindings) > 0
}
