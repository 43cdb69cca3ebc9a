// Package inbox stores every event before it is acknowledged, and hands each conversation's
// events to a handler in order. An event ends as answered, ignored or failed, with the reason.
package inbox

import (
	"cmp"
	"slices"
	"time"

	"errand/gateways"
	"errand/internal/chats"
	"errand/internal/outbox"
	"errand/internal/store"
)

// Kind says who handles an event, and when.
type Kind string

const (
	Message  Kind = "message"  // for the agent
	Decision Kind = "decision" // for the agent: a person has approved or denied calls
	Routine  Kind = "routine"  // for the agent: a routine is due
	Command  Kind = "command"  // in order with the messages
	Urgent   Kind = "urgent"   // a command that does not wait for the running turn
	Stop     Kind = "stop"     // an Urgent that also ends it
	Knock    Kind = "knock"    // anything from a stranger
)

// State is how far an event has come.
type State string

const (
	Waiting  State = "waiting"
	Taken    State = "taken" // in the journal, in a turn that has not ended
	Held     State = "held"  // an occurrence that is put aside until its routine can run
	Answered State = "answered"
	Ignored  State = "ignored"
	Failed   State = "failed"
)

// An Item is a stored event.
type Item struct {
	gateways.Event
	ID    int64 `json:"-"`
	Kind  Kind  `json:"-"`
	State State `json:"-"`
	// Stopped says that a /stop has reached it. On the /stop itself, it says that there was something to stop.
	Stopped bool `json:"-"`

	Approvals  []int64     `json:"approvals,omitempty"`  // of a Decision
	OfRoutine  bool        `json:"of_routine,omitempty"` // of a Decision: a routine asked for it
	Handover   *Handover   `json:"handover,omitempty"`
	Occurrence *Occurrence `json:"occurrence,omitempty"` // of a Routine
}

// An Occurrence is one run of a routine, as that was when it fell due.
type Occurrence struct {
	Routine int64     `json:"routine"`
	Name    string    `json:"name"`
	Remind  string    `json:"remind,omitempty"`
	Task    string    `json:"task,omitempty"`
	Tools   []string  `json:"tools,omitempty"`
	Account string    `json:"account,omitempty"`
	Due     time.Time `json:"due,omitzero"` // of a schedule
	Zone    string    `json:"zone"`
	// Input is the mail, meeting or call that set it off.
	Input string `json:"input,omitempty"`
	// Keeps says that it is still worth running much later.
	Keeps bool `json:"keeps,omitempty"`
}

// A Handover is what a request brings along when it moves from a room to its person's direct chat.
type Handover struct {
	Conversation int64  `json:"conversation"`
	Turn         int64  `json:"turn"`
	ReplyTo      string `json:"reply_to,omitempty"`
	Context      string `json:"context"`
	Marked       bool   `json:"marked,omitempty"`
}

// ForAgent reports whether the item makes a turn.
func (i Item) ForAgent() bool { return i.Kind == Message || i.Kind == Decision || i.Kind == Routine }

// Work is what a handler gets: one command, or one person's messages that make a turn.
type Work struct {
	Conversation chats.Conversation
	Items        []Item
}

// Reply addresses the answer to this work. Its key is the same after a restart.
func (w Work) Reply(text string) outbox.Message {
	first := w.Items[0]
	reply := outbox.Message{Key: "reply:" + first.Key, Place: w.Conversation.Place, Text: text}
	if !w.Conversation.Direct() && first.Place.Thread == "" {
		reply.ReplyTo = first.MessageID
	}
	return reply
}

// Mark moves items to a state.
func Mark(tx *store.Tx, state State, reason string, items ...Item) error {
	for _, item := range items {
		if err := tx.Exec(`UPDATE inbox SET state = $1, reason = $2 WHERE id = $3`, state, reason, item.ID); err != nil {
			return err
		}
	}
	return nil
}

const selectItems = `SELECT event, key, id, kind, state, stopped FROM inbox `

func itemFields(i *Item) []any {
	return []any{store.JSON(i), &i.Key, &i.ID, &i.Kind, &i.State, &i.Stopped}
}

