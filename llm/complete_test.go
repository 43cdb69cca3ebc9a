package llm_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"reflect"
	"slices"
	"strings"
	"testing"

	"errand/internal/emulator/model"
	"errand/llm"
)

// everyServer runs a test on Responses, and on Chat Completions in each dialect.
func everyServer(t *testing.T, test func(*testing.T, *model.Server, llm.Config)) {
	t.Run("responses", func(t *testing.T) {
		server, config := start(t, llm.Responses, model.OpenAI)
		test(t, server, config)
	})
	for name, dialect := range dialects {
		t.Run(name, func(t *testing.T) {
			server, config := start(t, llm.Chat, dialect)
			test(t, server, config)
		})
	}
}

func TestToolLoop(t *testing.T) {
	everyServer(t, func(t *testing.T, server *model.Server, config llm.Config) {
		calls := []model.Call{{Name: "weather", Arguments: `{"city":"Zürich <CH>"}`}, {Name: "weather", Arguments: `{"city":"東京"}`}}
		server.Respond(script(model.Reply{Text: "Let me look.", Calls: calls}, model.Reply{Text: "Sunny in both.", Cached: 7}))
		client := llm.New(config)
		req := say("Weather?")
		req.System, req.Tools, req.CacheKey = "Be brief.", []llm.Tool{weather, {Name: "bare"}}, strings.Repeat("chat/", 30)

		first := complete(t, client, req)
		if first.Message.Text != "Let me look." || first.CutShort || len(first.Message.Calls) != 2 {
			t.Fatalf("first reply: %+v", first)
		}
		for i, call := range first.Message.Calls {
			if call.Name != calls[i].Name || call.Arguments != calls[i].Arguments {
				t.Errorf("call %d: %+v", i, call)
			}
		}

		req = answered(t, req, first)
		second := complete(t, client, req)
		seen := server.Requests()[1]
		if want := (llm.Usage{Input: seen.Tokens, Cached: 7, Output: 4}); second.Usage != want || second.Model != model.Name || second.Message.Text != "Sunny in both." {
			t.Errorf("second reply: %+v, want the usage %+v", second, want)
		}
		if seen.System != "Be brief." || !slices.Equal(seen.Tools, []string{"weather", "bare"}) || len(seen.Messages) != 4 || seen.Last().Text != "sunny" {
			t.Errorf("the server saw %s", seen.Body)
		}

		req = answered(t, req, second)
		req.Messages = append(req.Messages, llm.Message{Role: llm.User, Text: "Thanks"})
		complete(t, llm.New(config), req) // as after a restart
		requests := server.Requests()
		for i := range 2 {
			if !bytes.HasPrefix(requests[i+1].Body, bytes.TrimRight(requests[i].Body, "]}\n")) {
				t.Errorf("%s\ndoes not extend\n%s", requests[i+1].Body, requests[i].Body)
			}
		}
	})
}

func TestHistoryMovesBetweenProviders(t *testing.T) {
	everyServer(t, func(t *testing.T, server *model.Server, config llm.Config) {
		server.Respond(script(model.Reply{Calls: []model.Call{{Name: "weather", Arguments: "{}"}}}))
		req := answered(t, say("hi"), complete(t, llm.New(config), say("hi")))
		for _, api := range bothAPIs {
			other, otherConfig := start(t, api, model.OpenAI)
			complete(t, llm.New(otherConfig), req)
			if body := other.Requests()[0].Body; bytes.Contains(body, []byte("thought")) {
				t.Errorf("another provider was shown reasoning: %s", body)
			}
		}
	})
}

func TestAModelsMistakesDoNotEndTheConversation(t *testing.T) {
	everyServer(t, func(t *testing.T, server *model.Server, config llm.Config) {
		req := say("hi")
		req.Messages = append(req.Messages,
			llm.Message{Role: llm.Assistant},
			llm.Message{Role: llm.User, Text: "hello?"},
			llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "a", Name: "functions.wéather", Arguments: `{"city":`}, {ID: "b", Arguments: "[]"}}},
			llm.Message{Role: llm.ToolResult, CallID: "a"},
			llm.Message{Role: llm.ToolResult, CallID: "b", Text: "no such tool"})
		complete(t, llm.New(config), req)
		want := []model.Call{{ID: "a", Name: "functions_w_ather", Arguments: "{}"}, {ID: "b", Name: "unnamed", Arguments: "{}"}}
		if got := server.Requests()[0].Messages[2].Calls; !slices.Equal(got, want) {
			t.Errorf("replayed %+v", got)
		}
	})
}

