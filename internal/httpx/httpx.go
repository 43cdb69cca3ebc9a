// Package httpx is the HTTP client for the servers that the config names.
package httpx

import (
	"net"
	"net/http"
	"time"
)

// Transport keeps enough idle connections for many chats at once, and finds dead ones by ping.
// It sets no deadline on a response: each caller's context does.
var Transport http.RoundTripper = &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	DialContext:         (&net.Dialer{Timeout: 15 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
	TLSHandshakeTimeout: 15 * time.Second,
	ForceAttemptHTTP2:   true,
	HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute},
	MaxIdleConnsPerHost: 64,
	IdleConnTimeout:     90 * time.Second,
}

// Client uses Transport.
var Client = &http.Client{Transport: Transport}
