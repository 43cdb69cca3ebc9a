package routines

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"errand/internal/inbox"
	"errand/internal/lanes"
	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/store"
	"errand/skills"
)

const (
	// PollEvery is how often mail and calendars are looked at, and how soon a jump of the clock is noticed.
	PollEvery   = time.Minute
	maxLooks    = 20
	pollTimeout = 5 * time.Minute
	// pollPatience outlasts a service's ordinary outage.
	pollPatience = time.Hour
)

// An Arrival is something that a watcher has found.
type Arrival struct{ ID, Summary string }

// A Watcher looks for what sets a routine off, as its creator. The cursor is its own, and empty at first.
type Watcher func(ctx context.Context, r Routine, asker skills.Person, cursor string) (found []Arrival, next string, err error)

// A Scheduler stores routines. While it runs, it also stores their occurrences.
type Scheduler struct {
	DB     *store.DB
	Inbox  *inbox.Inbox
	Outbox *outbox.Outbox
	People *people.Directory
	Now    func() time.Time
	Zone   *time.Location // in which a day, and so a budget, ends
	Watch  Watcher
	// Typed shows a command as it is typed on a gateway.
	Typed func(gateway, command string) string
	// HookURL is the address under which Webhooks is reachable, or empty if it is not served.
	HookURL string

	running atomic.Bool
	once    sync.Once
	woken   chan struct{}
	failing sync.Map // a routine's id to the time since which its polls have failed
}

// Wake makes the scheduler read the routines again.
func (s *Scheduler) Wake() {
	select {
	case s.wakeups() <- struct{}{}:
	default:
	}
}

func (s *Scheduler) wakeups() chan struct{} {
	s.once.Do(func() { s.woken = make(chan struct{}, 1) })
	return s.woken
}

// Run works until ctx ends. With no routine it only waits. hooked is called whenever one needs Webhooks served.
func (s *Scheduler) Run(ctx context.Context, hooked func()) {
	polls := lanes.New(ctx, s.poll)
	defer polls.Wait()
	s.running.Store(true)
	polled, released := map[int64]time.Time{}, ""
	for {
		all, err := All(s.DB)
		now, wait := s.Now(), PollEvery
		if today := s.today(); err == nil && today != released {
			if err = s.releaseAll(all); err == nil {
				released = today
			}
		}
		for _, r := range all {
			switch {
			case r.Webhook:
				hooked()
			case r.State != Active:
			case r.watches():
				if since := now.Sub(polled[r.ID]); since >= PollEvery || since < 0 {
					polled[r.ID] = now
					polls.Wake(r.ID)
				}
				wait = min(wait, PollEvery-now.Sub(polled[r.ID]))
			case r.Next.After(now):
				wait = min(wait, r.Next.Sub(now))
			default:
				err = cmp.Or(s.DB.Write(func(tx *store.Tx) error { return s.fire(tx, r.ID, now) }), err)
			}
		}
		var due <-chan time.Time
		if err != nil {
			slog.Error("routines cannot be started, and will be tried again", "error", err)
		}
		if len(all) > 0 || err != nil {
			due = time.After(wait)
		}
		select {
		case <-due:
		case <-s.wakeups():
		case <-ctx.Done():
			return
		}
	}
}

func (s *Scheduler) today() string { return s.Now().In(s.Zone).Format(time.DateOnly) }

// releaseAll tries again what a budget has held back, since a new day or a new config may have room for it.
func (s *Scheduler) releaseAll(all []Routine) (err error) {
	for _, r := range all {
		if r.Mail != "" || r.Webhook {
			err = cmp.Or(err, s.DB.Write(func(tx *store.Tx) error { return s.release(tx, r.ID) }))
		}
	}
	return err
}

// fire stores the run that is due. Those missed since then are passed over, so after downtime it runs once.
func (s *Scheduler) fire(tx *store.Tx, id int64, now time.Time) error {
	r, _, err := load(tx, id)
	if err != nil || r.State != Active || r.Next.After(now) {
		return err
	}
	next, err := r.next(now)
	if next.IsZero() {
		r.State = Ended
	}
	tx.After(s.Wake)
	return cmp.Or(err, s.occur(tx, r, fmt.Sprint(r.Next.Unix()), r.Next, ""),
		tx.Exec(`UPDATE routines SET next_at = $1, state = $2 WHERE id = $3`, stored(next), r.State, id))
}

// poll looks again for as long as the cursor moves, since a watcher takes a backlog in pieces.
func (s *Scheduler) poll(ctx context.Context, id int64) error {
	for last, looks := "", 0; looks < maxLooks && ctx.Err() == nil; looks++ {
		r, _, err := load(s.DB, id)
		if err != nil || r.State != Active || looks > 0 && r.cursor == last {
			return err
		}
		if err := s.look(ctx, r); err != nil {
			return err
		}
		last = r.cursor
	}
	return nil
}

// look stores what has arrived together with the cursor past it.
func (s *Scheduler) look(ctx context.Context, r Routine) error {
	asker, role, err := s.People.Find(s.DB, r.Creator)
	if err != nil {
		return err
	}
	if role == people.Stranger {
		return s.DB.Write(func(tx *store.Tx) error { return halt(tx, r, Paused) })
	}
	polling, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	found, cursor, failure := s.Watch(polling, r, asker, r.cursor)
	if failure != nil {
		return s.pollFailed(ctx, r, failure)
	}
	s.failing.Delete(r.ID)
	if len(found) == 0 && cursor == r.cursor {
		return nil
	}
	return s.DB.Write(func(tx *store.Tx) error {
		if current, err := tx.Change(`UPDATE routines SET cursor = $1 WHERE id = $2 AND state = $3 AND cursor = $4`, cursor, r.ID, Active, r.cursor); !current {
			return err
		}
		for _, arrival := range found {
			if err := s.occur(tx, r, arrival.ID, time.Time{}, arrival.Summary); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Scheduler) pollFailed(ctx context.Context, r Routine, failure error) error {
	if ctx.Err() != nil {
		return nil
	}
	slog.Warn("a routine cannot look for its trigger", "routine", r.ID, "error", failure)
	if since, _ := s.failing.LoadOrStore(r.ID, s.Now()); s.Now().Sub(since.(time.Time)) < pollPatience {
		return nil
	}
	s.failing.Delete(r.ID)
	return s.DB.Write(func(tx *store.Tx) error { return s.suspend(tx, r, failure.Error()) })
}
