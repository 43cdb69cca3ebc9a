// Package web has the skills that reach URLs of the model's choosing: web reads pages, http calls APIs.
package web

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"errand/internal/egress"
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

// Fetch is the skill for reading a page.
func Fetch(client *egress.Client, offline bool) skills.Skill {
	client, off := limit(client, offline)
	return skills.Skill{ID: "web", Description: "read web pages", Tier: skills.Core, Off: off, Tools: []skills.Tool{
		skills.NewTool(skills.Def[fetchArgs]{
			Name: "web_fetch", Description: "Read a web page.", Effect: skills.Read, Always: true,
			Prepare: func(_ context.Context, call *skills.Call, in fetchArgs) (skills.Plan, error) {
				return plan(client, call, egress.Request{URL: in.URL})
			},
			Run: func(ctx context.Context, call *skills.Call, in fetchArgs) (skills.Result, error) {
				return fetch(ctx, client, call, egress.Request{URL: in.URL})
			},
		}),
	}}
}

func fetch(ctx context.Context, client *egress.Client, call *skills.Call, request egress.Request) (skills.Result, error) {
	response, err := exchange(ctx, client, call, request)
	if err != nil {
		return skills.Result{}, err
	}
	show := content
	if isHTML(response) {
		show = page
	}
	body, err := show(ctx, call, response)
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
