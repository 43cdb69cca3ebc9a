package telegram

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"
	"time"

	"errand/gateways"
	"errand/internal/emulator"
	"errand/internal/markdown"
)

func TestSendsStyledOrPlain(t *testing.T) {
	w := newWorld(t)
	asked := w.say(w.group, "where?")
	out := gateways.Outgoing{Place: place(w.group), ReplyTo: asked, Text: markdown.Part{
		Text: "😀 here", Plain: "😀 here (https://example.com)",
		Spans: []markdown.Span{{Type: "text_link", Offset: 3, Length: 4, URL: "https://example.com"}},
	}}
	if got := w.send(out); got.Text != out.Text.Text || !got.Styled || got.ReplyTo != asked {
		t.Errorf("got %+v", got)
	}
	out.Plain, out.ReplyTo = true, "9999"
	if got := w.send(out); got.Text != out.Text.Plain || got.Styled || got.ReplyTo != "" {
		t.Errorf("got %+v", got)
	}
}

func TestFaultsAreClassedAfterOneAttempt(t *testing.T) {
	w := newWorld(t)
	attempt := func(fault emulator.Fault) error {
		w.Board().Fail(fault)
		_, err := w.gateway.Send(w.ctx, text(w.direct, "hi"))
		return err
	}
	if wait := wantRefusal(t, attempt(emulator.Throttle), gateways.Throttled).RetryAfter; wait != time.Second {
		t.Errorf("retry after %v", wait)
	}
	wantRefusal(t, attempt(emulator.RefuseMarkup), gateways.BadMarkup)
	for _, fault := range []emulator.Fault{emulator.ServerError, emulator.DropRequest, emulator.DropResponse} {
		err := attempt(fault)
		if _, certain := errors.AsType[*gateways.SendError](err); err == nil || certain {
			t.Errorf("fault %d gave %v, want an unknown outcome", fault, err)
		}
	}
	if got := w.Board().Messages(w.direct); len(got) != 1 {
		t.Errorf("posted %+v, want only the one whose response was dropped", got)
	}
}

func TestRefusals(t *testing.T) {
	w := newWorld(t)
	w.Block(w.ana)
	w.Kick(w.group)
	for _, room := range []emulator.Room{w.direct, w.group, {Chat: "12345"}} {
		_, err := w.gateway.Send(w.ctx, text(room, "hi"))
		wantRefusal(t, err, gateways.Refused)
	}
	w.RevokeToken()
	_, err := w.gateway.Send(w.ctx, text(w.Direct(w.ben), "hi"))
	wantRefusal(t, err, gateways.Unauthorized)
}

func TestDirectNeedsAStartedChat(t *testing.T) {
	w := newWorld(t)
	if chat, err := w.gateway.Direct(w.ctx, w.ana.ID); err != nil || chat != w.direct.Chat {
		t.Errorf("got %q, %v", chat, err)
	}
	w.NeverStarted(w.ben)
	_, err := w.gateway.Direct(w.ctx, w.ben.ID)
	if refused := wantRefusal(t, err, gateways.Refused); !strings.Contains(refused.Error(), "press Start") {
		t.Errorf("got %v", refused)
	}
}

func TestEditsAndDeletesCanBeRepeated(t *testing.T) {
	w := newWorld(t)
	topic := w.NewThread(w.group, w.ana, "deploy")
	out := text(topic, "Deploy?")
	out.Buttons = []gateways.Button{{Label: "Yes", Value: "yes"}}
	card := w.send(out)
	for range 2 {
		if err := w.gateway.Edit(w.ctx, card.ID, text(topic, "Deployed.")); err != nil {
			t.Fatal(err)
		}
	}
	if got := w.find(topic.Chat, card.ID); got.Text != "Deployed." || len(got.Buttons) > 0 || got.Edits != 1 {
		t.Errorf("got %+v", got)
	}
	for range 2 {
		if err := w.gateway.Delete(w.ctx, place(topic), card.ID); err != nil {
			t.Fatal(err)
		}
	}
	wantRefusal(t, w.gateway.Edit(w.ctx, card.ID, out), gateways.Refused)
}

