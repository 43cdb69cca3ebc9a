package discord

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"errand/gateways"
	"errand/internal/emulator"
	fake "errand/internal/emulator/discord"
)

func TestCatchUpCoversEveryKindOfChat(t *testing.T) {
	w := newWorld(t)
	cy := w.NewUser("Cy")
	w.config.Owners = []string{cy.ID, "workspace", "1111111111111111111"}
	quiet, hidden := w.NewGroup("quiet", false), w.NewGroup("hidden", false)
	w.Overwrite(hidden, w.Everyone(), 0, fake.View)
	archived, deleted := w.NewThread(w.general, w.ana, "old"), w.NewThread(w.general, w.ana, "old")
	w.say(quiet, "before the first run")
	w.Say(w.Direct(cy), cy, emulator.Post{Text: "before the first run"})
	w.start()
	for _, room := range []emulator.Room{w.general, w.Direct(w.ana), archived, deleted} {
		w.say(room, "live")
		w.expect("live")
	}
	w.stop()

	w.say(w.general, "known channel")
	w.say(quiet, "unknown channel")
	w.say(hidden, "hidden")
	w.say(w.Direct(w.ana), "known direct")
	w.Say(w.Direct(cy), cy, emulator.Post{Text: "owner's first"})
	w.say(archived, "archived thread")
	w.Archive(archived, false)
	w.DeleteThread(deleted)
	w.NewThread(w.NewForum("help"), w.ana, "new post")
	w.SayWith(quiet, w.ben, emulator.Post{Text: "new component"}, fake.Extras{Container: "x"})
	w.Say(w.Direct(w.ben), w.ben, emulator.Post{Text: "stranger's first"})
	w.start()
	w.expectAll("known channel", "unknown channel", "known direct", "owner's first", "archived thread", "new post", "new component")

	// Discord lists no direct chats, so this one is found only now.
	w.Say(w.Direct(w.ben), w.ben, emulator.Post{Text: "second"})
	w.expect("stranger's first", "second")
}

// longGap says 250 things while the bot is down.
func (w *world) longGap() (said []string) {
	w.start()
	w.stop()
	for i := range 250 {
		said = append(said, fmt.Sprint(i))
		w.say(w.general, said[i])
	}
	return said
}

func TestLiveMessageWaitsForItsChatToCatchUp(t *testing.T) {
	w := newWorld(t)
	said := w.longGap()
	var once sync.Once
	w.intercept(http.MethodGet, "/messages", func(out http.ResponseWriter, _ *http.Request) (limited bool) {
		once.Do(func() {
			w.say(w.general, "live")
			limited = true
			http.Error(out, `{"retry_after":0.01}`, http.StatusTooManyRequests)
		})
		return limited
	})
	w.start()
	w.expect(append(said, "live")...)
}

func TestAFailureAtAnyWriteLeavesNoGap(t *testing.T) {
	// The Identify record, then three pages with a cursor each.
	for failing := range 7 {
		t.Run(fmt.Sprint(failing), func(t *testing.T) {
			w := newWorld(t)
			said, writes := w.longGap(), 0
			w.inbox.failWhen(func([]gateways.Event) bool { writes++; return writes > failing })
			w.run()
			if err := await(w, w.ended); !errors.Is(err, errDiskFull) {
				t.Fatal(err)
			}
			w.inbox.failWhen(nil)
			w.start()
			w.expect(said...)
		})
	}
}

func TestFirstDirectMessageSurvivesAFailingStore(t *testing.T) {
	w := newWorld(t)
	w.start()
	w.say(w.general, "up")
	w.expect("up")
	w.inbox.failWhen(func([]gateways.Event) bool { return true })
	w.say(w.Direct(w.ana), "hello")
	if err := await(w, w.ended); !errors.Is(err, errDiskFull) {
		t.Fatal(err)
	}
	w.inbox.failWhen(nil)
	w.run()
	w.expect("hello")
}

func TestHistoryFromBeforeTheBotJoinedIsNotReplayed(t *testing.T) {
	w := newWorld(t)
	w.start()
	w.stop()
	invite := w.Kick()
	w.say(w.general, "not for the bot")
	w.Set(fake.Options{ClockOffset: time.Second})
	invite()
	w.say(w.general, "welcome")
	w.start()
	w.expect("welcome")
}

