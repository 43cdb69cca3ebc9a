package inbox

import (
	"context"
	"slices"

	"errand/gateways"
	"errand/internal/store"
)

func eventField(e *gateways.Event) []any { return []any{store.JSON(e)} }

// Overheard returns what was said in the work's thread, but not to the bot, since its last turn there.
func (w Work) Overheard(q store.Querier, limit int) ([]gateways.Event, error) {
	events, err := store.All(q, eventField, `
		SELECT event FROM inbox WHERE conversation = $1 AND id < $2 AND reason = $3 AND id > COALESCE((
			SELECT id FROM inbox WHERE conversation = $1 AND id < $2 AND kind = $4 AND reason <> $3 ORDER BY id DESC LIMIT 1), 0)
		ORDER BY id DESC LIMIT $5`, w.Conversation.ID, w.Items[0].ID, notAddressed, Message, limit)
	slices.Reverse(events)
	return events, err
}

// A Log reads stored messages, for an app that has no history of its own.
type Log struct{ DB *store.DB }

// Chats returns the newest event of each chat, newest first. Strangers' direct chats are left out.
func (l Log) Chats(_ context.Context, gateway string) ([]gateways.Event, error) {
	return store.All(l.DB, placedEvent, `
		SELECT i.event, c.chat FROM chats c JOIN inbox i ON i.id = (
			SELECT MAX((SELECT MAX(id) FROM inbox WHERE conversation = v.id AND kind NOT IN ('decision', 'knock', 'routine'))) FROM conversations v WHERE v.chat = c.id)
		WHERE c.gateway = $1 ORDER BY i.id DESC`, gateway)
}

// Recent returns a chat's last messages, oldest first. Commands are left out, since they can hold codes.
func (l Log) Recent(_ context.Context, gateway, chat string, limit int) ([]gateways.Event, error) {
	events, err := store.All(l.DB, placedEvent, `
		SELECT i.event, c.chat FROM chats c JOIN conversations v ON v.chat = c.id JOIN inbox i ON i.conversation = v.id
		WHERE c.gateway = $1 AND c.chat = $2 AND i.kind = $3 ORDER BY i.id DESC LIMIT $4`, gateway, chat, Message, limit)
	slices.Reverse(events)
	return events, err
}

// placedEvent gives an event its chat's id of today.
func placedEvent(e *gateways.Event) []any { return []any{store.JSON(e), &e.Place.Chat} }
