package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"errand/internal/egress"
	"errand/internal/emulator/search"
	"errand/internal/extract"
	"errand/skills"
)

// newIndex starts an emulator, and returns a config for each way to reach it.
func newIndex(t *testing.T) (*search.Server, map[string]SearchConfig) {
	var pages []search.Page
	for i := 1; i <= 7; i++ {
		pages = append(pages, search.Page{Title: fmt.Sprint("Tides ", i), URL: fmt.Sprint("https://example.com/?a&n=", i), Text: "Ebb &\nflow in Zürich's #1 C++"})
	}
	server := search.Start(pages...)
	t.Cleanup(func() {
		server.Close()
		if mistakes := server.Violations(); len(mistakes) > 0 {
			t.Errorf("violations: %q", mistakes)
		}
	})
	return server, map[string]SearchConfig{
		"keyless": {APIURL: server.URL},
		"tavily":  {APIURL: server.URL + "/", TavilyAPIKey: search.TavilyKey, BraveAPIKey: search.BraveKey},
		"brave":   {APIURL: server.URL, BraveAPIKey: search.BraveKey},
		"searxng": {APIURL: server.URL, SearXNGURL: server.URL + "/search", TavilyAPIKey: search.TavilyKey},
	}
}

func webSkill(config SearchConfig, offline bool) skills.Skill {
	return Fetch(egress.New(egress.Config{}), offline, WithSearch(config))
}

func searchFor(t *testing.T, config SearchConfig, query string) (string, error) {
	t.Helper()
	args, _ := json.Marshal(searchArgs{query})
	bound, err := webSkill(config, false).Tools[1].Bind(&skills.Call{}, args)
	if err != nil {
		t.Fatal(err)
	}
	result, err := bound.Run(t.Context())
	return result.Text, err
}

func TestEachServiceGivesTheTopFive(t *testing.T) {
	server, configs := newIndex(t)
	const query = "zürich's & #1 c++"
	var entries []string
	for i := 1; i <= 5; i++ {
		entries = append(entries, fmt.Sprintf("%[1]d. Tides %[1]d\nhttps://example.com/?a&n=%[1]d\nEbb & flow in Zürich's #1 C++", i))
	}
	for service, config := range configs {
		if got, err := searchFor(t, config, query); err != nil || got != strings.Join(entries, "\n\n") {
			t.Errorf("%s: got %q, %v", service, got, err)
		}
		if !slices.Contains(server.Requests(), search.Request{Service: service, Query: query}) {
			t.Errorf("%s: requests %q", service, server.Requests())
		}
		if got, err := searchFor(t, config, "fog"); err != nil || got != "Nothing was found." {
			t.Errorf("%s: got %q, %v", service, got, err)
		}
	}
}

func TestSearchFailuresNameTheFix(t *testing.T) {
	for _, c := range []struct {
		service string
		faults  []int // one for each request that is expected
		want    string
	}{
		{"keyless", []int{429}, "set TAVILY_API_KEY, BRAVE_API_KEY or SEARXNG_URL"},
		{"tavily", []int{429}, "too many searches"},
		{"tavily", []int{432}, "credits are used up"},
		{"tavily", []int{433}, "credits are used up"},
		{"tavily", []int{500, 500}, "HTTP 500"},
		{"brave", []int{429, 429}, "too many searches"},
		{"searxng", []int{403}, "search.formats"},
		{"searxng", []int{200}, "engines did not answer"},
	} {
		t.Run(fmt.Sprint(c.service, c.faults), func(t *testing.T) {
			t.Parallel()
			server, configs := newIndex(t)
			server.Fail(c.faults...)
			_, err := searchFor(t, configs[c.service], "tides")
			if err == nil || !strings.Contains(err.Error(), c.want) || len(server.Requests()) != len(c.faults) {
				t.Errorf("got %v after %d requests", err, len(server.Requests()))
			}
		})
	}
}

func TestABadQueryIsNotSent(t *testing.T) {
	server, configs := newIndex(t)
	for _, query := range []string{" \n", strings.Repeat("a ", 51), strings.Repeat("é", 401)} {
		if _, err := searchFor(t, configs["brave"], query); err == nil || len(server.Requests()) > 0 {
			t.Errorf("%.20q: got %v", query, err)
		}
	}
}

