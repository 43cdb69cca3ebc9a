package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"errand/internal/egress"
	"errand/internal/text"
	"errand/skills"
)

type requestArgs struct {
	URL     string            `json:"url"`
	Method  string            `json:"method,omitempty" jsonschema:"GET (default), POST, PUT, PATCH or DELETE"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    any               `json:"body,omitempty" jsonschema:"any JSON value; for a form or other text, a string and a Content-Type header"`

	written json.RawMessage
}

// UnmarshalJSON keeps the body as it was written, since decoding would round long numbers and reorder keys.
func (in *requestArgs) UnmarshalJSON(data []byte) error {
	type fields requestArgs
	return json.Unmarshal(data, &struct {
		*fields
		Body *json.RawMessage `json:"body"`
	}{(*fields)(in), &in.written})
}

// HTTP is the skill for calling an API.
func HTTP(client *egress.Client, offline bool) skills.Skill {
	client, off := limit(client, offline)
	instructions := "Use http_request for APIs, and web_fetch to read pages. Give headers only where the API needs them."
	if hosts := client.CredentialHosts(); len(hosts) > 0 {
		instructions += " The bot adds the credential for these hosts, so send none and ask for none: " + strings.Join(hosts, ", ") + "."
	}
	return skills.Skill{ID: "http", Description: "call HTTP APIs", Instructions: instructions, Tier: skills.Core, Off: off, Tools: []skills.Tool{
		skills.NewTool(skills.Def[requestArgs]{
			Name: "http_request", Description: "Make an HTTP request.", Effect: skills.Send,
			Prepare: func(_ context.Context, call *skills.Call, in requestArgs) (skills.Plan, error) {
				request, err := in.request()
				if err != nil {
					return skills.Plan{}, err
				}
				p, err := plan(client, call, request)
				p.Headers = len(in.Headers) > 0
				return p, err
			},
			Run: func(ctx context.Context, call *skills.Call, in requestArgs) (skills.Result, error) {
				request, err := in.request()
				if err != nil {
					return skills.Result{}, err
				}
				return callAPI(ctx, client, call, request)
			},
		}),
	}}
}

func (in *requestArgs) request() (egress.Request, error) {
	request := egress.Request{Method: cmp.Or(strings.ToUpper(in.Method), http.MethodGet), URL: in.URL, Header: http.Header{}}
	if !slices.Contains([]string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}, request.Method) {
		return request, &skills.Problem{What: fmt.Sprintf("%q is not a method of this tool.", text.Clip(in.Method, 40)), Fix: "Use GET, POST, PUT, PATCH or DELETE."}
	}
	for name, value := range in.Headers {
		request.Header.Set(name, value)
	}
	if len(request.Header) < len(in.Headers) {
		return request, &skills.Problem{What: "A header is given twice.", Fix: "Give each once."}
	}
	contentType := cmp.Or(request.Header.Get("Content-Type"), "application/json")
	if request.Body = bodyOf(in.written, contentType); len(request.Body) > 0 {
		request.Header.Set("Content-Type", contentType)
	}
	return request, nil
}

// bodyOf takes a string for the body's own text if the type is not JSON, or if it holds
// a JSON object or array, which is how many models pass one.
func bodyOf(written json.RawMessage, contentType string) []byte {
	var inner string
	if json.Unmarshal(written, &inner) != nil {
		return written
	}
	own := []byte(inner)
	holdsJSON := json.Valid(own) && bytes.ContainsAny(bytes.TrimSpace(own)[:1], "{[")
	if inner == "" || holdsJSON || !isJSON(baseType(contentType)) {
		return own
	}
	return written
}

func callAPI(ctx context.Context, client *egress.Client, call *skills.Call, request egress.Request) (skills.Result, error) {
	response, err := exchange(ctx, client, call, request)
	if err != nil {
		return skills.Result{}, err
	}
	body, err := content(ctx, call, response)
	if err != nil {
		// The request succeeded, and an error would invite a second one.
		body = "The answer's body could not be kept: " + skills.Failed(err).What
	}
	if body == "" {
		return skills.Result{Text: head(response)}, nil
	}
	return skills.Result{Text: head(response) + "\n\n" + body}, nil
}
