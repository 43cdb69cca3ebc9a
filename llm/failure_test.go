package llm_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"errand/internal/emulator/model"
	"errand/llm"
)

func TestPassingFailuresAreRetried(t *testing.T) {
	for name, fault := range map[string]model.Reply{
		"500":                {Status: 500},
		"408":                {Status: 408},
		"429":                {Status: 429},
		"error in a 200":     {Text: "Lost words", Error: "overloaded"},
		"no finish reason":   {Text: "Lost words", Break: true},
		"silence in the end": {Text: "Lost words", Hold: make(chan struct{})},
		"no headers":         {Status: 500, Hold: make(chan struct{})},
	} {
		for _, api := range bothAPIs {
			t.Run(name+"/"+api, func(t *testing.T) {
				t.Parallel()
				server, config := start(t, api, model.OpenAI)
				config.RetryFor = time.Minute
				if fault.Hold != nil {
					config.Timeout = 100 * time.Millisecond
				}
				server.Respond(script(fault, model.Reply{Text: "Here"}))
				var shown string
				req := say("hi")
				req.OnText = func(soFar string) { shown = soFar }
				if reply := complete(t, llm.New(config), req); reply.Message.Text != "Here" || shown != "Here" {
					t.Errorf("got %q, showed %q", reply.Message.Text, shown)
				}
			})
		}
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	for dialect, wait := range map[model.Dialect]time.Duration{model.OpenAI: 500 * time.Millisecond, model.Groq: time.Second} {
		t.Run(fmt.Sprint(wait), func(t *testing.T) {
			t.Parallel()
			server, config := start(t, llm.Chat, dialect)
			config.RetryFor = time.Minute
			server.Respond(script(model.Reply{Status: 429, RetryAfter: wait}, model.Reply{Text: "Here"}))
			began := time.Now()
			complete(t, llm.New(config), say("hi"))
			if took := time.Since(began); took < wait {
				t.Errorf("asked again after %s", took)
			}
		})
	}
}

func TestLastingFailuresAreNotRetried(t *testing.T) {
	for _, c := range []struct {
		reply model.Reply
		want  []string
	}{
		{model.Reply{Status: 429, Code: "insufficient_quota"}, []string{"no credit", "OPENAI_API_KEY"}},
		{model.Reply{Status: 429, RetryAfter: time.Hour}, []string{"rate limit"}},
		{model.Reply{Status: 404, Error: "The model `x` does not exist"}, []string{"does not exist", "BOT_MODEL"}},
		{model.Reply{Status: 400, Error: "API key not valid."}, []string{"rejected the API key", "OPENAI_API_KEY"}},
		{model.Reply{Status: 404}, []string{"OPENAI_BASE_URL", "/v1"}},
		{model.Reply{Status: 403, Error: "Country not supported"}, []string{"Country not supported", "llm.api_key"}},
		{model.Reply{Status: 400, Error: "Bad image count"}, []string{"refused the request (400): Bad image count."}},
		{model.Reply{Error: "Flagged", Code: "invalid_prompt"}, []string{"refused the request (400): Flagged."}},
	} {
		server, config := start(t, llm.Responses, model.OpenAI)
		config.RetryFor = time.Minute
		server.Respond(script(c.reply))
		_, err := llm.New(config).Complete(t.Context(), say("hi"))
		wantProblem(t, err, c.want...)
		if n := len(server.Requests()); n != 1 {
			t.Errorf("%v: %d requests", err, n)
		}
	}
}

func TestRetriesEndWithTheirTime(t *testing.T) {
	t.Parallel()
	server, config := start(t, llm.Chat, model.OpenAI)
	config.RetryFor = 550 * time.Millisecond // room for the first pause alone
	server.Respond(script(model.Reply{Status: 503, Error: "Overloaded"}))
	_, err := llm.New(config).Complete(t.Context(), say("hi"))
	wantProblem(t, err, "failed (503): Overloaded.")
	if n := len(server.Requests()); n != 2 {
		t.Errorf("%d requests", n)
	}
}

func TestWaitingToRetryEndsWithTheContext(t *testing.T) {
	server, config := start(t, llm.Chat, model.OpenAI)
	config.RetryFor = time.Hour
	server.Respond(script(model.Reply{Status: 429, RetryAfter: 30 * time.Minute}))
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := llm.New(config).Complete(ctx, say("hi")); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
}

func TestSilenceNamesTheSetting(t *testing.T) {
	config := serve(t, func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, ": keep-alive\n\n")
			_ = http.NewResponseController(w).Flush()
		}
	})
	config.Timeout = 50 * time.Millisecond
	_, err := llm.New(config).Complete(t.Context(), say("hi"))
	wantProblem(t, err, "sent nothing for 50ms", "llm.timeout")
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		t.Error("it passes for the caller's own cancellation")
	}
}

