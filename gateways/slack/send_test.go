package slack

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"errand/gateways"
	"errand/internal/emulator"
	"errand/internal/markdown"
	"errand/platform/slack"
)

func text(to emulator.Room, source string) gateways.Outgoing {
	return gateways.Outgoing{ID: rand.Text()[:25], Place: place(to), Text: markdown.Split(source, markdown.Slack)[0]}
}

func (r *rig) send(out gateways.Outgoing) string {
	r.t.Helper()
	id, err := r.Send(r.t.Context(), out)
	if err != nil {
		r.t.Fatal(err)
	}
	return id
}

func (r *rig) shown(in emulator.Room, id string) emulator.Message {
	r.t.Helper()
	message, found := r.Board().Find(in.Chat, id)
	if !found {
		r.t.Fatalf("there is no message %s", id)
	}
	return message
}

func (r *rig) sent(in emulator.Room) []emulator.Message {
	return slices.DeleteFunc(r.Board().Messages(in), func(m emulator.Message) bool { return !m.Bot })
}

func TestStreamByPostAndUpdate(t *testing.T) {
	r := newRig(t)
	thread := r.NewThread(r.ops, r.ana, "topic")
	draft := text(thread, "**Thinking**")
	draft.Buttons = []gateways.Button{{Label: strings.Repeat("é", 90), Value: "stop"}}
	id := r.send(draft)
	if got := r.shown(thread, id); got.Text != "**Thinking**" || !got.Styled || got.Room != thread || len(got.Buttons) != 1 || r.Unfurls() != 0 {
		t.Errorf("got %+v", got)
	}
	long := strings.TrimSpace(strings.Repeat("wörd & ", 1200))
	final := text(thread, long)
	for _, final.Plain = range []bool{false, true, true} {
		err := r.Edit(t.Context(), id, final)
		if got := r.shown(thread, id); err != nil || strings.ReplaceAll(got.Text, "\n", " ") != long || got.Styled == final.Plain || got.Buttons != nil {
			t.Errorf("plain %v: got %d bytes, %v", final.Plain, len(got.Text), err)
		}
	}
	for range 2 {
		if err := r.Delete(t.Context(), place(thread), id); err != nil || len(r.sent(thread)) != 0 {
			t.Errorf("got %v", err)
		}
	}
}

func TestNothingPings(t *testing.T) {
	r := newRig(t)
	for _, source := range []string{"<!channel> @here", "`<!here>`", "```\n<!everyone>\n```", "&lt;!channel&gt;", "[x](!channel)", strings.Repeat("&", 2000)} {
		out := text(r.ops, source)
		for _, out.Plain = range []bool{false, true} {
			id := r.send(out)
			if err := r.Edit(t.Context(), id, out); err != nil || r.shown(r.ops, id).Pings {
				t.Errorf("%q, plain %v: pings or failed: %v", source, out.Plain, err)
			}
		}
	}
}

func TestRefusalsSayWhatHelps(t *testing.T) {
	r := newRig(t)
	gone, left := r.NewThread(r.ops, r.ana, "soon deleted"), r.NewGroup("left", false, r.ana)
	r.Remove(gone, gone.Thread)
	r.RemoveBot(left)
	for _, c := range []struct {
		spoil func()
		to    emulator.Room
		want  gateways.Reason
	}{
		{func() { r.Board().Fail(emulator.Throttle) }, r.dm, gateways.Throttled},
		{func() { r.Board().Fail(emulator.RefuseMarkup) }, r.dm, gateways.BadMarkup},
		{func() {}, gone, gateways.LostThread},
		{func() {}, left, gateways.Refused},
		{func() { r.Revoke(r.config.BotToken) }, r.dm, gateways.Unauthorized},
	} {
		c.spoil()
		_, err := r.Send(t.Context(), text(c.to, "hi"))
		refusal, ok := errors.AsType[*gateways.SendError](err)
		if !ok || refusal.Reason != c.want || c.want == gateways.Throttled && refusal.RetryAfter != time.Second {
			t.Errorf("got %#v, want reason %d", err, c.want)
		}
	}
}

