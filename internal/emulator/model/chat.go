package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
)

type chatRequest struct {
	options
	Messages []chatMessage
	Tools    []struct {
		Type     string
		Function function
	}
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int    `json:"max_tokens"`
	MaxCompletionTokens int    `json:"max_completion_tokens"`
	ReasoningEffort     string `json:"reasoning_effort"`
}

type chatMessage struct {
	Role       string
	Content    json.RawMessage
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID, Type     string
		Function     struct{ Name, Arguments string }
		ExtraContent struct {
			Google struct {
				ThoughtSignature string `json:"thought_signature"`
			}
		} `json:"extra_content"`
	} `json:"tool_calls"`
	ReasoningContent string `json:"reasoning_content"`
	ReasoningDetails []struct {
		Type, Text, Signature string
		Index                 int
	} `json:"reasoning_details"`
}

func (s *Server) chat(x *exchange) *refusal {
	var in chatRequest
	if no := x.decode(&in); no != nil {
		return no
	}
	if no := cmp.Or(in.check(in.ReasoningEffort), in.checkModel(x.dialect)); no != nil {
		return no
	}
	req := Request{API: "chat", Model: in.Model}
	for _, raw := range in.Messages {
		m, no := raw.read(x.dialect)
		if no = cmp.Or(no, s.checkThought(in.Model, m.Calls, raw.thought())); no != nil {
			return no
		}
		if m.Role == "system" || m.Role == "developer" {
			req.System += m.Text
		} else {
			req.Messages = append(req.Messages, m)
		}
	}
	var tools []function
	for _, tool := range in.Tools {
		if tool.Type != "function" {
			return invalid("Invalid tool type: '%s'.", tool.Type)
		}
		tools = append(tools, tool.Function)
	}
	reply, no := s.answer(x, &req, tools)
	if no != nil {
		return no
	}
	out := chatStream{exchange: x, id: "chatcmpl-" + rand.Text(), model: in.Model, thought: s.think(in.Model, nil)}
	if x.dialect.wantsThoughts() {
		out.thought = s.think(in.Model, reply.Calls)
	}
	out.run(reply, req.Tokens, in.StreamOptions.IncludeUsage)
	return nil
}

func (in chatRequest) checkModel(d Dialect) *refusal {
	// A client learns these two only by trying, so they are no violations.
	switch {
	case in.reasons() && in.MaxTokens > 0:
		return &refusal{status: http.StatusBadRequest, code: "unsupported_parameter",
			message: "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."}
	case len(in.Tools) > 0 && !in.takesTools():
		return &refusal{status: http.StatusBadRequest, extra: object{"param": "reasoning_effort"},
			message: "Function tools with reasoning_effort are not supported for " + in.Model + " in /v1/chat/completions."}
	case in.Tools != nil && len(in.Tools) == 0:
		return invalid("Invalid 'tools': empty array.")
	case d == Gemini && (in.PromptCacheKey != "" || in.Store != nil):
		return invalid("Invalid JSON payload received. Unknown name: Cannot find field.")
	}
	return nil
}

func (in chatRequest) takesTools() bool {
	switch {
	case hasAnyPrefix(in.Model, "gpt-6-astra", "gpt-6."):
		return false
	case hasAnyPrefix(in.Model, "gpt-5.6", "gpt-6"):
		return in.ReasoningEffort == "none"
	case hasAnyPrefix(in.Model, "gpt-5.4"):
		return in.ReasoningEffort == "none" || in.ReasoningEffort == ""
	}
	return true
}

func (raw chatMessage) read(d Dialect) (Message, *refusal) {
	m := Message{Role: raw.Role, CallID: raw.ToolCallID}
	switch m.Role {
	case "system", "developer", "user", "assistant", "tool":
	default:
		return m, invalid("Invalid role: '%s'.", m.Role)
	}
	if (raw.Content == nil || string(raw.Content) == "null") && len(raw.ToolCalls) == 0 {
		return m, invalid("Invalid value for 'content': expected a string, got null.")
	}
	if raw.ToolCalls != nil && (len(raw.ToolCalls) == 0 || m.Role != "assistant") {
		return m, invalid("Invalid 'tool_calls': expected at least one, in an assistant message.")
	}
	for _, call := range raw.ToolCalls {
		if call.Type != "function" {
			return m, invalid("Invalid tool call type: '%s'.", call.Type)
		}
		// These servers parse old arguments to fill their chat template.
		if (d == Ollama || d == LlamaCpp || d == VLLM) && json.Unmarshal([]byte(call.Function.Arguments), &struct{}{}) != nil {
			return m, invalid("invalid tool call arguments")
		}
		m.Calls = append(m.Calls, Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	return m, readContent(raw.Content, "text", "image_url", &m)
}

// thought returns the reasoning that the message replays, in whichever field.
func (raw chatMessage) thought() string {
	thought := raw.ReasoningContent
	for _, call := range raw.ToolCalls {
		thought += call.ExtraContent.Google.ThoughtSignature
	}
	for _, detail := range raw.ReasoningDetails {
		if detail.Signature == signature(detail.Text) {
			thought += detail.Text
		}
	}
	return thought
}

func signature(thought string) string { return strings.ToUpper(thought) }
