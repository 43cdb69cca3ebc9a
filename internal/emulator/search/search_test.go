package search

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestOnlyWellFormedSearchesAreAnswered(t *testing.T) {
	s := Start(Page{Title: "Tides", URL: "https://example.com", Text: "High water"})
	defer s.Close()
	const tavily, brave = "Authorization: Bearer " + TavilyKey, "X-Subscription-Token: " + BraveKey
	for _, c := range []struct {
		request, header, body string
		status                int
		holds                 string
	}{
		{"POST /search", tavily, `{"query":"tides"}`, 200, `"content":"High water"`},
		{"POST /search", "X-Tavily-Access-Mode: keyless", `{"query":"fog"}`, 200, `"results":[]`},
		{"POST /search", "X-Other: 1", `{"query":"tides"}`, 401, `"detail":{"error"`},
		{"POST /search", tavily, `{"query":"tides","api_key":"k"}`, 422, `"detail":[`},
		{"POST /search", tavily, `{"query":"tides","max_results":21}`, 422, "0 to 20"},
		{"GET /res/v1/web/search?q=tides", brave, "", 200, "strong"},
		{"GET /res/v1/web/search?q=fog", brave, "", 200, `{"type":"search"}`},
		{"GET /res/v1/web/search?q=" + strings.Repeat("a+", 51), brave, "", 422, "VALIDATION"},
		{"GET /res/v1/web/search?q=tides", tavily, "", 422, "TOKEN_INVALID"},
		{"GET /search?q=tides", "X-Other: 1", "", 400, "error"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		name, value, _ := strings.Cut(c.header, ": ")
		request.Header = http.Header{name: {value}, "Accept": {"application/json"}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(body), c.holds) {
			t.Errorf("%s %s: got %d, %s", c.request, c.body, response.StatusCode, body)
		}
	}
	if got := s.Violations(); len(got) != 4 {
		t.Errorf("violations: %q", got)
	}
}
