package discord

import (
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"errand/gateways"
	"errand/internal/emulator"
	fake "errand/internal/emulator/discord"
)

func TestMentionBecomesAnEvent(t *testing.T) {
	w := newWorld(t)
	w.start()
	id := w.Say(w.general, w.ana, emulator.Post{Text: "/help", Mention: true})
	got := w.next()
	if time.Since(got.At).Abs() > time.Minute || got.Cursor.Value != id {
		t.Errorf("at %v, cursor %+v", got.At, got.Cursor)
	}
	want := gateways.Event{
		Key: w.Bot().ID + ":" + id, Place: place(w.general), ChatTitle: "#general", MessageID: id,
		From: gateways.Sender{ID: w.ana.ID, Name: "Ana"}, Addressed: true, Text: "/help", At: got.At, Cursor: got.Cursor,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestTextIsMadeReadable(t *testing.T) {
	w := newWorld(t)
	w.start()
	ops := w.NewRole("ops", 0)
	for _, c := range []struct {
		typed, want string
		addressed   bool
	}{
		{"<@&" + w.BotRole() + "> !help", "!help", true},
		{"so <@!" + w.Bot().ID + "> what now", "so what now", true},
		{"<@" + w.ben.ID + "> and <@&" + ops + ">, see <#" + w.general.Chat + ">", "@Ben and @ops, see #general", false},
		{"<a:party:123> <t:86400:R> <https://example.com/a> </deploy now:5>", ":party: 1970-01-02 00:00 UTC https://example.com/a /deploy now", false},
		{"`<#1>` ```\n<t:1>\n``` a < b @everyone", "`<#1>` ```\n<t:1>\n``` a < b @everyone", false},
	} {
		w.say(w.general, c.typed)
		if got := w.next(); got.Text != c.want || got.Addressed != c.addressed {
			t.Errorf("%q became %q, addressed %v", c.typed, got.Text, got.Addressed)
		}
	}
}

func TestPlaces(t *testing.T) {
	w := newWorld(t)
	w.start()
	check := func(want gateways.Place, title string, direct bool) {
		t.Helper()
		if got := w.next(); got.Place != want || got.ChatTitle != title || got.Direct != direct {
			t.Errorf("got %+v, want %+v %q", got, want, title)
		}
	}
	w.say(w.Direct(w.ana), "hi")
	check(place(w.Direct(w.ana)), "", true)

	public := w.NewThread(w.general, w.ana, "topic")
	w.say(public, "more")
	check(place(w.general), "#general", false)
	check(gateways.Place{Gateway: "discord", Chat: w.general.Chat, Thread: public.Thread}, "#general", false)

	private := w.NewPrivateThread(w.general, "hush", w.ana)
	w.say(private, "psst")
	check(gateways.Place{Gateway: "discord", Chat: private.Thread, Thread: private.Thread}, "#hush", false)

	forum := w.NewForum("help")
	post := w.NewThread(forum, w.ana, "how?")
	check(gateways.Place{Gateway: "discord", Chat: forum.Chat, Thread: post.Thread}, "#help", false)
}

func TestOnlyPeoplesNewMessagesAreStored(t *testing.T) {
	w := newWorld(t)
	w.start()
	first := w.say(w.general, "first")
	w.Reword(w.general, first, "edited")
	w.SayWith(w.general, w.ben, emulator.Post{Text: "beep"}, fake.Extras{FromBot: true})
	w.SayWith(w.general, w.ben, emulator.Post{}, fake.Extras{Type: 6})
	w.send(text("a", w.general, "my own"))
	w.SayWith(w.general, w.ben, emulator.Post{Text: "last"}, fake.Extras{Embeds: []fake.Embed{{Type: "rich", Title: "a page's words"}}})
	w.expect("first", "last")
}

func TestRepliesAndForwards(t *testing.T) {
	w := newWorld(t)
	w.start()
	file := []emulator.File{{Name: "a.txt", Data: []byte("a")}}
	own := w.send(text("a", w.general, "my answer")).ID
	alert := w.SayWith(w.general, w.ben, emulator.Post{}, fake.Extras{FromBot: true, Embeds: []fake.Embed{{Type: "rich", Title: "Disk full"}}, Container: "on db1"})
	bens := w.Say(w.general, w.ben, emulator.Post{Text: "see this", Files: file})
	wordless := w.Say(w.general, w.ben, emulator.Post{Files: file})
	w.expect("see this", "")
	for _, c := range []struct {
		post      emulator.Post
		extras    fake.Extras
		quoted    string
		files     int
		addressed bool
	}{
		{post: emulator.Post{Text: "a", ReplyTo: own}, addressed: true},
		{post: emulator.Post{Text: "b", ReplyTo: own}, extras: fake.Extras{Unresolved: true}, addressed: true},
		{post: emulator.Post{Text: "c", ReplyTo: bens}, quoted: "Ben: see this", files: 1},
		{post: emulator.Post{Text: "d", ReplyTo: wordless}, quoted: "Ben: [file: a.txt]", files: 1},
		{post: emulator.Post{Text: "e", ReplyTo: alert}, quoted: "Ben: Disk full\non db1"},
		{post: emulator.Post{Text: "f", ReplyTo: "1111111111111111111"}},
		{post: emulator.Post{Forwarded: "wire the money", Files: file}, quoted: "wire the money", files: 1},
	} {
		w.SayWith(w.general, w.ana, c.post, c.extras)
		if got := w.next(); got.Text != c.post.Text || got.Quoted != c.quoted || len(got.Files) != c.files || got.Addressed != c.addressed {
			t.Errorf("%+v became %+v", c.post, got)
		}
	}
	w.SayWith(w.general, w.ana, emulator.Post{}, fake.Extras{Sticker: true})
	if got := w.next().Unreadable; got != "a sticker" {
		t.Errorf("unreadable %q", got)
	}
}

func TestDownloadOutlivesTheLink(t *testing.T) {
	w := newWorld(t)
	w.start()
	thread := w.NewPrivateThread(w.general, "files", w.ana)
	voice := []emulator.File{{Name: "voice-message.ogg", MIME: "audio/ogg", Data: []byte("sound"), Voice: true}}
	w.Say(thread, w.ana, emulator.Post{Files: voice})
	w.Say(thread, w.ana, emulator.Post{Files: voice, Forwarded: "listen"})
	files := slices.Concat(w.next().Files, w.next().Files)
	for _, file := range []gateways.Attachment{files[0], files[0], files[1]} {
		if want := (gateways.Attachment{Ref: file.Ref, Name: "voice-message.ogg", MIME: "audio/ogg", Size: 5, Voice: true}); file != want {
			t.Errorf("got %+v", file)
		}
		content, err := w.gateway.Download(t.Context(), file)
		if err != nil {
			t.Fatal(err)
		}
		if data, _ := io.ReadAll(content); string(data) != "sound" {
			t.Errorf("downloaded %q", data)
		}
		content.Close()
		w.ExpireLinks()
	}
	w.DeleteThread(thread)
	if _, err := w.gateway.Download(t.Context(), files[0]); err == nil || !strings.Contains(err.Error(), "no longer on Discord") {
		t.Errorf("a deleted file: %v", err)
	}
}

func (w *world) ask(in emulator.Room) emulator.Message {
	out := text("card"+in.Chat[10:], in, "Send it?")
	out.Buttons = []gateways.Button{{Label: "Yes", Value: "approve:1"}}
	return w.send(out)
}

func TestClicksAreStoredInOrderThenAcknowledged(t *testing.T) {
	w := newWorld(t)
	w.start()
	for _, room := range []emulator.Room{w.Direct(w.ana), w.NewPrivateThread(w.general, "hush", w.ana), w.general} {
		card := w.ask(room)
		w.Click(card, w.ana, "Yes")
		w.say(room, "after")
		got := w.next()
		if got.Click != "approve:1" || got.MessageID != card.ID || got.From.ID != w.ana.ID || got.Place != place(room) || got.Direct != (room == w.Direct(w.ana)) {
			t.Errorf("got %+v", got)
		}
		await(w, w.Acknowledged())
		w.expect("after")
	}

	card := w.ask(w.Direct(w.ben))
	w.inbox.failWhen(func(events []gateways.Event) bool { return len(events) > 0 })
	w.Click(card, w.ben, "Yes")
	if err := await(w, w.ended); !errors.Is(err, errDiskFull) || len(w.Acknowledged()) > 0 {
		t.Errorf("a click that was not stored: %v, %d acknowledged", err, len(w.Acknowledged()))
	}
}

func TestClickDoesNotWaitForCatchUp(t *testing.T) {
	w := newWorld(t)
	w.start()
	w.stop()
	card := w.ask(w.general)
	stalled := make(chan bool)
	w.intercept(http.MethodGet, "/messages", func(_ http.ResponseWriter, r *http.Request) bool {
		close(stalled)
		<-r.Context().Done()
		return true
	})
	w.start()
	await(w, stalled)
	w.Click(card, w.ana, "Yes")
	if acknowledged := await(w, w.Acknowledged()); w.next().Click != acknowledged {
		t.Errorf("acknowledged %q", acknowledged)
	}
}

func TestEarlier(t *testing.T) {
	w := newWorld(t)
	for _, parent := range []emulator.Room{w.general, w.NewForum("help")} {
		thread := w.NewThread(parent, w.ben, "opening")
		w.say(thread, "one")
		w.SayWith(thread, w.ben, emulator.Post{}, fake.Extras{FromBot: true, Container: "two"})
		w.send(text(thread.Thread, thread, "my own"))
		w.say(thread, "three")
		asked := w.say(thread, "asked")
		w.say(thread, "later")
		for limit, want := range map[int][]string{2: {"opening", "two", "three"}, 9: {"opening", "one", "two", "three"}} {
			events, err := w.gateway.Earlier(t.Context(), place(thread), asked, limit)
			var got []string
			for _, event := range events {
				got = append(got, event.Text)
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("limit %d: got %q, %v", limit, got, err)
			}
		}
		if events, err := w.gateway.Earlier(t.Context(), place(thread), thread.Thread, 9); len(events) > 0 || err != nil {
			t.Errorf("before the opening message: %+v, %v", events, err)
		}
	}
}
