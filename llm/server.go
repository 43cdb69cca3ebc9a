package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"errand/internal/httpx"
)

const (
	maxBody = 64 << 20
	// afterFinish bounds the wait for the usage and the end of a stream whose answer is whole.
	afterFinish = 2 * time.Second
)

// A server is one model, of any sort, at an endpoint.
type server struct {
	endpoint
	name       string // the model's
	modelBlock string // the config block that names the model, which may borrow its endpoint
	timeout    time.Duration
	sdk        *openai.Client
}

func newServer(e endpoint, modelBlock, name string, timeout time.Duration) server {
	// openai.NewClient would build every service, and take keys and headers from the environment.
	sdk := &openai.Client{Options: []option.RequestOption{
		option.WithBaseURL(e.url.String()),
		option.WithAPIKey(e.key),
		option.WithHTTPClient(httpx.Client),
		option.WithMaxRetries(0),
	}}
	return server{endpoint: e, name: name, modelBlock: modelBlock, timeout: timeout, sdk: sdk}
}

// A payload is the body of a POST. The zero payload makes a GET.
type payload struct {
	contentType string
	data        []byte
}

func jsonPayload(value any) (payload, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return payload{"application/json", data.Bytes()}, err
}

// send makes one request and hands a good response to read, which may put off the silence timer.
// Its error is the context's or a *failure.
func (s server) send(ctx context.Context, path string, body payload, read func(*http.Response, *time.Timer) error) error {
	call, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(s.timeout, cancel)
	defer silence.Stop()

	var res *http.Response
	var err error
	if body.data == nil {
		err = s.sdk.Get(call, path, nil, &res)
	} else {
		err = s.sdk.Post(call, path, nil, &res, option.WithRequestBody(body.contentType, body.data))
	}
	if res != nil {
		defer func() { _ = res.Body.Close() }()
		switch {
		case res.StatusCode >= http.StatusBadRequest:
			// The SDK's error has nothing of a body that is not shaped like OpenAI's, but it leaves the body.
			said, _ := io.ReadAll(res.Body)
			err = s.refused(res.StatusCode, said, retryAfter(res.Header))
		case err == nil && strings.HasPrefix(res.Header.Get("Content-Type"), "text/html"):
			err = s.foreign()
		case err == nil:
			err = read(res, silence)
		}
	}

	_, explained := errors.AsType[*failure](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err == nil || explained:
		return err
	case call.Err() != nil:
		return s.silent()
	}
	return s.unreachable(err)
}

// fetch returns a whole response.
func (s server) fetch(ctx context.Context, path string, body payload) (data []byte, err error) {
	err = s.send(ctx, path, body, func(res *http.Response, _ *time.Timer) error {
		data, err = io.ReadAll(io.LimitReader(res.Body, maxBody+1))
		if len(data) > maxBody {
			return s.foreign()
		}
		return err
	})
	return data, err
}

func (s server) fetchJSON(ctx context.Context, path string, body payload, into any) error {
	data, err := s.fetch(ctx, path, body)
	if err == nil && json.Unmarshal(data, into) != nil {
		return s.foreign()
	}
	return err
}

// stream feeds a response's events to parse until the answer is finished.
func (s server) stream(ctx context.Context, path string, body payload, a *answer, parse func(event []byte) error) error {
	return s.send(ctx, path, body, func(res *http.Response, silence *time.Timer) error {
		limited := &io.LimitedReader{R: res.Body, N: maxBody}
		if strings.HasPrefix(res.Header.Get("Content-Type"), "application/json") {
			// Some proxies answer in one piece whatever the request says.
			whole, err := io.ReadAll(limited)
			if err == nil {
				err = parse(whole)
			}
			if err == nil && !a.finished {
				return s.foreign()
			}
			return err
		}

		events := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(limited)})
		// Reading on to the end of the body frees the connection for the next call.
		for events.Next() {
			wasFinished := a.finished
			if event := bytes.TrimSpace(events.Event().Data); len(event) > 0 && string(event) != "[DONE]" {
				if err := parse(event); err != nil && !wasFinished {
					return err
				}
			}
			switch {
			case a.runaway():
				a.cutShort = true
				return nil
			case !a.finished:
				silence.Reset(s.timeout)
			case !wasFinished:
				silence.Reset(min(s.timeout, afterFinish))
			}
		}
		switch {
		case a.finished:
			return nil
		case limited.N == 0:
			a.cutShort = true
			return nil
		case events.Err() != nil:
			return events.Err()
		}
		return io.ErrUnexpectedEOF
	})
}
