package google

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/api/googleapi"

	"errand/internal/httpx"
	"errand/skills"
)

const (
	attempts     = 4
	firstPause   = 200 * time.Millisecond // each further one is three times as long
	longestPause = 30 * time.Second

	requestTimeout  = 45 * time.Second
	transferTimeout = 10 * time.Minute

	replayBytes = 1 << 20
	errorBytes  = 64 << 10
)

// A tokenFunc returns an access token, and a new one if the one that it has is the rejected one.
type tokenFunc func(ctx context.Context, rejected string) (string, error)

// A transport signs requests, and repeats those that certainly had no effect.
type transport struct {
	root  string
	token tokenFunc
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.attempt(request.Clone(request.Context()))
	// The library sends an upload's chunks again by itself, so an earlier copy of this one may have arrived.
	if _, final := errors.AsType[*skills.Problem](err); final && request.Header.Get("Content-Range") != "" {
		err = unclear(err)
	}
	return response, err
}

func (t *transport) attempt(request *http.Request) (*http.Response, error) {
	if err := prepare(request); err != nil {
		closeBody(request)
		return nil, err
	}
	var rejected string
	for attempt := 1; ; attempt++ {
		token, err := t.sign(request, rejected)
		if err != nil {
			closeBody(request)
			return nil, err
		}
		response, answer, err := send(request)
		var again bool
		switch {
		case err != nil:
			if again = harmless(request, err); again {
				err = unreachable(err)
			}
		case answer == nil:
		case answer.Code == http.StatusUnauthorized && rejected == "" && token != "":
			if rejected = token; rewind(request) {
				continue
			}
			// The body is spent. A new token still shows whether the grant has died.
			if _, err = t.token(request.Context(), rejected); err == nil {
				err = unreachable(answer)
			}
		case throttled(answer):
			again = true
		case answer.Code >= http.StatusInternalServerError && request.Method == http.MethodGet:
			again, err = true, unreachable(answer)
		}
		if again && pause(request.Context(), attempt, response) && rewind(request) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return response, nil
	}
}

// prepare refuses a path that an id has bent, and keeps a small body for another attempt.
func prepare(request *http.Request) error {
	segments := strings.Split(request.URL.EscapedPath(), "/")[1:]
	if slices.ContainsFunc(segments, func(segment string) bool { return strings.Trim(segment, ".") == "" }) {
		// A server may read events/.. as the whole calendar.
		return &skills.Problem{What: "An id is empty or only dots.", Fix: "Use an id from a search or a list."}
	}
	if request.GetBody != nil || request.ContentLength <= 0 || request.ContentLength > replayBytes {
		return nil
	}
	body, err := io.ReadAll(request.Body)
	closeBody(request)
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	rewind(request)
	return err
}

// sign gives the token to the API's own host alone, wherever a redirect or an upload session leads.
func (t *transport) sign(request *http.Request, rejected string) (token string, err error) {
	if root, err := url.Parse(t.root); err != nil || root.Scheme != request.URL.Scheme || root.Host != request.URL.Host {
		return "", err
	}
	if token, err = t.token(request.Context(), rejected); err == nil {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return token, err
}

// send makes one attempt. It reads a refusal, and leaves its body to be read again.
func send(request *http.Request) (response *http.Response, refusal *googleapi.Error, err error) {
	client := http.Client{
		Transport: httpx.Transport, Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // the caller's client follows it
	}
	if query := request.URL.Query(); query.Has("uploadType") || query.Get("alt") == "media" {
		client.Timeout = transferTimeout
	}
	response, err = client.Do(request.Clone(request.Context()))
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, nil, failure.Err
	}
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, nil, err
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, errorBytes)) // the status says enough if it is cut short
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	refusal, _ = errors.AsType[*googleapi.Error](googleapi.CheckResponseWithBody(response, body))
	return response, refusal, nil
}

// harmless reports whether a request that got no answer only reads, or never left.
func harmless(request *http.Request, err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return request.Method == http.MethodGet || ok && failure.Op == "dial"
}

// pause waits for the next attempt, and reports false if there is none or it would come too late. response may be nil.
func pause(ctx context.Context, attempt int, response *http.Response) bool {
	wait := firstPause
	for range attempt - 1 {
		wait *= 3
	}
	wait += rand.N(wait / 4)
	if response != nil {
		seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32)
		wait = max(wait, time.Duration(seconds)*time.Second)
	}
	if deadline, ok := ctx.Deadline(); attempt >= attempts || wait > longestPause || ok && time.Until(deadline) < wait {
		return false
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

// rewind reports whether the request can be sent again.
func rewind(request *http.Request) bool {
	if request.GetBody == nil {
		return request.Body == nil || request.Body == http.NoBody
	}
	body, err := request.GetBody()
	request.Body = body
	return err == nil
}

func closeBody(request *http.Request) {
	if request.Body != nil {
		_ = request.Body.Close()
	}
}
