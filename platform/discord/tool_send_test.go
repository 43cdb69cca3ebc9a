package discord

import (
	"errors"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"errand/internal/emulator"
	fake "errand/internal/emulator/discord"
	"errand/skills"
)

func TestSendPlansThenPosts(t *testing.T) {
	w := newWorld(t)
	w.files["a.txt"], w.files["b.txt"] = []byte("first"), []byte("second")
	text := "@everyone " + strings.Repeat("word ", 500)
	bound := w.bind(w.alone(w.ana), "discord_send", sendArgs{To: "#secret", Text: text, Files: []string{"a.txt", "b.txt"}})
	plan, err := bound.Prepare(t.Context())
	if err != nil || len(plan.Files) != 2 || len(w.Board().Messages(w.secret)) > 0 {
		t.Fatalf("plan %+v, %v", plan, err)
	}
	want := skills.Plan{
		Effect: skills.Send, Summary: "Send a Discord message to #secret of Team", Files: plan.Files,
		Details:      []skills.Detail{{Label: "To", Value: "#secret of Team"}, {Label: "Text", Value: text}},
		Destinations: []string{"discord:" + w.secret.Chat},
	}
	if !reflect.DeepEqual(plan, want) {
		t.Errorf("plan %+v", plan)
	}

	w.Board().Fail(emulator.RefuseMarkup, emulator.Throttle)
	if result, err := bound.Run(t.Context()); err != nil || result.Text != "Sent to #secret of Team." {
		t.Fatalf("%q, %v", result.Text, err)
	}
	words, files := 0, ""
	for _, m := range w.Board().Messages(w.secret) {
		if words += strings.Count(m.Text, "word"); m.Pings {
			t.Error("it pinged the channel")
		}
		for _, file := range m.Files {
			files += file.Name + "=" + string(file.Data) + " "
		}
	}
	if words != 500 || files != "a.txt=first b.txt=second " {
		t.Errorf("%d words, files %q", words, files)
	}
}

func TestSendToAPerson(t *testing.T) {
	w := newWorld(t)
	w.NewUser("Benjamin")
	for to, want := range map[string]emulator.User{
		"@ben": w.ben, "<@" + w.ben.ID + ">": w.ben, w.ben.ID: w.ben, "me": w.ana, w.Direct(w.ana).Chat: w.ana,
	} {
		w.ExpireNonces()
		bound := w.bind(w.in(w.general, w.ana), "discord_send", sendArgs{To: to, Text: "hello"})
		before := len(w.Board().Messages(w.Direct(want)))
		plan, planErr := bound.Prepare(t.Context())
		_, err := bound.Run(t.Context())
		if planErr != nil || err != nil || plan.Destinations[0] != "discord:"+want.ID || len(w.Board().Messages(w.Direct(want))) != before+1 {
			t.Errorf("%s: %+v, %v, %v", to, plan, planErr, err)
		}
	}
}

func TestSendRefusesBeforeItPosts(t *testing.T) {
	w := newWorld(t)
	news, quiet := w.NewGroup("news", false), w.NewUser("Quiet")
	w.Overwrite(news, w.ben.ID, 0, fake.Send)
	w.Overwrite(w.general, w.ben.ID, 0, fake.Attach)
	w.TimeOut(quiet)
	w.NewUser("Ana")
	w.NewForum("help")
	w.files["big"], w.files["small"] = make([]byte, MaxUpload+1), []byte("a")
	for _, c := range []struct {
		asker emulator.User
		args  sendArgs
		want  string
	}{
		{w.ben, sendArgs{To: "secret", Text: "a"}, "no Discord channel"},
		{w.ben, sendArgs{To: w.secret.Chat, Text: "a"}, "no Discord channel"},
		{w.ben, sendArgs{To: w.NewPrivateThread(w.general, "hush", w.ana).Thread, Text: "a"}, "no Discord channel"},
		{w.ben, sendArgs{To: w.Direct(w.ana).Chat, Text: "a"}, "no Discord channel"},
		{w.ben, sendArgs{To: "news", Text: "a"}, "may not post"},
		{w.ben, sendArgs{To: "general", Files: []string{"small"}}, "may not post"},
		{quiet, sendArgs{To: "general", Text: "a"}, "may not post"},
		{w.ben, sendArgs{To: "help", Text: "a"}, "only threads"},
		{w.ben, sendArgs{To: "@ana", Text: "a"}, "2 people"},
		{w.ben, sendArgs{To: "@everyone", Text: "a"}, "no one"},
		{w.ben, sendArgs{To: "@", Text: "a"}, "no one"},
		{w.ana, sendArgs{To: "general", Text: " "}, "nothing to send"},
		{w.ana, sendArgs{To: "general", Text: strings.Repeat("word ", 9000)}, "the limit is 20"},
		{w.ana, sendArgs{To: "general", Text: "a", Files: []string{"big"}}, "10 MiB"},
	} {
		if _, err := w.bind(w.alone(c.asker), "discord_send", c.args).Prepare(t.Context()); err == nil {
			t.Errorf("planned a message to %s", c.args.To)
		}
		w.wantIn(w.answer(w.alone(c.asker), "discord_send", c.args), c.want)
	}
	if got := w.Board().Messages(w.general); len(got) > 0 {
		t.Errorf("posted %+v", got)
	}
}

