package slack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"errand/gateways"
	"errand/internal/markdown"
)

func TestPeople(t *testing.T) {
	r := newRig(t)
	r.SetPageSize(2)
	r.SetZone(r.ana, "Europe/Lisbon")
	r.Deactivate(r.ben)
	r.NewOutsider("Olga")
	gus := r.NewGuest("Gus")
	want := []Profile{
		{ID: r.ana.ID, Name: "Ana Lima", Handle: "ana.lima", Email: "ana.lima@example.com", Zone: "Europe/Lisbon", Member: true},
		{ID: gus.ID, Name: "Gus", Handle: "gus", Email: "gus@example.com"},
	}
	c := New(r.config)
	for range 2 {
		if people, err := c.People(t.Context()); err != nil || !slices.Equal(people, want) || r.Calls("users.list") != 3 {
			t.Errorf("got %+v, %v in %d calls", people, err, r.Calls("users.list"))
		}
	}
}

func TestTheCacheForgets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c cache[string]
		c.put("ana", "member")
		time.Sleep(cacheFor)
		if got, _ := c.get("ana", func() (string, error) { return "guest", nil }); got != "guest" {
			t.Errorf("got %q", got)
		}
	})
}

func TestNoErrorHoldsAToken(t *testing.T) {
	const token = "xoxb-123-secret"
	for _, answer := range []http.HandlerFunc{
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"ok":false,"error":"bad %s"}`, token) },
		func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/?t="+token, http.StatusFound) },
		func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", token)
			w.WriteHeader(http.StatusTooManyRequests)
		},
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{}`) },
	} {
		server := httptest.NewServer(answer)
		_, err := New(Config{BotToken: token, APIURL: server.URL}).Send(t.Context(), gateways.Outgoing{Text: markdown.Part{Text: "hi"}})
		server.Close()
		if err == nil {
			t.Error("the send passed")
		}
		for ; err != nil; err = errors.Unwrap(err) {
			if strings.Contains(err.Error(), token) {
				t.Errorf("a token is in %v", err)
			}
		}
	}
}

// heard records what a socket brought.
type heard []string

func (h *heard) Hello()                       { *h = append(*h, "hello") }
func (h *heard) Message(m *Message, _ func()) { *h = append(*h, m.Text) }
func (h *heard) Click(click Click, _ func())  { *h = append(*h, click.Value) }

func TestASilentSocketEnds(t *testing.T) {
	r := newRig(t)
	r.StopPings()
	c := New(r.config)
	c.pingTimeout = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	if err := c.Listen(ctx, &heard{}); !errors.Is(err, errSocketClosed) {
		t.Errorf("got %v", err)
	}
}

func TestAnOddFieldDoesNotCostTheMessage(t *testing.T) {
	var got heard
	dispatch([]byte(`{"event":{"type":"message","blocks":[{"type":"section","text":7}],"team":7,"channel":"C1","ts":"1.2","text":"hi"}}`), &got, func() {})
	if !slices.Equal(got, heard{"hi"}) {
		t.Errorf("got %q", got)
	}
}
