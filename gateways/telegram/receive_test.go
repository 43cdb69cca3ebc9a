package telegram

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"errand/internal/emulator"
	fake "errand/internal/emulator/telegram"
	"errand/platform/telegram"
)

func TestConnectsRegistersTheMenuAndStops(t *testing.T) {
	w := newWorld(t)
	ended, stop := w.run()
	w.await(func(s fake.State) bool { return idle(s) && slices.Equal(s.Menu, []string{"help", "new"}) })
	if name := <-w.inbox.connected; name != "@errand_bot" || w.Board().Connects() != 1 {
		t.Errorf("connected as %q, %d times", name, w.Board().Connects())
	}
	stop()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("Run ended with %v", err)
	}
}

func TestCatchesUpInOrder(t *testing.T) {
	w := newWorld(t)
	var said []string
	for i := range 250 {
		said = append(said, strconv.Itoa(i))
		w.say(w.direct, said[i])
	}
	w.run()
	w.expect(said...)
}

func TestAFailedStoreLosesAndRepeatsNothing(t *testing.T) {
	for name, written := range map[string]bool{"before the write": false, "after the write": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.say(w.direct, "one")
			w.say(w.direct, "two")
			crash := errors.New("crash")
			w.inbox.intercept = func(store func()) error {
				if written {
					store()
				}
				return crash
			}
			if err := w.gateway.Run(w.ctx, w.inbox); !errors.Is(err, crash) {
				t.Fatalf("Run ended with %v", err)
			}
			w.run()
			w.expect("one", "two")
			if got := w.Board().Connects(); got != 2 {
				t.Errorf("%d connects, want 2", got)
			}
		})
	}
}

func TestFollowsUpdateIDsDownAfterAQuietWeek(t *testing.T) {
	w := newWorld(t)
	w.run()
	w.say(w.direct, "before")
	w.expect("before")
	w.Advance(8 * 24 * time.Hour)
	w.say(w.direct, "after")
	w.expect("after")
}

func TestACutConnectionEndsRunForARetry(t *testing.T) {
	w := newWorld(t)
	ended, _ := w.run()
	w.say(w.direct, "before")
	w.expect("before")
	w.Drop()
	if err := <-ended; err == nil || isFatal(err) {
		t.Fatalf("Run ended with %v", err)
	}
	w.say(w.direct, "meanwhile")
	w.run()
	w.expect("meanwhile")
}

func TestASecondPollerIsNamed(t *testing.T) {
	w := newWorld(t)
	ended, _ := w.run()
	w.say(w.direct, "hi")
	w.expect("hi")
	if _, err := w.gateway.client.Updates(w.ctx, 0, 0); err != nil {
		t.Fatal(err)
	}
	if err := <-ended; isFatal(err) || !strings.Contains(err.Error(), "Another program is polling") {
		t.Errorf("Run ended with %v", err)
	}
}

func TestWhatNoRetryMendsIsFatal(t *testing.T) {
	for fix, spoil := range map[string]func(*world){
		"deleteWebhook":      func(w *world) { w.SetWebhook("https://example.com/hook") },
		"TELEGRAM_BOT_TOKEN": (*world).RevokeToken,
		"123456:ABC": func(w *world) {
			w.gateway = New(telegram.New(telegram.Config{Token: "my token", APIURL: w.Settings()["api_url"]}), nil)
		},
	} {
		t.Run(fix, func(t *testing.T) {
			w := newWorld(t)
			spoil(w)
			if err := w.gateway.Run(w.ctx, w.inbox); !isFatal(err) || !strings.Contains(err.Error(), fix) {
				t.Errorf("Run ended with %v", err)
			}
			if len(w.inbox.connected) > 0 {
				t.Error("it claimed to be connected")
			}
		})
	}
}

func photo(data string) emulator.File { return emulator.File{MIME: "image/jpeg", Data: []byte(data)} }

func (w *world) sayAlbumPart(caption, data string) {
	w.SayWith(w.direct, w.ana, emulator.Post{Text: caption, Files: []emulator.File{photo(data)}}, `{"media_group_id":"7"}`)
}

func (w *world) wantFiles(caption string, want ...string) {
	w.t.Helper()
	event := w.next()
	var got []string
	for _, file := range event.Files {
		got = append(got, w.download(file))
	}
	if event.Text != caption || !slices.Equal(got, want) {
		w.t.Fatalf("got %q with files %q, want %q with %q", event.Text, got, caption, want)
	}
}

func TestAnAlbumThatTricklesInIsOneEventAndKeepsItsPlace(t *testing.T) {
	w := newWorld(t)
	w.sayAlbumPart("compare", "first")
	w.say(w.direct, "after the album")
	w.say(w.group, "elsewhere")
	w.inbox.intercept = func(store func()) error {
		store()
		w.sayAlbumPart("", "second")
		return nil
	}
	w.run()
	w.wantFiles("elsewhere")
	w.wantFiles("compare", "first", "second")
	w.expect("after the album")
}

func TestAnAlbumAcrossTwoBatchesIsOneEvent(t *testing.T) {
	w := newWorld(t)
	for range 99 {
		w.say(w.group, "filler")
	}
	w.Say(w.direct, w.ana, emulator.Post{Text: "compare", Files: []emulator.File{photo("first"), photo("second")}})
	w.run()
	for range 99 {
		w.wantFiles("filler")
	}
	w.wantFiles("compare", "first", "second")
	w.expect()
}

func TestAnAlbumSurvivesAStopWhileItIsCollected(t *testing.T) {
	w := newWorld(t)
	w.say(w.direct, "before")
	w.sayAlbumPart("compare", "first")
	ctx, stop := context.WithCancel(w.ctx)
	defer stop()
	w.inbox.intercept = func(store func()) error {
		store()
		stop()
		return nil
	}
	if err := w.gateway.Run(ctx, w.inbox); !errors.Is(err, context.Canceled) {
		t.Fatalf("Run ended with %v", err)
	}
	w.sayAlbumPart("", "second")
	w.run()
	w.wantFiles("before")
	w.wantFiles("compare", "first", "second")
	w.expect()
}
