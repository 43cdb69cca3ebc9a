// Package google stands in for Google: its sign-in and token endpoints, and a front end that routes
// and checks API requests by the discovery documents. The packages below it serve the methods.
package google

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"errand/internal/emulator"
)

// The ids under which Fail, Intercept and Calls know the endpoints that no discovery document lists.
const (
	TokenMethod  = "oauth2.token"
	RevokeMethod = "oauth2.revoke"
)

// A Server is Google on loopback.
type Server struct {
	URL string

	http    *httptest.Server
	serving sync.Mutex // held by handlers and Locked

	mu         sync.Mutex // guards the rest, so that a handler may call any method but Locked
	handlers   map[string]func(*Request) (any, error)
	faults     map[string][]emulator.Fault
	calls      map[string]int
	intercept  func(methodID string, after bool)
	violations []string
	uploads    map[string]*upload
	logins
}

// Start starts a server that knows one OAuth client. Every address is a user.
func Start() *Server {
	s := &Server{
		handlers: map[string]func(*Request) (any, error){},
		faults:   map[string][]emulator.Fault{},
		calls:    map[string]int{},
		uploads:  map[string]*upload{},
		logins:   logins{codes: map[string]consent{}, refreshTokens: map[string]grant{}, accessTokens: map[string]grant{}},
	}
	s.Serve("oauth2.userinfo.get", userInfo)
	s.http = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.route(r).write(w) }))
	s.URL = s.http.URL
	return s
}

// Settings are the keys of platform.google that point the bot here.
func (s *Server) Settings() map[string]string {
	return map[string]string{
		"client_id": clientID, "client_secret": clientSecret,
		"api_url": s.URL, "auth_url": s.URL + authPath, "token_url": s.URL + tokenPath,
	}
}

// Close stops the server.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Serve sets the handler of a method, by its discovery id. A handler returns a value for JSON,
// a Media, nil for 204, or an *Error.
func (s *Server) Serve(methodID string, handler func(*Request) (any, error)) {
	if !slices.ContainsFunc(methods(), func(m *method) bool { return m.ID == methodID }) {
		panic("no discovery document has the method " + methodID)
	}
	s.change(func() { s.handlers[methodID] = handler })
}

// Locked runs f while no handler runs.
func (s *Server) Locked(f func()) {
	s.serving.Lock()
	defer s.serving.Unlock()
	f()
}

// Violate records something that no correct client does.
func (s *Server) Violate(format string, args ...any) {
	s.change(func() { s.violations = append(s.violations, fmt.Sprintf(format, args...)) })
}

// Violations returns what Violate recorded.
func (s *Server) Violations() (all []string) {
	s.change(func() { all = slices.Clone(s.violations) })
	return all
}

// Fail queues faults for the next calls of a method, one each. A resumable upload meets its fault at the last chunk.
func (s *Server) Fail(methodID string, faults ...emulator.Fault) {
	s.change(func() { s.faults[methodID] = append(s.faults[methodID], faults...) })
}

// Intercept has f called before and after each handler, outside the lock and before the response leaves.
func (s *Server) Intercept(f func(methodID string, after bool)) {
	s.change(func() { s.intercept = f })
}

// Calls counts a method's valid requests, those that met a fault too.
func (s *Server) Calls(methodID string) (count int) {
	s.change(func() { count = s.calls[methodID] })
	return count
}

func (s *Server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Server) route(r *http.Request) reply {
	switch path := r.URL.Path; {
	case path == authPath:
		return s.consentPage(r)
	case path == tokenPath:
		return s.form(TokenMethod, r, s.token)
	case path == revokePath:
		return s.form(RevokeMethod, r, s.revoke)
	case path == "/batch" || strings.HasPrefix(path, "/batch/"):
		return s.batch(r)
	case r.URL.Query().Has("upload_id"):
		return s.chunk(r)
	}
	return s.api(r)
}

// perform runs a valid call, or acts out its fault.
func (s *Server) perform(methodID string, run func() reply) (answer reply) {
	fault, intercept := emulator.NoFault, func(string, bool) {}
	s.change(func() {
		s.calls[methodID]++
		if queue := s.faults[methodID]; len(queue) > 0 {
			fault, s.faults[methodID] = queue[0], queue[1:]
		}
		if s.intercept != nil {
			intercept = s.intercept
		}
	})
	switch fault {
	case emulator.Throttle:
		return (&Error{http.StatusTooManyRequests, "rateLimitExceeded", "Too many requests for this user."}).reply()
	case emulator.ServerError:
		return (&Error{http.StatusBadGateway, "backendError", "Backend Error"}).reply()
	case emulator.DropRequest:
		return reply{dropped: true}
	}
	intercept(methodID, false)
	s.Locked(func() {
		defer func() {
			if p := recover(); p != nil {
				answer = s.invalid("the handler of %s panicked: %v", methodID, p)
			}
		}()
		answer = run()
	})
	intercept(methodID, true)
	answer.dropped = fault == emulator.DropResponse
	return answer
}

// invalid records a violation and refuses the request.
func (s *Server) invalid(format string, args ...any) reply {
	s.Violate(format, args...)
	return (&Error{http.StatusBadRequest, "invalid", fmt.Sprintf(format, args...)}).reply()
}
