package openapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"errand/skills"
	"errand/skills/foreign"
)

const (
	maxAttempts  = 3
	maxRedirects = 5
	maxHold      = time.Hour
)

func (op *operation) changes() bool { return op.effect != skills.Read }

// sendPatiently repeats only what the server turned away unread.
func (op *operation) sendPatiently(ctx context.Context, r request) (*http.Response, error) {
	for attempt := 1; ; attempt++ {
		if err := op.awaitTurn(ctx); err != nil {
			return nil, err
		}
		response, err := op.send(ctx, r)
		if err != nil {
			return nil, err
		}
		wait, stated := retryAfter(response.Header)
		busy := response.StatusCode == http.StatusServiceUnavailable && stated && !op.changes()
		if response.StatusCode != http.StatusTooManyRequests && !busy {
			return response, nil
		}
		op.api.heldUntil.Store(time.Now().Add(min(wait, maxHold)).UnixNano())
		if attempt == maxAttempts {
			return response, nil
		}
		_ = response.Body.Close()
	}
}

func retryAfter(header http.Header) (wait time.Duration, stated bool) {
	value := header.Get("Retry-After")
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at), true
	}
	if wait, err := time.ParseDuration(value + "s"); err == nil {
		return wait, true
	}
	return time.Second, false
}

// awaitTurn waits out the server's Retry-After, if that leaves half of the time for the request.
func (op *operation) awaitTurn(ctx context.Context) error {
	wait := time.Until(time.Unix(0, op.api.heldUntil.Load()))
	if wait <= 0 {
		return nil
	}
	if deadline, _ := ctx.Deadline(); wait <= time.Until(deadline)/2 {
		select {
		case <-time.After(wait):
			return nil
		case <-ctx.Done():
		}
	}
	return &skills.Problem{What: op.base.Host + " is limiting requests, so nothing was done.", Fix: fmt.Sprintf("Try again in %s.", wait.Round(time.Second))}
}

func (op *operation) send(ctx context.Context, r request) (*http.Response, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, r.method, r.url, bytes.NewReader(r.content))
	if err != nil {
		return nil, &skills.Problem{What: "The request cannot be made: " + reason(err) + "."}
	}
	request.Header = r.header.Clone()
	request.Header.Set("Accept", "application/json, */*;q=0.8")
	if r.contentType != "" {
		request.Header.Set("Content-Type", r.contentType)
	}
	if op.changes() {
		forbidReplay(request)
	}
	response, err := (&http.Client{Transport: op.signer, CheckRedirect: op.mayFollow}).Do(request)
	if err != nil {
		what := op.api.scrub.Replace(fmt.Sprintf("%s did not answer: %s.", op.base.Host, reason(err)))
		return nil, foreign.Failure(what, "Try later, or have an owner check its base_url and timeout.", op.changes() && connected.Load())
	}
	return response, nil
}

// forbidReplay stops net/http from sending again, after a cut connection, what looks harmless to it.
// It does so only with a body that it can rewind.
func forbidReplay(request *http.Request) {
	if request.Method == http.MethodGet || request.Method == http.MethodHead ||
		request.Header.Get("Idempotency-Key")+request.Header.Get("X-Idempotency-Key") != "" {
		request.Body, request.GetBody = io.NopCloser(request.Body), nil
	}
}

// mayFollow keeps a read at its origin, and a change at the URL that its plan showed.
func (op *operation) mayFollow(next *http.Request, via []*http.Request) error {
	if op.changes() || len(via) > maxRedirects || !foreign.SameOrigin(op.base, next.URL) {
		return http.ErrUseLastResponse
	}
	return nil
}

// reason words an error without its URL, whose query may hold a token.
func reason(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "the time ran out"
	}
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	return err.Error()
}