func TestOnlyDirectChatsHavePreviews(t *testing.T) {
	w := newWorld(t)
	if err := w.gateway.Preview(w.ctx, text(w.direct, "so far")); err != nil {
		t.Fatal(err)
	}
	if seen := w.Board().Glimpses(w.direct); !slices.Equal(seen, []string{"so far"}) || len(w.Board().Messages(w.direct)) > 0 {
		t.Errorf("showed %q and posted %+v", seen, w.Board().Messages(w.direct))
	}
	if err := w.gateway.Preview(w.ctx, text(w.group, "so far")); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a group gave %v", err)
	}
}

func TestTypesUntilTheContextEnds(t *testing.T) {
	w := newWorld(t)
	ctx, stop := context.WithCancel(w.ctx)
	go func() {
		defer stop()
		_ = w.Board().Wait(ctx, func() bool { return w.Board().Typed(w.group) })
	}()
	w.gateway.Typing(ctx, place(w.group), "1")
	if !w.Board().Typed(w.group) || ctx.Err() == nil {
		t.Error("it returned without the sign, or too early")
	}
}

func picture(t *testing.T, width, height int) []byte {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestOutgoingFilesArriveWhole(t *testing.T) {
	w := newWorld(t)
	w.ForbidVoice(w.ben)
	topic := w.NewThread(w.group, w.ana, "files")
	mp3 := []byte("ID3 sound")
	for _, test := range []struct {
		to         emulator.Room
		name, mime string
		data       []byte
		voice      bool
		wantVoice  bool
	}{
		{to: topic, name: `Q3 "final" é.csv`, mime: "text/csv", data: []byte("a,b")},
		{to: topic, name: "chart.png", mime: "image/png", data: picture(t, 40, 30)},
		{to: topic, name: "too-long-for-a-photo.png", mime: "image/png", data: picture(t, 2, 300)},
		{to: topic, name: "too-large-for-a-photo.png", mime: "image/png", data: make([]byte, 10<<20+1)},
		{to: w.direct, name: "say.mp3", mime: "audio/mpeg", data: mp3, voice: true, wantVoice: true},
		{to: w.direct, name: "song.mp3", mime: "audio/mpeg", data: mp3},
		{to: w.Direct(w.ben), name: "forbidden.mp3", mime: "audio/mpeg", data: mp3, voice: true},
	} {
		got := w.send(gateways.Outgoing{Place: place(test.to), File: &gateways.File{
			Name: test.name, MIME: test.mime, Size: int64(len(test.data)), Voice: test.voice, Content: bytes.NewBuffer(test.data),
		}})
		if file := got.Files[0]; got.Room != test.to || file.Name != test.name || file.Voice != test.wantVoice || !bytes.Equal(file.Data, test.data) {
			t.Errorf("%s arrived in %v as %q, %d bytes, voice %v", test.name, got.Room, file.Name, len(file.Data), file.Voice)
		}
	}
}

func TestAFileNameCannotAddHeaders(t *testing.T) {
	w := newWorld(t)
	got := w.send(gateways.Outgoing{Place: place(w.direct), File: &gateways.File{
		Name: "a\r\n\r\nb\x00.txt", Size: 4, Content: strings.NewReader("data"),
	}})
	if file := got.Files[0]; file.Name != "a____b_.txt" || string(file.Data) != "data" {
		t.Errorf("got %q with %q", file.Name, file.Data)
	}
}

func TestEmptyAndHugeFilesAreRefusedUnsent(t *testing.T) {
	w := newWorld(t)
	for size, want := range map[int64]string{0: "is empty", 50<<20 + 1: "50 MB"} {
		_, err := w.gateway.Send(w.ctx, gateways.Outgoing{Place: place(w.direct), File: &gateways.File{Name: "a.zip", Size: size}})
		if refused := wantRefusal(t, err, gateways.Refused); !strings.Contains(refused.Error(), want) {
			t.Errorf("size %d gave %v", size, err)
		}
	}
}