// Get returns an item of a conversation.
func Get(q store.Querier, conversation, id int64) (Item, bool, error) {
	return store.One(q, itemFields, selectItems+`WHERE conversation = $1 AND id = $2`, conversation, id)
}

// Has reports whether an event with this key was ever stored.
func Has(q store.Querier, key string) (bool, error) {
	return store.Value[bool](q, `SELECT TRUE FROM inbox WHERE key = $1`, key)
}

const (
	hasPrefix         = ` AND SUBSTR(key, 1, LENGTH($1)) = $1`
	heldWithPrefix    = ` WHERE state = 'held'` + hasPrefix
	waitingWithPrefix = ` WHERE state IN ('waiting', 'taken') AND state = 'waiting'` + hasPrefix // as the index has it
)

// CountUnstarted counts the waiting and held events whose keys start with prefix.
func CountUnstarted(q store.Querier, prefix string) (int, error) {
	return store.Value[int](q, `SELECT (SELECT COUNT(*) FROM inbox`+waitingWithPrefix+`) + (SELECT COUNT(*) FROM inbox`+heldWithPrefix+`)`, prefix)
}

// Hold puts the waiting ones aside.
func Hold(tx *store.Tx, prefix string) error {
	return tx.Exec(`UPDATE inbox SET state = $2`+waitingWithPrefix, prefix, Held)
}

// TakeHeld removes the held ones and returns them in order, to be added again.
func TakeHeld(tx *store.Tx, prefix string) ([]Item, error) {
	items, err := store.All(tx, itemFields, selectItems+heldWithPrefix+` ORDER BY id`, prefix)
	return items, cmp.Or(err, tx.Exec(`DELETE FROM inbox`+heldWithPrefix, prefix))
}

// DropHeld ends the held ones.
func DropHeld(tx *store.Tx, prefix, reason string) error {
	return tx.Exec(`UPDATE inbox SET state = $2, reason = $3`+heldWithPrefix, prefix, Ignored, reason)
}

// Erase takes the text out of a stored item that held a secret.
func Erase(tx *store.Tx, item Item) error {
	item.Text, item.Quoted = "", ""
	return tx.Exec(`UPDATE inbox SET event = $1 WHERE id = $2`, store.JSON(item), item.ID)
}

func open(q store.Querier, conversation int64) ([]Item, error) {
	return store.All(q, itemFields, selectItems+`WHERE conversation = $1 AND state IN ('waiting', 'taken') ORDER BY id`, conversation)
}

// Busy reports whether a conversation has events that have not ended.
func Busy(q store.Querier, conversation int64) (bool, error) {
	items, err := open(q, conversation)
	return len(items) > 0, err
}

func (i Item) jumpsQueue() bool { return i.Kind == Urgent || i.Kind == Stop || i.Kind == Knock }

// maxJoined bounds the messages that one step takes in.
const maxJoined = 20

// joining picks the messages of first's sender that come after it, up to the next command.
func joining(first Item, items []Item) (joined []Item) {
	for _, item := range items {
		switch {
		case item.ID <= first.ID || item.jumpsQueue():
		case item.State == Taken:
			joined = append(joined, item)
		case first.Kind == Routine:
			// What has piled up for one routine is one batch, which is fixed once it has begun.
			if a, b := first.Occurrence, item.Occurrence; first.State == Waiting && b != nil && a.Routine == b.Routine && a.Input != "" && b.Input != "" && len(joined) < maxJoined {
				joined = append(joined, item)
			}
		case item.Kind != Message || item.Handover != nil || len(joined) >= maxJoined:
			return joined
		case item.From.ID == first.From.ID && item.Stopped == first.Stopped:
			joined = append(joined, item)
		}
	}
	return joined
}

// Arrived returns the messages that the turn's person has sent since its last item.
func (w Work) Arrived(q store.Querier) ([]Item, error) {
	items, err := open(q, w.Conversation.ID)
	// What comes after /stop is a new request, and must not end with this turn.
	if slices.ContainsFunc(items, func(item Item) bool { return item.ID == w.Items[0].ID && item.Stopped }) {
		return nil, err
	}
	return joining(w.Items[len(w.Items)-1], items), err
}
