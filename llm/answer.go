package llm

import (
	"crypto/rand"
	"encoding/json"
	"strings"
)

// Past these a model has run away, and its reply is cut short.
const (
	maxReplyBytes = 256 << 10 // of text and arguments
	maxCalls      = 128
)

// An answer gathers a streamed reply of either API.
type answer struct {
	onText func(string)

	text     strings.Builder
	calls    []*partialCall
	size     int
	usage    Usage
	finished bool
	cutShort bool
}

type partialCall struct {
	index     int
	id, name  string
	arguments strings.Builder
	extra     json.RawMessage
}

func (a *answer) addText(piece string) {
	if piece == "" {
		return
	}
	a.text.WriteString(piece)
	a.size += len(piece)
	if visible := a.visible(); a.onText != nil && visible != "" {
		a.onText(visible)
	}
}

func (a *answer) addArguments(call *partialCall, piece string) {
	call.arguments.WriteString(piece)
	a.size += len(piece)
}

// visible leaves out the thinking that servers without a reasoning parser put before the text.
func (a *answer) visible() string {
	const open, shut = "<think>", "</think>"
	text := a.text.String()
	start := strings.TrimLeft(text, " \n")
	if strings.HasPrefix(start, open) {
		_, after, _ := strings.Cut(start, shut)
		return strings.TrimLeft(after, " \n")
	}
	if !a.finished && strings.HasPrefix(open, start) {
		return ""
	}
	return text
}

func (a *answer) runaway() bool { return a.size > maxReplyBytes || len(a.calls) > maxCalls }

func (a *answer) reply(model string) Reply {
	reply := Reply{Message: Message{Role: Assistant, Text: a.visible()}, Model: model, Usage: a.usage, CutShort: a.cutShort}
	if a.cutShort {
		return reply
	}
	taken := map[string]bool{"": true}
	for _, partial := range a.calls {
		call := Call{ID: partial.id, Name: partial.name, Arguments: partial.arguments.String()}
		if taken[call.ID] {
			call.ID = "call_" + rand.Text()
		}
		taken[call.ID] = true
		if strings.TrimSpace(call.Arguments) == "" {
			call.Arguments = "{}"
		}
		reply.Message.Calls = append(reply.Message.Calls, call)
	}
	return reply
}
