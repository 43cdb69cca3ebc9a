// Package gateways is the neutral form of a chat app. The packages below it only translate:
// access, splitting, pacing, retries and reconnects are written once, above them.
package gateways

import (
	"context"
	"io"
	"time"

	"errand/internal/markdown"
)

// A Gateway is one chat app. Making one touches no network, its methods are safe for
// concurrent use and work without Run, and none of its errors holds a token.
type Gateway interface {
	Traits() Traits
	// Run holds one connection: it catches up, then stores events until ctx ends or the connection
	// fails. The caller runs it again after a pause, unless the error is a *Fatal.
	Run(ctx context.Context, inbox Inbox) error
	// Send makes one attempt and returns the new message's id, if the app gives one.
	// An error that is not a *SendError means that the outcome is unknown.
	Send(ctx context.Context, out Outgoing) (messageID string, err error)
	// Direct returns the chat in which a user can be reached alone. It fails as Send does.
	Direct(ctx context.Context, user string) (chat string, err error)
	Download(ctx context.Context, file Attachment) (io.ReadCloser, error)
}

// Traits are the fixed facts of an app.
type Traits struct {
	Name          string // "telegram"
	Dialect       markdown.Dialect
	CommandPrefix string // "!" where the app swallows slash commands
	MaxUpload     int64  // bytes
	OpusVoice     bool   // a voice note must be Ogg Opus
	// SendsPerSecond paces all sends and edits together. Zero is no limit.
	SendsPerSecond float64
	// ChatPace paces one chat: burst sends at once, then one for each interval. Nil is no limit.
	ChatPace func(chat string) (interval time.Duration, burst int)
}

// Outgoing is one message: text with optional buttons, or one file.
type Outgoing struct {
	// ID is at most 25 letters and digits, the same in each attempt at this message.
	ID string
	// Since, if set, says that an attempt made after this time may have arrived.
	// Where the app can tell, Send returns that message instead of posting another.
	Since   time.Time
	Place   Place
	ReplyTo string // a message id; the send must work even if that message is gone
	Text    markdown.Part
	Plain   bool // send Text.Plain, with no markup
	Buttons []Button
	File    *File
}

// A Button comes back as an Event whose Click is Value.
type Button struct {
	Label string `json:"label"`
	Value string `json:"value"` // at most 64 bytes
}

// A File goes out as a voice note, an image or a document, whichever suits it.
type File struct {
	Name    string
	MIME    string
	Size    int64
	Voice   bool
	Content io.Reader
}

// An Editor can change what it sent, which streams a reply and retires buttons.
// Both methods fail as Send does.
type Editor interface {
	// Edit replaces text and buttons. No change is a success.
	Edit(ctx context.Context, messageID string, out Outgoing) error
	Delete(ctx context.Context, in Place, messageID string) error
}

// StatusMark starts the last line of an unfinished reply, if that line says what is running.
const StatusMark = "⏳ "

// A Previewer shows an unfinished reply that leaves no message behind.
type Previewer interface {
	// Preview replaces the last one with the same out.ID.
	// It returns errors.ErrUnsupported for a place that has no previews.
	Preview(ctx context.Context, out Outgoing) error
}

// A Typist shows that the bot is working.
type Typist interface {
	// Typing shows the sign until ctx ends, renewing or removing it as the app requires.
	// messageID is the message being answered.
	Typing(ctx context.Context, in Place, messageID string)
}

// A Historian reads what was said in a thread before the bot was asked.
type Historian interface {
	// Earlier returns the last limit messages before messageID, oldest first,
	// with the thread's opening message and those of other bots.
	Earlier(ctx context.Context, thread Place, messageID string, limit int) ([]Event, error)
}