func TestAFinishedStreamThatStaysOpenIsAnAnswer(t *testing.T) {
	t.Parallel()
	config := serve(t, func(w http.ResponseWriter, r *http.Request) {
		events(`{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}`)(w, r)
		<-r.Context().Done()
	})
	if text := complete(t, llm.New(config), say("hi")).Message.Text; text != "Hi" {
		t.Errorf("got %q", text)
	}
}

func TestTheWrongKindOfServer(t *testing.T) {
	for _, c := range []struct {
		status           int
		kind, body, want string
	}{
		{200, "text/html", "<html>Welcome</html>", "not in OpenAI's format"},
		{200, "application/json", `{"ok":true}`, "not in OpenAI's format"},
		{200, "application/json", `{"error":"Unexpected endpoint"}`, "Unexpected endpoint"},
		{200, "text/event-stream", "data: nonsense\n\n", "not in OpenAI's format"},
		{502, "text/html", "<html>nginx</html>", "(502): Bad Gateway."},
		{422, "application/json", `{"detail":"Field required"}`, "(422): Field required."},
		{500, "text/plain", strings.Repeat("trace ", 1000), "trace … Try again"},
	} {
		config := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.kind)
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		_, err := llm.New(config).Complete(t.Context(), say("hi"))
		wantProblem(t, err, c.want)
	}
}

func TestErrorsHoldNoKey(t *testing.T) {
	const key = "sk-proj-0123456789abcdefWXYZ"
	for _, status := range []int{400, 401, 403, 500} {
		config := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = fmt.Fprintf(w, `{"error":{"message":"Bad key '%s', or %s..., or sk-pr****WXYZ, or ...%s"}}`, key, key[:14], key[16:])
		})
		config.APIKey = key
		_, err := llm.New(config).Complete(t.Context(), say("hi"))
		wantProblem(t, err, "key")
		for ; err != nil; err = errors.Unwrap(err) {
			if text := fmt.Sprintf("%v %#v", err, err); strings.Contains(text, "0123") || strings.Contains(text, "WXYZ") {
				t.Errorf("%d: %s", status, text)
			}
		}
	}
}

func TestAFallbackAnswersAtOnceAndGoesFirstAfterwards(t *testing.T) {
	main, config := start(t, llm.Responses, model.OpenAI)
	main.Respond(script(model.Reply{Status: 429, RetryAfter: 50 * time.Minute}))
	spare, fallback := start(t, llm.Chat, model.OpenAI)
	fallback.Model = "spare"
	config.RetryFor, config.Fallbacks = time.Hour, []llm.Config{fallback}
	client := llm.New(config)
	for range 3 {
		if name := complete(t, client, say("hi")).Model; name != "spare" {
			t.Errorf("%s answered", name)
		}
	}
	if n := len(main.Requests()); n != 1 {
		t.Errorf("the model that is down was asked %d times", n)
	}

	main.Respond(script(model.Reply{Text: "Back"}))
	spare.Close()
	if text := complete(t, client, say("hi")).Message.Text; text != "Back" {
		t.Errorf("got %q", text)
	}
}

func TestOneRefusedRequestDoesNotShunTheModel(t *testing.T) {
	server, config := start(t, llm.Responses, model.OpenAI)
	server.Respond(script(model.Reply{Status: 400}, model.Reply{Text: "Here"}))
	config.Fallbacks = []llm.Config{{Model: "smaller"}}
	client := llm.New(config)
	first, second := complete(t, client, say("hi")), complete(t, client, say("hi"))
	if first.Model != "smaller" || second.Model != model.Name || server.Requests()[1].API != llm.Responses {
		t.Errorf("%s, then %s answered", first.Model, second.Model)
	}
}

func TestAFallbackElsewhereGetsNoKey(t *testing.T) {
	server, config := start(t, llm.Chat, model.OpenAI)
	server.Respond(script(model.Reply{Status: 500, Error: "Main is down"}))
	asked := make(chan string, 1)
	config.Fallbacks = []llm.Config{serve(t, func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusUnauthorized)
	})}
	_, err := llm.New(config).Complete(t.Context(), say("hi"))
	wantProblem(t, err, "Main is down", "No fallback answered")
	if header := <-asked; header != "" {
		t.Errorf("the fallback was sent %q", header)
	}
}

func TestASmallFallbackAsksForASmallerRequest(t *testing.T) {
	main, config := start(t, llm.Chat, model.OpenAI)
	main.Respond(script(model.Reply{Status: 500}))
	spare, fallback := start(t, llm.Chat, model.Ollama)
	spare.SetContextTokens(2048)
	config.ContextTokens, config.Fallbacks = 100_000, []llm.Config{fallback}
	client := llm.New(config)
	for range 2 { // the second time, the fallback goes first
		_, err := client.Complete(t.Context(), say(strings.Repeat("word ", 4000)))
		wantOverflow(t, err, 2048)
	}
	if len(spare.Requests()) != 0 || client.ContextTokens() != 100_000 {
		t.Errorf("%d requests, a context of %d", len(spare.Requests()), client.ContextTokens())
	}
}
