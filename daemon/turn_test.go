package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"errand/agent"
	"errand/internal/emulator/model"
	"errand/internal/inbox"
	"errand/internal/store"
	"errand/skills"
)

func tool(name string, effect skills.Effect, run func(context.Context) (string, error)) skills.Tool {
	return skills.NewTool(skills.Def[noArgs]{Name: name, Description: "A test.", Effect: effect,
		Run: func(ctx context.Context, _ *skills.Call, _ noArgs) (skills.Result, error) {
			text, err := run(ctx)
			return skills.Result{Text: text}, err
		}})
}

func says(text string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return text, nil }
}

func TestTheFirstRequestIsSmallAndEachExtendsTheLast(t *testing.T) {
	h := newHarness(t, 128_000)
	h.say("hi", "/remember I like tea", "what do I like?", "tea again", "/timezone Asia/Tokyo", "more")
	requests := h.model.Requests()
	if size := len(requests[0].Body); size > 4000 {
		t.Errorf("the request for hi has %d bytes", size)
	}
	for i, next := range requests[1:] {
		last := requests[i]
		kept := fmt.Sprint(next.Messages[:len(last.Messages)]) == fmt.Sprint(last.Messages)
		if !kept || next.System != last.System || !slices.Equal(next.Tools, last.Tools) {
			t.Errorf("request %d does not extend the one before", i+2)
		}
	}
	if shown := strings.Count(string(h.lastRequest().Body), "I like tea"); shown != 1 {
		t.Errorf("the fact is in the prompt %d times", shown)
	}
}

func TestAThousandTurnsFitASmallContext(t *testing.T) {
	h := newHarness(t, 8192, tool("test_big", skills.Read, says(strings.Repeat("data ", 9000))))
	h.model.SetContextTokens(8192)
	var summaries atomic.Int64
	h.model.Respond(func(r model.Request) model.Reply {
		switch last := r.Last(); {
		case r.Tokens > 8192*3/4:
			t.Errorf("a request of %d tokens leaves no room for the answer", r.Tokens)
		case len(r.Tools) == 0 && summaries.Add(1)%3 == 0:
			return model.Reply{Status: http.StatusBadRequest, Error: "no summary today"}
		case len(r.Tools) == 0 && strings.Contains(last.Text, "quince"):
			return model.Reply{Text: "The word is quince."}
		case strings.HasSuffix(last.Text, "00 tell me more"):
			return model.Reply{Calls: []model.Call{{Name: "test_big"}, {Name: "calc_eval", Arguments: `{"expression":"1+1"}`}}}
		}
		return model.Reply{Text: "Here is a sentence of an ordinary length, for an answer."}
	})
	lines := []string{"the word is quince"}
	for i := range 999 {
		lines = append(lines, fmt.Sprint(i, " tell me more"))
	}
	if answers := strings.Count(h.say(lines...), "for an answer"); answers != 1000 {
		t.Fatalf("%d answers", answers)
	}
	h.has(h.lastRequest().Messages[0].Text, "quince")
	if n := summaries.Load(); n == 0 || n > 50 {
		t.Errorf("%d summaries", n)
	}
}

func TestAContextSmallerThanConfiguredIsLearned(t *testing.T) {
	for _, dialect := range []model.Dialect{model.OpenAI, model.LlamaCpp, model.Groq} {
		h := newHarness(t, 128_000)
		h.model.Imitate(dialect)
		h.model.SetContextTokens(3000)
		if out := h.say(slices.Repeat([]string{strings.Repeat("word ", 200)}, 30)...); out != strings.Repeat("OK.\n", 30) {
			t.Errorf("dialect %d: %s", dialect, out)
		}
	}
}

func TestAContextTooSmallForThePromptNamesTheSetting(t *testing.T) {
	h := newHarness(t, 600)
	h.has(h.say("hi"), "llm.context_tokens")
}

