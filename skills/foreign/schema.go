package foreign

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"errand/internal/text"
	"errand/skills"
)

const (
	// MaxSchema is the most bytes that a tool's schema has.
	MaxSchema = 12 << 10
	// MaxDescription is the most bytes that a tool's description has.
	MaxDescription = 1024

	maxListNesting = 3
	maxEnum        = 100
)

// A schema has only keywords that every provider takes.
type schema struct {
	Type        string            `json:"type,omitempty"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	AnyOf       []schema          `json:"anyOf,omitempty"`
}

// Arguments is a tool's schema, simplified on first use.
type Arguments struct{ fitted func() fitted }

type fitted struct {
	shape   shape
	offered json.RawMessage
}

// Arguments simplifies the schema of an object, whose references point into d.
func (d *Document) Arguments(source func() *Source) Arguments {
	return Arguments{sync.OnceValue(func() fitted { return d.fit(source()) })}
}

// fit gives up detail, step by step, until the schema is small enough.
func (d *Document) fit(source *Source) fitted {
	var s shape
	for _, step := range []struct{ depth, words int }{{5, 400}, {4, 200}, {3, 160}, {3, 60}, {2, 120}, {2, 0}, {1, 120}, {1, 0}} {
		r := reader{Document: d}
		s = r.read(source, step.depth)
		if offered := (writer{words: step.words}).top(s); len(offered) <= MaxSchema && r.visits <= maxVisits {
			return fitted{s, offered}
		}
	}
	maps.DeleteFunc(s.properties, func(name string, _ shape) bool { return !slices.Contains(s.required, name) })
	if len(writer{}.top(s)) > MaxSchema {
		s = shape{}
	}
	return fitted{s, writer{}.top(s)}
}

// Nullable reports whether null is a value of the argument, and not a way to leave it out.
func (a Arguments) Nullable(name string) bool { return a.fitted().shape.properties[name].is("null") }

// Tool makes a tool that takes these arguments. They are checked against a schema that
// is a little wider than the one offered, which cannot say "null" or "anything" to every provider.
func (a Arguments) Tool(def skills.Def[map[string]json.RawMessage]) skills.Tool {
	def.Description = text.Clip(strings.TrimSpace(def.Description), MaxDescription)
	def.Schema = func() json.RawMessage {
		s := a.fitted().shape
		// The check takes a null for a missing argument.
		s.required = slices.DeleteFunc(slices.Clone(s.required), a.Nullable)
		return writer{exact: true}.top(s)
	}
	tool := skills.NewTool(def)
	tool.Parameters = func() json.RawMessage { return a.fitted().offered }
	return tool
}

// A writer turns shapes into schemas.
type writer struct {
	words int  // the most bytes of a description
	exact bool // for checking arguments, not for a model
	lists int  // how many arrays lie around the value
}

func (w writer) top(s shape) json.RawMessage {
	object := w.variant(s, "object")
	if object.Properties == nil {
		object.Properties = map[string]schema{}
	}
	data, _ := json.Marshal(object) // it holds only strings
	return data
}

func (w writer) write(s shape) schema {
	var variants []schema
	for _, kind := range s.types {
		if kind != "null" || w.exact {
			variants = append(variants, w.variant(s, kind))
		}
	}
	if len(variants) == 0 {
		if w.exact {
			return schema{}
		}
		s.hints = append(slices.Clip(s.hints), "any JSON value")
		variants = []schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}, {Type: "object"}}
	}
	// Gemini takes no other keyword beside anyOf.
	variants[0].Description = w.describe(s)
	if len(variants) == 1 {
		return variants[0]
	}
	return schema{AnyOf: variants}
}

func (w writer) variant(s shape, kind string) schema {
	out := schema{Type: kind}
	switch kind {
	case "string":
		for _, value := range s.enum {
			if listsStrings(s) && value[0] == '"' {
				out.Enum = append(out.Enum, Loosely[string]([]byte(value)))
			}
		}
	case "array":
		items := cmp.Or(s.items, &shape{})
		if w.lists++; w.lists > maxListNesting {
			items = &shape{}
		}
		out.Items = new(w.write(*items))
	case "object":
		for _, name := range slices.Sorted(maps.Keys(s.properties)) {
			if s.properties[name].readOnly {
				continue
			}
			if out.Properties == nil {
				out.Properties = map[string]schema{}
			}
			out.Properties[name] = w.write(s.properties[name])
			if slices.Contains(s.required, name) {
				out.Required = append(out.Required, name)
			}
		}
	}
	return out
}

// listsStrings is false for the enums that Gemini refuses: those of numbers, or with an empty string.
func listsStrings(s shape) bool {
	return s.is("string") && len(s.enum) <= maxEnum && !slices.Contains(s.enum, `""`) && !s.is("integer") && !s.is("number")
}

func (w writer) describe(s shape) string {
	if w.words == 0 {
		return ""
	}
	hints := slices.Clip(s.hints)
	if len(s.enum) > 0 && !listsStrings(s) {
		hints = append(hints, "one of "+strings.Join(s.enum, " "))
	}
	if s.is("null") {
		hints = append(hints, "may be null")
	}
	description := text.Clip(text.Line(s.description), w.words)
	if len(hints) > 0 {
		description += " (" + text.Clip(text.Line(strings.Join(hints, ", ")), w.words) + ")"
	}
	return strings.TrimSpace(description)
}
