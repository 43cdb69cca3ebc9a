package routines

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"errand/gateways"
	"errand/internal/chats"
	"errand/internal/inbox"
	"errand/internal/markdown"
	"errand/internal/outbox"
	"errand/internal/store"
	"errand/internal/text"
)

// maxFailures in a row pause a routine.
const maxFailures = 3

// halt also drops the occurrences that have not started.
func halt(tx *store.Tx, r Routine, state State) error {
	return cmp.Or(setAside(tx, r, state), inbox.DropHeld(tx, eventKey(r, ""), "its routine was "+string(state)))
}

// setAside stops a routine, and keeps the occurrences that have not started.
func setAside(tx *store.Tx, r Routine, state State) error {
	return cmp.Or(tx.Exec(`UPDATE routines SET state = $1 WHERE id = $2`, state, r.ID), inbox.Hold(tx, eventKey(r, "")))
}

// release queues the held occurrences of an active routine again, with its present task and chat.
func (s *Scheduler) release(tx *store.Tx, id int64) error {
	r, _, err := load(tx, id)
	if err != nil || r.State != Active {
		return err
	}
	held, err := inbox.TakeHeld(tx, eventKey(r, ""))
	for _, item := range held {
		if old := item.Occurrence; old.Keeps {
			err = cmp.Or(err, s.occur(tx, r, strings.TrimPrefix(item.Key, eventKey(r, "")), old.Due, old.Input))
		}
	}
	return err
}

func eventKey(r Routine, occurrence string) string {
	return fmt.Sprint("routine:", r.ID, ":", occurrence)
}

// occur stores one occurrence, unless it is there already. input is what set it off, in an outsider's words.
func (s *Scheduler) occur(tx *store.Tx, r Routine, occurrence string, due time.Time, input string) error {
	key := eventKey(r, occurrence)
	if known, err := inbox.Has(tx, key); known || err != nil {
		return err
	}
	conversation, err := chats.Load(tx, r.Conversation)
	if err != nil {
		return err
	}
	return s.Inbox.Add(tx, r.Conversation, inbox.Item{
		Kind:  inbox.Routine,
		Event: gateways.Event{Key: key, Place: conversation.Place, Direct: r.Direct, From: gateways.Sender{ID: r.Creator.User}},
		Occurrence: &inbox.Occurrence{
			Routine: r.ID, Name: r.Name, Remind: r.Remind, Task: r.Task, Tools: r.Tools, Account: r.Account, Due: due, Zone: r.Timezone,
			Input: input, Keeps: input != "" && r.BeforeMeeting == 0,
		},
	})
}

// Ran records how a run of these occurrences ended. failure is empty if it worked.
func (s *Scheduler) Ran(tx *store.Tx, batch []inbox.Item, outcome, failure string) error {
	id := batch[0].Occurrence.Routine
	r, _, err := load(tx, id)
	if err != nil {
		return err
	}
	if r.failures++; failure == "" {
		r.failures = 0
	} else {
		outcome = "failed"
	}
	err = tx.Exec(`UPDATE routines SET last_at = $1, last_outcome = $2, failures = $3 WHERE id = $4`, stored(s.Now()), outcome, r.failures, id)
	switch {
	case err != nil || failure == "":
		return err
	case r.State == Ended:
		return s.tell(tx, r, "ended", fmt.Sprintf("⚠️ Your %s failed. %s", markdown.Literal(r.title()), failure))
	case r.State == Active && r.failures >= maxFailures:
		return s.suspend(tx, r, failure)
	case batch[0].Occurrence.Input != "":
		return s.tell(tx, r, s.today(), fmt.Sprintf("⚠️ Your %s failed on %d of the things that set it off, and will not try them again. I say this once a day. %s",
			markdown.Literal(r.title()), len(batch), failure))
	}
	return nil
}

func (s *Scheduler) suspend(tx *store.Tx, r Routine, failure string) error {
	return cmp.Or(setAside(tx, r, Paused), s.tell(tx, r, text.RandomHex(16), fmt.Sprintf("⚠️ Your %s keeps failing, so I have paused it. %s\nTo start it again, with what is waiting: %s",
		markdown.Literal(r.title()), failure, s.Typed(r.Creator.Gateway, fmt.Sprint("routines resume ", r.ID)))))
}

// tell writes to the creator alone, once for each subject.
func (s *Scheduler) tell(tx *store.Tx, r Routine, subject, message string) error {
	place := outbox.ToUser(r.Creator.Gateway, r.Creator.User)
	if r.Direct {
		conversation, err := chats.Load(tx, r.Conversation)
		if err != nil {
			return err
		}
		place = conversation.Place
	}
	return s.Outbox.Add(tx, outbox.Message{Key: eventKey(r, "told:"+subject), Place: place, Text: message})
}
