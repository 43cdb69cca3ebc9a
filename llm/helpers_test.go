package llm_test

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"errand/internal/emulator/model"
	"errand/llm"
	"errand/skills"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

var (
	bothAPIs = []string{llm.Chat, llm.Responses}
	dialects = map[string]model.Dialect{
		"openai": model.OpenAI, "ollama": model.Ollama, "llama.cpp": model.LlamaCpp, "vllm": model.VLLM,
		"lmstudio": model.LMStudio, "openrouter": model.OpenRouter, "gemini": model.Gemini, "deepseek": model.DeepSeek,
		"anthropic": model.Anthropic, "azure": model.Azure, "xai": model.XAI, "groq": model.Groq,
	}
	weather = llm.Tool{Name: "weather", Description: "Get the weather in a city.",
		Parameters: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`)}
)

// start returns an emulator that must see no violation, and a config for it without retries.
func start(t *testing.T, api string, dialect model.Dialect) (*model.Server, llm.Config) {
	server := model.Start()
	server.Imitate(dialect)
	t.Cleanup(func() {
		server.Close()
		if violations := server.Violations(); len(violations) > 0 {
			t.Errorf("violations: %q", violations)
		}
	})
	return server, llm.Config{Model: model.Name, APIKey: server.Key, BaseURL: server.URL, API: api, RetryFor: time.Nanosecond}
}

// serve is for wire behaviour that the emulator has no reason to have.
func serve(t testing.TB, handler http.HandlerFunc) llm.Config {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return llm.Config{Model: "m", BaseURL: server.URL + "/v1", ContextTokens: 8192, RetryFor: time.Nanosecond}
}

func events(data ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range data {
			_, _ = io.WriteString(w, "data: "+event+"\n\n")
			_ = http.NewResponseController(w).Flush()
		}
	}
}

// script gives the replies in turn, and the last one from then on.
func script(replies ...model.Reply) func(model.Request) model.Reply {
	var calls atomic.Int64
	return func(model.Request) model.Reply { return replies[min(int(calls.Add(1)), len(replies))-1] }
}

func say(text string) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.User, Text: text}}}
}

func complete(t testing.TB, client *llm.Client, req llm.Request) llm.Reply {
	t.Helper()
	reply, err := client.Complete(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// answered adds a reply, as the journal would store it, and a result for each of its calls.
func answered(t *testing.T, req llm.Request, reply llm.Reply) llm.Request {
	t.Helper()
	var stored llm.Message
	data, err := json.Marshal(reply.Message)
	if err := errors.Join(err, json.Unmarshal(data, &stored)); err != nil {
		t.Fatal(err)
	}
	req.Messages = append(req.Messages, stored)
	for _, call := range stored.Calls {
		req.Messages = append(req.Messages, llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: "sunny"})
	}
	return req
}

func wantProblem(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if _, ok := errors.AsType[*skills.Problem](err); !ok {
		t.Fatalf("got %v (%T), want a Problem", err, err)
	}
	wantText(t, err.Error(), phrases...)
}

func wantText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q lacks %q", text, phrase)
		}
	}
}

func wantOverflow(t *testing.T, err error, limit int) {
	t.Helper()
	if overflow, ok := errors.AsType[*llm.OverflowError](err); !ok || overflow.Limit != limit {
		t.Fatalf("got %v, want an overflow at %d", err, limit)
	}
}
