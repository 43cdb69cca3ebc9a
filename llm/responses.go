package llm

import (
	"context"
	"encoding/json"
)

type responsesRequest struct {
	Model           string   `json:"model"`
	Stream          bool     `json:"stream"`
	Store           bool     `json:"store"` // false, or OpenAI keeps the conversation
	Include         []string `json:"include"`
	MaxOutputTokens int      `json:"max_output_tokens,omitempty"`
	Reasoning       struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
	CacheKey     string          `json:"prompt_cache_key,omitempty"`
	Tools        []responsesTool `json:"tools,omitempty"`
	Instructions string          `json:"instructions,omitempty"`
	Input        []inputItem     `json:"input"`
}

type responsesTool struct {
	Type string `json:"type"`
	wireFunction
	Strict bool `json:"strict"` // false, or every optional argument becomes required
}

// An inputItem has no id: with nothing stored, an id only invites a look-up that fails.
type inputItem struct {
	Type string `json:"type"`

	Role    Role   `json:"role,omitempty"`
	Phase   string `json:"phase,omitempty"`
	Content any    `json:"content,omitempty"` // a string or []inputPart

	CallID    string  `json:"call_id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Output    *string `json:"output,omitempty"`

	Summary   []struct{} `json:"summary,omitzero"` // required, and empty since none is asked for
	Encrypted string     `json:"encrypted_content,omitempty"`
}

type inputPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

// responsesVendor is what OpenAI wants back with a message.
type responsesVendor struct {
	Reasoning []string `json:"reasoning,omitempty"` // encrypted
	Phase     string   `json:"phase,omitempty"`
}

// responses makes one Responses call.
func (m *model) responses(ctx context.Context, req Request) (Reply, error) {
	stream := responsesStream{server: &m.server, answer: answer{onText: req.OnText}}
	if err := m.ask(ctx, "responses", m.responsesRequest(req), &stream.answer, stream.parse); err != nil {
		return Reply{}, err
	}
	reply := stream.reply(m.name)
	if !reply.CutShort {
		reply.Message.Vendor = m.keepVendor(stream.vendor)
	}
	return reply, nil
}

func (m *model) responsesRequest(req Request) responsesRequest {
	request := responsesRequest{
		Model: m.name, Stream: true, Include: []string{"reasoning.encrypted_content"},
		MaxOutputTokens: m.config.MaxOutputTokens, Instructions: req.System,
	}
	request.Reasoning.Effort = m.config.ReasoningEffort
	if req.CacheKey != "" {
		request.CacheKey = digest(req.CacheKey) // short enough, and free of chat ids
	}
	for _, tool := range req.Tools {
		request.Tools = append(request.Tools, responsesTool{Type: "function", wireFunction: tool.wire()})
	}
	for _, message := range req.Messages {
		switch {
		case message.Role == ToolResult:
			request.Input = append(request.Input, inputItem{Type: "function_call_output", CallID: wireCallID(message.CallID), Output: &message.Text})
		case message.Role != Assistant:
			request.Input = append(request.Input, inputItem{Type: "message", Role: message.Role, Content: inputContent(message)})
		case !message.isEmptyReply():
			request.Input = m.appendReply(request.Input, message)
		}
	}
	return request
}

func inputContent(message Message) any {
	if len(message.Images) == 0 {
		return message.Text
	}
	var parts []inputPart
	if message.Text != "" {
		parts = append(parts, inputPart{Type: "input_text", Text: message.Text})
	}
	for _, image := range message.Images {
		parts = append(parts, inputPart{Type: "input_image", ImageURL: image.dataURL(), Detail: "auto"})
	}
	return parts
}

func (m *model) appendReply(input []inputItem, message Message) []inputItem {
	vendor := ownVendor[responsesVendor](m, message)
	for _, encrypted := range vendor.Reasoning {
		input = append(input, inputItem{Type: "reasoning", Summary: []struct{}{}, Encrypted: encrypted})
	}
	if message.Text != "" {
		input = append(input, inputItem{Type: "message", Role: Assistant, Phase: vendor.Phase, Content: message.Text})
	}
	for _, call := range message.Calls {
		call = wireCall(call)
		input = append(input, inputItem{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	return input
}

type responsesEvent struct {
	Type  string `json:"type"`
	Delta string `json:"delta"`
	Item  struct {
		Type      string    `json:"type"`
		Phase     string    `json:"phase"`
		CallID    string    `json:"call_id"`
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
		Encrypted string    `json:"encrypted_content"`
	} `json:"item"`
	Response struct {
		Usage struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Details struct {
				Cached int `json:"cached_tokens"`
			} `json:"input_tokens_details"`
		} `json:"usage"`
	} `json:"response"`
	Error any `json:"error"`
}

// A responsesStream reads Responses events: text from the deltas, all else from finished items.
type responsesStream struct {
	answer
	server *server
	vendor responsesVendor
	gap    string // goes before the next text, to set one message off from the last
}

func (s *responsesStream) parse(data []byte) error {
	var event responsesEvent
	if err := json.Unmarshal(data, &event); err != nil {
		return s.server.foreign()
	}
	if event.Error != nil || event.Type == "error" || event.Type == "response.failed" {
		return s.server.refusedInStream(data)
	}
	switch event.Type {
	case "response.output_text.delta", "response.refusal.delta":
		s.addText(s.gap + event.Delta)
		s.gap = ""
	case "response.function_call_arguments.delta":
		s.size += len(event.Delta)
	case "response.output_item.done":
		s.addItem(&event)
	case "response.completed", "response.incomplete":
		usage := event.Response.Usage
		s.usage = Usage{Input: usage.Input, Cached: usage.Details.Cached, Output: usage.Output}
		s.finished, s.cutShort = true, event.Type == "response.incomplete"
	}
	return nil
}

func (s *responsesStream) addItem(event *responsesEvent) {
	switch item := event.Item; item.Type {
	case "reasoning":
		if item.Encrypted != "" {
			s.vendor.Reasoning = append(s.vendor.Reasoning, item.Encrypted)
		}
	case "message":
		if s.vendor.Phase = item.Phase; s.text.Len() > 0 {
			s.gap = "\n\n"
		}
	case "function_call":
		call := &partialCall{id: item.CallID, name: item.Name}
		call.arguments.WriteString(string(item.Arguments))
		s.calls = append(s.calls, call)
	}
}
