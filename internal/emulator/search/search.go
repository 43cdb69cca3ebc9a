// Package search is a strict stand-in for three web search services at one address: Tavily, Brave and SearXNG.
package search

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"errand/internal/emulator"
)

// The keys that the server accepts.
const (
	TavilyKey = "tvly-emulated-key"
	BraveKey  = "BSA-emulated-key"
)

// A Page is what a search can find. It matches a query if its title or text holds each word.
type Page struct{ Title, URL, Text string }

// A Request is one search that was let in.
type Request struct {
	Service string // tavily, keyless, brave or searxng
	Query   string
}

// A Server listens on loopback until it is closed. A wrong key is no violation.
// From SearXNG, a fault of 403 means that JSON is switched off, and 200 that all its engines failed.
type Server struct {
	emulator.Recorder[Request]
	URL string // the root, without a path

	http  *httptest.Server
	pages []Page
}

// Start returns a running server that knows these pages.
func Start(pages ...Page) *Server {
	s := &Server{pages: pages}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /search", s.tavily)
	mux.HandleFunc("GET /res/v1/web/search", s.brave)
	mux.HandleFunc("GET /search", s.searxng)
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	return s
}

// Close stops the server.
func (s *Server) Close() { s.http.Close() }

// search returns up to limit pages, or the status of the fault that is due.
func (s *Server) search(request Request, limit int) (found []Page, fault int) {
	if fault = s.Record(request); fault != 0 {
		return nil, fault
	}
	for _, page := range s.pages {
		lacks := func(word string) bool { return !strings.Contains(strings.ToLower(page.Title+" "+page.Text), word) }
		if len(found) < limit && !slices.ContainsFunc(strings.Fields(strings.ToLower(request.Query)), lacks) {
			found = append(found, page)
		}
	}
	return found, 0
}

type object = map[string]any

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
