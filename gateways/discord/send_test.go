package discord

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"errand/gateways"
	"errand/internal/emulator"
	fake "errand/internal/emulator/discord"
	"errand/platform/discord"
)

func TestSendEditDelete(t *testing.T) {
	w := newWorld(t)
	thread := w.NewThread(w.general, w.ana, "topic")
	out := text("a", thread, "**@everyone <@&"+w.BotRole()+"> https://example.com**")
	out.ReplyTo = w.say(thread, "well?")
	for i := range 7 {
		out.Buttons = append(out.Buttons, gateways.Button{Label: strings.Repeat("😀", 50), Value: fmt.Sprint(i)})
	}
	sent := w.send(out)
	if sent.Text != out.Text.Text || sent.Room != thread || sent.ReplyTo != out.ReplyTo || sent.Pings || len(sent.Buttons) != 7 {
		t.Errorf("sent %+v", sent)
	}
	for range 2 {
		if err := w.gateway.Edit(t.Context(), sent.ID, text("a", thread, "@here https://example.com")); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := w.Board().Find(thread.Chat, sent.ID); got.Text != "@here https://example.com" || got.Pings || got.Buttons != nil || w.Unfurled() > 0 {
		t.Errorf("edited to %+v, with %d previews", got, w.Unfurled())
	}
	if err := w.gateway.Delete(t.Context(), place(thread), sent.ID); err != nil || len(w.Board().Messages(thread)) != 1 {
		t.Errorf("Delete: %v", err)
	}
	if err := w.gateway.Edit(t.Context(), sent.ID, out); !discord.Failed(err, gateways.Refused) {
		t.Errorf("editing what is gone: %v", err)
	}
}

func TestReplyWorksWithoutItsMessageOrHistory(t *testing.T) {
	w := newWorld(t)
	gone, unreadable := text("a", w.general, "one"), text("b", w.general, "two")
	gone.ReplyTo, unreadable.ReplyTo = "1111111111111111111", w.say(w.general, "hi")
	first := w.send(gone)
	w.Overwrite(w.general, w.Bot().ID, 0, fake.History)
	if second := w.send(unreadable); first.ReplyTo != "" || second.ReplyTo != "" {
		t.Errorf("sent %+v and %+v", first, second)
	}
}

func TestEachFaultEndsInOneMessage(t *testing.T) {
	w := newWorld(t)
	for i, fault := range []emulator.Fault{emulator.Throttle, emulator.RefuseMarkup, emulator.ServerError, emulator.DropRequest, emulator.DropResponse} {
		w.Board().Fail(fault)
		out, began := text(fmt.Sprint("n", i), w.general, "**hi**"), time.Now()
		_, err := w.gateway.Send(t.Context(), out)
		failure, certain := errors.AsType[*gateways.SendError](err)
		switch {
		case fault == emulator.Throttle && certain && failure.Reason == gateways.Throttled && failure.RetryAfter == time.Second:
		case fault == emulator.RefuseMarkup && certain && failure.Reason == gateways.BadMarkup:
			out.Plain = true
		case i >= 2 && err != nil && !certain:
			out.Since = began
		default:
			t.Fatalf("fault %d gave %#v", fault, err)
		}
		if sent := w.send(out); sent.Styled == out.Plain || len(w.Board().Messages(w.general)) != i+1 {
			t.Errorf("fault %d left %+v", fault, w.Board().Messages(w.general))
		}
	}
}

func TestSinceHoldsAfterTheNonceHasExpired(t *testing.T) {
	w := newWorld(t)
	asked := w.say(w.general, "hi")
	for i := range 120 {
		w.say(w.general, fmt.Sprint(i))
	}
	w.say(w.general, "lost") // the same words from someone else
	file := func(data string) gateways.Outgoing {
		return gateways.Outgoing{ID: data, Place: place(w.general), File: &gateways.File{Name: "a b.txt", Size: int64(len(data)), Content: strings.NewReader(data)}}
	}
	late := func(out gateways.Outgoing) string {
		w.ExpireNonces()
		out.Since = time.Now().Add(-10 * time.Minute)
		return w.send(out).ID
	}
	reply := text("a", w.general, "done\n")
	reply.ReplyTo = asked
	if w.send(reply).ID != late(reply) || w.send(file("abc")).ID != late(file("abc")) {
		t.Error("a message that had arrived was posted again")
	}
	before := len(w.Board().Messages(w.general))
	reply.ID, reply.ReplyTo = "b", w.say(w.general, "again")
	late(reply)
	late(text("c", w.general, "lost"))
	late(file("abcd"))
	w.Set(fake.Options{NoncesInHistory: true})
	late(text("d", w.general, "lost"))
	if got := len(w.Board().Messages(w.general)) - before; got != 5 {
		t.Errorf("%d new messages, want 5", got)
	}
}

func TestRefusalsSayWhatHelps(t *testing.T) {
	w := newWorld(t)
	deleted, locked, private := w.NewThread(w.general, w.ana, "a"), w.NewThread(w.general, w.ana, "b"), w.NewPrivateThread(w.general, "c")
	readOnly := w.NewGroup("news", false)
	w.DeleteThread(deleted)
	w.DeleteThread(private)
	w.Archive(locked, true)
	w.Overwrite(readOnly, w.Everyone(), 0, fake.Send)
	w.Block(w.ben)
	for room, want := range map[emulator.Room]gateways.Reason{
		deleted: gateways.LostThread, locked: gateways.LostThread,
		private: gateways.Refused, readOnly: gateways.Refused, w.Direct(w.ben): gateways.Refused,
	} {
		if _, err := w.gateway.Send(t.Context(), text("a", room, "hi")); !discord.Failed(err, want) {
			t.Errorf("%+v: %v, want reason %d", room, err, want)
		}
	}
	huge := gateways.Outgoing{Place: place(w.general), File: &gateways.File{Name: "big", Content: bytes.NewReader(make([]byte, discord.MaxUpload+1))}}
	if _, err := w.gateway.Send(t.Context(), huge); !discord.Failed(err, gateways.Refused) {
		t.Errorf("a large file: %v", err)
	}
	w.Set(fake.Options{TokenReset: true})
	if _, err := w.gateway.Send(t.Context(), text("a", w.general, "hi")); !discord.Failed(err, gateways.Unauthorized) {
		t.Errorf("a reset token: %v", err)
	}
}

func TestNoErrorHoldsTheToken(t *testing.T) {
	w := newWorld(t)
	for _, status := range []int{400, 401, 429, 500, 502} {
		w.Set(fake.Options{Intercept: func(out http.ResponseWriter, r *http.Request) bool {
			http.Error(out, fmt.Sprintf(`{"message":%q,"retry_after":60}`, r.Header.Get("Authorization")), status)
			return true
		}})
		_, sendErr := w.gateway.Send(t.Context(), text("a", w.general, "hi"))
		for _, err := range []error{sendErr, w.gateway.Run(t.Context(), w.inbox)} {
			if err == nil {
				t.Errorf("status %d passed", status)
			}
			for ; err != nil; err = errors.Unwrap(err) {
				if strings.Contains(err.Error(), w.config.Token) {
					t.Errorf("status %d: %v", status, err)
				}
			}
		}
	}
}

func TestDirectAndTyping(t *testing.T) {
	w := newWorld(t)
	if chat, err := w.gateway.Direct(t.Context(), w.ana.ID); err != nil || chat != w.Direct(w.ana).Chat {
		t.Errorf("Direct gave %q, %v", chat, err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	done := make(chan bool)
	go func() {
		w.gateway.Typing(ctx, place(w.general), "")
		close(done)
	}()
	if err := w.Board().Wait(ctx, func() bool { return w.Board().Typed(w.general) }); err != nil {
		t.Error(err)
	}
	cancel()
	await(w, done)
}

func TestSendsPerSecondScalesTheChatPace(t *testing.T) {
	for rate, want := range map[float64]time.Duration{0: time.Second, 10: time.Second, 400: 100 * time.Millisecond} {
		if got, _ := New(discord.New(discord.Config{SendsPerSecond: rate})).Traits().ChatPace("1"); got != want {
			t.Errorf("%v a second: %v, want %v", rate, got, want)
		}
	}
}
