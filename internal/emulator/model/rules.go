package model

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maxTools    = 128
	maxCallID   = 40
	maxCacheKey = 64
)

var toolName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`) })

type function struct {
	Name        string
	Description string
	Parameters  json.RawMessage
	Strict      *bool
}

// options are the parameters that both APIs share.
type options struct {
	Model             string
	Stream            bool
	Store             *bool
	Temperature       *float64
	ToolChoice        json.RawMessage `json:"tool_choice"`
	ParallelToolCalls *bool           `json:"parallel_tool_calls"`
	PromptCacheKey    string          `json:"prompt_cache_key"`
}

// reasons tells OpenAI's reasoning models by their names.
func (o options) reasons() bool { return hasAnyPrefix(o.Model, "gpt-5", "gpt-6", "o1", "o3") }

func (o options) check(effort string) *refusal {
	switch {
	case o.Model == "":
		return invalid("you must provide a model parameter")
	case !o.Stream:
		return invalid("this stand-in only streams")
	case len(o.PromptCacheKey) > maxCacheKey:
		return invalid("Invalid 'prompt_cache_key': string too long. Expected a string with maximum length %d.", maxCacheKey)
	case o.reasons() && o.Temperature != nil && *o.Temperature != 1:
		return invalid("Unsupported value: 'temperature' does not support %v with this model.", *o.Temperature)
	case !slices.Contains([]string{"", "none", "minimal", "low", "medium", "high", "xhigh", "max"}, effort):
		return invalid("Invalid value for the reasoning effort: '%s'.", effort)
	}
	return nil
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func checkTools(tools []function) *refusal {
	if len(tools) > maxTools {
		no := invalid("Invalid 'tools': array too long. Expected an array with maximum length %d.", maxTools)
		no.code = "array_above_max_length"
		return no
	}
	for _, tool := range tools {
		if !toolName().MatchString(tool.Name) {
			return invalid("Invalid tool name %q: string does not match pattern '%s'.", tool.Name, toolName())
		}
		if tool.Parameters == nil {
			continue
		}
		var root schema
		if err := json.Unmarshal(tool.Parameters, &root); err != nil {
			return invalid("Invalid schema for function '%s': %v", tool.Name, err)
		}
		if fault := root.rootFault(tool.Strict != nil && *tool.Strict); fault != "" {
			return invalid("Invalid schema for function '%s': %s.", tool.Name, fault)
		}
	}
	return nil
}

type schema struct {
	Type                 any
	Properties           map[string]*schema
	Items                *schema
	Required             []string
	AdditionalProperties any
	AnyOf, OneOf, AllOf  []*schema
}

// UnmarshalJSON takes true, the schema that allows anything.
func (s *schema) UnmarshalJSON(data []byte) error {
	if string(data) == "true" {
		return nil
	}
	type plain schema
	return json.Unmarshal(data, (*plain)(s))
}

func (s *schema) rootFault(strict bool) string {
	switch {
	case s.Type != "object":
		return `schema must be a JSON Schema of 'type: "object"'`
	case s.Properties == nil:
		return "object schema missing properties"
	case len(s.AnyOf)+len(s.OneOf)+len(s.AllOf) > 0:
		return "schema must not have 'oneOf'/'anyOf'/'allOf' at the top level"
	}
	return s.fault(strict)
}

func (s *schema) fault(strict bool) string {
	if s == nil {
		return ""
	}
	name, _ := s.Type.(string)
	switch {
	case !slices.Contains([]string{"", "object", "array", "string", "number", "integer", "boolean", "null"}, name):
		return "'" + name + "' is not a valid type"
	case name == "array" && s.Items == nil:
		return "array schema missing items"
	case name == "object" && strict && (s.AdditionalProperties != false || len(s.Required) != len(s.Properties)):
		return "strict mode needs 'additionalProperties' to be false and every property to be required"
	}
	fault := s.Items.fault(strict)
	for _, child := range slices.Concat(slices.Collect(maps.Values(s.Properties)), s.AnyOf, s.OneOf, s.AllOf) {
		fault = cmp.Or(fault, child.fault(strict))
	}
	return fault
}

// checkHistory wants each call answered once, straight after its message.
func checkHistory(messages []Message) *refusal {
	if len(messages) == 0 {
		return invalid("Invalid conversation: empty array.")
	}
	var open []string
	for _, m := range messages {
		if m.Role == "tool" {
			at := slices.Index(open, m.CallID)
			if at < 0 {
				return invalid("No tool call found for the result with call id %q.", m.CallID)
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, call := range m.Calls {
			switch {
			case call.ID == "" || len(call.ID) > maxCallID || slices.Contains(open, call.ID):
				return invalid("Invalid call id %q: expected a unique string of 1 to %d characters.", call.ID, maxCallID)
			case !toolName().MatchString(call.Name):
				return invalid("Invalid name %q in a tool call: string does not match pattern '%s'.", call.Name, toolName())
			}
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return invalid("No tool output found for function call %s.", open[0])
	}
	return nil
}

// readContent reads a string, or a list of parts of the two given types, into m.
func readContent(content json.RawMessage, textType, imageType string, m *Message) *refusal {
	if content == nil || json.Unmarshal(content, &m.Text) == nil {
		return nil
	}
	var parts []struct {
		Type, Text string
		ImageURL   json.RawMessage `json:"image_url"`
	}
	if err := json.Unmarshal(content, &parts); err != nil || len(parts) == 0 {
		return invalid("Invalid 'content': expected a string or an array of parts.")
	}
	for _, part := range parts {
		switch {
		case part.Type == textType:
			m.Text += part.Text
		case part.Type == imageType && m.Role == "user":
			if !validImage(part.Type, part.ImageURL) {
				return invalid("You uploaded an unsupported image. Use a base64 data URL of png, jpeg, gif or webp.")
			}
			m.Images++
		default:
			return invalid("Invalid value: '%s' in a message of the role '%s'.", part.Type, m.Role)
		}
	}
	return nil
}

// validImage knows that Chat Completions wraps the URL in an object and Responses does not.
func validImage(partType string, field json.RawMessage) bool {
	var image struct{ URL string }
	var into any = &image
	if partType == "input_image" {
		into = &image.URL
	}
	if json.Unmarshal(field, into) != nil {
		return false
	}
	kind, data, _ := strings.Cut(image.URL, ";base64,")
	_, err := base64.StdEncoding.DecodeString(data)
	return err == nil && data != "" && slices.Contains([]string{"data:image/png", "data:image/jpeg", "data:image/gif", "data:image/webp"}, kind)
}