func TestReadsRunTogetherAndResultsKeepTheirOrder(t *testing.T) {
	var both sync.WaitGroup
	both.Add(2)
	meet := func(name string) skills.Tool {
		return tool(name, skills.Read, func(context.Context) (string, error) {
			both.Done()
			both.Wait()
			return name, nil
		})
	}
	h := newHarness(t, 128_000, meet("test_a"), meet("test_b"))
	h.calls(model.Call{Name: "test_a"}, model.Call{Name: "test_b"})
	h.say("go")
	if messages := h.lastRequest().Messages; messages[2].Text != "test_a" || messages[3].Text != "test_b" {
		t.Fatalf("got %+v", messages)
	}
}

func TestRunawayTurnsAreStopped(t *testing.T) {
	var runs atomic.Int64
	h := newHarness(t, 128_000, tool("test_poll", skills.Read, func(context.Context) (string, error) { runs.Add(1); return "no", nil }))
	h.model.Respond(func(model.Request) model.Reply { return model.Reply{Calls: []model.Call{{Name: "test_poll"}}} })
	h.has(h.say("go"), "kept repeating")
	if runs.Load() != agent.MaxRepeats {
		t.Errorf("the call ran %d times", runs.Load())
	}

	before := len(h.model.Requests())
	h.model.Respond(func(r model.Request) model.Reply {
		return model.Reply{Calls: []model.Call{{Name: "calc_eval", Arguments: fmt.Sprintf(`{"expression":"%d"}`, len(r.Messages))}}}
	})
	h.has(h.say("go"), "stopped after 25 steps")
	if steps := len(h.model.Requests()) - before; steps != agent.MaxSteps {
		t.Errorf("%d steps", steps)
	}
}

func TestAPanicGivesANoticeAndTheBotGoesOn(t *testing.T) {
	h := newHarness(t, 128_000, tool("test_boom", skills.Read, func(context.Context) (string, error) { panic("boom") }))
	h.calls(model.Call{Name: "test_boom"})
	out := h.say("go", "/help")
	h.has(out, "crashed. The bot's log")
	h.has(out, "Start afresh")
}

func TestAHungToolTimesOut(t *testing.T) {
	hung := tool("test_hang", skills.Read, func(context.Context) (string, error) { <-t.Context().Done(); return "", nil })
	hung.Timeout = time.Millisecond
	h := newHarness(t, 128_000, hung)
	h.calls(model.Call{Name: "test_hang"})
	h.has(h.say("go"), "no answer within 1ms")
}

func TestOddRepliesGetANotice(t *testing.T) {
	h := newHarness(t, 128_000)
	h.model.Respond(func(model.Request) model.Reply { return model.Reply{} })
	h.has(h.say("hi"), "empty reply")
	h.model.Respond(func(model.Request) model.Reply { return model.Reply{Text: "Half a", Finish: "length"} })
	h.has(h.say("hi"), "Half a\n\n⚠️ The model stopped early")
}

func TestASecretNeverReachesTheModelOrTheChat(t *testing.T) {
	var h *harness
	h = newHarness(t, 128_000, tool("test_leak", skills.Read, func(context.Context) (string, error) { return "", errors.New("bad key " + h.model.Key) }))
	h.calls(model.Call{Name: "test_leak"})
	h.has(h.say("go"), "bad key [secret]")
	h.has(h.lastRequest().Last().Text, "bad key [secret]")
}

func TestAMessageJoinsTheRunningTurn(t *testing.T) {
	var h *harness
	h = newHarness(t, 128_000, tool("test_wait", skills.Read, func(ctx context.Context) (string, error) {
		return "waited", errors.Join(h.interject(ctx, "make it blue"), h.interject(ctx, "make it blue"))
	}))
	h.model.Respond(func(r model.Request) model.Reply {
		if len(r.Messages) == 1 {
			return model.Reply{Text: "Let me see.", Calls: []model.Call{{Name: "test_wait"}}}
		}
		return model.Reply{Text: "Blue."}
	})
	if out := h.say("paint it"); out != "Let me see.\n\nBlue.\n" {
		t.Fatalf("got %q", out)
	}
	if last := h.lastRequest().Last().Text; strings.Count(last, "make it blue") != 1 {
		t.Fatalf("the last message is %q", last)
	}
}

