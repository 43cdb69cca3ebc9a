// Package chats stores the chats that the bot has seen and the conversations in them.
package chats

import (
	"fmt"

	"errand/gateways"
	"errand/internal/store"
	"errand/skills"
)

// A Conversation is one agent in one chat or thread. It runs one turn at a time.
type Conversation struct {
	ID     int64
	Agent  string
	ChatID int64
	Place  gateways.Place
	Peer   string // the user of a direct chat; empty in a group
	Voice  bool   // replies are spoken

	// Follower needs no mention in this thread, until another person writes and makes it Crowded.
	Follower string
	Crowded  bool
}

// Direct reports whether one person is alone here with the bot.
func (c Conversation) Direct() bool { return c.Peer != "" }

// Room is the conversation as tools see it.
func (c Conversation) Room() skills.Room {
	return skills.Room{ID: c.ChatID, Gateway: c.Place.Gateway, Chat: c.Place.Chat, Thread: c.Place.Thread, Direct: c.Direct()}
}

const selectConversation = `
	SELECT v.id, v.agent, c.id, c.gateway, c.chat, v.thread, c.peer, c.voice, v.follower, v.crowded
	FROM conversations v JOIN chats c ON c.id = v.chat `

func fields(c *Conversation) []any {
	return []any{&c.ID, &c.Agent, &c.ChatID, &c.Place.Gateway, &c.Place.Chat, &c.Place.Thread, &c.Peer, &c.Voice, &c.Follower, &c.Crowded}
}

// Load returns a conversation that exists.
func Load(q store.Querier, id int64) (Conversation, error) {
	c, found, err := store.One(q, fields, selectConversation+`WHERE v.id = $1`, id)
	if err == nil && !found {
		err = fmt.Errorf("no conversation %d", id)
	}
	return c, err
}

// Ensure returns the agent's conversation at a place, which it creates if need be.
func Ensure(tx *store.Tx, agent string, at gateways.Place, peer string) (Conversation, error) {
	c, found, err := store.One(tx, fields, selectConversation+`WHERE c.gateway = $1 AND c.chat = $2 AND v.thread = $3 AND v.agent = $4`,
		at.Gateway, at.Chat, at.Thread, agent)
	if found || err != nil {
		return c, err
	}
	c = Conversation{Agent: agent, Place: at}
	c, _, err = store.One(tx, func(row *Conversation) []any { *row = c; return []any{&row.ChatID, &row.Peer, &row.Voice} }, `
		INSERT INTO chats (gateway, chat, peer) VALUES ($1, $2, $3)
		ON CONFLICT (gateway, chat) DO UPDATE SET peer = chats.peer RETURNING id, peer, voice`, at.Gateway, at.Chat, peer)
	if err != nil {
		return c, err
	}
	c.ID, err = store.Value[int64](tx, `INSERT INTO conversations (agent, chat, thread) VALUES ($1, $2, $3) RETURNING id`, agent, c.ChatID, at.Thread)
	return c, err
}

// SetFollower records who needs no mention in a thread.
func SetFollower(tx *store.Tx, conversation int64, follower string, crowded bool) error {
	return tx.Exec(`UPDATE conversations SET follower = $1, crowded = $2 WHERE id = $3`, follower, crowded, conversation)
}

// SetVoice switches spoken replies for a chat and all its threads.
func SetVoice(tx *store.Tx, chatID int64, on bool) error {
	return tx.Exec(`UPDATE chats SET voice = $1 WHERE id = $2`, on, chatID)
}

// Move gives a chat the new id that its app chose. Its history, facts and unsent replies follow.
func Move(tx *store.Tx, from gateways.Place, to string) error {
	err := tx.Exec(`
		UPDATE chats SET chat = $3 WHERE gateway = $1 AND chat = $2
		AND NOT EXISTS (SELECT 1 FROM chats WHERE gateway = $1 AND chat = $3)`, from.Gateway, from.Chat, to)
	if err != nil {
		return err
	}
	return tx.Exec(`UPDATE outbox SET chat = $3 WHERE gateway = $1 AND chat = $2 AND state = 'waiting'`, from.Gateway, from.Chat, to)
}

// Visible returns the chats whose history a call may read: the asker's direct chats when
// they are alone with the bot, and otherwise only the room itself.
func Visible(q store.Querier, call *skills.Call) ([]int64, error) {
	if !call.Room.Direct {
		return []int64{call.Room.ID}, nil
	}
	return store.All(q, store.Column[int64], `
		SELECT c.id FROM chats c JOIN identities i ON i.gateway = c.gateway AND i.user_id = c.peer
		WHERE i.person = $1`, call.Asker.ID)
}

// LastDirect returns the direct chat in which a person wrote last.
func LastDirect(q store.Querier, person int64) (gateways.Place, bool, error) {
	return store.One(q, func(p *gateways.Place) []any { return []any{&p.Gateway, &p.Chat} }, `
		SELECT c.gateway, c.chat FROM chats c JOIN identities i ON i.gateway = c.gateway AND i.user_id = c.peer
		JOIN conversations v ON v.chat = c.id WHERE i.person = $1
		ORDER BY COALESCE((SELECT MAX(id) FROM inbox WHERE conversation = v.id), 0) DESC LIMIT 1`, person)
}
