package llm

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

// These tests only build clients: none contacts the addresses that they name.

func TestValidate(t *testing.T) {
	const local = "http://127.0.0.1:1/v1"
	for _, c := range []struct {
		config interface{ Validate() error }
		want   string
	}{
		{Config{}, ""},
		{Config{APIKey: "sk-1"}, ""},
		{Config{Model: "m", BaseURL: local, Fallbacks: []Config{{Model: "n"}}}, ""},
		{Config{BaseURL: local}, "BOT_MODEL"},
		{Config{Model: "m", BaseURL: "localhost:11434"}, "base_url"},
		{Config{Model: "m", BaseURL: local + "?key=secret"}, "base_url"},
		{Config{APIKey: "Bearer secret"}, "api_key"},
		{Config{API: "completions"}, "chat or responses"},
		{Config{ContextTokens: 128}, "128000"},
		{Config{ContextTokens: 4096, MaxOutputTokens: 4096}, "max_output_tokens"},
		{Config{Timeout: -1}, "timeout"},
		{Config{Fallbacks: []Config{{}}}, "fallbacks[0] names no model"},
		{Config{Fallbacks: []Config{{Model: "m", Fallbacks: []Config{{}}}}}, "one list"},
		{AudioConfig{}, ""},
		{SpeechConfig{BaseURL: local}, "model is not set"},
	} {
		got := ""
		if err := c.config.Validate(); err != nil {
			got = err.Error()
		}
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) || strings.Contains(got, "secret") {
			t.Errorf("%+v: got %q, want %q", c.config, got, c.want)
		}
	}
}

func TestAKeyAloneIsEnough(t *testing.T) {
	config := Config{APIKey: "sk-1", MaxOutputTokens: 99}
	client := New(config)
	m := client.models[0]
	if !config.IsOpenAI() || client.Name() != DefaultModel || m.config.API != Responses || client.ContextTokens() != 128_000 {
		t.Errorf("got %+v", m.config)
	}
	if request := m.chatRequest(Request{CacheKey: "chat"}); request.MaxCompletionTokens != 99 || request.CacheKey == "" {
		t.Errorf("got %+v", request)
	}
	if (Config{}).IsOpenAI() || (Config{BaseURL: "https://api.openai.com.example/v1"}).IsOpenAI() {
		t.Error("took another server for OpenAI")
	}
}

func TestLocalServersGetPatience(t *testing.T) {
	for host, want := range map[string]time.Duration{
		"localhost:11434": localTimeout, "[::1]": localTimeout, "192.168.1.9": localTimeout, "100.100.1.1": localTimeout,
		"ollama": localTimeout, "host.docker.internal": localTimeout, "llm.example": hostedTimeout, "203.0.113.1": hostedTimeout,
	} {
		if got := New(Config{BaseURL: "http://" + host + "/v1"}).models[0].timeout; got != want {
			t.Errorf("%s: %s", host, got)
		}
	}
}

func TestWhereOtherBlocksGo(t *testing.T) {
	openAI, other := Config{APIKey: "main"}, Config{Model: "m", BaseURL: "https://a.example/v1", APIKey: "main"}
	for _, c := range []struct {
		main  Config
		block AudioConfig
		want  string
	}{
		{Config{}, AudioConfig{}, ""},
		{other, AudioConfig{}, ""},
		{openAI, AudioConfig{}, "gpt-transcribe api.openai.com main"},
		{other, AudioConfig{Model: "w"}, "w a.example main"},
		{other, AudioConfig{Model: "w", BaseURL: "https://a.example/v1/"}, "w a.example main"},
		{other, AudioConfig{Model: "w", BaseURL: "http://a.example/v1"}, "w a.example "},
		{openAI, AudioConfig{Model: "w", BaseURL: "https://b.example/v1"}, "w b.example "},
		{other, AudioConfig{APIKey: "own"}, "gpt-transcribe api.openai.com own"},
	} {
		got := ""
		if transcriber := NewTranscriber(c.block, c.main); transcriber != nil {
			got = transcriber.model.name + " " + transcriber.model.host() + " " + transcriber.model.key
		}
		if got != c.want {
			t.Errorf("%+v beside %+v: got %q", c.block, c.main, got)
		}
	}
	if NewSpeaker(SpeechConfig{}, openAI) == nil || NewSpeaker(SpeechConfig{}, other) != nil || NewSpeaker(SpeechConfig{APIURL: "http://gtts.example"}, openAI) != nil {
		t.Error("the wrong set-ups have a speaker")
	}
}

func TestANewKeyGetsNoOldReasoning(t *testing.T) {
	old, renewed := New(Config{APIKey: "old"}).models[0], New(Config{APIKey: "new"}).models[0]
	message := Message{Role: Assistant, Text: "Hi", Vendor: old.keepVendor(responsesVendor{Reasoning: []string{"x"}})}
	if len(old.appendReply(nil, message)) != 2 || len(renewed.appendReply(nil, message)) != 1 {
		t.Error("reasoning must go back to its own account alone")
	}
}

func TestAModelIsShunnedForAWhile(t *testing.T) {
	m := New(Config{APIKey: "sk-1"}).models[0]
	for took, want := range map[time.Duration]time.Duration{0: time.Minute, 3 * time.Minute: 15 * time.Minute, time.Hour: 30 * time.Minute} {
		m.shun(&failure{}, took)
		if got := time.Until(*m.downUntil.Load()).Round(time.Minute); got != want || !m.isDown() {
			t.Errorf("after %s: %s", took, got)
		}
	}
	if m.downUntil.Store(new(time.Now())); m.isDown() {
		t.Error("still down when the time is up")
	}
}

func TestRetryAfterAsADate(t *testing.T) {
	header := http.Header{"Retry-After": {time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)}}
	if got := retryAfter(header).Round(time.Minute); got != time.Hour {
		t.Errorf("got %s", got)
	}
}
