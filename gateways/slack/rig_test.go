package slack

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"errand/gateways"
	"errand/internal/emulator"
	emulated "errand/internal/emulator/slack"
	"errand/platform/slack"
)

type inbox struct {
	wake func()

	mu      sync.Mutex
	events  []gateways.Event
	cursors map[string]gateways.Cursor
	saves   int
	botName string
	broken  error
}

func (b *inbox) with(f func()) {
	defer b.wake()
	b.mu.Lock()
	defer b.mu.Unlock()
	f()
}

func (b *inbox) Store(_ context.Context, events ...gateways.Event) (err error) {
	b.with(func() {
		if err = b.broken; err != nil {
			return
		}
		for _, event := range events {
			if !slices.ContainsFunc(b.events, func(e gateways.Event) bool { return e.Key == event.Key }) {
				b.events = append(b.events, event)
			}
			if event.Cursor != nil {
				b.cursors[event.Cursor.Name] = *event.Cursor
			}
		}
	})
	return err
}

func (b *inbox) Connected(name string) { b.with(func() { b.botName = name }) }

func (b *inbox) Cursors(context.Context) (all []gateways.Cursor, _ error) {
	b.with(func() { all = slices.Collect(maps.Values(b.cursors)) })
	return all, nil
}

func (b *inbox) SaveCursor(_ context.Context, cursor gateways.Cursor) error {
	b.with(func() {
		b.cursors[cursor.Name] = cursor
		if b.botName != "" {
			b.saves++
		}
	})
	return nil
}

func (b *inbox) snapshot() (events []gateways.Event, connected, caughtUp bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.events), b.botName == emulated.BotName, b.saves > 0
}

// A rig is a workspace in which Ana has a direct chat with the bot and shares #ops with it.
type rig struct {
	*emulated.Server
	*Gateway
	t       *testing.T
	config  slack.Config
	inbox   *inbox
	ana     emulator.User
	dm, ops emulator.Room
	cancel  context.CancelFunc
	ended   chan error
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	server := emulated.Start()
	settings := server.Settings()
	r := &rig{Server: server, t: t, ana: server.NewUser("Ana Lima"), cancel: func() {}}
	r.config = slack.Config{BotToken: settings["bot_token"], AppToken: settings["app_token"], APIURL: strings.TrimSuffix(settings["api_url"], "/")}
	r.Gateway = New(slack.New(r.config))
	r.inbox = &inbox{wake: func() { server.Board().Fail() }, cursors: map[string]gateways.Cursor{}}
	r.dm, r.ops = server.Direct(r.ana), server.NewGroup("ops", false, r.ana)
	t.Cleanup(func() {
		r.cancel()
		server.Close()
		if violations := server.Board().Violations(); violations != nil {
			t.Errorf("violations: %q", violations)
		}
	})
	return r
}

func (r *rig) wait(what string, done func() bool) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 20*time.Second)
	defer cancel()
	if r.Board().Wait(ctx, done) != nil {
		r.t.Fatalf("still waiting for %s; stored: %q", what, r.texts())
	}
}

// launch runs a new gateway, as a restart would.
func (r *rig) launch() {
	r.inbox.with(func() { r.inbox.botName, r.inbox.saves = "", 0 })
	ctx, cancel := context.WithCancel(r.t.Context())
	gateway, ended := New(slack.New(r.config)), make(chan error, 1)
	r.cancel, r.ended = cancel, ended
	go func() { ended <- gateway.Run(ctx, r.inbox) }()
}

func (r *rig) connect() {
	r.t.Helper()
	r.launch()
	r.wait("the connection", func() bool { _, connected, _ := r.inbox.snapshot(); return connected })
}

func (r *rig) waitCaughtUp() {
	r.t.Helper()
	r.wait("catch-up", func() bool { _, _, caughtUp := r.inbox.snapshot(); return caughtUp })
}

func (r *rig) start() {
	r.t.Helper()
	r.connect()
	r.waitCaughtUp()
}

func (r *rig) end() error {
	r.t.Helper()
	select {
	case err := <-r.ended:
		r.Drop()
		return err
	case <-time.After(20 * time.Second):
		r.t.Fatal("Run did not return")
		return nil
	}
}

func (r *rig) stop() {
	r.t.Helper()
	r.cancel()
	_ = r.end()
}

func (r *rig) say(in emulator.Room, text string) string {
	return r.Say(in, r.ana, emulator.Post{Text: text})
}

// event waits for the message with this id to be stored.
func (r *rig) event(id string) (found gateways.Event) {
	r.t.Helper()
	r.wait("message "+id, func() bool {
		events, _, _ := r.inbox.snapshot()
		at := slices.IndexFunc(events, func(e gateways.Event) bool { return e.MessageID == id })
		if at >= 0 {
			found = events[at]
		}
		return at >= 0
	})
	return found
}

func (r *rig) waitAcked() {
	r.t.Helper()
	r.wait("acks", func() bool { return r.Unacked() == 0 })
}

func (r *rig) texts() (texts []string) {
	events, _, _ := r.inbox.snapshot()
	for _, event := range events {
		texts = append(texts, event.Text)
	}
	return texts
}

func (r *rig) wantTexts(want ...string) {
	r.t.Helper()
	if got := r.texts(); !slices.Equal(got, want) {
		r.t.Errorf("stored %q, want %q", got, want)
	}
}

func place(room emulator.Room) gateways.Place {
	return gateways.Place{Gateway: "slack", Chat: room.Chat, Thread: room.Thread}
}
