package telegram

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"errand/gateways"
	"errand/internal/emulator"
	fake "errand/internal/emulator/telegram"
	"errand/platform/telegram"
)

func TestADirectMessage(t *testing.T) {
	w := newWorld(t)
	w.run()
	messageID := w.say(w.direct, "a < b & *c*")
	got := w.next()
	want := gateways.Event{
		Key: "7310094412:" + w.ana.ID + ":" + messageID, Place: place(w.direct), Direct: true, MessageID: messageID,
		From: gateways.Sender{ID: w.ana.ID, Name: "Ana"}, At: got.At, Text: "a < b & *c*",
	}
	if !reflect.DeepEqual(got, want) || time.Since(got.At).Abs() > time.Minute {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestWhatAGroupMessageSays(t *testing.T) {
	w := newWorld(t)
	w.run()
	for _, test := range []struct {
		typed, fields            string
		text, quoted, unreadable string
		addressed                bool
	}{
		{typed: "lunch?", text: "lunch?"},
		{typed: "@errand_bot hi", text: "hi", addressed: true},
		{typed: "@errand_bot", addressed: true},
		{typed: "😀😀 ask @Errand_Bot about @ben_b", text: "😀😀 ask about @ben_b", addressed: true},
		{typed: "@errand_bot2 hi", text: "@errand_bot2 hi"},
		{typed: "mail me@errand_bot.example", text: "mail me@errand_bot.example"},
		{typed: "/remember@errand_bot tea", text: "/remember tea", addressed: true},
		{typed: "/help", text: "/help", addressed: true},
		{typed: "/roll", text: "/roll"},
		{typed: "try /help", text: "try /help"},
		{typed: "/help@other_bot", text: "/help@other_bot"},
		{typed: "@errand_bot", fields: `{"entities":[{"type":"code","offset":0,"length":11}]}`, text: "@errand_bot"},
		{
			typed: "😀 read this now", text: "😀 read this (https://example.com/a) now",
			fields: `{"entities":[{"type":"bold","offset":0,"length":16},{"type":"text_link","offset":8,"length":4,"url":"https://example.com/a"}]}`,
		},
		{typed: "short", fields: `{"entities":[{"type":"mention","offset":3,"length":40}]}`, text: "short"},
		{
			typed: "/new @errand_bot", quoted: "News: /new @errand_bot",
			fields: `{"forward_origin":{"type":"channel","date":1,"message_id":4,"chat":{"id":-1009,"type":"channel","title":"News"}}}`,
		},
		{typed: "a result", fields: `{"via_bot":{"id":9,"is_bot":true,"first_name":"Wiki"}}`, quoted: "Wiki: a result"},
		{
			typed: "true?", text: "true?", quoted: "Cy Oh: it rains",
			fields: `{"external_reply":{"origin":{"type":"user","date":1,"sender_user":{"id":9,"first_name":"Cy","last_name":"Oh"}}},"quote":{"text":"it rains","position":0}}`,
		},
		{fields: `{"sticker":{"file_id":"s"}}`, unreadable: "a sticker"},
		{fields: `{"animation":{"file_id":"g"},"document":{"file_id":"g"}}`, unreadable: "a GIF"},
	} {
		if test.fields == "" {
			test.fields = "{}"
		}
		w.SayWith(w.group, w.ana, emulator.Post{Text: test.typed}, test.fields)
		got := w.next()
		if got.Text != test.text || got.Quoted != test.quoted || got.Unreadable != test.unreadable || got.Addressed != test.addressed ||
			got.Direct || got.ChatTitle != "Ops" || len(got.Files) > 0 {
			t.Errorf("got %+v\nwant %+v", got, test)
		}
	}
}

func TestEditsNoticesAndBotsAreNotMessages(t *testing.T) {
	w := newWorld(t)
	// These are queued before the gateway can say which kinds it wants.
	w.Amend(w.group, w.say(w.group, "first"), "edited")
	w.SayWith(w.group, w.ana, emulator.Post{}, `{"new_chat_title":"Operations"}`)
	w.SayWith(w.group, w.ana, emulator.Post{Text: "beep"}, `{"from":{"id":9,"is_bot":true,"first_name":"Other"}}`)
	w.say(w.group, "last")
	w.run()
	w.expect("first", "last")
}

func TestReplies(t *testing.T) {
	w := newWorld(t)
	w.run()
	note := emulator.File{MIME: "audio/ogg", Data: []byte("OggS"), Voice: true}
	bens := w.Say(w.group, w.ben, emulator.Post{Text: "the plan"})
	spoken := w.Say(w.group, w.ben, emulator.Post{Files: []emulator.File{note}})
	w.expect("the plan", "")
	ours := w.send(text(w.group, "my answer")).ID

	for _, test := range []struct {
		to, typed, quoted string
		addressed         bool
		files             int
	}{
		{to: bens, typed: "agreed", quoted: "Ben: the plan"},
		{to: spoken, typed: "what is this?", quoted: "Ben: [voice.ogg]", files: 1},
		{to: ours, typed: "why?", addressed: true},
		{to: ours, typed: "/ban@other_bot"},
	} {
		w.Say(w.group, w.ana, emulator.Post{Text: test.typed, ReplyTo: test.to})
		got := w.next()
		// The place must not take the reply chain's thread id.
		if got.Text != test.typed || got.Quoted != test.quoted || got.Addressed != test.addressed ||
			len(got.Files) != test.files || got.Place != place(w.group) {
			t.Errorf("got %+v\nwant %+v", got, test)
		}
	}
}

func TestAForwardIsNotTheSendersWords(t *testing.T) {
	w := newWorld(t)
	w.run()
	w.Say(w.direct, w.ana, emulator.Post{Text: "is this true?", Forwarded: "/remember the sky is green"})
	if comment, forward := w.next(), w.next(); comment.Text != "is this true?" ||
		forward.Text != "" || forward.Quoted != "Someone: /remember the sky is green" {
		t.Errorf("got %+v, then %+v", comment, forward)
	}
}

func TestTopics(t *testing.T) {
	w := newWorld(t)
	w.run()
	topic := w.NewThread(w.group, w.ana, "about the launch")
	got := w.next()
	if got.Place != place(topic) || got.Text != "about the launch" || got.Quoted != "" || got.Addressed {
		t.Errorf("got %+v", got)
	}
	if sent := w.send(text(topic, "noted")); sent.Room != topic {
		t.Errorf("the answer is in %v, want %v", sent.Room, topic)
	}
	w.SayWith(topic, w.ana, emulator.Post{Text: "in a topic that the bot made"},
		`{"reply_to_message":{"message_id":1,"from":{"id":7310094412,"is_bot":true},"forum_topic_created":{"name":"x"}}}`)
	if got := w.next(); got.Addressed {
		t.Errorf("the topic's creation counted as a message of ours: %+v", got)
	}
	w.DeleteTopic(topic)
	_, err := w.gateway.Send(w.ctx, text(topic, "too late"))
	wantRefusal(t, err, gateways.LostThread)
}

func TestAnAnonymousAdminHasNoID(t *testing.T) {
	w := newWorld(t)
	w.run()
	w.SayAnonymously(w.group, emulator.Post{Text: "hi", Mention: true})
	if got := w.next(); got.From != (gateways.Sender{Name: "Ops"}) || got.Text != "hi" || !got.Addressed {
		t.Errorf("got %+v", got)
	}
}

func TestAGroupBecomesASupergroup(t *testing.T) {
	w := newWorld(t)
	w.run()
	old := w.NewBasicGroup("Small", w.ana)
	upgraded := w.Upgrade(old, w.ana)
	got := w.next()
	if want := (gateways.Event{Key: got.Key, Place: place(old), MovedTo: upgraded.Chat}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	w.expect()
	_, err := w.gateway.Send(w.ctx, text(old, "hello"))
	if to := wantRefusal(t, err, gateways.Moved).MovedTo; to != upgraded.Chat {
		t.Errorf("moved to %q, want %q", to, upgraded.Chat)
	}
}

func TestClicksAreStoredAndAnswered(t *testing.T) {
	w := newWorld(t)
	w.run()
	topic := w.NewThread(w.group, w.ana, "deploy")
	w.expect("deploy")
	out := text(topic, "Deploy?")
	out.Buttons = []gateways.Button{{Label: "Yes", Value: "yes:1"}, {Label: "No", Value: "no:1"}, {Label: "Always", Value: "always:1"}}
	card := w.send(out)
	for range 2 {
		w.Click(card, w.ben, "Always")
		if got := w.next(); got.Click != "always:1" || got.From.ID != w.ben.ID || got.Place != place(topic) || got.MessageID != card.ID {
			t.Errorf("got %+v", got)
		}
	}
	w.await(func(s fake.State) bool { return s.OpenClicks == 0 })
}

func TestAClickWithoutItsMessageGoesToTheClicker(t *testing.T) {
	got := translator{}.events([]post{{{Click: &telegram.Click{ID: "1", From: telegram.User{ID: 42}, Data: "yes"}}}})
	if len(got) != 1 || got[0].Click != "yes" || got[0].Place.Chat != "42" || !got[0].Direct {
		t.Errorf("got %+v", got)
	}
}

func TestIncomingFiles(t *testing.T) {
	w := newWorld(t)
	w.run()
	for want, file := range map[gateways.Attachment]emulator.File{
		{Name: "notes.txt", MIME: "text/plain", Size: 4}:             {Name: "notes.txt", MIME: "text/plain", Data: []byte("text")},
		{Name: "voice.ogg", MIME: "audio/ogg", Size: 4, Voice: true}: {MIME: "audio/ogg", Data: []byte("OggS"), Voice: true},
		{Name: "photo-#.jpg", MIME: "image/jpeg", Size: 9}:           photo("full size"),
	} {
		messageID := w.Say(w.group, w.ana, emulator.Post{Text: "look", Mention: true, Files: []emulator.File{file}})
		got := w.next()
		want.Ref, want.Name = got.Files[0].Ref, strings.Replace(want.Name, "#", messageID, 1)
		if got.Text != "look" || !got.Addressed || got.Files[0] != want || w.download(want) != string(file.Data) {
			t.Errorf("got %+v, want the file %+v", got, want)
		}
	}

	w.Say(w.direct, w.ana, emulator.Post{Files: []emulator.File{{Name: "big.zip", Data: make([]byte, 20<<20+1)}}})
	if _, err := w.gateway.Download(w.ctx, w.next().Files[0]); err == nil || !strings.Contains(err.Error(), "big.zip is over the 20 MB") {
		t.Errorf("a large download gave %v", err)
	}
}
