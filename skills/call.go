package skills

import (
	"context"
	"fmt"
	"io"
	"time"
)

// A Call is who asked for a tool, and where. The runtime fills it; the model cannot.
type Call struct {
	// Key is 24 lowercase hex digits that stay the same when this call is repeated or looked up.
	// Hand it to services that de-duplicate.
	Key   string
	Agent string
	// Conversation is the same for all calls that share Files.
	Conversation int64
	Asker        Person
	Room         Room
	Files        Files
	// Skills are those of the agent, or subagent, that makes the call.
	Skills *Set
	// Plan is what the gate let through. It is set for Run, but not when a crash has come between.
	Plan Plan
	// MayFetch reports whether Prepare, which runs before any approval, may contact an address that the model wrote.
	MayFetch func(url string) (bool, error)
	// Account is what the skill's Account function chose.
	Account Account
	// Checkpoint lets a call of several steps find, after a crash, how far it came.
	Checkpoint Checkpoint
	// ResultBytes is how much of the result the model gets at once. The rest goes behind a handle.
	ResultBytes int
}

// A Checkpoint is one note that belongs to a Call.Key. Only Run may save it.
type Checkpoint interface {
	Save(note string) error // returns once it is on disk
	Load() (string, error)  // empty if none was saved
}

// A Person is someone admitted to the bot.
type Person struct {
	ID       int64
	Name     string
	Owner    bool
	Zone     *time.Location
	Accounts map[string]string // user id by gateway name
}

// A Room is the chat in which the answer will appear.
type Room struct {
	ID      int64 // the chat's own number, which outlasts a change of Chat
	Gateway string
	Chat    string
	Thread  string
	Direct  bool // only the asker and the bot are there
}

// A File is a stored file. Models and tools pass it on by Handle.
type File struct {
	Handle string `json:"handle"`
	Name   string `json:"name"`
	MIME   string `json:"mime"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	Voice  bool   `json:"voice,omitempty"` // deliver it as a voice note
}

// Files holds the files of the call's conversation, and no others.
type Files interface {
	// Save stores content. An empty mime is derived from the name.
	Save(ctx context.Context, name, mime string, content io.Reader) (File, error)
	Open(ctx context.Context, handle string) (File, io.Reader, error)
}

// A Chat is a channel or group that a tool was asked to read.
type Chat struct {
	Gateway string
	ID      string
	Name    string
	// Public means that everyone who can see the call's room can read this chat too.
	Public bool
	// HasAsker means that the asker is in it.
	HasAsker bool
}

// MayRead applies the rule for reading a chat through the bot: the asker must be in it,
// and its text appears in another shared room only if that room's people could read it anyway.
func (c *Call) MayRead(chat Chat) error {
	sameApp := chat.Gateway == c.Room.Gateway
	switch {
	case sameApp && chat.ID == c.Room.Chat:
		return nil
	case c.Asker.Accounts[chat.Gateway] == "":
		return &Problem{
			What: fmt.Sprintf("I do not know the asker's %s account, so I cannot tell which chats they are in.", chat.Gateway),
			Fix:  "They can connect it with /link.",
		}
	case !chat.HasAsker:
		return &Problem{What: fmt.Sprintf("The asker is not in %s.", chat.Name), Fix: "They must join it first."}
	case c.Room.Direct, sameApp && chat.Public:
		return nil
	}
	return &Problem{
		What: fmt.Sprintf("Not everyone here can read %s.", chat.Name),
		Fix:  "Ask there, or in a direct chat with me.",
	}
}
