package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"errand/skills"
)

const (
	setAProvider = "An owner can set TAVILY_API_KEY, BRAVE_API_KEY or SEARXNG_URL."
	checkAddress = "Check the address in the config's `search` block. Redirects are not followed."

	tavilyPlanLimit  = 432
	tavilySpendLimit = 433
)

// SearchConfig is the search block. Where several services are set, the first of these is used.
type SearchConfig struct {
	SearXNGURL   string `yaml:"searxng_url" env:"SEARXNG_URL"`
	TavilyAPIKey string `yaml:"tavily_api_key" env:"TAVILY_API_KEY" secret:"true"`
	BraveAPIKey  string `yaml:"brave_api_key" env:"BRAVE_API_KEY" secret:"true"`
	// APIURL stands in for the address of Tavily or Brave.
	APIURL string `yaml:"api_url"`
}

// Validate refuses an address that is not a web address.
func (c SearchConfig) Validate() error {
	for _, setting := range [][2]string{{"searxng_url", c.SearXNGURL}, {"api_url", c.APIURL}} {
		address, err := url.Parse(setting[1])
		if setting[1] != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.RawQuery != "") {
			return fmt.Errorf("%s must be an address such as https://search.example.com", setting[0])
		}
	}
	return nil
}

// newSearcher returns nil where offline leaves nothing to ask.
func newSearcher(c SearchConfig, offline bool) *searcher {
	switch {
	case c.SearXNGURL != "":
		return &searcher{name: "SearXNG", root: c.SearXNGURL, setting: "SEARXNG_URL", request: (*searcher).searxng, hits: resultsOf, explain: explainSearXNG}
	case offline && c.APIURL == "":
		return nil
	case c.TavilyAPIKey == "" && c.BraveAPIKey != "":
		return &searcher{
			name: "Brave", root: cmp.Or(c.APIURL, "https://api.search.brave.com"), key: c.BraveAPIKey, setting: "BRAVE_API_KEY",
			request: (*searcher).brave, hits: braveHits, explain: explainBrave,
		}
	}
	return &searcher{
		name: "Tavily", root: cmp.Or(c.APIURL, "https://api.tavily.com"), key: c.TavilyAPIKey, setting: "TAVILY_API_KEY",
		request: (*searcher).tavily, hits: resultsOf, explain: explainTavily, keyless: c.TavilyAPIKey == "",
	}
}

// endpoint accepts a root that already ends in the path.
func (s *searcher) endpoint(path string) string {
	return strings.TrimSuffix(strings.TrimRight(s.root, "/"), path) + path
}

func (s *searcher) tavily(ctx context.Context, query string) (*http.Request, error) {
	body, err := json.Marshal(struct {
		Query      string `json:"query"`
		MaxResults int    `json:"max_results"`
	}{query, maxHits})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.endpoint("/search"), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if s.keyless {
		request.Header.Set("X-Tavily-Access-Mode", "keyless")
	} else {
		request.Header.Set("Authorization", "Bearer "+s.key)
	}
	return request, nil
}

func explainTavily(status int, _ []byte) *skills.Problem {
	if status != tavilyPlanLimit && status != tavilySpendLimit {
		return nil
	}
	return &skills.Problem{What: "Tavily's credits are used up.", Fix: "An owner can raise the limit in Tavily's dashboard."}
}

func (s *searcher) brave(ctx context.Context, query string) (*http.Request, error) {
	values := url.Values{"q": {query}, "count": {strconv.Itoa(maxHits)}, "text_decorations": {"false"}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.endpoint("/res/v1/web/search")+"?"+values.Encode(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("X-Subscription-Token", s.key)
	return request, nil
}

func braveHits(answer []byte) (hits []hit, err error) {
	var body struct {
		Web struct {
			Results []struct{ Title, URL, Description string }
		}
	}
	err = json.Unmarshal(answer, &body)
	for _, result := range body.Web.Results {
		hits = append(hits, hit{html.UnescapeString(result.Title), result.URL, html.UnescapeString(result.Description)})
	}
	return hits, err
}

func explainBrave(status int, answer []byte) *skills.Problem {
	if status != http.StatusUnprocessableEntity || !bytes.Contains(bytes.ToLower(answer), []byte("token")) {
		return nil
	}
	return &skills.Problem{What: "Brave refused access.", Fix: "Check BRAVE_API_KEY."}
}

func (s *searcher) searxng(ctx context.Context, query string) (*http.Request, error) {
	values := url.Values{"q": {query}, "format": {"json"}}
	return http.NewRequestWithContext(ctx, http.MethodGet, s.endpoint("/search")+"?"+values.Encode(), nil)
}

func explainSearXNG(status int, _ []byte) *skills.Problem {
	switch status {
	case http.StatusForbidden:
		return &skills.Problem{What: "SearXNG does not answer in JSON.", Fix: "Add `json` to `search.formats` in its settings.yml."}
	case http.StatusTooManyRequests:
		return &skills.Problem{What: "SearXNG's limiter refused the search.", Fix: "Switch `server.limiter` off in its settings.yml."}
	}
	return nil
}
