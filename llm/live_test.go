package llm_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"errand/llm"
)

// TestLiveServer checks the wire protocol of a real OpenAI-compatible server, not its model's wit.
func TestLiveServer(t *testing.T) {
	config := llm.Config{
		BaseURL: os.Getenv("ERRAND_TEST_LLM_URL"), Model: os.Getenv("ERRAND_TEST_LLM_MODEL"),
		APIKey: os.Getenv("ERRAND_TEST_LLM_KEY"), API: os.Getenv("ERRAND_TEST_LLM_API"), MaxOutputTokens: 100,
	}
	if config.BaseURL == "" || config.Model == "" {
		t.Skip("set ERRAND_TEST_LLM_URL and ERRAND_TEST_LLM_MODEL to test a real server")
	}
	client := llm.New(config)

	t.Run("models", func(t *testing.T) {
		names, err := llm.Models(t.Context(), config)
		if err != nil || !slices.Contains(names, config.Model) && !slices.Contains(names, config.Model+":latest") {
			t.Errorf("got %q, %v", names, err)
		}
	})

	t.Run("streaming and usage", func(t *testing.T) {
		var seen []string
		req := say("Write two sentences about the sea.")
		req.OnText = func(soFar string) { seen = append(seen, soFar) }
		reply := complete(t, client, req)
		if len(seen) < 2 || seen[len(seen)-1] != reply.Message.Text || reply.Usage.Input == 0 || reply.Usage.Output == 0 {
			t.Errorf("%d pieces, %+v", len(seen), reply)
		}
	})

	t.Run("output limit", func(t *testing.T) {
		short := config
		short.MaxOutputTokens = 16
		reply := complete(t, llm.New(short), say("Write a long story about a lighthouse."))
		// On Responses, llama.cpp calls a reply complete that it cut.
		if reply.Usage.Output != 16 || !reply.CutShort && config.API != llm.Responses {
			t.Errorf("got %+v", reply)
		}
	})

	t.Run("tool call and result", func(t *testing.T) {
		req := say("What is the weather in Paris?")
		req.System, req.Tools = "Use the tools to answer.", []llm.Tool{weather}
		// The example helps a tiny model along.
		req.Messages = append([]llm.Message{
			{Role: llm.User, Text: "What is the weather in Rome?"},
			{Role: llm.Assistant, Calls: []llm.Call{{ID: "call_1", Name: "weather", Arguments: `{"city":"Rome"}`}}},
			{Role: llm.ToolResult, CallID: "call_1", Text: "rain"},
			{Role: llm.Assistant, Text: "It is raining in Rome."},
		}, req.Messages...)
		for range 8 {
			first := complete(t, client, req)
			if len(first.Message.Calls) == 0 {
				t.Logf("it said %q", first.Message.Text)
				continue
			}
			if call := first.Message.Calls[0]; call.ID == "" || call.Name != "weather" || !strings.Contains(call.Arguments, `"city"`) {
				t.Errorf("got %+v", call)
			}
			second := complete(t, client, answered(t, req, first))
			if second.Usage.Input <= first.Usage.Input {
				t.Errorf("the call and its result did not reach the prompt: %+v, then %+v", first.Usage, second.Usage)
			}
			t.Logf("called %+v; then used %+v", first.Message.Calls, second.Usage)
			return
		}
		t.Error("the model called no tool in 8 tries")
	})

	t.Run("context size and overflow", func(t *testing.T) {
		size, err := llm.ServerContextTokens(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		if size == 0 {
			t.Skip("this server does not tell its context size")
		}
		t.Logf("the context is %d tokens", size)
		_, err = client.Complete(t.Context(), say(strings.Repeat("word ", 2*size)))
		if overflow, ok := errors.AsType[*llm.OverflowError](err); !ok || overflow.Limit != size {
			t.Errorf("got %v, want an overflow at %d", err, size)
		}
	})
}
