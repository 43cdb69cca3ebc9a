package discord

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"errand/gateways"
	"errand/internal/emulator"
	fake "errand/internal/emulator/discord"
	"errand/internal/markdown"
	"errand/platform/discord"
)

const patience = 20 * time.Second

var errDiskFull = errors.New("disk full")

// memory is an Inbox. It outlives the gateways that use it, as a database would.
type memory struct {
	sync.Mutex
	keys    map[string]bool
	cursors map[string]string
	// spoil, if set, is asked before each write whether it fails.
	spoil     func(events []gateways.Event) bool
	stored    chan gateways.Event
	connected chan string
}

func (m *memory) Store(_ context.Context, events ...gateways.Event) error {
	m.Lock()
	defer m.Unlock()
	if m.spoil != nil && m.spoil(events) {
		return errDiskFull
	}
	for _, event := range events {
		if m.keys[event.Key] {
			continue
		}
		if m.keys[event.Key] = true; event.Cursor != nil {
			m.cursors[event.Cursor.Name] = event.Cursor.Value
		}
		m.stored <- event
	}
	return nil
}

func (m *memory) Connected(name string) { m.connected <- name }

func (m *memory) Cursors(context.Context) (all []gateways.Cursor, err error) {
	m.Lock()
	defer m.Unlock()
	for name, value := range m.cursors {
		all = append(all, gateways.Cursor{Name: name, Value: value})
	}
	return all, nil
}

func (m *memory) SaveCursor(_ context.Context, cursor gateways.Cursor) error {
	m.Lock()
	defer m.Unlock()
	if m.spoil != nil && m.spoil(nil) {
		return errDiskFull
	}
	m.cursors[cursor.Name] = cursor.Value
	return nil
}

func (m *memory) failWhen(spoil func([]gateways.Event) bool) {
	m.Lock()
	defer m.Unlock()
	m.spoil = spoil
}

// A world is an emulated Discord with two people and a channel, and a gateway for it.
type world struct {
	*testing.T
	*fake.Server
	ana, ben emulator.User
	general  emulator.Room
	config   discord.Config
	gateway  *Gateway
	inbox    *memory
	cancel   context.CancelFunc
	ended    chan error
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{T: t, Server: fake.Start(), inbox: &memory{
		keys: map[string]bool{}, cursors: map[string]string{}, stored: make(chan gateways.Event, 1000), connected: make(chan string, 1000),
	}}
	w.ana, w.ben = w.NewUser("Ana"), w.NewUser("Ben")
	w.general = w.NewGroup("general", false, w.ana, w.ben)
	w.config = discord.Config{Token: w.Settings()["token"], APIURL: w.Settings()["api_url"]}
	w.restart()
	t.Cleanup(func() {
		w.Close()
		if got := w.Board().Violations(); len(got) > 0 {
			t.Errorf("violations: %q", got)
		}
	})
	return w
}

func await[T any](w *world, from <-chan T) (value T) {
	w.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		w.Fatalf("no %T came", from)
	}
	return value
}

// run starts the gateway without waiting for it.
func (w *world) run() {
	ctx, cancel := context.WithCancel(w.Context())
	ended, gateway := make(chan error, 1), w.gateway
	w.cancel, w.ended = cancel, ended
	go func() { ended <- gateway.Run(ctx, w.inbox) }()
}

// restart makes a new gateway, as a new process would.
func (w *world) restart() { w.gateway = New(discord.New(w.config)) }

// start runs a new gateway until it is connected.
func (w *world) start() {
	w.Helper()
	w.restart()
	w.run()
	if name := await(w, w.inbox.connected); name != "Errand" {
		w.Fatalf("connected as %q", name)
	}
}

func (w *world) stop() {
	w.Helper()
	w.cancel()
	_ = await(w, w.ended)
	w.Drop()
}

func (w *world) say(in emulator.Room, text string) string {
	return w.Say(in, w.ana, emulator.Post{Text: text})
}

func (w *world) next() gateways.Event {
	w.Helper()
	return await(w, w.inbox.stored)
}

// expect takes the next events, which must have these texts in this order.
func (w *world) expect(texts ...string) {
	w.Helper()
	for _, want := range texts {
		if got := w.next().Text; got != want {
			w.Fatalf("stored %q, want %q", got, want)
		}
	}
}

// expectAll is expect for several chats, between which there is no order.
func (w *world) expectAll(texts ...string) {
	w.Helper()
	var got []string
	for range texts {
		got = append(got, w.next().Text)
	}
	slices.Sort(got)
	if slices.Sort(texts); !slices.Equal(got, texts) {
		w.Fatalf("stored %q, want %q", got, texts)
	}
}

// intercept hands the requests whose path ends in suffix to handle.
func (w *world) intercept(method, suffix string, handle func(http.ResponseWriter, *http.Request) bool) {
	w.Set(fake.Options{Intercept: func(out http.ResponseWriter, r *http.Request) bool {
		return r.Method == method && strings.HasSuffix(r.URL.Path, suffix) && handle(out, r)
	}})
}

func place(room emulator.Room) gateways.Place {
	return gateways.Place{Gateway: "discord", Chat: room.Chat, Thread: room.Thread}
}

func text(id string, to emulator.Room, words string) gateways.Outgoing {
	return gateways.Outgoing{ID: id, Place: place(to), Text: markdown.Part{Text: words, Plain: strings.Trim(words, "*")}}
}

// send returns the message as it then stands.
func (w *world) send(out gateways.Outgoing) emulator.Message {
	w.Helper()
	id, err := w.gateway.Send(w.Context(), out)
	shown, found := w.Board().Find(out.Place.Chat, id)
	if err != nil || !found {
		w.Fatalf("Send gave %q, %v", id, err)
	}
	return shown
}
