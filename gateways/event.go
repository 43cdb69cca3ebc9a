package gateways

import (
	"context"
	"time"
)

// A Place is where messages appear.
type Place struct {
	Gateway string `json:"gateway"`
	// Chat is the direct chat, group or channel. Whoever can read it can read all its threads,
	// so a thread with fewer readers than its channel is a Chat of its own.
	Chat   string `json:"chat"`
	Thread string `json:"thread,omitempty"` // a thread or forum topic
}

// An Event is a person's message or click. Gateways drop the messages of bots, our own too.
type Event struct {
	// Key is the same for every copy of this event, and unique among all that the gateway
	// ever stores, under this bot account or another.
	Key string `json:"-"`
	// Place is where the answer belongs. For a mention that starts a thread, it is that thread.
	Place     Place     `json:"place"`
	Direct    bool      `json:"direct,omitempty"` // a chat of one person with the bot
	ChatTitle string    `json:"chat_title,omitempty"`
	MessageID string    `json:"message_id,omitempty"` // for a click, the message that has the button
	From      Sender    `json:"from"`
	At        time.Time `json:"at"`

	// Addressed means that it mentions the bot or replies to it.
	Addressed bool `json:"addressed,omitempty"`
	// Text is what the sender typed, without the bot's own mention, and with the app's
	// escapes, links and mentions made readable.
	Text string `json:"text,omitempty"`
	// Quoted holds words that the sender only passed on: a forward, or the message replied to.
	Quoted string `json:"quoted,omitempty"`
	// Answers is the text of the bot's own message, if this replies to one.
	Answers string       `json:"answers,omitempty"`
	Files   []Attachment `json:"files,omitempty"`
	// Unreadable names content that the bot cannot take in, such as "a sticker".
	Unreadable string `json:"unreadable,omitempty"`

	// Click is the Value of the Button that was pressed.
	Click string `json:"click,omitempty"`
	// MovedTo is the chat's new id, when the app has given it one. Nothing else is set but Key and Place.
	MovedTo string `json:"moved_to,omitempty"`

	// Cursor, if set, is saved with the event. Leave it out while older messages of that place
	// may still be missing, so that a crash during catch-up leaves no gap.
	Cursor *Cursor `json:"-"`
}

// A Sender is a person's account in the app.
type Sender struct {
	ID   string `json:"id"` // empty if the app hides who wrote
	Name string `json:"name,omitempty"`
	// Member means a full member of the bot's own workspace: no guest, nobody from outside.
	Member bool   `json:"member,omitempty"`
	Zone   string `json:"zone,omitempty"` // an IANA name, where the app knows it
}

// An Attachment is a file that can be downloaded later, after a restart too.
type Attachment struct {
	Ref   string `json:"ref"` // opaque to all but the gateway; never holds a token
	Name  string `json:"name"`
	MIME  string `json:"mime,omitempty"`
	Size  int64  `json:"size,omitempty"`
	Voice bool   `json:"voice,omitempty"`
	// Stored says that Ref is the handle of a file that the conversation has already.
	Stored bool `json:"stored,omitempty"`
}

// A Cursor is a note that a gateway keeps across restarts, such as the newest message of a channel.
type Cursor struct {
	Name  string
	Value string
	At    time.Time // when it was last saved; ignored on the way in
}

// An Inbox is the bot, as one gateway sees it.
type Inbox interface {
	// Store returns once the events are on disk; only then may they be acknowledged.
	// It drops those that it has already.
	Store(ctx context.Context, events ...Event) error
	// Connected reports that events can arrive now, for the bot with this name.
	Connected(botName string)
	Cursors(ctx context.Context) ([]Cursor, error)
	SaveCursor(ctx context.Context, cursor Cursor) error
}