func TestAChannelOpenedLaterDoesNotBringItsPast(t *testing.T) {
	w := newWorld(t)
	w.Overwrite(w.general, w.Bot().ID, 0, fake.View)
	w.NewGuild("Other", w.ana)
	last := w.NewGroup("last", false)
	w.start()
	w.stop()
	w.say(w.general, "private then")
	w.Set(fake.Options{ClockOffset: time.Hour})
	w.say(last, "the first guild is caught up")
	w.start()
	w.expect("the first guild is caught up")
	w.stop()

	w.Overwrite(w.general, w.Bot().ID, fake.View, 0)
	w.say(w.general, "welcome")
	w.start()
	w.expect("welcome")
}

func TestFirstRunGoesByDiscordsClock(t *testing.T) {
	w := newWorld(t)
	w.Set(fake.Options{ClockOffset: 50 * time.Minute})
	w.say(w.general, "history")
	w.Set(fake.Options{ClockOffset: time.Hour})
	w.start()
	w.say(w.general, "new")
	w.expect("new")
}

func TestRunEndsWithItsSessionAndTheNextCatchesUp(t *testing.T) {
	for name, cut := range map[string]func(*world){
		"dropped":         func(w *world) { w.Drop() },
		"reconnect":       func(w *world) { w.Interrupt(fake.OpReconnect) },
		"invalid session": func(w *world) { w.Interrupt(fake.OpInvalidSession) },
		"half open":       func(w *world) { w.Set(fake.Options{Silent: true}) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Set(fake.Options{Heartbeat: 100 * time.Millisecond})
			w.start()
			cut(w)
			w.say(w.general, "meanwhile")
			err := await(w, w.ended)
			if _, fatal := errors.AsType[*gateways.Fatal](err); err == nil || fatal {
				t.Fatalf("Run gave %v", err)
			}
			w.Set(fake.Options{})
			w.start()
			w.expect("meanwhile")
		})
	}
}

func TestFatalErrorsNameTheFix(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*world)
		fix   string
	}{
		"no intent":       {func(w *world) { w.Set(fake.Options{NoContentIntent: true}) }, "Message Content Intent"},
		"reset token":     {func(w *world) { w.Set(fake.Options{TokenReset: true}) }, "DISCORD_BOT_TOKEN"},
		"malformed token": {func(w *world) { w.config.Token += "\nx"; w.restart() }, "DISCORD_BOT_TOKEN"},
		"reset at the socket": {func(w *world) {
			w.intercept(http.MethodGet, "/gateway", func(http.ResponseWriter, *http.Request) bool {
				w.Set(fake.Options{TokenReset: true})
				return false
			})
		}, "DISCORD_BOT_TOKEN"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c.spoil(w)
			w.run()
			err := await(w, w.ended)
			if _, fatal := errors.AsType[*gateways.Fatal](err); !fatal || !strings.Contains(err.Error(), c.fix) || strings.Contains(err.Error(), w.Settings()["token"]) {
				t.Errorf("Run gave %v", err)
			}
		})
	}
}

func TestIdentifyBacksOffAcrossRestarts(t *testing.T) {
	w := newWorld(t)
	for range identifyBurst {
		w.start()
		w.stop()
	}
	saved, err := loadCursors(t.Context(), w.inbox, w.Bot().ID)
	due, _ := time.Parse(time.RFC3339Nano, saved.get(identifyDue))
	if wait, _ := identifyTurn(due, time.Now()); err != nil || wait < identifyInterval/2 || w.Identifies() != identifyBurst {
		t.Errorf("after %d Identify frames the next waits %v (%v)", w.Identifies(), wait, err)
	}
}

func TestACrashLoopStaysUnderDiscordsDailyLimit(t *testing.T) {
	start := time.Now()
	var due time.Time
	connections := 0
	for now := start; now.Sub(start) < 24*time.Hour; connections++ {
		var wait time.Duration
		wait, due = identifyTurn(due, now)
		now = now.Add(wait)
	}
	if connections != 460 {
		t.Errorf("%d connections in a day", connections)
	}
	if wait, _ := identifyTurn(start.AddDate(1, 0, 0), start); wait != identifyInterval {
		t.Errorf("a clock set back costs %v", wait)
	}
}
