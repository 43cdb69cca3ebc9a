package llm_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"errand/internal/emulator/model"
	"errand/llm"
	"errand/skills"
)

func TestOverflow(t *testing.T) {
	everyServer(t, func(t *testing.T, server *model.Server, config llm.Config) {
		server.SetContextTokens(2000)
		client := llm.New(config)
		_, err := client.Complete(t.Context(), say(strings.Repeat("word ", 2000)))
		if config.API == llm.Responses || strings.HasSuffix(t.Name(), "groq") {
			wantOverflow(t, err, 0)
			return
		}
		wantOverflow(t, err, 2000)
		if got := client.ContextTokens(); got != 2000 {
			t.Errorf("the context is now %d", got)
		}
	})
}

func TestARequestAboveTheRateLimitIsAnOverflow(t *testing.T) {
	server, config := start(t, llm.Responses, model.OpenAI)
	server.Respond(script(model.Reply{Status: 429, Error: "Request too large for gpt-5.5 on tokens per min (TPM): Limit 30000, Requested 45000."}))
	_, err := llm.New(config).Complete(t.Context(), say("hi"))
	wantOverflow(t, err, 30000)
}

func TestOllamaIsNeverSentWhatItWouldCut(t *testing.T) {
	server, config := start(t, llm.Chat, model.Ollama)
	server.SetContextTokens(4096)
	client := llm.New(config)
	_, err := client.Complete(t.Context(), say(strings.Repeat("word ", 4000)))
	wantOverflow(t, err, 4096)
	if len(server.Requests()) != 0 || client.ContextTokens() != 4096 {
		t.Errorf("%d requests, a context of %d", len(server.Requests()), client.ContextTokens())
	}
}

func TestContextTokens(t *testing.T) {
	for _, c := range []struct {
		dialect                      model.Dialect
		size, configured, told, used int
	}{
		{model.Ollama, 65536, 0, 65536, 65536},
		{model.Ollama, 0, 0, 0, 4096},
		{model.Ollama, 65536, 9000, 65536, 9000},
		{model.LlamaCpp, 8192, 0, 8192, 8192},
		{model.LMStudio, 5000, 0, 5000, 5000},
		{model.VLLM, 40000, 0, 40000, 40000},
		{model.OpenRouter, 1_000_000, 0, 1_000_000, 128_000},
		{model.Groq, 50000, 0, 0, 32768},
	} {
		server, config := start(t, llm.Chat, c.dialect)
		server.SetContextTokens(c.size)
		config.ContextTokens = c.configured
		told, err := llm.ServerContextTokens(t.Context(), config)
		client := llm.New(config)
		complete(t, client, say("hi"))
		if err != nil || told != c.told || client.ContextTokens() != c.used {
			t.Errorf("%+v: told %d, used %d, %v", c, told, client.ContextTokens(), err)
		}
	}
}

func TestAServerThatCannotTellIsNotAskedForever(t *testing.T) {
	var asked atomic.Int64
	config := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			asked.Add(1)
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		events(`{"choices":[{"finish_reason":"stop"}]}`)(w, r)
	})
	config.ContextTokens = 0
	client := llm.New(config)
	for range 5 {
		complete(t, client, say("hi"))
	}
	if asked.Load() != 2 {
		t.Errorf("asked %d times, want once before and once after the first answer", asked.Load())
	}
}

func TestModels(t *testing.T) {
	server := model.Start()
	defer server.Close()
	config := llm.Config{BaseURL: server.URL + "/", APIKey: server.Key}
	if names, err := llm.Models(t.Context(), config); err != nil || !slices.Equal(names, []string{model.Name}) {
		t.Errorf("got %q, %v", names, err)
	}
	for want, config := range map[string]llm.Config{
		"rejected the API key": {BaseURL: server.URL, APIKey: "wrong"},
		"needs an API key":     {BaseURL: server.URL},
		"usually ends in /v1":  {BaseURL: strings.TrimSuffix(server.URL, "/v1")},
	} {
		_, err := llm.Models(t.Context(), config)
		wantProblem(t, err, want)
	}
}

func TestTryToolCallNamesEachServersFix(t *testing.T) {
	for dialect, fixes := range map[model.Dialect][2]string{
		model.LlamaCpp:   {"--jinja", "--jinja"},
		model.VLLM:       {"Start vLLM with --enable-auto-tool-choice", "--tool-call-parser"},
		model.Ollama:     {"BOT_MODEL", "BOT_MODEL"},
		model.OpenRouter: {"supports tools", "supports tools"},
	} {
		server, config := start(t, llm.Chat, dialect)
		server.SetContextTokens(8192)
		wantProblem(t, llm.TryToolCall(t.Context(), config), "did not call", fixes[1])
		server.RefuseTools()
		wantProblem(t, llm.TryToolCall(t.Context(), config), "cannot call tools", fixes[0])
	}
	_, config := start(t, llm.Chat, model.OpenAI)
	config.Model = "gpt-6-astra"
	wantProblem(t, llm.TryToolCall(t.Context(), config), "Set llm.api to responses.")
}

func TestCheck(t *testing.T) {
	callsTool := script(model.Reply{Calls: []model.Call{{Name: llm.TrialTool, Arguments: "{}"}}})
	main, config := start(t, llm.Chat, model.Ollama)
	main.SetContextTokens(4096)
	main.Respond(callsTool)
	config.ContextTokens = 128_000
	wordy, second := start(t, llm.Chat, model.LlamaCpp)
	wordy.SetContextTokens(4096)
	hosted, third := start(t, llm.Responses, model.OpenAI)
	hosted.Respond(callsTool)
	broken := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	config.Fallbacks = []llm.Config{second, third, broken}

	want := []skills.Finding{
		{Level: skills.Fine, What: "answers and calls tools"},
		{Level: skills.Warning, What: "llm.context_tokens is 128000, but the server gives emulated-model only 4096", Fix: "OLLAMA_CONTEXT_LENGTH"},
		{Level: skills.Warning, What: "did not call", Fix: "--jinja"},
		{Level: skills.Warning, What: "4096 tokens", Fix: "--ctx-size"},
		{Level: skills.Fine, What: "answers and calls tools"},
		{Level: skills.Fine, What: "llm.fallbacks[1].context_tokens"},
		{Level: skills.Broken, What: "needs an API key", Fix: "llm.fallbacks[2].api_key"},
	}
	got := llm.Check(t.Context(), config)
	if !slices.EqualFunc(got, want, func(got, want skills.Finding) bool {
		return got.Level == want.Level && strings.Contains(got.What, want.What) && strings.Contains(got.Fix, want.Fix)
	}) {
		t.Errorf("got %+v", got)
	}
}
