package inbox

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"errand/gateways"
	"errand/internal/chats"
	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/store"
	"errand/internal/text"
)

const (
	// MaxMessageBytes is more than any of the chat apps lets a person type.
	MaxMessageBytes = 256 << 10
	// MaxWaiting is how many events one sender can have waiting in a conversation.
	MaxWaiting = 200

	// overheardBytes is what is kept, as context, of a message that is not for the bot.
	overheardBytes = 4 << 10
	notAddressed   = "not addressed to the bot"
)

// An Inbox stores events. Once started, it also dispatches them.
type Inbox struct {
	DB     *store.DB
	People *people.Directory
	Outbox *outbox.Outbox
	// Agent names the agent that answers in a place.
	Agent    func(gateways.Place) string
	Classify func(gateways.Event) Kind

	dispatcher atomic.Pointer[dispatcher]
}

// Store implements gateways.Inbox.
func (p *Port) Store(_ context.Context, events ...gateways.Event) error {
	if len(events) == 0 {
		return nil
	}
	return p.inbox.DB.Write(func(tx *store.Tx) error {
		for _, event := range events {
			event.Key, event.Place.Gateway = p.gateway+":"+event.Key, p.gateway
			if err := p.store(tx, event); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *Port) store(tx *store.Tx, event gateways.Event) error {
	if event.Cursor != nil {
		if err := p.saveCursor(tx, *event.Cursor); err != nil {
			return err
		}
	}
	if event.MovedTo != "" {
		tx.After(func() { _ = p.inbox.Outbox.Scan() })
		return chats.Move(tx, event.Place, event.MovedTo)
	}
	if known, err := Has(tx, event.Key); known || err != nil {
		return err
	}
	peer := ""
	if event.Direct {
		peer = event.From.ID
	}
	conversation, err := chats.Ensure(tx, p.inbox.Agent(event.Place), event.Place, peer)
	if err != nil {
		return err
	}
	item := Item{Event: event, State: Waiting}
	reason, err := p.triage(tx, conversation, &item)
	if err != nil {
		return err
	}
	return p.inbox.insert(tx, conversation.ID, item, reason)
}

// Add stores an event that the bot itself makes.
func (in *Inbox) Add(tx *store.Tx, conversation int64, item Item) error {
	item.State, item.At = Waiting, time.Now()
	return in.insert(tx, conversation, item, "")
}

func (in *Inbox) insert(tx *store.Tx, conversation int64, item Item, reason string) error {
	if item.State == Waiting {
		tx.After(func() { in.wake(lane{conversation, item.jumpsQueue()}) })
	}
	return tx.Exec(`INSERT INTO inbox (key, conversation, sender, kind, event, state, reason, stopped, at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		item.Key, conversation, item.From.ID, item.Kind, store.JSON(item), item.State, reason, item.Stopped, store.Now())
}

// triage sets the item's kind and state, and gives the reason if that state is final.
func (p *Port) triage(tx *store.Tx, conversation chats.Conversation, item *Item) (reason string, err error) {
	admitted, err := p.inbox.People.Note(tx, p.gateway, item.From)
	if err != nil {
		return "", err
	}
	item.Kind = p.inbox.Classify(item.Event)
	addressed := item.Direct || item.Addressed || item.Click != "" || admitted && item.Kind != Message
	if item.Place.Thread != "" && !item.Direct && item.Click == "" {
		follows, err := follow(tx, conversation, item.From.ID, admitted && addressed)
		if err != nil {
			return "", err
		}
		addressed = addressed || follows && admitted
	}
	switch {
	case !addressed:
		item.State, item.Kind = Ignored, Message
		item.Text, item.Quoted = text.Clip(item.Text, overheardBytes), text.Clip(item.Quoted, overheardBytes)
		if item.Place.Thread == "" && !p.keepsChannels {
			item.Text, item.Quoted, item.Files = "", "", nil
		}
		return notAddressed, nil
	case !admitted:
		// No more is kept than a pairing code needs.
		item.Kind, item.Text, item.Quoted, item.Files = Knock, text.Head(item.Text, 64), "", nil
		return "", nil
	case item.Kind == Stop:
		item.Stopped, err = markStopped(tx, conversation, item.From.ID)
		return "", err
	case item.jumpsQueue():
		return "", nil
	}
	return p.enforceLimits(tx, conversation, item)
}

// follow applies the rule of threads: who calls the bot needs no more mentions, until a second person writes.
func follow(tx *store.Tx, thread chats.Conversation, sender string, calls bool) (follows bool, err error) {
	switch {
	case thread.Crowded:
		return false, nil
	case thread.Follower == "" && calls:
		return true, chats.SetFollower(tx, thread.ID, sender, false)
	case thread.Follower == "":
		return false, nil
	case thread.Follower != sender:
		return false, chats.SetFollower(tx, thread.ID, "", true)
	}
	return true, nil
}

// markStopped flags the running turn, which has the oldest open event, and all that the sender has waiting.
// Outside a thread it also reaches the sender's turns in the chat's threads, where some apps put every answer.
func markStopped(tx *store.Tx, here chats.Conversation, sender string) (found bool, err error) {
	busy, err := store.All(tx, store.Column[int64], `
		SELECT DISTINCT i.conversation FROM inbox i JOIN conversations v ON v.id = i.conversation
		WHERE i.state IN ('waiting', 'taken') AND (v.id = $1 OR v.chat = $2 AND $3 = '')`, here.ID, here.ChatID, here.Place.Thread)
	for _, conversation := range busy {
		items, err := open(tx, conversation)
		if err != nil {
			return false, err
		}
		for at, item := range slices.DeleteFunc(items, Item.jumpsQueue) {
			if running := at == 0 && item.ForAgent() && conversation == here.ID; running || item.From.ID == sender && item.Kind != Routine {
				found = true
				if err := tx.Exec(`UPDATE inbox SET stopped = TRUE WHERE id = $1`, item.ID); err != nil {
					return false, err
				}
			}
		}
	}
	return found, err
}

func (p *Port) enforceLimits(tx *store.Tx, conversation chats.Conversation, item *Item) (reason string, err error) {
	notice := Work{conversation, []Item{*item}}.Reply("")
	if len(item.Text)+len(item.Quoted) > MaxMessageBytes {
		item.State, item.Text, item.Quoted = Failed, text.Clip(item.Text, overheardBytes), ""
		notice.Text = fmt.Sprintf("⚠️ That message is over my limit of %d KB. Send it as a text file instead.", MaxMessageBytes>>10)
		return "too long", p.inbox.Outbox.Add(tx, notice)
	}
	waiting, err := store.Value[int](tx, `SELECT COUNT(*) FROM inbox WHERE conversation = $1 AND state IN ('waiting', 'taken') AND sender = $2 AND kind <> 'routine'`,
		conversation.ID, item.From.ID)
	if waiting < MaxWaiting {
		return "", err
	}
	item.State = Failed
	notice.Key = fmt.Sprint("flood:", conversation.ID, ":", item.From.ID, ":", time.Now().Unix()/60)
	notice.Text = fmt.Sprintf("⚠️ %d of your messages are waiting, so I am not taking more. Send the rest again once I have answered.", MaxWaiting)
	return "too many waiting", p.inbox.Outbox.Add(tx, notice)
}
