package openapi

import (
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"errand/internal/httpx"
	"errand/skills/foreign"
)

// A place is where an API key goes.
type place struct {
	Type string `json:"type"`
	In   string `json:"in"`
	Name string `json:"name"`
}

// keyPlace prefers the config, then the schemes that an operation asks for, then any in the document.
func (c Config) keyPlace(d *document, security []map[string][]string) place {
	switch {
	case c.APIKeyHeader != "":
		return place{In: "header", Name: c.APIKeyHeader}
	case c.APIKeyQuery != "":
		return place{In: "query", Name: c.APIKeyQuery}
	case c.APIKey == "" || d == nil:
		return place{}
	}
	var names []string
	for _, requirement := range slices.Concat(security, d.Security) {
		names = append(names, slices.Sorted(maps.Keys(requirement))...)
	}
	schemes := d.Components.SecuritySchemes
	for _, name := range append(names, slices.Sorted(maps.Keys(schemes))...) {
		if scheme, err := resolve[place](d, schemes[name]); err == nil && scheme.Type == "apiKey" && (scheme.In == "header" || scheme.In == "query") {
			return scheme
		}
	}
	return place{}
}

func (c Config) login() string {
	return base64.StdEncoding.EncodeToString([]byte(c.Username + ":" + c.Password))
}

func (c Config) secrets() []string {
	return append(slices.Collect(maps.Values(c.Headers)), c.APIKey, c.BearerToken, c.Password, c.login())
}

// A signer adds the credentials at the last moment, and only for one origin,
// so that no plan, error or redirect ever holds them.
type signer struct {
	origin *url.URL
	header http.Header
	query  url.Values
}

func (c Config) signer(origin *url.URL, key place) signer {
	s := signer{origin: origin, header: http.Header{}, query: url.Values{}}
	for name, value := range c.Headers {
		s.header.Set(name, value)
	}
	if c.BearerToken != "" {
		s.header.Set("Authorization", "Bearer "+strings.TrimPrefix(c.BearerToken, "Bearer "))
	} else if c.Username+c.Password != "" {
		s.header.Set("Authorization", "Basic "+c.login())
	}
	switch key.In {
	case "header":
		s.header.Set(key.Name, c.APIKey)
	case "query":
		s.query.Set(key.Name, c.APIKey)
	}
	return s
}

// fills reports whether a parameter is the bot's to set.
func (s signer) fills(p parameter) bool {
	return p.In == "header" && s.header.Values(p.Name) != nil || p.In == "query" && s.query.Has(p.Name)
}

func (s signer) RoundTrip(request *http.Request) (*http.Response, error) {
	if s.origin != nil && foreign.SameOrigin(s.origin, request.URL) {
		request = request.Clone(request.Context())
		maps.Copy(request.Header, s.header)
		if len(s.query) > 0 {
			request.URL.RawQuery = strings.TrimPrefix(s.withoutKey(request.URL.RawQuery)+"&"+s.query.Encode(), "&")
		}
	}
	return httpx.Transport.RoundTrip(request)
}

// withoutKey drops the copy of the key that a redirect may carry.
func (s signer) withoutKey(query string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name) // a broken name is not the key's
		return s.query.Has(name)
	}), "&")
}