func TestAWrongAddressGetsTheKeyNoFurther(t *testing.T) {
	server, _ := newIndex(t)
	wrong := httptest.NewServer(http.RedirectHandler(server.URL+"/res/v1/web/search?q=tides", http.StatusFound))
	config := SearchConfig{APIURL: wrong.URL, BraveAPIKey: search.BraveKey}
	if _, err := searchFor(t, config, "tides"); err == nil || !strings.Contains(err.Error(), "HTTP 302") || len(server.Requests()) > 0 {
		t.Errorf("got %v", err)
	}
	wrong.Close()
	if _, err := searchFor(t, config, "tides"); err == nil || !strings.Contains(err.Error(), "could not be reached") || strings.Contains(err.Error(), "tides") {
		t.Errorf("got %v", err)
	}
}

func TestSearchCheck(t *testing.T) {
	server, configs := newIndex(t)
	if got := webSkill(configs["keyless"], false).Check(t.Context()); got[0].Level != skills.Warning || len(server.Requests()) > 0 {
		t.Errorf("keyless: got %v, requests %q", got, server.Requests())
	}
	for config, want := range map[SearchConfig]skills.Finding{
		configs["searxng"]:                          {Level: skills.Fine, What: "Web search works through SearXNG."},
		{APIURL: server.URL, TavilyAPIKey: "wrong"}: {Level: skills.Broken, What: "Tavily refused access.", Fix: "Check TAVILY_API_KEY."},
		{APIURL: server.URL, BraveAPIKey: "wrong"}:  {Level: skills.Broken, What: "Brave refused access.", Fix: "Check BRAVE_API_KEY."},
	} {
		if got := webSkill(config, false).Check(t.Context()); !slices.Equal(got, []skills.Finding{want}) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestOfflineSearchesOnlyANamedServer(t *testing.T) {
	_, configs := newIndex(t)
	for _, config := range []SearchConfig{{}, {TavilyAPIKey: "k"}, {BraveAPIKey: "k"}} {
		if skill := webSkill(config, true); skill.Off == "" || len(skill.Tools) != 1 || skill.Check != nil {
			t.Errorf("%v: search is on", config)
		}
	}
	for service, config := range configs {
		if skill := webSkill(config, true); skill.Off != "" || len(skill.Tools) != 1 || skill.Tools[0].Name != "web_search" {
			t.Errorf("%s: off %q, %d tools", service, skill.Off, len(skill.Tools))
		}
	}
}

func TestSearchConfigWantsWebAddresses(t *testing.T) {
	for address, valid := range map[string]bool{"": true, "http://searx.test:8080/sub": true, "searx.test:8080": false, "https://searx.test/search?q=": false} {
		if err := (SearchConfig{SearXNGURL: address}).Validate(); (err == nil) != valid {
			t.Errorf("%q: got %v", address, err)
		}
	}
}

func TestFetchReadsDocuments(t *testing.T) {
	documents := extract.New(t.TempDir())
	reader := func(client *egress.Client, offline bool) skills.Skill {
		return Fetch(client, offline, WithDocuments(documents))
	}
	for _, c := range []struct{ file, path, contentType, want string }{
		{"tex.pdf", "get", "text/html", "[Page 2]\n3 Fuel\nThe diesel pump"},
		{"handbook.docx", "get", "application/octet-stream", "# Travel > Trains\n\nFirst class"},
		{"handbook.doc", "old.doc", "application/msword", "old.doc is in Word's old .doc format. Save it as"},
	} {
		data, err := os.ReadFile("../../../internal/extract/testdata/" + c.file)
		if err != nil {
			t.Fatal(err)
		}
		s := newSite(t, serving(c.contentType, string(data)))
		got, err := s.run(reader, `{"url":"http://a.test:PORT/`+c.path+`"}`)
		if err != nil || !strings.Contains(got, c.want) || !strings.Contains(got, "handle f1") || s.saved != string(data) {
			t.Errorf("%s: got %q, %v", c.file, got, err)
		}
	}
}
