package llm

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"
)

type chatChunk struct {
	Choices []struct {
		Delta        chatDelta  `json:"delta"`
		Message      *chatDelta `json:"message"` // in an answer that is not streamed
		FinishReason string     `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Input   int `json:"prompt_tokens"`
		Output  int `json:"completion_tokens"`
		Details struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	Error any `json:"error"`
}

type chatDelta struct {
	Content string      `json:"content"`
	Refusal string      `json:"refusal"`
	Calls   []callDelta `json:"tool_calls"`
	chatReasoning
}

type callDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content"`
}

// arguments should be JSON in a string, but some servers send the object itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(a))
}

// A reasoningDetail is one block of OpenRouter's reasoning, or a piece of one.
type reasoningDetail struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     int    `json:"index"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`
}

// A chatStream reads Chat Completions chunks. The SDK's accumulator would merge Gemini's calls
// and stop at Azure's filter chunks.
type chatStream struct {
	answer
	server    *server
	reasoning strings.Builder
	details   []*partialDetail
}

type partialDetail struct {
	reasoningDetail
	text, summary strings.Builder
}

func (s *chatStream) parse(event []byte) error {
	var chunk chatChunk
	if err := json.Unmarshal(event, &chunk); err != nil {
		return s.server.foreign()
	}
	if chunk.Error != nil {
		return s.server.refusedInStream(event)
	}
	if usage := chunk.Usage; usage != nil {
		s.usage = Usage{Input: usage.Input, Cached: usage.Details.Cached, Output: usage.Output}
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := &chunk.Choices[0]
	if choice.Message != nil && s.size == 0 && len(s.calls) == 0 {
		choice.Delta = *choice.Message
	}
	s.add(choice.Delta)
	switch choice.FinishReason {
	case "":
	case "error", "insufficient_system_resource":
		return io.ErrUnexpectedEOF
	case "length", "content_filter":
		s.finished, s.cutShort = true, true
	default:
		s.finished = true
	}
	return nil
}

func (s *chatStream) add(delta chatDelta) {
	s.addText(delta.Content + delta.Refusal)
	s.reasoning.WriteString(delta.Reasoning)
	for _, detail := range delta.Details {
		s.addDetail(detail)
	}
	for _, piece := range delta.Calls {
		call := s.callFor(piece)
		call.id, call.name = cmp.Or(call.id, piece.ID), cmp.Or(call.name, piece.Function.Name)
		s.addArguments(call, string(piece.Function.Arguments))
		if len(piece.Extra) > 0 && string(piece.Extra) != "null" {
			call.extra = piece.Extra
		}
	}
}

// callFor finds the call that a piece continues, or starts one. Servers leave out the index,
// give all calls the same one, leave out the id, or make a new id for each piece.
func (s *chatStream) callFor(piece callDelta) *partialCall {
	for _, call := range slices.Backward(s.calls) {
		if piece.Index != nil && *piece.Index != call.index {
			continue
		}
		named := piece.Function.Name != "" && call.name != ""
		otherID := piece.ID != "" && piece.ID != call.id
		if named && (otherID || piece.Function.Arguments != "" && json.Valid([]byte(call.arguments.String()))) {
			break
		}
		if piece.Index != nil || !otherID {
			return call
		}
	}
	call := &partialCall{}
	if piece.Index != nil {
		call.index = *piece.Index
	}
	s.calls = append(s.calls, call)
	return call
}

// addDetail joins the pieces of a block, whose signature covers the whole text.
func (s *chatStream) addDetail(piece reasoningDetail) {
	last := len(s.details) - 1
	if last < 0 || piece.Data != "" || s.details[last].Type != piece.Type || s.details[last].Index != piece.Index {
		s.details, last = append(s.details, &partialDetail{reasoningDetail: piece}), last+1
	}
	block := s.details[last]
	block.text.WriteString(piece.Text)
	block.summary.WriteString(piece.Summary)
	block.Signature, block.Format = cmp.Or(piece.Signature, block.Signature), cmp.Or(block.Format, piece.Format)
}

// vendor takes the finished calls, since their ids may have been made up.
func (s *chatStream) vendor(calls []Call) chatVendor {
	vendor := chatVendor{Extras: map[string]json.RawMessage{}}
	vendor.Reasoning = s.reasoning.String()
	for _, block := range s.details {
		block.Text, block.Summary = block.text.String(), block.summary.String()
		vendor.Details = append(vendor.Details, block.reasoningDetail)
	}
	for i, call := range s.calls {
		if call.extra != nil {
			vendor.Extras[calls[i].ID] = call.extra
		}
	}
	return vendor
}
