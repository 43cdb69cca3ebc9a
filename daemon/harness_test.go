package daemon

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"errand/gateways"
	"errand/gateways/terminal"
	"errand/internal/emulator/model"
	"errand/llm"
	"errand/skills"
)

// A harness is a bot in this process, with a scripted model, spoken to through the terminal.
type harness struct {
	testing.TB
	*Bot
	model *model.Server
}

func newHarness(t testing.TB, contextTokens int, tools ...skills.Tool) *harness {
	h := &harness{TB: t, model: model.Start()}
	config := Config{DataDir: t.TempDir(), Timezone: "UTC", Offline: true, LLM: llm.Config{Model: model.Name, APIKey: h.model.Key, BaseURL: h.model.URL, ContextTokens: contextTokens}}
	var err error
	if h.Bot, err = Open(config, Extension{Skills: []skills.Skill{{ID: "test", Description: "tools under test", Tools: tools}}}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		for _, violation := range h.model.Violations() {
			t.Errorf("the model's server rejected a request: %s", violation)
		}
		h.model.Close()
		_ = h.Close()
	})
	return h
}

// say sends each line once the last is answered, and returns all that is printed.
func (h *harness) say(lines ...string) string {
	h.Helper()
	var out bytes.Buffer
	if err := h.Chat(h.Context(), Chat{In: strings.NewReader(strings.Join(lines, "\n")), Out: &out}); err != nil {
		h.Fatal(err)
	}
	return out.String()
}

// interject stores a message while a turn runs. The same words are the same event.
func (h *harness) interject(ctx context.Context, words string) error {
	from, conversation, err := h.terminalChat(Chat{})
	event := gateways.Event{Key: words, Place: conversation.Place, Direct: true, From: from, At: time.Now(), Text: words}
	return errors.Join(err, h.inbox.Port(&terminal.Gateway{}).Store(ctx, event))
}

// calls makes the model answer each message with these calls, then repeat the last result.
func (h *harness) calls(calls ...model.Call) {
	h.model.Respond(func(r model.Request) model.Reply {
		if r.Last().Role == "tool" {
			return model.Reply{Text: r.Last().Text}
		}
		return model.Reply{Calls: calls}
	})
}

func (h *harness) lastRequest() model.Request {
	requests := h.model.Requests()
	return requests[len(requests)-1]
}

func (h *harness) has(text, want string) {
	h.Helper()
	if !strings.Contains(text, want) {
		h.Fatalf("%q is missing from:\n%s", want, text)
	}
}

type noArgs struct{}
