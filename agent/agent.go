// Package agent runs a turn: it builds the prompt, calls the model, passes its tool calls through
// the gate, and keeps the conversation within the model's context.
package agent

import (
	"context"
	"io"
	"time"

	"errand/gateways"
	"errand/internal/budget"
	"errand/internal/files"
	"errand/internal/gate"
	"errand/internal/inbox"
	"errand/internal/outbox"
	"errand/internal/people"
	"errand/internal/store"
	"errand/llm"
	"errand/memory"
	"errand/skills"
)

// A Model answers requests, retrying by itself.
type Model interface {
	Complete(context.Context, llm.Request) (llm.Reply, error)
	ContextTokens() int
}

// A Transcriber turns a voice note into text.
type Transcriber interface {
	Transcribe(ctx context.Context, name, mime string, audio io.Reader) (string, error)
}

// A Speaker turns Markdown into a voice note that suits the call's room.
type Speaker interface {
	Say(ctx context.Context, call *skills.Call, markdown, language string) (skills.File, error)
}

// An Agent answers the messages of any number of conversations at once.
type Agent struct {
	Name         string
	Instructions string
	Model        Model
	// Skills returns the set as it is now. A turn asks at each step.
	Skills      func() (*skills.Set, error)
	Policy      gate.Policy
	Gate        *gate.Gate
	DB          *store.DB
	People      *people.Directory
	Inbox       *inbox.Inbox
	Outbox      *outbox.Outbox
	Gateways    map[string]gateways.Gateway
	Transcriber Transcriber // nil if there is none
	Speaker     Speaker
	Reader      *files.Reader
	Memory      *memory.Engine
	Ledger      *budget.Ledger
	Routines    Routines
	Now         func() time.Time
}
