// Package gtts speaks text through the keyless Google Translate endpoint that the gTTS library uses.
// Google does not document it, and may change or block it at any time.
package gtts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"errand/internal/httpx"
	"errand/llm/speech"
	"errand/skills"
)

// MaxText is the most characters that Speak takes.
const MaxText = 5000

const (
	defaultURL = "https://translate.google.com"
	rpc        = "jQ1olc"
	maxPiece   = 100
	maxAnswer  = 4 << 20
	timeout    = 20 * time.Second
	tries      = 3
	useAPI     = "Try again later, or set speech.model to use a speech API."
)

// A Client is safe for concurrent use.
type Client struct {
	endpoint string
}

// New takes the service's root address. Empty means Google's.
func New(apiURL string) *Client {
	return &Client{strings.TrimRight(cmp.Or(apiURL, defaultURL), "/") + "/_/TranslateWebserverUi/data/batchexecute"}
}

// Speak returns MP3 audio. The language is a tag such as de or pt-PT; empty means English.
func (c *Client) Speak(ctx context.Context, text, language string) ([]byte, error) {
	code, err := Language(language)
	if err != nil {
		return nil, err
	}
	pieces, err := speech.Split(text, maxPiece, MaxText)
	if err != nil {
		return nil, err
	}
	audio, err := speech.Join(ctx, pieces, func(ctx context.Context, piece string) ([]byte, error) {
		pace := backoff.NewExponentialBackOff()
		pace.InitialInterval = 250 * time.Millisecond
		return backoff.Retry(ctx, func() ([]byte, error) { return c.fetch(ctx, piece, code) }, backoff.WithBackOff(pace), backoff.WithMaxTries(tries))
	})
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return audio, err
}

func (c *Client) fetch(ctx context.Context, piece, language string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, strings.NewReader(form(piece, language)))
	if err != nil {
		return nil, backoff.Permanent(&skills.Problem{What: "speech.api_url is not an address.", Fix: "Write it like " + defaultURL + "."})
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded;charset=utf-8")
	req.Header.Set("Referer", "http://translate.google.com/")
	req.Header.Set("User-Agent", "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/130.0.0.0 Safari/537.36")

	var body []byte
	res, err := httpx.Client.Do(req)
	if err == nil {
		defer func() { _ = res.Body.Close() }()
		body, err = io.ReadAll(io.LimitReader(res.Body, maxAnswer))
	}
	switch {
	case err != nil:
		return nil, &skills.Problem{What: "Google's speech service could not be reached.", Fix: useAPI, Cause: err}
	case res.StatusCode >= http.StatusInternalServerError:
		return nil, &skills.Problem{What: fmt.Sprintf("Google's speech service failed (%d).", res.StatusCode), Fix: useAPI}
	case res.StatusCode == http.StatusNotFound:
		return nil, backoff.Permanent(&skills.Problem{What: "There is no speech service at " + req.URL.Host + ".", Fix: "Check speech.api_url."})
	case res.StatusCode != http.StatusOK:
		// Asking again would only prolong a block.
		return nil, backoff.Permanent(&skills.Problem{What: fmt.Sprintf("Google's speech service refused this machine (%d).", res.StatusCode), Fix: useAPI})
	}
	if audio := audioIn(body); len(audio) > 0 {
		return audio, nil
	}
	return nil, backoff.Permanent(&skills.Problem{What: "Google's speech service sent no audio in the language " + language + ".", Fix: "Try another language, or set speech.model to use a speech API."})
}

// form nests the call's arguments, as JSON, in a string of the outer JSON.
func form(text, language string) string {
	// Strings and nulls always encode.
	inner, _ := json.Marshal([]any{text, language, nil, "null"})
	outer, _ := json.Marshal([][][]any{{{rpc, string(inner), nil, "generic"}}})
	return "f.req=" + url.QueryEscape(string(outer)) + "&"
}

// audioIn finds the line that answers the call, among lines of framing.
func audioIn(body []byte) []byte {
	for line := range bytes.Lines(body) {
		var results [][]any
		if json.Unmarshal(line, &results) != nil {
			continue
		}
		for _, result := range results {
			if len(result) < 3 || result[1] != rpc {
				continue
			}
			inner, _ := result[2].(string)
			var audio [1][]byte // base64
			if json.Unmarshal([]byte(inner), &audio) == nil {
				return audio[0]
			}
		}
	}
	return nil
}
