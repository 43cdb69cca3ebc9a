package llm

import (
	"encoding/base64"
	"encoding/json"
	"strings"
)

// What a model once wrote comes back in every later request, so anything in it that a server
// refuses would end the conversation. These functions mend it, the same way each time.

const (
	maxCallID   = 40
	maxToolName = 64
)

func wireCallID(id string) string {
	if len(id) > maxCallID {
		return "call_" + digest(id)
	}
	return id
}

func wireCall(call Call) Call {
	name := strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, call.Name)
	if name == "" {
		name = "unnamed"
	}
	if !strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") || !json.Valid([]byte(call.Arguments)) {
		call.Arguments = "{}"
	}
	return Call{ID: wireCallID(call.ID), Name: name[:min(len(name), maxToolName)], Arguments: call.Arguments}
}

func (m Message) isEmptyReply() bool {
	return m.Role == Assistant && strings.TrimSpace(m.Text) == "" && len(m.Calls) == 0
}

func (i Image) dataURL() string {
	return "data:" + i.MIME + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

type wireFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

func (t Tool) wire() wireFunction {
	if len(t.Parameters) == 0 {
		t.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return wireFunction(t)
}

// keepVendor wraps fields for the journal. They were all read from JSON, so they encode.
func (m *model) keepVendor(fields any) *Vendor {
	data, err := json.Marshal(fields)
	if err != nil || string(data) == "{}" {
		return nil
	}
	return &Vendor{Provider: m.provider, Fields: data}
}

// ownVendor returns a message's vendor fields if this model made them, and else none.
func ownVendor[Fields any](m *model, message Message) (none Fields) {
	if message.Vendor == nil || message.Vendor.Provider != m.provider {
		return none
	}
	var fields Fields
	if json.Unmarshal(message.Vendor.Fields, &fields) != nil {
		return none
	}
	return fields
}
