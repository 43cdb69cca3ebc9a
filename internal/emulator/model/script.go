package model

import (
	"context"
	"time"
)

// A Request is one model call, the same for both APIs.
type Request struct {
	Context  context.Context // ends when the client leaves
	API      string          // chat or responses
	Model    string
	System   string
	Messages []Message
	Tools    []string // their names
	Body     []byte
	Tokens   int // its size as SetContextTokens counts it
}

// Last returns the newest message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// A Message is one entry of the conversation.
type Message struct {
	Role   string // user, assistant or tool
	Text   string
	Images int
	Calls  []Call // assistant
	CallID string // tool
}

// A Call asks for a tool.
type Call struct {
	Name      string
	Arguments string
	ID        string // made up if a Reply leaves it empty
}

// A Reply scripts the answer to a Request.
type Reply struct {
	Text string // streamed in pieces
	// Hold, if set, stops the stream after Text until it yields or the client leaves.
	Hold  <-chan struct{}
	Rest  string // streamed after Hold
	Calls []Call

	// Status, if set, refuses the request, after Hold.
	Status int
	// Error is the refusal's message. Without a Status, it ends a 200 stream after Rest.
	Error      string
	Code       string // the error's code, such as insufficient_quota
	RetryAfter time.Duration

	Finish string // length or content_filter; the default is a normal end
	Break  bool   // the stream closes cleanly after the calls, with no finish reason
	Cached int    // the input tokens to report as cached
}

func (r Reply) tokens() int { return tokensIn(Message{Text: r.Text + r.Rest, Calls: r.Calls}.size()) }

func tokensIn(bytes int) int { return (bytes + 3) / 4 }
