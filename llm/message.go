// Package llm talks to language models through the Responses and Chat Completions APIs,
// and to their speech and transcription endpoints.
package llm

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Role says who a Message is from.
type Role string

const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// A Message is one entry of a conversation. Its JSON is how the journal stores it.
type Message struct {
	Role   Role    `json:"role"`
	Text   string  `json:"text,omitempty"`
	Images []Image `json:"-"`                 // User
	Calls  []Call  `json:"calls,omitempty"`   // Assistant
	Vendor *Vendor `json:"vendor,omitempty"`  // Assistant
	CallID string  `json:"call_id,omitempty"` // ToolResult
}

// An Image is a picture shown to the model.
type Image struct {
	MIME string
	Data []byte
}

// A Call asks for a tool. Its ID is never empty and is unique in its message.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"` // as the model wrote them: not always JSON
}

// Vendor holds fields, such as reasoning, that a provider wants back and no other may see.
type Vendor struct {
	Provider string          `json:"provider"`
	Fields   json.RawMessage `json:"fields"`
}

// A Tool is offered to the model.
type Tool struct {
	Name        string
	Description string
	Parameters  json.RawMessage
}

// A Request is one model call.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	CacheKey string // the same for requests that share a prefix
	// OnText, if set, gets all the text so far each time it grows. A retry starts it afresh.
	OnText func(soFar string)
}

// A Reply is the model's answer.
type Reply struct {
	Message Message
	Model   string // the configured name of the model that answered
	Usage   Usage
	// CutShort means that the output limit or a content filter ended it. It then has no calls.
	CutShort bool
}

// Usage counts tokens. It is zero if the server told none.
type Usage struct {
	Input  int
	Cached int // part of Input
	Output int
}

// An OverflowError says that the request does not fit the model's context.
type OverflowError struct {
	Limit int // tokens, or 0 if the server did not say
}

func (e *OverflowError) Error() string {
	if e.Limit == 0 {
		return "the request exceeds the model's context"
	}
	return fmt.Sprintf("the request exceeds the model's context of %d tokens", e.Limit)
}

// ErrRefused, in a Problem's chain, says that the server will not take this very request, as when a content filter objects.
var ErrRefused = errors.New("the request was refused")

// ErrImagesRefused says that the model takes no images, or not one of these.
var ErrImagesRefused = errors.New("the model refused an image")
