// Package web has the skills that reach URLs of the model's choosing: web finds and reads pages, http calls APIs.
package web

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"errand/internal/egress"
	"errand/internal/extract"
	"errand/skills"
)

const offlineOff = "Switch `offline` off, or name hosts under `http.allow_private` or `http.credentials`."

// limit applies offline. It returns the skill's Off.
func limit(client *egress.Client, offline bool) (limited *egress.Client, off string) {
	if !offline {
		return client, ""
	}
	limited, reachesAny := client.Offline()
	if !reachesAny {
		return limited, offlineOff
	}
	return limited, ""
}

type fetchArgs struct {
	URL string `json:"url"`
}

// An Option adds to what Fetch can do.
type Option func(*options)

type options struct {
	search    *SearchConfig
	documents *extract.Extractor
}

// WithSearch adds web_search.
func WithSearch(config SearchConfig) Option { return func(o *options) { o.search = &config } }

// WithDocuments makes web_fetch read PDFs and Word files, which it would otherwise only save.
func WithDocuments(documents *extract.Extractor) Option {
	return func(o *options) { o.documents = documents }
}

// Fetch is the skill for reading a page, and for finding one.
func Fetch(client *egress.Client, offline bool, with ...Option) skills.Skill {
	var o options
	for _, option := range with {
		option(&o)
	}
	client, off := limit(client, offline)
	skill := skills.Skill{ID: "web", Description: "read web pages", Tier: skills.Core, Off: off, Tools: []skills.Tool{
		skills.NewTool(skills.Def[fetchArgs]{
			Name: "web_fetch", Description: "Read a web page.", Effect: skills.Read, Always: true,
			Prepare: func(_ context.Context, call *skills.Call, in fetchArgs) (skills.Plan, error) {
				return plan(client, call, egress.Request{URL: in.URL})
			},
			Run: func(ctx context.Context, call *skills.Call, in fetchArgs) (skills.Result, error) {
				return fetch(ctx, client, o.documents, call, egress.Request{URL: in.URL})
			},
		}),
	}}
	if o.search == nil {
		return skill
	}
	search := newSearcher(*o.search, offline)
	if search == nil {
		return skill
	}
	skill.Description, skill.Check = "search and read the web", search.check
	if off != "" {
		skill.Description, skill.Off, skill.Tools = "search the web", "", nil
	}
	skill.Tools = append(skill.Tools, search.tool())
	return skill
}

func fetch(ctx context.Context, client *egress.Client, documents *extract.Extractor, call *skills.Call, request egress.Request) (skills.Result, error) {
	response, err := exchange(ctx, client, call, request)
	if err != nil {
		return skills.Result{}, err
	}
	var body string
	switch {
	case documents != nil && extract.IsDocument(response.Body, fileName(response)):
		body, err = document(ctx, documents, call, response)
	case isHTML(response):
		body, err = page(response)
	default:
		body, err = content(ctx, call, response)
	}
	return skills.Result{Text: cmp.Or(body, "The answer is empty.")}, err
}

func plan(client *egress.Client, call *skills.Call, request egress.Request) (skills.Plan, error) {
	route, err := client.Route(call, request)
	if err != nil {
		return skills.Plan{}, err
	}
	method := cmp.Or(request.Method, http.MethodGet)
	p := skills.Plan{
		Effect: skills.Send, Summary: "Send a " + method + " request to " + route.Host,
		Details:      []skills.Detail{{Label: "Method", Value: method}, {Label: "URL", Value: request.URL}},
		Destinations: []string{route.Host}, URLs: []string{request.URL},
	}
	if request.Reads() {
		p.Effect, p.Summary = skills.Read, "Read from "+route.Host
	} else if method == http.MethodDelete {
		p.Effect = skills.Destroy
	}
	for _, name := range slices.Sorted(maps.Keys(request.Header)) {
		if !slices.Contains(route.Credentials, name) {
			p.Details = append(p.Details, skills.Detail{Label: "Header", Value: name + ": " + request.Header.Get(name)})
		}
	}
	if len(route.Credentials) > 0 {
		p.Details = append(p.Details, skills.Detail{Label: "Credential", Value: "The bot adds this host's " + strings.Join(route.Credentials, " and ") + "."})
	}
	if len(request.Body) > 0 {
		p.Details = append(p.Details, skills.Detail{Label: "Body", Value: string(request.Body)})
	}
	return p, nil
}
