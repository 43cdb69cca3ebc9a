package llm

import (
	"context"
	"encoding/json"
	"errors"
)

type chatRequest struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int           `json:"max_tokens,omitempty"`
	MaxCompletionTokens int           `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string        `json:"reasoning_effort,omitempty"`
	CacheKey            string        `json:"prompt_cache_key,omitempty"`
	Tools               []chatTool    `json:"tools,omitempty"`
	Messages            []chatMessage `json:"messages"`
}

type chatTool struct {
	Type     string       `json:"type"`
	Function wireFunction `json:"function"`
}

type chatMessage struct {
	Role    Role       `json:"role"`
	Content any        `json:"content"` // a string, []chatPart, or nil beside calls
	Calls   []chatCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
	chatReasoning
}

type chatPart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

type chatReasoning struct {
	Reasoning string            `json:"reasoning_content,omitempty"` // DeepSeek, llama.cpp
	Details   []reasoningDetail `json:"reasoning_details,omitempty"` // OpenRouter
}

// chatVendor is what servers want back with a message that has calls.
type chatVendor struct {
	chatReasoning
	Extras map[string]json.RawMessage `json:"extra_content,omitempty"` // Gemini, by call id
}

// chat makes one Chat Completions call.
func (m *model) chat(ctx context.Context, req Request) (Reply, error) {
	request := m.chatRequest(req)
	stream := chatStream{server: &m.server, answer: answer{onText: req.OnText}}
	err := m.ask(ctx, "chat/completions", request, &stream.answer, stream.parse)
	if f, failed := errors.AsType[*failure](err); failed && request.MaxTokens > 0 && f.says("max_completion_tokens") && f.overflow() == nil {
		// Ollama reads only the old name, and OpenAI's models, wherever they are hosted, only the new one.
		m.completionLimit.Store(true)
		return m.chat(ctx, req)
	}
	if err != nil {
		return Reply{}, err
	}
	reply := stream.reply(m.name)
	if len(reply.Message.Calls) > 0 {
		reply.Message.Vendor = m.keepVendor(stream.vendor(reply.Message.Calls))
	}
	return reply, nil
}

func (m *model) chatRequest(req Request) chatRequest {
	request := chatRequest{Model: m.name, Stream: true, ReasoningEffort: m.config.ReasoningEffort}
	request.StreamOptions.IncludeUsage = true
	if m.completionLimit.Load() {
		request.MaxCompletionTokens = m.config.MaxOutputTokens
	} else {
		request.MaxTokens = m.config.MaxOutputTokens
	}
	if req.CacheKey != "" && m.isOpenAI() { // some other servers refuse fields that they do not know
		request.CacheKey = digest(req.CacheKey)
	}
	for _, tool := range req.Tools {
		request.Tools = append(request.Tools, chatTool{"function", tool.wire()})
	}
	request.Messages = make([]chatMessage, 0, len(req.Messages)+1)
	if req.System != "" {
		request.Messages = append(request.Messages, chatMessage{Role: "system", Content: req.System})
	}
	for _, message := range req.Messages {
		if !message.isEmptyReply() {
			request.Messages = append(request.Messages, m.chatMessage(message))
		}
	}
	return request
}

func (m *model) chatMessage(message Message) chatMessage {
	out := chatMessage{Role: message.Role, Content: message.Text, CallID: wireCallID(message.CallID)}
	if len(message.Images) > 0 {
		out.Content = chatParts(message)
	}
	if len(message.Calls) == 0 {
		return out
	}
	if message.Text == "" {
		out.Content = nil
	}
	vendor := ownVendor[chatVendor](m, message)
	out.chatReasoning = vendor.chatReasoning
	for _, call := range message.Calls {
		mended := wireCall(call)
		wire := chatCall{ID: mended.ID, Type: "function", Extra: vendor.Extras[call.ID]}
		wire.Function.Name, wire.Function.Arguments = mended.Name, mended.Arguments
		out.Calls = append(out.Calls, wire)
	}
	return out
}

func chatParts(message Message) (parts []chatPart) {
	if message.Text != "" {
		parts = append(parts, chatPart{Type: "text", Text: message.Text})
	}
	for _, image := range message.Images {
		part := chatPart{Type: "image_url"}
		part.Image.URL = image.dataURL()
		parts = append(parts, part)
	}
	return parts
}
