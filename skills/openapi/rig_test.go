package openapi

import (
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"

	"errand/skills/foreign/foreigntest"
)

const secret = "s3cret/key+value"

type received struct {
	line, body string
	header     http.Header
}

// A shop is a server for testdata/pets.yaml that notes what it receives.
type shop struct {
	*httptest.Server
	mu  sync.Mutex
	got []received
}

func newShop(t *testing.T, answer http.HandlerFunc) *shop {
	s := &shop{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		s.mu.Lock()
		s.got = append(s.got, received{r.Method + " " + r.RequestURI, string(body), r.Header})
		s.mu.Unlock()
		if answer != nil {
			answer(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

// take returns the requests since it was last called.
func (s *shop) take() (got []received) {
	s.mu.Lock()
	defer s.mu.Unlock()
	got, s.got = s.got, nil
	return got
}

func (s *shop) config(c Config) Config {
	c.Name, c.Spec, c.Variables = "pets", "testdata/pets.yaml", map[string]string{"root": s.URL}
	return c
}

func (s *shop) user(t *testing.T, c Config) foreigntest.User {
	foreigntest.Must(t, s.config(c).Validate())
	return foreigntest.Use(t, Skill(s.config(c)))
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}