func wantUnknown(t *testing.T, err error) {
	t.Helper()
	if _, certain := errors.AsType[*gateways.SendError](err); err == nil || certain {
		t.Errorf("got %#v, want an unknown outcome", err)
	}
}

func TestAnUnclearSendArrivesOnce(t *testing.T) {
	r := newRig(t)
	for _, fault := range []emulator.Fault{emulator.ServerError, emulator.DropRequest, emulator.DropResponse} {
		for _, room := range []emulator.Room{r.NewGroup("new", false), r.NewThread(r.ops, r.ana, "topic")} {
			r.send(text(room, "final"))
			out, since := text(room, "draft"), time.Now()
			r.Board().Fail(fault)
			_, err := r.Send(t.Context(), out)
			wantUnknown(t, err)
			out.Since, out.Text = since, text(room, "final").Text
			id := r.send(out)
			if sent := r.sent(room); len(sent) != 2 || sent[1].ID != id || sent[1].Text != "final" {
				t.Errorf("fault %d: got %+v", fault, sent)
			}
		}
	}
}

func TestNoSecondPostWhileTheFirstCannotBeLookedFor(t *testing.T) {
	r := newRig(t)
	out := text(r.dm, "hi")
	out.Since = time.Now()
	r.Refuse("conversations.history", "internal_error", "internal_error", "internal_error")
	_, err := r.Send(t.Context(), out)
	if wantUnknown(t, err); r.Calls("chat.postMessage") != 0 {
		t.Error("it posted")
	}
}

func TestAFileArrivesOnce(t *testing.T) {
	r := newRig(t)
	thread := r.NewThread(r.ops, r.ana, "topic")
	voice := func(data string, since time.Time) gateways.Outgoing {
		file := &gateways.File{Name: "reply.mp3", MIME: "audio/mpeg", Size: int64(len(data)), Voice: true, Content: strings.NewReader(data)}
		return gateways.Outgoing{Place: place(thread), Since: since, File: file}
	}
	r.send(voice("first", time.Time{}))
	since := time.Now()
	for _, fault := range []emulator.Fault{emulator.DropRequest, emulator.DropResponse} {
		r.Spoil("files.completeUploadExternal", fault)
		_, err := r.Send(t.Context(), voice("later", since))
		wantUnknown(t, err)
	}
	r.send(voice("later", since))
	if sent := r.sent(thread); len(sent) != 2 || string(sent[1].Files[0].Data) != "later" || sent[1].Files[0].Name != "reply.mp3" {
		t.Errorf("got %+v", sent)
	}
	if _, err := r.Send(t.Context(), voice("", time.Time{})); !slack.Refused(err) {
		t.Errorf("an empty file: %v", err)
	}
}

func TestDirect(t *testing.T) {
	r := newRig(t)
	if chat, err := r.Gateway.Direct(t.Context(), r.ana.ID); chat != r.dm.Chat || err != nil {
		t.Errorf("got %q, %v", chat, err)
	}
	r.Deactivate(r.ana)
	if _, err := r.Gateway.Direct(t.Context(), r.ana.ID); !slack.Refused(err) {
		t.Errorf("got %v", err)
	}
}

func TestEyesComeAndGo(t *testing.T) {
	r := newRig(t)
	id := r.say(r.dm, "hi")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go r.Typing(ctx, place(r.dm), id)
	r.wait("the eyes", func() bool { return slices.Equal(r.Reactions(r.dm, id), []string{"eyes"}) })
	cancel()
	r.wait("their removal", func() bool { return len(r.Reactions(r.dm, id)) == 0 })
}

func TestAHigherRateLiftsTheChatPace(t *testing.T) {
	for rate, want := range map[float64]time.Duration{0: 1200 * time.Millisecond, 1: 1200 * time.Millisecond, 500: 12 * time.Millisecond} {
		if got, _ := New(slack.New(slack.Config{SendsPerSecond: rate})).Traits().ChatPace("C1"); got != want {
			t.Errorf("at %v a second: got %v, want %v", rate, got, want)
		}
	}
}
