package egress

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"errand/internal/text"
	"errand/skills"
)

const userAgent = "Mozilla/5.0 (compatible; Errand)"

// A Response is a whole answer of any status, with credentials taken out.
type Response struct {
	URL    string // after redirects
	Status int
	Header http.Header
	Body   []byte
	// Withheld is as in Route.
	Withheld string

	secrets scrubber
}

// Scrub takes credentials out of text that was decoded from the body.
func (r *Response) Scrub(text string) string { return r.secrets.scrub(text) }

// An exchange is one request with its redirects.
type exchange struct {
	*Client
	request   Request
	secrets   scrubber
	connected atomic.Bool // from then on, the request may have arrived
}

// Do makes the request once. A redirect that it may not follow is returned as the response.
// If the request may have changed something and no whole answer came, the error wraps skills.ErrUnclear.
func (c *Client) Do(ctx context.Context, call *skills.Call, request Request) (*Response, error) {
	route, err := c.Route(call, request)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeLimit)
	defer cancel()
	x := &exchange{Client: c, request: request}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { x.connected.Store(true) }})
	response, err := x.run(ctx, route)
	if err != nil {
		return nil, x.explain(ctx, route.Host, err)
	}
	response.Withheld = route.Withheld
	return response, nil
}

func (x *exchange) run(ctx context.Context, route Route) (*Response, error) {
	header := http.Header{}
	for name, values := range x.request.Header {
		header[http.CanonicalHeaderKey(name)] = values
	}
	maps.Copy(header, route.secrets)
	at := route.first
	for range maxRedirects + 1 {
		x.secrets.learn(x.boundTo(at))
		answer, err := x.send(ctx, at, header)
		if err != nil {
			return nil, err
		}
		location := x.redirect(at, answer)
		if location == nil {
			return x.read(at, answer)
		}
		_ = answer.Body.Close()
		next, err := parseEndpoint(location.String())
		if err == nil {
			err = x.admit(next)
		}
		if err != nil {
			return nil, &skills.Problem{What: fmt.Sprintf("%s redirects elsewhere. %v", at.host, err)}
		}
		if !next.sameOrigin(at) {
			// For good: another site must not steer a request that carries a credential.
			header = http.Header{}
		}
		at = next
	}
	return nil, &skills.Problem{What: fmt.Sprintf("%s redirects more than %d times.", route.Host, maxRedirects), Fix: "It may need a browser or a login."}
}

func (x *exchange) send(ctx context.Context, to endpoint, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, x.request.Method, to.url.String(), bytes.NewReader(x.request.Body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"User-Agent": {userAgent}, "Accept": {"*/*"}}
	maps.Copy(request.Header, header)
	return x.transport.RoundTrip(request)
}

// redirect returns where to go on, or nil if the answer is the last.
func (x *exchange) redirect(from endpoint, answer *http.Response) *url.URL {
	switch answer.StatusCode {
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther:
		if !x.request.Reads() {
			return nil // going on by GET would pass off another page's status as the outcome
		}
	default:
		return nil
	}
	location, err := answer.Location()
	if err != nil {
		return nil
	}
	if next, err := parseEndpoint(location.String()); err == nil && next.sameOrigin(from) {
		return location
	}
	// Only the first host was approved for a change, and only it may see its credential.
	if raw := answer.Header.Get("Location") + " " + location.String(); !x.request.Reads() || x.secrets.scrub(raw) != raw {
		return nil
	}
	return location
}

func (x *exchange) read(from endpoint, answer *http.Response) (*Response, error) {
	defer func() { _ = answer.Body.Close() }()
	tooLarge := &skills.Problem{
		What: fmt.Sprintf("The answer of %s (status %d) is over the limit of %d MB.", from.host, answer.StatusCode, maxResponse>>20),
		Fix:  "Ask for less.",
	}
	if answer.ContentLength > maxResponse {
		return nil, tooLarge
	}
	var body strings.Builder
	if _, err := io.Copy(&body, io.LimitReader(answer.Body, maxResponse+1)); err != nil {
		return nil, err
	}
	if body.Len() > maxResponse {
		return nil, tooLarge
	}
	switch coding := strings.ToLower(answer.Header.Get("Content-Encoding")); coding {
	case "br", "zstd", "deflate", "compress", "x-gzip":
		return nil, fmt.Errorf("its answer is packed as %s, which was not asked for", coding)
	}
	for _, values := range answer.Header {
		for i, value := range values {
			values[i] = x.secrets.scrub(value)
		}
	}
	return &Response{
		URL: x.secrets.scrub(from.url.String()), Status: answer.StatusCode, Header: answer.Header,
		Body: []byte(x.secrets.scrub(body.String())), secrets: x.secrets,
	}, nil
}

// explain does not keep err as the cause, since it can quote what the server sent.
func (x *exchange) explain(ctx context.Context, host string, err error) error {
	problem := skills.Problem{What: fmt.Sprintf("The request to %s failed: %v.", host, err), Fix: "Check the URL, or try later."}
	if known, ok := errors.AsType[*skills.Problem](err); ok {
		problem = *known
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		problem.What = host + " did not answer in time."
	}
	problem.What, problem.Cause = text.Clip(x.secrets.scrub(problem.What), 500), ctx.Err()
	if x.connected.Load() && !x.request.Reads() {
		return Unclear(problem.What)
	}
	return &problem
}

// Unclear is the error for a request that may have taken effect.
func Unclear(what string) error {
	return &skills.Problem{What: what, Fix: "The request may have taken effect, so check before repeating it.", Cause: skills.ErrUnclear}
}