func TestUnclearSendIsLookedUpNotRepeated(t *testing.T) {
	for name, c := range map[string]struct {
		fault           emulator.Fault
		restart, nonces bool
		posted          int
		proven          bool
	}{
		"server error":                  {fault: emulator.ServerError},
		"lost request":                  {fault: emulator.DropRequest},
		"lost request, restart":         {fault: emulator.DropRequest, restart: true, nonces: true},
		"lost response":                 {fault: emulator.DropResponse, posted: 1, proven: true},
		"lost response, restart":        {fault: emulator.DropResponse, restart: true, posted: 1},
		"lost response, restart, nonce": {fault: emulator.DropResponse, restart: true, nonces: true, posted: 1, proven: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			args := sendArgs{To: "general", Text: "stand-up"}
			// The same words, from a call half an hour earlier.
			w.Set(fake.Options{ClockOffset: 30 * time.Minute})
			w.answer(w.alone(w.ana), "discord_send", args)
			w.Set(fake.Options{ClockOffset: time.Hour, NoncesInHistory: c.nonces})
			w.key = "ffffffffffffffffffffffff"

			w.Board().Fail(c.fault)
			if _, err := w.bind(w.alone(w.ana), "discord_send", args).Run(t.Context()); !errors.Is(err, skills.ErrUnclear) {
				t.Fatalf("Run gave %v", err)
			}
			if c.restart {
				w.restart()
			}
			_, done, err := w.bind(w.alone(w.ana), "discord_send", args).Lookup(t.Context())
			if posted := len(w.Board().Messages(w.general)) - 1; err != nil || done != c.proven || posted != c.posted {
				t.Errorf("done %v, %v, with %d posted", done, err, posted)
			}
		})
	}
}

func TestOnlyAPartialSendIsUnclearAfterARefusal(t *testing.T) {
	w := newWorld(t)
	w.files["a.txt"] = []byte("a")
	w.Overwrite(w.general, w.Bot().ID, 0, fake.Attach)
	partial := w.bind(w.alone(w.ana), "discord_send", sendArgs{To: "general", Text: "here", Files: []string{"a.txt"}})
	_, err := partial.Run(t.Context())
	if _, done, _ := partial.Lookup(t.Context()); !errors.Is(err, skills.ErrUnclear) || !strings.Contains(err.Error(), "1 of 2") || done {
		t.Errorf("got %v, done %v", err, done)
	}
	w.Block(w.ben)
	_, err = w.bind(w.alone(w.ana), "discord_send", sendArgs{To: "@ben", Text: "hi"}).Run(t.Context())
	if err == nil || errors.Is(err, skills.ErrUnclear) || !strings.Contains(err.Error(), "no direct messages") {
		t.Errorf("got %v", err)
	}
}

func TestALongRateLimitIsReportedAtOnce(t *testing.T) {
	w := newWorld(t)
	var requests atomic.Int32
	w.Set(fake.Options{Intercept: func(out http.ResponseWriter, _ *http.Request) bool {
		requests.Add(1)
		out.Header().Set("X-RateLimit-Global", "true")
		out.Header().Set("X-RateLimit-Reset-After", "3600")
		http.Error(out, `{"retry_after":3600,"global":true}`, http.StatusTooManyRequests)
		return true
	}})
	for range 2 {
		w.wantIn(w.answer(w.alone(w.ana), "discord_send", sendArgs{To: "general", Text: "hi"}), "Try again in 1h")
	}
	if requests.Load() != 2 {
		t.Errorf("%d requests", requests.Load())
	}
}