func TestTextArrivesWhileTheModelWrites(t *testing.T) {
	for _, api := range bothAPIs {
		server, config := start(t, api, model.OpenAI)
		hold := make(chan struct{})
		server.Respond(script(model.Reply{Text: "Once upon a time", Hold: hold, Rest: " it ended."}))
		var seen []string
		req := say("hi")
		req.OnText = func(soFar string) {
			if seen = append(seen, soFar); soFar == "Once upon a time" {
				close(hold)
			}
		}
		complete(t, llm.New(config), req)
		if want := []string{"Once upo", "Once upon a time", "Once upon a time it ende", "Once upon a time it ended."}; !slices.Equal(seen, want) {
			t.Errorf("%s: %q", api, seen)
		}
	}
}

func TestCancellingLeavesTheServer(t *testing.T) {
	server, config := start(t, llm.Chat, model.OpenAI)
	server.Respond(script(model.Reply{Text: "Hm", Hold: make(chan struct{})}))
	ctx, cancel := context.WithCancel(t.Context())
	req := say("hi")
	req.OnText = func(string) { cancel() }
	if _, err := llm.New(config).Complete(ctx, req); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	<-server.Requests()[0].Context.Done()
}

func TestAReplyCutShortHasNoCalls(t *testing.T) {
	calls := []model.Call{{Name: "weather", Arguments: `{"ci`}}
	endless := make(chan struct{})
	for name, scripted := range map[string]model.Reply{
		"length":         {Text: "So", Calls: calls, Finish: "length"},
		"filter":         {Text: "So", Calls: calls, Finish: "content_filter"},
		"runaway text":   {Text: strings.Repeat("So", 200_000), Hold: endless},
		"runaway call":   {Text: "So", Calls: []model.Call{{Name: "weather", Arguments: strings.Repeat(" ", 400_000)}}},
		"too many calls": {Text: "So", Calls: slices.Repeat(calls, 200)},
	} {
		for _, api := range bothAPIs {
			server, config := start(t, api, model.OpenAI)
			server.Respond(script(scripted))
			reply := complete(t, llm.New(config), say("hi"))
			if text := reply.Message.Text; !reply.CutShort || reply.Message.Calls != nil || !strings.HasPrefix(text, "So") || len(text) > 300_000 {
				t.Errorf("%s on %s: cut short %v, %d calls, %d bytes", name, api, reply.CutShort, len(reply.Message.Calls), len(text))
			}
		}
	}
}

func TestImages(t *testing.T) {
	everyServer(t, func(t *testing.T, server *model.Server, config llm.Config) {
		req := say("What is this?")
		req.Messages[0].Images = []llm.Image{{MIME: "image/png", Data: []byte("one")}, {MIME: "image/jpeg", Data: []byte("two")}}
		client := llm.New(config)
		complete(t, client, req)
		if got := server.Requests()[0].Last(); got.Images != 2 || got.Text != "What is this?" {
			t.Errorf("the server saw %+v", got)
		}
		server.RefuseImages()
		if _, err := client.Complete(t.Context(), req); !errors.Is(err, llm.ErrImagesRefused) {
			t.Error(err)
		}
	})
}

func TestOnlyConfiguredOptionsAreSent(t *testing.T) {
	for _, c := range []struct{ api, name, bare, full string }{
		{llm.Chat, "local", `"stream_options":{"include_usage":true},"messages"`, `"max_tokens":500,"reasoning_effort":"low"`},
		{llm.Chat, "gpt-5.5", `"stream_options":{"include_usage":true},"messages"`, `"max_completion_tokens":500,"reasoning_effort":"low"`},
		{llm.Responses, "gpt-5.5", `"include":["reasoning.encrypted_content"],"input"`, `"max_output_tokens":500,"reasoning":{"effort":"low"}`},
	} {
		server, config := start(t, c.api, model.Azure)
		config.Model = c.name
		complete(t, llm.New(config), say("hi"))
		config.MaxOutputTokens, config.ReasoningEffort = 500, "low"
		complete(t, llm.New(config), say("hi"))
		wantText(t, string(server.Requests()[0].Body), c.bare)
		wantText(t, string(server.Requests()[1].Body), c.full)
	}
}

