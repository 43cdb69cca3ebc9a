package slack

import (
	"context"
	"errors"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/slack-go/slack"

	"errand/gateways"
	"errand/internal/emulator"
	emulated "errand/internal/emulator/slack"
	"errand/platform/slack"
)

func TestDirectMessage(t *testing.T) {
	r := newRig(t)
	r.SetZone(r.ana, "America/Sao_Paulo")
	r.start()
	const text = "!help a < b && &lt; https://example.com/?a=1&b=2"
	id := r.say(r.dm, text)
	want := gateways.Event{
		Key: "T0WORKSPACE/" + r.dm.Chat + "/" + id, Place: place(r.dm), Direct: true, MessageID: id, At: slack.Time(id), Text: text,
		From: gateways.Sender{ID: r.ana.ID, Name: "Ana Lima", Member: true, Zone: "America/Sao_Paulo"},
	}
	if got := r.event(id); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestWhereAnAnswerBelongs(t *testing.T) {
	r := newRig(t)
	r.start()
	group, thread := r.NewGroupDM(r.ana, r.NewUser("Ben")), r.NewThread(r.ops, r.ana, "topic")
	for _, c := range []struct {
		in                 emulator.Room
		mention, ownThread bool
	}{{r.ops, true, true}, {r.ops, false, false}, {thread, true, false}, {thread, false, false}, {r.dm, true, false}, {group, true, true}} {
		id := r.Say(c.in, r.ana, emulator.Post{Text: "hi", Mention: c.mention})
		want := place(c.in)
		if c.ownThread {
			want.Thread = id
		}
		got := r.event(id)
		if got.Place != want || got.Addressed != c.mention || got.Direct != (c.in == r.dm) || got.Text != "hi" || c.in == r.ops && got.ChatTitle != "#ops" {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
	r.waitAcked()
	r.wantTexts("topic", "hi", "hi", "hi", "hi", "hi", "hi")
}

func TestMarkupIsMadeReadable(t *testing.T) {
	r := newRig(t)
	secret, bot := r.NewGroup("secret", true, r.ana), "<@"+emulated.BotUserID+">"
	r.start()
	for markup, want := range map[string]string{
		bot + ": ask <@" + r.ana.ID + ">":               "ask @Ana Lima (" + r.ana.ID + ")",
		"hey " + bot + " who is <@U0NOBODY00>":          "hey who is @U0NOBODY00",
		bot + " :wave:":                                 ":wave:",
		"<#" + r.ops.Chat + "|> <#C1|dev>":              "#ops #dev",
		"<#" + secret.Chat + ">":                        "#" + secret.Chat,
		"<!here|here> <!subteam^S1|@oncall>":            "@here @oncall",
		"<https://a.example/x|the docs>":                "the docs (https://a.example/x)",
		"<http://a.example|a.example> <mailto:a@b|a@b>": "a.example a@b",
		"&lt;@U1&gt; &amp;lt;":                          "<@U1> &lt;",
	} {
		if got := r.event(r.SayRaw(r.ops, r.ana, "", markup)).Text; got != want {
			t.Errorf("%s: got %q, want %q", markup, got, want)
		}
	}
}

func TestOnlyPeoplesNewMessagesAreStored(t *testing.T) {
	r := newRig(t)
	old := r.say(r.ops, "old")
	r.start()
	r.Rewrite(r.ops, old, "edited")
	r.Remove(r.ops, old)
	r.SayRaw(r.ops, r.ana, "channel_join", "has joined")
	r.Alert(r.ops, "Pager", "Down", "api")
	r.RaiseUnknown()
	r.send(text(r.ops, "own"))
	r.SayRaw(r.ops, r.ana, "me_message", "waves")
	r.wait("acks", func() bool { return r.Unacked() == 1 }) // "old", which awaits its retry
	r.wantTexts("waves")
}

func TestWhoIsAMember(t *testing.T) {
	r := newRig(t)
	guest, outsider, gone := r.NewGuest("Gus"), r.NewOutsider("Olga"), r.NewUser("Dan")
	r.Deactivate(gone)
	room := r.NewGroup("shared", false, r.ana, guest, outsider, gone)
	r.start()
	for _, user := range []emulator.User{r.ana, guest, outsider, gone, r.ana} {
		if from := r.event(r.Say(room, user, emulator.Post{Text: "hi"})).From; from.Member != (user == r.ana) || from.Name != user.Name {
			t.Errorf("got %+v", from)
		}
	}
	if calls := r.Calls("users.info"); calls != 4 {
		t.Errorf("%d look-ups for four people", calls)
	}
}

func TestAFailedLookupDecidesNothing(t *testing.T) {
	r := newRig(t)
	r.start()
	r.Refuse("users.info", "user_not_visible")
	if r.event(r.say(r.dm, "hidden")).From.Member {
		t.Error("a member without proof")
	}
	r.Spoil("users.info", emulator.ServerError, emulator.DropRequest, emulator.ServerError)
	id := r.say(r.dm, "outage")
	if _, fatal := errors.AsType[*gateways.Fatal](r.end()); fatal {
		t.Error("an outage ended the gateway for good")
	}
	r.wantTexts("hidden")
	r.start()
	if !r.event(id).From.Member {
		t.Error("still a stranger")
	}
}

func TestFilesAndForwards(t *testing.T) {
	r := newRig(t)
	r.start()
	got := r.event(r.Say(r.dm, r.ana, emulator.Post{Text: "see", Forwarded: "pay <now>", Files: []emulator.File{
		{Name: "song.mp3", MIME: "audio/mpeg", Data: []byte("la la")},
		{Name: "clip.mp4", MIME: "video/mp4", Data: []byte("hello"), Voice: true},
	}}))
	if got.Text != "see" || got.Quoted != "Someone Else: pay <now>" || got.Files[0].Voice || !got.Files[1].Voice || got.Files[1].MIME != "audio/mp4" {
		t.Fatalf("got %+v", got)
	}
	body, err := r.Download(t.Context(), got.Files[0])
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if data, err := io.ReadAll(body); string(data) != "la la" || err != nil {
		t.Errorf("got %q, %v", data, err)
	}
	r.Refuse("download", "access_denied")
	if _, err := r.Download(t.Context(), got.Files[0]); err == nil || !strings.Contains(err.Error(), "sign-in page") {
		t.Errorf("got %v", err)
	}
}

func TestFilesThatAnEventDoesNotHold(t *testing.T) {
	r := newRig(t)
	r.start()
	upload := r.event(r.Say(r.dm, r.ana, emulator.Post{Files: []emulator.File{{Name: "a.txt", MIME: "text/plain", Data: []byte("a")}}})).Files[0]
	got := translator{client: r.client}.content(t.Context(), &slack.Message{Msg: sdk.Msg{Channel: r.dm.Chat, User: r.ana.ID, Files: []sdk.File{
		{ID: upload.Ref, FileAccess: "check_file_info"}, {ID: "F1", IsExternal: true},
	}}})
	if !slices.Equal(got.Files, []gateways.Attachment{upload}) || got.Unreadable != "a file that is kept outside Slack" {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyTheFirstReplyUnderTheBotsPostAnswersIt(t *testing.T) {
	r := newRig(t)
	r.start()
	digest := emulator.Room{Chat: r.ops.Chat, Thread: r.send(text(r.ops, "digest"))}
	first, second := r.event(r.say(digest, "more?")), r.event(r.say(digest, "chatter"))
	if !first.Addressed || first.Quoted != "" || second.Addressed {
		t.Errorf("got %+v and %+v", first, second)
	}
	// The opening message is context through Earlier, so a quotation would show it twice.
	question := r.Say(r.ops, r.NewUser("Ben"), emulator.Post{Text: "question"})
	if got := r.event(r.Say(r.ops, r.ana, emulator.Post{Text: "and?", Mention: true, ReplyTo: question})); got.Quoted != "" {
		t.Errorf("quoted %q", got.Quoted)
	}
}

func TestClicks(t *testing.T) {
	r := newRig(t)
	thread := r.NewThread(r.ops, r.ana, "topic")
	r.start()
	for _, room := range []emulator.Room{thread, r.dm} {
		out := text(room, "Send it?")
		out.Buttons = []gateways.Button{{Label: "Yes", Value: "approve:1"}, {Label: "No", Value: "deny:1"}}
		id := r.send(out)
		if room == r.dm {
			r.Say(room, r.ana, emulator.Post{Text: "a reply makes it a parent", ReplyTo: id})
		}
		r.Click(r.shown(room, id), r.ana, "No")
		if got := r.event(id); got.Click != "deny:1" || got.Place != place(room) || !got.From.Member || got.Direct != (room == r.dm) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestABurstKeepsItsOrder(t *testing.T) {
	r := newRig(t)
	r.connect()
	var want []string
	for i := range 300 {
		want = append(want, strconv.Itoa(i))
		r.Say(r.ops, r.ana, emulator.Post{Text: want[i], Mention: true})
	}
	r.waitAcked()
	r.wantTexts(want...)
}

func TestNothingIsAcknowledgedUnlessStored(t *testing.T) {
	r := newRig(t)
	r.start()
	full := errors.New("disk full")
	r.inbox.with(func() { r.inbox.broken = full })
	r.say(r.dm, "one")
	r.say(r.dm, "two")
	if err := r.end(); !errors.Is(err, full) || r.Unacked() != 2 {
		t.Fatalf("got %v with %d unacknowledged", err, r.Unacked())
	}
	r.inbox.with(func() { r.inbox.broken = nil })
	defer r.Hold("conversations.history")()
	r.connect()
	r.Retry()
	r.waitAcked()
	r.wantTexts("one", "two")
}

func TestRunHoldsOneConnection(t *testing.T) {
	r := newRig(t)
	for i, cut := range []func(){r.Drop, func() { r.Disconnect("refresh_requested") }} {
		r.start()
		cut()
		err := r.end()
		if _, fatal := errors.AsType[*gateways.Fatal](err); err == nil || fatal || r.Calls("apps.connections.open") != i+1 {
			t.Errorf("got %v after %d dials", err, r.Calls("apps.connections.open"))
		}
	}
	defer r.Hold("users.conversations")()
	r.connect()
	r.cancel()
	if err := r.end(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWhatEndsTheGatewayForGood(t *testing.T) {
	for want, spoil := range map[string]func(*rig){
		"app token is missing":    func(r *rig) { r.config.AppToken = "" },
		"app token is malformed":  func(r *rig) { r.config.AppToken += "\nx" },
		"are swapped":             func(r *rig) { r.config.AppToken, r.config.BotToken = r.config.BotToken, r.config.AppToken },
		"rejected the bot token":  func(r *rig) { r.Revoke(r.config.BotToken) },
		"rejected the app token":  func(r *rig) { r.Revoke(r.config.AppToken) },
		"(account_inactive)":      func(r *rig) { r.Refuse("users.conversations", "account_inactive") },
		"scope connections:write": func(r *rig) { r.RemoveScopes("connections:write") },
		"api_url":                 func(r *rig) { r.config.APIURL += "/v9" },
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			spoil(r)
			r.launch()
			err := r.end()
			if _, fatal := errors.AsType[*gateways.Fatal](err); !fatal || !strings.Contains(err.Error(), want) {
				t.Fatalf("got %v", err)
			}
			if strings.Contains(err.Error(), r.Settings()["bot_token"]) || strings.Contains(err.Error(), r.Settings()["app_token"]) {
				t.Errorf("a token is in %v", err)
			}
		})
	}
}

func TestEarlier(t *testing.T) {
	r := newRig(t)
	r.SetPageSize(2)
	thread := emulator.Room{Chat: r.ops.Chat, Thread: r.Alert(r.ops, "Pager", "API down", "5xx > 2%")}
	r.say(thread, "too early")
	r.say(thread, "looking")
	r.send(text(thread, "own"))
	r.Alert(thread, "Deploys", "Rollback", "done")
	asked := r.say(thread, "sum up")
	r.say(thread, "later")
	events, err := r.Earlier(t.Context(), place(thread), asked, 3)
	var got []string
	for _, event := range events {
		got = append(got, event.From.Name+": "+event.Text)
	}
	if want := []string{"Pager: API down\n5xx > 2%", "Ana Lima: looking", "Deploys: Rollback\ndone"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
