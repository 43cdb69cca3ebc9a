package foreign

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"
)

// A Source is the parts of a JSON Schema, of any draft or of OpenAPI 3.0, that help to write arguments.
type Source struct {
	Ref              string             `json:"$ref"`
	Type             Types              `json:"type"`
	Nullable         bool               `json:"nullable"`
	ReadOnly         bool               `json:"readOnly"`
	Description      string             `json:"description"`
	Format           string             `json:"format"`
	ContentEncoding  string             `json:"contentEncoding"`
	ContentMediaType string             `json:"contentMediaType"`
	Enum             []json.RawMessage  `json:"enum"`
	Const            json.RawMessage    `json:"const"`
	Default          json.RawMessage    `json:"default"`
	Minimum          json.RawMessage    `json:"minimum"`
	Maximum          json.RawMessage    `json:"maximum"`
	Properties       map[string]*Source `json:"properties"`
	Required         []string           `json:"required"`
	Items            *Source            `json:"items"`
	AllOf            []*Source          `json:"allOf"`
	AnyOf            []*Source          `json:"anyOf"`
	OneOf            []*Source          `json:"oneOf"`

	// Argument marks a value that the caller gives, even if its schema is that of a read-only field.
	Argument bool `json:"-"`
}

// Types is written as one name or as a list.
type Types []string

// UnmarshalJSON reads anything else as no type.
func (t *Types) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	*t = Loosely[[]string](data)
	return nil
}

// Loosely decodes what fits T and passes over the rest, since published descriptions are rarely flawless.
func Loosely[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

// A Document is JSON in which references are looked up. It parses only what they reach.
type Document struct {
	root json.RawMessage

	mu       sync.Mutex
	children map[string]map[string]json.RawMessage // by the pointer of their parent
	sources  map[string]*Source                    // by reference
}

// NewDocument takes valid JSON.
func NewDocument(root json.RawMessage) *Document {
	return &Document{root: root, children: map[string]map[string]json.RawMessage{}, sources: map[string]*Source{}}
}

// Find returns what a reference such as #/components/schemas/Pet names, or nil. It opens no other document.
func (d *Document) Find(ref string) json.RawMessage {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.find(ref)
}

func (d *Document) find(ref string) json.RawMessage {
	if ref == "#" {
		return d.root
	}
	cut := strings.LastIndexByte(ref, '/')
	if cut < 0 || strings.Count(ref, "/") > maxNesting {
		return nil
	}
	parent := ref[:cut]
	if d.children[parent] == nil {
		d.children[parent] = Children(d.find(parent))
	}
	key, err := url.PathUnescape(ref[cut+1:])
	if err != nil {
		return nil
	}
	return d.children[parent][strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")]
}

// Children returns the fields of an object, or the items of a list by their index.
func Children(data json.RawMessage) map[string]json.RawMessage {
	children := Loosely[map[string]json.RawMessage](data)
	if children == nil {
		children = map[string]json.RawMessage{}
		for i, item := range Loosely[[]json.RawMessage](data) {
			children[strconv.Itoa(i)] = item
		}
	}
	return children
}

func (d *Document) source(ref string) *Source {
	d.mu.Lock()
	defer d.mu.Unlock()
	source, known := d.sources[ref]
	if !known {
		source = Loosely[*Source](d.find(ref))
		d.sources[ref] = source
	}
	return source
}
