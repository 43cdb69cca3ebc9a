package inbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"

	"errand/internal/chats"
	"errand/internal/lanes"
	"errand/internal/store"
)

// maxTurns bounds the conversations that are worked on at once.
const maxTurns = 256

// ErrStopped is the cause with which /stop ends a handler's context.
var ErrStopped = errors.New("stopped")

// A Handler must bring every item of the work to a final state, unless ctx ends for a shutdown.
type Handler func(context.Context, Work) error

// A lane is a conversation's events in order, or those of its events that jump that queue.
type lane struct {
	conversation int64
	urgent       bool
}

type dispatcher struct {
	*Inbox
	handle  Handler
	only    int64
	lanes   *lanes.Group[lane]
	slots   chan struct{}
	running sync.Map // conversation to *run
}

// A run is the work that /stop may have to end.
type run struct {
	mu     sync.Mutex
	item   int64
	cancel context.CancelCauseFunc
}

// Start dispatches events until ctx ends: those of one conversation, or of all if only is 0.
// wait returns once the last handler has.
func (in *Inbox) Start(ctx context.Context, handle Handler, only int64) (wait func()) {
	d := &dispatcher{Inbox: in, handle: handle, only: only, slots: make(chan struct{}, maxTurns)}
	d.lanes = lanes.New(ctx, d.drain)
	in.dispatcher.Store(d)
	return d.lanes.Wait
}

// Scan wakes every conversation that has events from an earlier run or another process.
func (in *Inbox) Scan() error {
	conversations, err := store.All(in.DB, store.Column[int64], `SELECT DISTINCT conversation FROM inbox WHERE state IN ('waiting', 'taken')`)
	for _, conversation := range conversations {
		in.wake(lane{conversation, true})
		in.wake(lane{conversation, false})
	}
	return err
}

func (in *Inbox) wake(l lane) {
	if d := in.dispatcher.Load(); d != nil && (d.only == 0 || d.only == l.conversation) {
		d.lanes.Wake(l)
	}
}

func (d *dispatcher) drain(ctx context.Context, l lane) error {
	for ctx.Err() == nil {
		if more, err := d.next(ctx, l); !more || err != nil {
			return err
		}
	}
	return nil
}

// next handles the lane's oldest work, and reports whether it saw more.
func (d *dispatcher) next(ctx context.Context, l lane) (more bool, err error) {
	handling, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	current := &run{cancel: cancel}
	if !l.urgent {
		select {
		case d.slots <- struct{}{}:
			defer func() { <-d.slots }()
		case <-ctx.Done():
			return false, nil
		}
	}

	// Under this lock a /stop either is seen by the read or finds the run.
	current.mu.Lock()
	if !l.urgent {
		d.running.Store(l.conversation, current)
		defer d.running.Delete(l.conversation)
	}
	items, err := open(d.DB, l.conversation)
	items = slices.DeleteFunc(items, func(i Item) bool { return i.jumpsQueue() != l.urgent })
	if len(items) > 0 {
		current.item = items[0].ID
	}
	current.mu.Unlock()
	if len(items) == 0 {
		return false, err
	}

	work := Work{Items: []Item{items[0]}}
	if work.Conversation, err = chats.Load(d.DB, l.conversation); err != nil {
		return false, err
	}
	switch first := items[0]; first.Kind {
	case Message, Decision, Routine:
		if work.Items = append(work.Items, joining(first, items)...); first.Stopped {
			cancel(ErrStopped)
		}
	case Stop:
		if err := d.interrupt(); err != nil {
			return false, err
		}
	}
	if err := d.handleSafely(handling, work); err != nil && ctx.Err() == nil {
		return true, d.giveUp(work, err)
	}
	return len(items) > len(work.Items), nil
}

// interrupt ends the runs that a /stop has flagged.
func (d *dispatcher) interrupt() error {
	type flag struct{ conversation, item int64 }
	flagged, err := store.All(d.DB, func(f *flag) []any { return []any{&f.conversation, &f.item} },
		`SELECT conversation, id FROM inbox WHERE state IN ('waiting', 'taken') AND stopped`)
	for _, f := range flagged {
		if value, ok := d.running.Load(f.conversation); ok {
			current := value.(*run)
			current.mu.Lock()
			if current.item == f.item {
				current.cancel(ErrStopped)
			}
			current.mu.Unlock()
		}
	}
	return err
}

func (d *dispatcher) handleSafely(ctx context.Context, work Work) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return d.handle(ctx, work)
}

// giveUp ends work whose handler broke. If this fails too, as on a full disk, the work is tried again.
func (d *dispatcher) giveUp(work Work, cause error) error {
	slog.Error("a message failed", "turn", work.Items[0].ID, "error", cause)
	return d.DB.Write(func(tx *store.Tx) error {
		const reason = "internal error"
		if !work.Items[0].jumpsQueue() {
			if err := tx.Exec(`UPDATE inbox SET state = $1, reason = $2 WHERE conversation = $3 AND state IN ('waiting', 'taken') AND state = 'taken'`,
				Failed, reason, work.Conversation.ID); err != nil {
				return err
			}
		}
		if err := Mark(tx, Failed, reason, work.Items...); err != nil {
			return err
		}
		return d.Outbox.Add(tx, work.Reply("⚠️ Something broke on my side, so I could not answer. Please try again; the bot's log has the cause."))
	})
}