func TestOddChatStreams(t *testing.T) {
	delta := func(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }
	call := func(fields, name, arguments string) string {
		return delta(fmt.Sprintf(`"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]`, fields, name, arguments))
	}
	const stop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`
	two := []string{`a{"x":1}`, `b{"y":2}`}
	for name, c := range map[string]struct {
		events []string
		text   string
		calls  []string
	}{
		"interleaved": {calls: two, events: []string{
			call(`"index":0,"id":"1",`, "a", `{"x"`), call(`"index":1,"id":"2",`, "b", `{"y"`), call(`"index":0,`, "", `:1}`), call(`"index":1,`, "", `:2}`)}},
		"one index for all":       {calls: two, events: []string{call(`"index":0,"id":"1",`, "a", `{"x":1}`), call(`"index":0,"id":"2",`, "b", `{"y":2}`)}},
		"no ids and no index":     {calls: two, events: []string{call(``, "a", `{"x":1}`), call(``, "b", `{"y":2}`)}},
		"one id for all":          {calls: two, events: []string{call(`"index":0,"id":"1",`, "a", `{"x":1}`), call(`"index":1,"id":"1",`, "b", `{"y":2}`)}},
		"a new id for each piece": {calls: two[:1], events: []string{call(`"index":0,"id":"1",`, "a", `{"x"`), call(`"index":0,"id":"2",`, "", `:1}`)}},
		"the name in each piece":  {calls: two[:1], events: []string{call(`"index":0,"id":"1",`, "a", `{"x"`), call(`"index":0,"id":"1",`, "a", `:1}`)}},
		"arguments as an object":  {calls: two[:1], events: []string{delta(`"tool_calls":[{"function":{"name":"a","arguments":{"x":1}}}]`)}},
		"no arguments":            {calls: []string{"a{}"}, events: []string{call(`"id":"1",`, "a", "")}},
		"a refusal":               {text: "No.", events: []string{delta(`"refusal":"No."`)}},
		"thinking in the text":    {text: "Hi", events: []string{delta(`"content":"<thi"`), delta(`"content":"nk>hm</think>\n\n"`), delta(`"content":"Hi"`)}},
		"text like a think tag":   {text: "<", events: []string{delta(`"content":"<"`)}},
	} {
		req := say("hi")
		req.OnText = func(soFar string) {
			if !strings.HasPrefix(c.text, soFar) {
				t.Errorf("%s: showed %q", name, soFar)
			}
		}
		reply := complete(t, llm.New(serve(t, events(append(c.events, stop)...))), req)
		var calls []string
		ids := map[string]bool{"": true}
		for _, call := range reply.Message.Calls {
			calls, ids[call.ID] = append(calls, call.Name+call.Arguments), true
		}
		if reply.Message.Text != c.text || !slices.Equal(calls, c.calls) || len(ids) != len(calls)+1 {
			t.Errorf("%s: %+v", name, reply.Message)
		}
	}
}

func TestAnAnswerInOnePiece(t *testing.T) {
	config := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"Hi","tool_calls":[{"id":"1","function":{"name":"a","arguments":"{}"}}]},"finish_reason":"tool_calls"}]}`)
	})
	want := llm.Message{Role: llm.Assistant, Text: "Hi", Calls: []llm.Call{{ID: "1", Name: "a", Arguments: "{}"}}}
	if got := complete(t, llm.New(config), say("hi")).Message; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestResponsesJoinsMessagesAndReplaysThePhase(t *testing.T) {
	config := serve(t, events(
		`{"type":"response.output_text.delta","delta":"One."}`, `{"type":"response.output_item.done","item":{"type":"message","phase":"commentary"}}`,
		`{"type":"response.output_text.delta","delta":"Two."}`, `{"type":"response.completed"}`))
	config.API = llm.Responses
	if text := complete(t, llm.New(config), say("hi")).Message.Text; text != "One.\n\nTwo." {
		t.Errorf("got %q", text)
	}

	server, config := start(t, llm.Responses, model.OpenAI)
	client := llm.New(config)
	complete(t, client, answered(t, say("hi"), complete(t, client, say("hi"))))
	wantText(t, string(server.Requests()[1].Body), `"phase":"final_answer"`, `"encrypted_content":"thought-`)
}

func TestConnectionsAreReused(t *testing.T) {
	for _, api := range bothAPIs {
		_, config := start(t, api, model.OpenAI)
		client := llm.New(config)
		dials := 0
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
			if !info.Reused {
				dials++
			}
		}})
		for range 20 {
			if _, err := client.Complete(ctx, say("hi")); err != nil {
				t.Fatal(err)
			}
		}
		if dials != 1 {
			t.Errorf("%s: %d connections", api, dials)
		}
	}
}

func TestTheEnvironmentReachesNoServer(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} {
		t.Setenv(name, "ambient")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Secret: ambient")
	config := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header), "ambient") || r.Header["Authorization"] != nil {
			t.Errorf("headers: %v", r.Header)
		}
		events(`{"choices":[{"finish_reason":"stop"}]}`)(w, r)
	})
	complete(t, llm.New(config), say("hi"))
}
