package discord

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"errand/internal/emulator"
)

// A specification is Discord's OpenAPI document, decoded only as far as it is used.
type specification struct {
	Paths      map[string]map[string]json.RawMessage `json:"paths"`
	Components struct {
		Schemas map[string]json.RawMessage `json:"schemas"`
	} `json:"components"`

	rules sync.Map // *rule by route
}

// A rule is what the specification asks of one route.
type rule struct {
	query  []string
	fields []string // of the body, where it is one kind of object
	body   *jsonschema.Resolved
}

// spec is nil where the document is absent.
var spec = sync.OnceValue(func() *specification {
	data, err := emulator.Spec("discord-openapi.json")
	if err != nil {
		return nil
	}
	return decode[*specification](data)
})

func decode[T any](data []byte) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		panic(err)
	}
	return value
}

func checkSpec(r *request, path string) *refusal {
	for _, name := range []string{"channel_id", "message_id", "guild_id", "user_id"} {
		if text := r.PathValue(name); text != "" && parseID(text).String() != text {
			return invalid("%s is not a snowflake", name)
		}
	}
	if spec() == nil {
		return nil
	}
	rule := spec().rule(strings.ToLower(r.Method), path)
	if rule == nil {
		return invalid("the specification has no such route")
	}
	for name := range r.URL.Query() {
		if !slices.Contains(rule.query, name) {
			return invalid("unknown parameter %q", name)
		}
	}
	if rule.body == nil || r.payload == nil {
		return nil
	}
	var fields map[string]any
	if err := json.Unmarshal(r.payload, &fields); err != nil {
		return invalid("%v", err)
	}
	// Discord ignores unknown fields. Refusing them here keeps a misspelt one from passing unseen.
	for name := range fields {
		if rule.fields != nil && !slices.Contains(rule.fields, name) {
			return invalid("unknown field %q", name)
		}
	}
	if err := rule.body.Validate(fields); err != nil {
		return invalid("%v", err)
	}
	return nil
}

func (s *specification) rule(method, path string) *rule {
	if known, found := s.rules.Load(method + path); found {
		return known.(*rule)
	}
	raw := s.Paths[path][method]
	if raw == nil {
		return nil
	}
	operation := decode[struct {
		Parameters  []struct{ Name string }
		RequestBody struct {
			Content map[string]struct{ Schema json.RawMessage }
		}
	}](raw)
	made := &rule{}
	for _, parameter := range operation.Parameters {
		made.query = append(made.query, parameter.Name)
	}
	if body := operation.RequestBody.Content["application/json"].Schema; body != nil {
		defs := map[string]*jsonschema.Schema{}
		root := s.schema(body, defs)
		root.Defs = defs
		if named := defs[strings.TrimPrefix(root.Ref, "#/$defs/")]; named != nil {
			made.fields = slices.Collect(maps.Keys(named.Properties))
		}
		var err error
		if made.body, err = root.Resolve(nil); err != nil {
			panic(err)
		}
	}
	s.rules.Store(method+path, made)
	return made
}

var refPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#/components/schemas/(\w+)`) })

// schema decodes a schema, and adds those that it refers to to defs.
func (s *specification) schema(raw []byte, defs map[string]*jsonschema.Schema) *jsonschema.Schema {
	for _, ref := range refPattern().FindAllSubmatch(raw, -1) {
		name := string(ref[1])
		if _, seen := defs[name]; !seen {
			defs[name] = nil // ends a cycle
			defs[name] = s.schema(s.Components.Schemas[name], defs)
		}
	}
	return decode[*jsonschema.Schema](refPattern().ReplaceAll(raw, []byte("#/$$defs/$1")))
}
