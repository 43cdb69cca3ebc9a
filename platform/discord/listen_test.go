package discord

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	fake "errand/internal/emulator/discord"
)

func TestListenEndsWhenNoSessionStarts(t *testing.T) {
	for name, c := range map[string]struct {
		options fake.Options
		want    string
	}{
		"no hello":                   {fake.Options{Silent: true}, "in time"},
		"a reconnect deadlocks Open": {fake.Options{AnswerIdentify: fake.OpReconnect}, "in time"},
		"an invalid session":         {fake.Options{AnswerIdentify: fake.OpInvalidSession}, "refused a new session"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Set(c.options)
			if c.want == "in time" {
				w.client.openTimeout = 200 * time.Millisecond
			}
			w.wantIn(w.client.Listen(t.Context(), func(event string, _ json.RawMessage) { t.Errorf("got %s", event) }).Error(), c.want)
		})
	}
}

func TestListenHasADeadlineOnEachRead(t *testing.T) {
	w := newWorld(t)
	w.client.readTimeout = 200 * time.Millisecond // far below the heartbeat's interval
	if err := w.client.Listen(t.Context(), func(string, json.RawMessage) {}); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestAClicksTokenStaysOutOfErrors(t *testing.T) {
	w := newWorld(t)
	w.Set(fake.Options{Intercept: func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }})
	if err := w.client.Acknowledge(t.Context(), "1", "click-token"); err == nil || strings.Contains(err.Error(), "click-token") {
		t.Errorf("got %v", err)
	}
}
