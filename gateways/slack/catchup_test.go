package slack

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"errand/internal/emulator"
	"errand/platform/slack"
)

func TestCatchUpFindsEveryChatAndNothingOlder(t *testing.T) {
	r := newRig(t)
	r.SetPageSize(2)
	r.say(r.dm, "before the first run")
	old := r.NewThread(r.ops, r.ana, "an old thread")
	r.say(old, "an old reply")
	r.start()
	r.stop()
	r.wantTexts()

	ben := r.NewUser("Ben")
	r.Say(r.Server.Direct(ben), ben, emulator.Post{Text: "new chat"})
	mention := r.Say(r.ops, r.ana, emulator.Post{Text: "1", Mention: true})
	r.say(old, "2")
	parent := r.NewThread(r.ops, r.ana, "3")
	r.say(parent, "4")
	r.SayRaw(parent, r.ana, "thread_broadcast", "5")
	r.Alert(r.ops, "Pager", "Down", "api")
	r.say(r.NewGroup("private", true, r.ana), "private")
	r.start()
	r.wantTexts("new chat", "1", "2", "3", "4", "5", "private")
	if got := r.event(mention); got.Place.Thread != mention || !got.Addressed {
		t.Errorf("got %+v", got)
	}
	if got := r.event(parent.Thread); got.Place.Thread != "" {
		t.Errorf("a parent stands in its own thread: %+v", got)
	}
}

func TestCatchUpRemembersThreadsThatStartFarBack(t *testing.T) {
	r := newRig(t)
	thread := r.NewThread(r.ops, r.ana, "far back")
	for range slack.HistoryPage + 1 {
		r.say(r.ops, "filler")
	}
	r.start()
	r.event(r.say(thread, "live"))
	r.stop()
	r.say(thread, "missed")
	r.start()
	r.wantTexts("live", "missed")
}

func TestCatchUpOfManyPages(t *testing.T) {
	r := newRig(t)
	r.start()
	r.stop()
	var want []string
	for i := range 2*slack.HistoryPage + 50 {
		want = append(want, strconv.Itoa(i))
		r.say(r.dm, want[i])
	}
	r.start()
	r.wantTexts(want...)
}

func TestCatchUpSurvivesFailures(t *testing.T) {
	for name, spoil := range map[string]func(*rig){
		"rate limit": func(r *rig) { r.Spoil("conversations.history", emulator.Throttle) },
		"chat outage": func(r *rig) {
			r.Spoil("conversations.history", slices.Repeat([]emulator.Fault{emulator.ServerError}, 3)...)
		},
		"list outage": func(r *rig) { r.Refuse("users.conversations", "fatal_error", "fatal_error", "fatal_error") },
		"closed chat": func(r *rig) { r.RemoveScopes("channels:history") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.start()
			r.stop()
			r.say(r.dm, "missed")
			spoil(r)
			r.start()
			r.wantTexts("missed")
		})
	}
}

func TestANewMessageWaitsForItsChatsBacklog(t *testing.T) {
	r := newRig(t)
	r.start()
	r.stop()
	r.say(r.dm, "missed")
	defer r.Hold("users.conversations")()
	r.connect()
	r.event(r.say(r.dm, "live"))
	r.wantTexts("missed", "live")
}

func TestAStuckCatchUpHoldsNoAckAndLeavesNoGap(t *testing.T) {
	r := newRig(t)
	r.start()
	r.stop()
	r.say(r.dm, "missed")
	release := r.Hold("conversations.history")
	r.connect()
	r.say(r.dm, "live")
	r.wait("the ack", func() bool { return r.Unacked() == 1 })
	r.wantTexts("live")
	r.stop()
	release()
	r.start()
	r.wantTexts("live", "missed")
}

func TestAFailedStoreKeepsTheBacklog(t *testing.T) {
	r := newRig(t)
	r.start()
	r.stop()
	r.say(r.ops, "missed")
	full := errors.New("disk full")
	r.inbox.with(func() { r.inbox.broken = full })
	r.launch()
	if err := r.end(); !errors.Is(err, full) {
		t.Fatalf("got %v", err)
	}
	r.inbox.with(func() { r.inbox.broken = nil })
	r.start()
	r.wantTexts("missed")
}
