package openapi

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"errand/skills"
	"errand/skills/foreign"
)

const rex = `{"body":{"name":"Rex"}}`

func TestCredentialsReachOnlyTheirServer(t *testing.T) {
	other := newShop(t, nil)
	s := newShop(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v1/pets/away":
			http.Redirect(w, r, other.URL+"/?"+r.URL.RawQuery, http.StatusFound)
		case "/v1/pets/moved":
			http.Redirect(w, r, strings.Replace(r.RequestURI, "moved", "1", 1), http.StatusFound)
		case "/v1/pets/refused":
			w.WriteHeader(http.StatusUnauthorized)
			fallthrough
		default:
			fmt.Fprint(w, r.URL.RawQuery, r.Header.Get("X-Pet-Key"), r.Header.Get("Authorization"))
		}
	})
	for _, c := range []struct {
		config     Config
		sent, echo string
	}{
		{Config{APIKey: secret}, secret, "[secret]"},
		{Config{APIKey: secret, APIKeyQuery: "key"}, "?key=s3cret%2Fkey%2Bvalue", "key=[secret]"},
		{Config{BearerToken: secret}, "Bearer " + secret, "Bearer [secret]"},
		{Config{Username: "ana", Password: "pass"}, "Basic YW5hOnBhc3M=", "Basic [secret]"},
	} {
		u := s.user(t, c.config)
		s.take()
		equal(t, u.Run("pets_getPet", `{"id":"moved"}`).Text, "HTTP 200\n\n"+c.echo)
		got := s.take()[1]
		equal(t, got.line+got.header.Get("X-Pet-Key")+got.header.Get("Authorization"), "GET /v1/pets/1"+c.sent)
		u.Fails("pets_getPet", `{"id":"refused"}`, "HTTP 401\n\n"+c.echo+" An owner", false)
		if _, err := u.Try("pets_getPet", `{"id":"away"}`); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v", err)
		}
	}
	equal(t, len(other.take()), 0)
}

func TestAChangeWithAnUnclearOutcomeIsSentOnce(t *testing.T) {
	for name, fault := range map[string]http.HandlerFunc{
		"5xx": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		},
		"cut":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"timeout": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/v1/pets/warm" {
					fault(w, r)
				}
			})
			u := s.user(t, Config{Entry: foreign.Entry{Timeout: time.Second, Effects: map[string]string{"size": "send"}}})
			for tool, args := range map[string]string{"pets_addPet": rex, "pets_size": `{"id":"1"}`} {
				u.Run("pets_getPet", `{"id":"warm"}`) // net/http replays only on a connection that it has used before
				u.Fails(tool, args, "may have taken effect", true)
				equal(t, len(s.take()), 2)
			}
			u.Fails("pets_listPets", "", "Try later", false)
		})
	}
}

func TestAServerThatIsDownChangedNothing(t *testing.T) {
	s := newShop(t, nil)
	u := s.user(t, Config{})
	s.Close()
	u.Fails("pets_addPet", rex, "did not answer", false)
	equal(t, u.Skill.Check(t.Context())[0].Level, skills.Broken)
}

func TestThrottlingHonoursRetryAfter(t *testing.T) {
	var count atomic.Int32
	s := newShop(t, func(w http.ResponseWriter, _ *http.Request) {
		if wait := map[int32]string{1: "1", 3: "600"}[count.Add(1)]; wait != "" {
			w.Header().Set("Retry-After", wait)
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	u, start := s.user(t, Config{}), time.Now()
	u.Run("pets_addPet", rex)
	equal(t, time.Since(start) >= time.Second, true)
	equal(t, s.take()[1].body, `{"name":"Rex"}`)
	u.Fails("pets_addPet", rex, "is limiting requests", false)
	u.Fails("pets_listPets", "", "is limiting requests", false)
	equal(t, len(s.take()), 1)
}

func TestBinaryAndOversizeAnswers(t *testing.T) {
	s := newShop(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/pets" {
			_, _ = w.Write(make([]byte, maxResponse+1))
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		fmt.Fprint(w, "\x89PNG\r\n\x1a\n")
	})
	u := s.user(t, Config{}).WithFiles()
	result := u.Run("pets_getPet", `{"id":"rex"}`)
	equal(t, result.Text, "HTTP 200\n\nAttached rex.png (image/png, 8 bytes) as the file with handle "+result.Files[0].Handle+".")
	equal(t, result.Pictures, result.Files)
	u.Fails("pets_listPets", "", "over the limit of 25 MB", false)
	equal(t, u.Run("pets_addPet", rex).Text, "HTTP 200\n\nIt succeeded, but the answer cannot be read: it is over the limit of 25 MB.")
}
