package mcp

import (
	"context"
	"io"
	"mime"
	"net/http"
	"net/http/httptrace"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/internal/httpx"
	"errand/skills/foreign"
)

const maxRedirects = 5

func (s *server) overHTTP(l *link) sdk.Transport {
	client := &http.Client{Transport: carrier{l.life, s.Headers}, CheckRedirect: mayFollow}
	return &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, MaxEventSize: maxMessage}
}

// mayFollow keeps the headers and the arguments at the configured origin.
func mayFollow(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || next.Method != via[0].Method || !foreign.SameOrigin(via[0].URL, next.URL) {
		return http.ErrUseLastResponse
	}
	return nil
}

// A carrier adds the headers, notes how far a call came, and ends each request with its link.
type carrier struct {
	life    context.Context
	headers map[string]string
}

func (c carrier) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	release := cancel
	if request.Method != http.MethodDelete { // which says goodbye
		spare := context.AfterFunc(c.life, cancel)
		release = func() { spare(); cancel() }
	}
	call := attemptOf(ctx)
	request = request.Clone(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { call.sent.Store(true) }}))
	for name, value := range c.headers {
		request.Header.Set(name, value)
	}
	response, err := httpx.Transport.RoundTrip(request)
	if err != nil {
		release()
		return nil, err
	}
	if status := response.StatusCode; status != http.StatusTemporaryRedirect && status != http.StatusPermanentRedirect {
		call.status.CompareAndSwap(0, int64(status)) // later ones answer a resumption or a cancellation
	}
	// The SDK limits each event of a stream, but not a plain body.
	if !isStream(response) {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessage)
	}
	response.Body = releasing{response.Body, release}
	return response, nil
}

func isStream(response *http.Response) bool {
	base, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return base == "text/event-stream" && response.StatusCode == http.StatusOK
}

type releasing struct {
	io.ReadCloser
	release func()
}

func (r releasing) Close() error {
	defer r.release()
	return r.ReadCloser.Close()
}
