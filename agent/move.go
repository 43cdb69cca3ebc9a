package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/cenkalti/backoff/v5"

	"errand/gateways"
	"errand/internal/chats"
	"errand/internal/gate"
	"errand/internal/inbox"
	"errand/internal/journal"
	"errand/internal/lanes"
	"errand/internal/markdown"
	"errand/internal/outbox"
	"errand/internal/store"
	"errand/internal/text"
	"errand/llm"
)

// errMoved ends a turn in a room whose request needs the asker's own account.
var errMoved = errors.New("moved to the direct chat")

const openTries = 4

// move hands the request, with its thread and its mark, to the asker's direct chat.
func (t *turn) move(ctx context.Context) error {
	from, name := t.Items[0].From, markdown.Literal(t.asker.Name)
	unreachable := name + ", that needs your own account, which I use only in a direct chat, and I cannot open one with you. Please message me directly."
	place := gateways.Place{Gateway: t.Conversation.Place.Gateway}
	var err error
	place.Chat, err = backoff.Retry(ctx, func() (string, error) {
		chat, err := t.Gateways[place.Gateway].Direct(ctx, from.ID)
		if refusal, ok := errors.AsType[*gateways.SendError](err); ok && refusal.Reason != gateways.Throttled {
			err = backoff.Permanent(err)
		}
		return chat, err
	}, backoff.WithBackOff(lanes.Backoff()), backoff.WithMaxTries(openTries))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		slog.Warn("cannot open a direct chat", "gateway", place.Gateway, "error", err)
		return t.abort(inbox.Failed, "the direct chat cannot be opened", unreachable)
	}

	before := notes(t.session.Summary, t.spoken(), t.resultBytes(1))
	actions, err := gate.Actions(t.DB, t.Items[0].ID)
	if err != nil {
		return err
	}
	for _, action := range actions {
		before += fmt.Sprintf("\nAlready %s there, so do not repeat it: %s %s", action.State, action.Tool, text.Clip(action.Arguments, minResultBytes))
	}
	inRoom := t.Reply(unreachable)
	moved := inbox.Item{
		Event: gateways.Event{Key: "moved:" + t.Items[0].Key, Place: place, Direct: true, From: from, Text: strings.TrimSpace(t.words)},
		Kind:  inbox.Message,
		Handover: &inbox.Handover{
			Conversation: t.Conversation.ID, Turn: t.Items[0].ID, ReplyTo: inRoom.ReplyTo, Marked: t.session.Marked, Context: before,
		},
	}
	t.pending = append(t.pending, func(tx *store.Tx) error {
		direct, err := chats.Ensure(tx, t.Inbox.Agent(place), place, from.ID)
		if err != nil {
			return err
		}
		opening := outbox.Message{Key: moved.Key, Place: place, Text: "You asked in a group for something that needs your own account, so I am answering here.", IfRefused: &inRoom}
		return errors.Join(t.folder().Lend(tx, direct.ID, moved.Handover.Context), t.Outbox.Add(tx, opening), t.Inbox.Add(tx, direct.ID, moved))
	})
	return t.abort(inbox.Answered, errMoved.Error(), name+", that needs your own account, so I am answering in our direct chat.")
}

// spoken returns the context without its tool steps.
func (t *turn) spoken() (said []journal.Entry) {
	for _, entry := range t.session.Entries {
		if entry.Role != llm.ToolResult && len(entry.Calls) == 0 {
			said = append(said, entry)
		}
	}
	return said
}

// shareButton offers to post the answer in the room that the request came from.
func (t *turn) shareButton() []gateways.Button {
	if t.Items[0].Handover == nil || t.said == "" || t.interrupted {
		return nil
	}
	return []gateways.Button{{Label: "Share in the group", Value: fmt.Sprint("share:", t.Items[0].ID)}}
}
