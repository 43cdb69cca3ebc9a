// Package model is a strict stand-in for OpenAI's Chat Completions, Responses, audio and embeddings APIs,
// with scripted answers. It can also act out the quirks of the servers that imitate OpenAI.
package model

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Name is the model that the server lists. It answers to any other name too.
const Name = "emulated-model"

// A Server listens on loopback until it is closed.
type Server struct {
	URL string // ends in /v1
	Key string

	http *httptest.Server

	mu         sync.Mutex
	settings   settings
	requests   []Request
	speeches   []Speech
	violations []string
	audioFails []int
	embedding  embeddingState
	thoughts   map[string]thought // by call id
}

// settings are copied for each request, so that a change never lands in the middle of one.
type settings struct {
	respond       func(Request) Reply
	dialect       Dialect
	contextTokens int
	noTools       bool
	noImages      bool
	loaded        bool // Ollama has the model in memory
}

// A thought is reasoning that must come back with its call.
type thought struct{ model, text string }

// Start returns a server that answers every request with "OK.".
func Start() *Server {
	s := &Server{Key: "sk-" + rand.Text(), thoughts: map[string]thought{}}
	s.settings.respond = func(Request) Reply { return Reply{Text: "OK."} }
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", s.handle(s.chat))
	mux.Handle("POST /v1/responses", s.handle(s.responses))
	mux.Handle("POST /v1/audio/speech", s.handle(s.speech))
	mux.Handle("POST /v1/audio/transcriptions", s.handle(s.transcription))
	mux.Handle("POST /v1/embeddings", s.handle(s.embeddings))
	s.routeListings(mux)
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL + "/v1"
	return s
}

// Close cuts every connection, and does not wait for a script that is still running.
func (s *Server) Close() {
	_ = s.http.Config.Close()
	_ = s.http.Listener.Close()
}

// Respond replaces the script. It is called concurrently and outside any lock.
func (s *Server) Respond(script func(Request) Reply) {
	s.locked(func() { s.settings.respond = script })
}

// SetContextTokens refuses larger requests from now on; 0 lifts the limit.
// A token is 4 bytes of text, calls and tool schemas.
func (s *Server) SetContextTokens(n int) { s.locked(func() { s.settings.contextTokens = n }) }

// Imitate takes on the quirks of another server.
func (s *Server) Imitate(d Dialect) { s.locked(func() { s.settings.dialect = d }) }

// RefuseTools acts as a server that is not set up for tool calls.
func (s *Server) RefuseTools() { s.locked(func() { s.settings.noTools = true }) }

// RefuseImages acts as a model that reads text alone.
func (s *Server) RefuseImages() { s.locked(func() { s.settings.noImages = true }) }

// Requests returns the well-formed model calls so far, those that were too large included.
func (s *Server) Requests() (all []Request) {
	s.locked(func() { all = slices.Clone(s.requests) })
	return all
}

// Violations returns the client's mistakes so far. Scripted errors, overflows, and the refusals
// of RefuseTools and RefuseImages are not among them.
func (s *Server) Violations() (all []string) {
	s.locked(func() { all = slices.Clone(s.violations) })
	return all
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// An exchange is one HTTP request and its answer.
type exchange struct {
	settings
	w    http.ResponseWriter
	r    *http.Request
	body []byte
}

func (s *Server) handle(serve func(*exchange) *refusal) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client left
		}
		x := &exchange{w: w, r: r, body: body}
		s.locked(func() { x.settings = s.settings })
		no := s.checkKey(x)
		if no == nil {
			no = serve(x)
		}
		if no == nil {
			return
		}
		if no.violation {
			s.locked(func() { s.violations = append(s.violations, r.URL.Path+": "+no.message) })
		}
		x.send(no.status, x.dialect.errorBody(no))
	}
}

// checkKey echoes a wrong key in full, as the most careless servers do.
func (s *Server) checkKey(x *exchange) *refusal {
	given := x.r.Header.Get("Authorization")
	if given == "Bearer "+s.Key || x.dialect.keyless() {
		return nil
	}
	no := invalid("Incorrect API key provided: %s.", strings.TrimPrefix(given, "Bearer "))
	no.status, no.code = http.StatusUnauthorized, "invalid_api_key"
	return no
}

// decode refuses unknown parameters, as OpenAI does.
func (x *exchange) decode(into any) *refusal {
	decoder := json.NewDecoder(bytes.NewReader(x.body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return invalid("We could not parse the JSON body of your request: %v", err)
	}
	return nil
}

// An object is JSON on its way out.
type object = map[string]any

func (x *exchange) send(status int, body any) {
	x.w.Header().Set("Content-Type", "application/json")
	x.w.WriteHeader(status)
	_ = json.NewEncoder(x.w).Encode(body)
}

// A refusal is an error answer.
type refusal struct {
	status        int
	message, code string
	extra         object // more fields of the error
	violation     bool
}

// invalid refuses a request that no correct client sends.
func invalid(format string, args ...any) *refusal {
	return &refusal{status: http.StatusBadRequest, message: fmt.Sprintf(format, args...), violation: true}
}
