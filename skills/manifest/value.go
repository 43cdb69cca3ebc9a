package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"errand/internal/text"
)

// These bound what aliases can expand to.
const (
	maxValues = 100_000
	maxBytes  = 4 * MaxSize
	maxDepth  = 64
)

var errTooBig = errors.New("it is nested too deeply or expands too far")

type kind int

const (
	scalar kind = iota
	list
	mapping
)

// A value is a piece of YAML or JSON that gives way to the type that its reader wants.
// nil is one that is absent or null, and every method accepts it.
type value struct {
	kind   kind
	text   string // a scalar as written
	bare   bool   // JSON writes text without quotes
	items  []*value
	keys   []string // in the order written
	fields map[string]*value
}

// A decoder has one budget for all that it reads.
type decoder struct {
	values, bytes int
	noAliases     bool
}

func (d *decoder) parse(source string) (*value, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(source), &document); err != nil || len(document.Content) == 0 {
		return nil, err
	}
	return d.convert(document.Content[0], 0)
}

func (d *decoder) convert(node *yaml.Node, depth int) (*value, error) {
	d.values++
	d.bytes += len(node.Value)
	if d.values > maxValues || d.bytes > maxBytes || depth > maxDepth || d.noAliases && node.Kind == yaml.AliasNode {
		return nil, errTooBig
	}
	switch node.Kind {
	case yaml.AliasNode:
		return d.convert(node.Alias, depth+1)
	case yaml.ScalarNode:
		return scalarOf(node), nil
	}
	items := make([]*value, len(node.Content))
	for i, child := range node.Content {
		var err error
		if items[i], err = d.convert(child, depth+1); err != nil {
			return nil, err
		}
	}
	if node.Kind == yaml.SequenceNode {
		return &value{kind: list, items: items}, nil
	}
	v := &value{kind: mapping}
	for pair := range slices.Chunk(items, 2) {
		if key := pair[0].string(); key != "<<" {
			v.set(key, pair[1])
			continue
		}
		for _, merged := range pair[1].list() {
			for key, field := range merged.all {
				if v.get(key) == nil {
					v.set(key, field)
				}
			}
		}
	}
	return v, nil
}

func scalarOf(node *yaml.Node) *value {
	switch node.ShortTag() {
	case "!!null":
		return nil
	case "!!bool", "!!int", "!!float":
		lower := strings.ToLower(node.Value)
		if json.Valid([]byte(lower)) {
			return &value{text: lower, bare: true}
		}
	}
	return &value{text: node.Value}
}

// parseJSON exists beside the YAML parser because that refuses JSON's surrogate escapes.
func parseJSON(source string) (*value, error) {
	var decoded any
	if err := json.Unmarshal([]byte(source), &decoded); err != nil {
		return nil, err
	}
	return fromJSON(decoded), nil
}

func fromJSON(decoded any) *value {
	switch decoded := decoded.(type) {
	case nil:
		return nil
	case string:
		return &value{text: decoded}
	case []any:
		v := &value{kind: list}
		for _, item := range decoded {
			v.items = append(v.items, fromJSON(item))
		}
		return v
	case map[string]any:
		v := &value{kind: mapping}
		for _, key := range slices.Sorted(maps.Keys(decoded)) {
			v.set(key, fromJSON(decoded[key]))
		}
		return v
	}
	return &value{text: fmt.Sprint(decoded), bare: true}
}

func (v *value) is(k kind) bool { return v != nil && v.kind == k }

func (v *value) set(key string, field *value) {
	if v.fields == nil {
		v.fields = map[string]*value{}
	}
	if _, known := v.fields[key]; !known {
		v.keys = append(v.keys, key)
	}
	v.fields[key] = field
}

func (v *value) get(key string) *value {
	if v == nil {
		return nil
	}
	return v.fields[key]
}

func (v *value) all(yield func(string, *value) bool) {
	if v == nil {
		return
	}
	for _, key := range v.keys {
		if !yield(key, v.fields[key]) {
			return
		}
	}
}

// structure reads a scalar that holds JSON text.
func (v *value) structure() *value {
	if !v.is(scalar) || !strings.HasPrefix(v.string(), "{") && !strings.HasPrefix(v.string(), "[") {
		return v
	}
	// As YAML first, which keeps the keys' order and allows trailing commas.
	parsed, err := (&decoder{noAliases: true}).parse(v.text)
	if err != nil {
		parsed, _ = parseJSON(v.text)
	}
	return cmp.Or(parsed, v)
}

func (v *value) string() string {
	if v == nil {
		return ""
	}
	var parts []string
	for _, item := range v.items {
		parts = append(parts, item.string())
	}
	for key, field := range v.all {
		parts = append(parts, strings.TrimSuffix(key+": "+field.string(), ": "))
	}
	return strings.TrimSpace(v.text + strings.Join(parts, ", "))
}

func (v *value) line() string { return text.Line(v.string()) }

// hint restores the brackets of "[file]", which YAML reads as a list.
func (v *value) hint() string {
	if v.is(list) {
		return "[" + v.line() + "]"
	}
	return v.line()
}

func (v *value) flag(otherwise bool) bool {
	if flag, ok := parseFlag(v.string()); ok {
		return flag
	}
	return otherwise
}

func parseFlag(word string) (flag, ok bool) {
	switch strings.ToLower(word) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}

// list takes a lone value as a list of one.
func (v *value) list() []*value {
	switch {
	case v == nil:
		return nil
	case v.kind == list:
		return v.items
	}
	return []*value{v}
}

// words reads a list of names, or a string of them. A mapping in the list stands for its name.
func (v *value) words() (words []string) {
	for _, item := range v.structure().list() {
		if item.is(mapping) {
			item = item.get("name")
		}
		words = append(words, splitOutside(item.string(), '(', ')')...)
	}
	return words
}

// splitOutside splits at commas and spaces, except between the given brackets.
func splitOutside(s string, opener, closer rune) (words []string) {
	depth, start := 0, 0
	for i, r := range s {
		switch {
		case r == opener:
			depth++
		case r == closer && depth > 0:
			depth--
		case depth == 0 && (r == ',' || unicode.IsSpace(r)):
			words = append(words, s[start:i])
			start = i + len(string(r))
		}
	}
	return slices.DeleteFunc(append(words, s[start:]), func(word string) bool { return word == "" })
}

func (v *value) json() json.RawMessage { return v.appendJSON(nil) }

func (v *value) appendJSON(out []byte) []byte {
	switch {
	case v == nil:
		return append(out, "null"...)
	case v.bare:
		return append(out, v.text...)
	case v.kind == scalar:
		return append(out, quote(v.text)...)
	case v.kind == list:
		out = append(out, '[')
		for i, item := range v.items {
			out = item.appendJSON(comma(out, i))
		}
		return append(out, ']')
	}
	out = append(out, '{')
	for i, key := range v.keys {
		out = append(append(comma(out, i), quote(key)...), ':')
		out = v.fields[key].appendJSON(out)
	}
	return append(out, '}')
}

func comma(out []byte, position int) []byte {
	if position == 0 {
		return out
	}
	return append(out, ',')
}

func quote(s string) json.RawMessage {
	quoted, _ := json.Marshal(s) // a string always encodes
	return quoted
}
