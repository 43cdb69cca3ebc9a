package openapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/foreign"
)

// list makes a tool of each chosen operation, in the order of their paths.
func (a *api) list(d *document) (*catalog, error) {
	found := &catalog{}
	all := a.operationsOf(d, found)
	var ids, known, filters []string
	for _, op := range all {
		ids = append(ids, op.ID)
	}
	// Named before filtering, so that a filter renames nothing.
	for i, name := range foreign.ToolNames(a.Name, ids) {
		op := all[i]
		names := []string{op.ID, name, strings.TrimPrefix(name, a.Name+"_")}
		known, filters = append(known, names...), append(filters, op.Tags...)
		if len(a.Operations)+len(a.Tags) > 0 && !overlap(a.Operations, names) && !overlap(a.Tags, op.Tags) {
			continue
		}
		op.name, op.effect = name, a.Effect(usualEffect(op.method), names...)
		if err := a.connect(d, op); err != nil {
			return nil, err
		}
		if err := op.declare(d); err != nil {
			found.warn(fmt.Sprintf("%s is left out: %v.", name, err), bundleIt)
			continue
		}
		found.operations, found.tools = append(found.operations, op), append(found.tools, op.tool(d))
	}
	filters = append(filters, known...)
	for _, filter := range slices.Concat(a.Operations, a.Tags) {
		if !slices.Contains(filters, filter) {
			found.warn(fmt.Sprintf("%s has no operation or tag %q.", a.Name, filter), "Correct it in the config.")
		}
	}
	if len(found.tools) == 0 {
		fix := "Point spec at a document with paths, and check operations and tags."
		if len(found.warnings) > 0 {
			fix = found.warnings[0].What + " " + found.warnings[0].Fix
		}
		return nil, a.problem("yields no tools", fix)
	}
	found.warnings = append(found.warnings, a.StrayEffects(known)...)
	return found, nil
}

const bundleIt = "Correct the document, or bundle it into one file."

func (c *catalog) warn(what, fix string) {
	c.warnings = append(c.warnings, skills.Finding{Level: skills.Warning, What: what, Fix: fix})
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

func usualEffect(method string) skills.Effect {
	switch method {
	case http.MethodGet, http.MethodHead:
		return skills.Read
	case http.MethodDelete:
		return skills.Destroy
	}
	return skills.Send
}

func (a *api) operationsOf(d *document, found *catalog) (all []*operation) {
	for _, path := range slices.Sorted(maps.Keys(d.Paths)) {
		if !strings.HasPrefix(path, "/") {
			continue
		}
		item, err := resolve[json.RawMessage](d, d.Paths[path])
		if err != nil {
			found.warn(fmt.Sprintf("The path %s of %s is left out: %v.", text.Clip(path, 120), a.Name, err), bundleIt)
			continue
		}
		shared, methods := foreign.Loosely[declared](item), foreign.Loosely[map[string]json.RawMessage](item)
		for _, method := range []string{"get", "head", "post", "put", "patch", "delete"} {
			if methods[method] == nil {
				continue
			}
			op := &operation{api: a, declared: foreign.Loosely[declared](methods[method]), method: strings.ToUpper(method), path: path}
			op.ID = cmp.Or(op.ID, method+path)
			op.Parameters = slices.Concat(shared.Parameters, op.Parameters)
			op.Servers = slices.Concat(op.Servers, shared.Servers, d.Servers, []server{{URL: "/"}})
			all = append(all, op)
		}
	}
	return all
}

// connect settles where an operation goes, and with what credentials.
func (a *api) connect(d *document, op *operation) error {
	const setBase = "Set its base_url in the config."
	if op.base = plainURL(a.BaseURL); op.base == nil {
		address, origin := a.serverURL(op.Servers[0]), foreign.WebURL(a.Spec)
		if relative, err := url.Parse(address); err == nil && origin != nil {
			address = (&url.URL{Scheme: origin.Scheme, Host: origin.Host, Path: origin.Path}).ResolveReference(relative).String()
		}
		if op.base = plainURL(address); op.base == nil || strings.ContainsAny(op.base.Path, "{}") {
			return a.problem("names no whole server URL", "Set its base_url or its variables in the config.")
		}
		// Whoever serves the document could otherwise send the credentials anywhere.
		if origin != nil && a.hasCredentials() && !foreign.SameOrigin(origin, op.base) {
			return a.problem(fmt.Sprintf("comes from %s, and would send the credentials to %s", origin.Host, op.base.Host), setBase)
		}
	}
	key := a.keyPlace(d, op.Security)
	if a.APIKey != "" && key.Name == "" {
		return a.problem("does not say where an API key goes", "Set api_key_header or api_key_query, or use bearer_token.")
	}
	op.signer = a.signer(op.base, key)
	return nil
}

func (a *api) serverURL(s server) string {
	values := map[string]string{}
	for name, variable := range s.Variables {
		values[name] = scalar(variable.Default)
	}
	maps.Copy(values, a.Variables)
	var pairs []string
	for name, value := range values {
		if value != "" {
			pairs = append(pairs, "{"+name+"}", value)
		}
	}
	return strings.NewReplacer(pairs...).Replace(s.URL)
}

// plainURL returns nil unless a path can be appended to raw.
func plainURL(raw string) *url.URL {
	parsed := foreign.WebURL(raw)
	if parsed == nil || parsed.User != nil || strings.ContainsAny(raw, "?#") {
		return nil
	}
	return parsed
}
