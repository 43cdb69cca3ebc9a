package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
)

type responsesRequest struct {
	options
	Instructions string
	Input        []inputItem
	Tools        []struct {
		Type string
		function
	}
	Include         []string
	MaxOutputTokens *int `json:"max_output_tokens"`
	Reasoning       struct{ Effort, Summary string }
}

type inputItem struct {
	Type, ID, Status string
	Role, Phase      string
	Content          json.RawMessage
	CallID           string `json:"call_id"`
	Name             string
	Arguments        *string
	Output           *string
	Summary          []json.RawMessage
	EncryptedContent string `json:"encrypted_content"`
}

func (s *Server) responses(x *exchange) *refusal {
	var in responsesRequest
	if no := x.decode(&in); no != nil {
		return no
	}
	req := Request{API: "responses", Model: in.Model, System: in.Instructions}
	if no := cmp.Or(in.check(in.Reasoning.Effort), in.checkStateless(), s.readInput(in.Input, &req)); no != nil {
		return no
	}
	if in.MaxOutputTokens != nil && *in.MaxOutputTokens < 16 {
		return invalid("Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16.")
	}
	var tools []function
	for _, tool := range in.Tools {
		if tool.Type != "function" || tool.Strict == nil {
			return invalid("The tool '%s' needs the type 'function' and an explicit 'strict'.", tool.Name)
		}
		tools = append(tools, tool.function)
	}
	reply, no := s.answer(x, &req, tools)
	out := responseStream{exchange: x, id: "resp_" + rand.Text(), output: []object{}}
	switch {
	case no != nil && no.code == "context_length_exceeded":
		// Responses reports an overflow inside a 200 stream.
		out.state("created", object{})
		out.fail(no.code, no.message)
	case no != nil:
		return no
	default:
		out.run(reply, s.think(in.Model, reply.Calls), req.Tokens)
	}
	return nil
}

// checkStateless acts as for an organisation with zero data retention.
func (in responsesRequest) checkStateless() *refusal {
	if in.Store == nil || *in.Store {
		return invalid("'store' must be false, or the conversation is kept.")
	}
	if !slices.Contains(in.Include, "reasoning.encrypted_content") {
		return invalid("'include' must name reasoning.encrypted_content when 'store' is false.")
	}
	return nil
}

// readInput folds the items of one model turn into one assistant message.
func (s *Server) readInput(items []inputItem, req *Request) *refusal {
	thoughts := map[int]string{} // by message
	for i, item := range items {
		switch item.Type {
		case "reasoning":
			if no := checkReasoning(item, items[i+1:]); no != nil {
				return no
			}
			thoughts[len(req.Messages)] = item.EncryptedContent
		case "function_call":
			if item.Arguments == nil {
				return invalid("Missing required parameter: 'input[%d].arguments'.", i)
			}
			if len(req.Messages) == 0 || req.Last().Role != "assistant" || items[i-1].Type == "reasoning" {
				req.Messages = append(req.Messages, Message{Role: "assistant"})
			}
			last := &req.Messages[len(req.Messages)-1]
			last.Calls = append(last.Calls, Call{ID: item.CallID, Name: item.Name, Arguments: *item.Arguments})
		case "function_call_output":
			if item.Output == nil {
				return invalid("Missing required parameter: 'input[%d].output'.", i)
			}
			req.Messages = append(req.Messages, Message{Role: "tool", CallID: item.CallID, Text: *item.Output})
		case "message", "":
			if no := readMessage(item, req); no != nil {
				return no
			}
		default:
			return invalid("Invalid value: '%s' for 'input[%d].type'.", item.Type, i)
		}
	}
	for i, m := range req.Messages {
		if no := s.checkThought(req.Model, m.Calls, thoughts[i]); no != nil {
			return no
		}
	}
	return nil
}

func checkReasoning(item inputItem, rest []inputItem) *refusal {
	switch {
	case item.EncryptedContent == "":
		no := invalid("Item with id '%s' not found. Items are not persisted when `store` is set to false.", item.ID)
		no.status = http.StatusNotFound
		return no
	case item.Summary == nil:
		return invalid("Missing required parameter: 'summary'.")
	case len(rest) == 0 || rest[0].Type != "function_call" && rest[0].Role != "assistant", item.ID != "" && rest[0].ID == "":
		return invalid("Item '%s' of type 'reasoning' was provided without its required following item.", item.ID)
	}
	return nil
}

func readMessage(item inputItem, req *Request) *refusal {
	m, textType := Message{Role: item.Role}, "input_text"
	if m.Role == "assistant" {
		textType = "output_text"
	}
	if item.Content == nil {
		return invalid("Missing required parameter: 'content'.")
	}
	if no := readContent(item.Content, textType, "input_image", &m); no != nil {
		return no
	}
	switch m.Role {
	case "system", "developer":
		req.System += m.Text
	case "user", "assistant":
		req.Messages = append(req.Messages, m)
	default:
		return invalid("Invalid role: '%s'.", m.Role)
	}
	return nil
}