func TestADirectChatStartsAfreshAfterTwelveIdleHours(t *testing.T) {
	h := newHarness(t, 128_000)
	for _, step := range []struct{ hours, messages int }{{0, 1}, {11, 3}, {13, 1}} {
		if err := h.db.Exec(`UPDATE journal SET at = $1`, time.Now().Add(-time.Duration(step.hours)*time.Hour).UnixMilli()); err != nil {
			t.Fatal(err)
		}
		if h.say(fmt.Sprint("after ", step.hours)); len(h.lastRequest().Messages) != step.messages {
			t.Fatalf("after %d hours the model got %+v", step.hours, h.lastRequest().Messages)
		}
	}
	h.calls(model.Call{Name: "sessions_list"})
	h.has(h.say("list"), "terminal: after 0")
	h.calls(model.Call{Name: "sessions_read", Arguments: `{"session":1}`})
	h.has(h.say("read"), "after 11")
}

func TestTheExampleConfigLoads(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-example")
	t.Setenv("TELEGRAM_BOT_TOKEN", "1:example")
	t.Setenv("SLACK_BOT_TOKEN", "")
	config, err := LoadConfig("../config.example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if config.LLM.APIKey != "sk-example" || !config.Gateways.Telegram.Enabled() || config.Gateways.Slack.Enabled() || config.zone().String() != "Europe/Berlin" {
		t.Fatalf("got %+v", config)
	}
}

func BenchmarkTurn(b *testing.B) {
	h := newHarness(b, 8192)
	b.ResetTimer()
	h.say(slices.Repeat([]string{"hello"}, b.N)...)
}

func TestARefusedMessageDoesNotSpoilTheNext(t *testing.T) {
	h := newHarness(t, 128_000)
	h.model.Respond(func(r model.Request) model.Reply {
		if strings.Contains(string(r.Body), "forbidden") {
			return model.Reply{Status: http.StatusBadRequest, Error: "content filter"}
		}
		return model.Reply{Text: "Fine."}
	})
	if out := h.say("hi", "forbidden", "hello"); !strings.Contains(out, "refused the request") || strings.Count(out, "Fine.") != 2 {
		t.Fatal(out)
	}
}

func TestAnAnswerThatEndsLikeTheTextBeforeItIsKept(t *testing.T) {
	h := newHarness(t, 128_000)
	h.model.Respond(func(r model.Request) model.Reply {
		if r.Last().Role == "tool" {
			return model.Reply{Text: "7"}
		}
		return model.Reply{Text: "Let me work out 49 / 7", Calls: []model.Call{{Name: "calc_eval", Arguments: `{"expression":"49/7"}`}}}
	})
	h.has(h.say("go"), "49 / 7\n\n7\n")
}

func TestAMessageAfterStopIsAnswered(t *testing.T) {
	var h *harness
	h = newHarness(t, 128_000, tool("test_slow", skills.Write, func(ctx context.Context) (string, error) {
		return "done", errors.Join(h.interject(ctx, "/stop"), h.interject(ctx, "do this instead"))
	}))
	h.model.Respond(func(r model.Request) model.Reply {
		if len(r.Messages) == 1 {
			return model.Reply{Calls: []model.Call{{Name: "test_slow"}}}
		}
		return model.Reply{Text: "Answering " + r.Last().Text}
	})
	h.has(h.say("go"), "do this instead")
}

func TestAFloodIsRefusedPastTheLimitAndTheRestIsAnswered(t *testing.T) {
	h := newHarness(t, 128_000)
	for i := range inbox.MaxWaiting + 5 {
		if err := h.interject(t.Context(), fmt.Sprint("message ", i)); err != nil {
			t.Fatal(err)
		}
	}
	h.has(h.say(), "200 of your messages are waiting")
	states, err := store.All(h.db, store.Column[string], `SELECT state || ' ' || COUNT(*) FROM inbox GROUP BY state ORDER BY state`)
	if got := strings.Join(states, ", "); got != "answered 200, failed 5" || err != nil {
		t.Fatalf("got %s, %v", got, err)
	}
}
