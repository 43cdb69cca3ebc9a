package telegram

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"errand/gateways"
	"errand/internal/emulator"
	fake "errand/internal/emulator/telegram"
	"errand/platform/telegram"
)

// inbox keeps events in memory, and drops second copies as the real one does.
type inbox struct {
	gateways.Inbox // Cursors must go unused.
	keys           map[string]bool
	events         chan gateways.Event
	connected      chan string
	// intercept, if set, runs in place of the next Store, which it is given.
	intercept func(store func()) error
}

func (in *inbox) Connected(name string) { in.connected <- name }

func (in *inbox) Store(_ context.Context, events ...gateways.Event) error {
	store := func() {
		for _, event := range events {
			if !in.keys[event.Key] {
				in.keys[event.Key] = true
				in.events <- event
			}
		}
	}
	if intercept := in.intercept; intercept != nil {
		in.intercept = nil
		return intercept(store)
	}
	store()
	return nil
}

// A world is Telegram with Ana, Ben and their group, and a gateway that is not yet running.
type world struct {
	*fake.Server
	t             *testing.T
	ctx           context.Context
	gateway       *Gateway
	inbox         *inbox
	ana, ben      emulator.User
	direct, group emulator.Room
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	w := &world{Server: fake.Start(), t: t, ctx: ctx}
	t.Cleanup(func() {
		cancel()
		w.Close()
		if violations := w.Board().Violations(); len(violations) > 0 {
			t.Errorf("faulty requests: %q", violations)
		}
	})
	w.ana, w.ben = w.NewUser("Ana"), w.NewUser("Ben")
	w.direct, w.group = w.Direct(w.ana), w.NewGroup("Ops", true, w.ana, w.ben)
	w.inbox = &inbox{keys: map[string]bool{}, events: make(chan gateways.Event, 1000), connected: make(chan string, 100)}
	client := telegram.New(telegram.Config{Token: fake.Token, APIURL: w.Settings()["api_url"]})
	w.gateway = New(client, []Command{{Name: "help", Description: "What I can do"}, {Name: "new", Description: "Start afresh"}})
	return w
}

// run starts the gateway. Its error arrives on ended.
func (w *world) run() (ended <-chan error, stop func()) {
	ctx, cancel := context.WithCancel(w.ctx)
	result := make(chan error, 1)
	go func() { result <- w.gateway.Run(ctx, w.inbox) }()
	return result, cancel
}

func (w *world) await(done func(fake.State) bool) {
	w.t.Helper()
	if err := w.Wait(w.ctx, done); err != nil {
		w.t.Fatal(err)
	}
}

func idle(s fake.State) bool { return s.Polling && s.Pending == 0 }

func (w *world) next() gateways.Event {
	w.t.Helper()
	select {
	case event := <-w.inbox.events:
		return event
	case <-w.ctx.Done():
		w.t.Fatal("no event arrived")
		return gateways.Event{}
	}
}

// expect reads events with these texts, and then wants no more.
func (w *world) expect(texts ...string) {
	w.t.Helper()
	for _, want := range texts {
		if got := w.next(); got.Text != want {
			w.t.Fatalf("got %+v, want the text %q", got, want)
		}
	}
	w.await(idle)
	if len(w.inbox.events) > 0 {
		w.t.Fatalf("got a further event: %+v", w.next())
	}
}

func (w *world) say(in emulator.Room, text string) string {
	return w.Say(in, w.ana, emulator.Post{Text: text})
}

func (w *world) send(out gateways.Outgoing) emulator.Message {
	w.t.Helper()
	messageID, err := w.gateway.Send(w.ctx, out)
	if err != nil {
		w.t.Fatal(err)
	}
	return w.find(out.Place.Chat, messageID)
}

func (w *world) find(chat, messageID string) emulator.Message {
	w.t.Helper()
	found, ok := w.Board().Find(chat, messageID)
	if !ok {
		w.t.Fatalf("there is no message %q", messageID)
	}
	return found
}

func (w *world) download(file gateways.Attachment) string {
	w.t.Helper()
	body, err := w.gateway.Download(w.ctx, file)
	if err != nil {
		w.t.Fatal(err)
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		w.t.Fatal(err)
	}
	return string(data)
}

func place(room emulator.Room) gateways.Place {
	return gateways.Place{Gateway: "telegram", Chat: room.Chat, Thread: room.Thread}
}

func text(in emulator.Room, words string) (out gateways.Outgoing) {
	out.Place, out.Text.Text, out.Text.Plain = place(in), words, words
	return out
}

func wantRefusal(t *testing.T, err error, reason gateways.Reason) gateways.SendError {
	t.Helper()
	refused, ok := errors.AsType[*gateways.SendError](err)
	if !ok || refused.Reason != reason {
		t.Fatalf("got %#v (%[1]v), want a SendError with reason %d", err, reason)
	}
	return *refused
}

func isFatal(err error) bool {
	_, fatal := errors.AsType[*gateways.Fatal](err)
	return fatal
}
