package foreign

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Limits on reading one schema, whose references may multiply without end.
const (
	maxNesting = 48
	maxVisits  = 20_000
)

// A shape is a schema without references or combinators. The zero shape is any value.
type shape struct {
	types       []string
	description string
	hints       []string
	enum        []string // as JSON
	properties  map[string]shape
	required    []string
	items       *shape
	file        bool
	readOnly    bool
}

func (s shape) is(kind string) bool { return slices.Contains(s.types, kind) }

// A reader turns sources into shapes.
type reader struct {
	*Document
	open    []string // the references being read
	nesting int
	visits  int
}

// read leaves out what lies more than depth levels down.
func (r *reader) read(source *Source, depth int) shape {
	if r.visits++; source == nil || r.visits > maxVisits || r.nesting > maxNesting {
		return shape{}
	}
	r.nesting++
	defer func() { r.nesting-- }()

	s := r.own(source, depth)
	if source.Ref != "" {
		s = both(s, r.follow(source.Ref, depth))
	}
	for _, part := range source.AllOf {
		s = both(s, r.read(part, depth))
	}
	if choices := slices.Concat(source.AnyOf, source.OneOf); len(choices) > 0 {
		either := r.read(choices[0], depth)
		for _, choice := range choices[1:] {
			either = anyOf(either, r.read(choice, depth))
		}
		s = both(s, either)
	}
	s.readOnly = s.readOnly && !source.Argument
	if source.Nullable && len(s.types) > 0 {
		s.types = union(s.types, []string{"null"})
	}
	return s
}

// follow shows only the type of a schema that holds itself.
func (r *reader) follow(ref string, depth int) shape {
	if at := slices.Index(r.open, ref); at >= 0 {
		if slices.Contains(r.open[at+1:], ref) {
			return shape{}
		}
		depth = 0
	}
	r.open = append(r.open, ref)
	defer func() { r.open = r.open[:len(r.open)-1] }()
	return r.read(r.source(ref), depth)
}

func (r *reader) own(source *Source, depth int) shape {
	s := shape{
		description: source.Description, required: source.Required, readOnly: source.ReadOnly, hints: hintsOf(source),
		file: source.Format == "binary" || source.ContentEncoding == "binary" || source.ContentMediaType != "" && source.ContentEncoding == "",
	}
	for _, value := range append(slices.Clip(source.Enum), source.Const) {
		if value != nil {
			s.enum = append(s.enum, string(value))
		}
	}
	s.types = typesOf(source, s)
	if depth > 0 && len(source.Properties) > 0 {
		s.properties = map[string]shape{}
		for _, name := range slices.Sorted(maps.Keys(source.Properties)) {
			s.properties[name] = r.read(source.Properties[name], depth-1)
		}
	}
	if source.Items != nil {
		s.items = new(r.read(source.Items, depth))
	}
	return s
}

// typesOf returns the types that a source states or implies.
func typesOf(source *Source, s shape) (types []string) {
	for _, kind := range []string{"string", "integer", "number", "boolean", "array", "object", "null"} {
		if slices.Contains(source.Type, kind) {
			types = append(types, kind)
		}
	}
	switch {
	case len(types) > 0:
		return types
	case source.Properties != nil:
		return []string{"object"}
	case source.Items != nil:
		return []string{"array"}
	case s.file, len(s.enum) > 0 && !slices.ContainsFunc(s.enum, func(value string) bool { return value[0] != '"' }):
		return []string{"string"}
	}
	return nil
}

// hintsOf puts into words the keywords that some providers refuse.
func hintsOf(source *Source) (hints []string) {
	if format := source.Format; format != "" && !slices.Contains([]string{"int32", "int64", "float", "double", "binary"}, format) {
		hints = append(hints, format)
	}
	add := func(label string, value json.RawMessage) {
		if len(value) > 0 && len(value) <= 40 && string(value) != "null" {
			hints = append(hints, label+" "+string(value))
		}
	}
	add("min", source.Minimum)
	add("max", source.Maximum)
	add("default", source.Default)
	return hints
}

// both is the shape of a value that fits a and b. Where they disagree, a counts.
func both(a, b shape) shape {
	s := merge(a, b, both)
	s.types, s.enum = common(a.types, b.types), common(a.enum, b.enum)
	s.required, s.hints = union(a.required, b.required), union(a.hints, b.hints)
	s.readOnly = a.readOnly || b.readOnly
	return s
}

// anyOf is the shape of a value that fits a or b. Objects fuse into one, with every property of either.
func anyOf(a, b shape) shape {
	s := merge(a, b, anyOf)
	if len(a.types) > 0 && len(b.types) > 0 {
		s.types = union(a.types, b.types)
	}
	unlisted := func(c shape) bool {
		return len(c.enum) == 0 && (len(c.types) == 0 || c.is("string") || c.is("integer") || c.is("number"))
	}
	if !unlisted(a) && !unlisted(b) {
		s.enum = union(a.enum, b.enum)
	}
	s.required = union(a.required, b.required)
	if a.is("object") == b.is("object") {
		s.required = shared(a.required, b.required)
	}
	s.hints = union(a.hints, b.hints)
	if !a.is("null") && !b.is("null") {
		s.hints = shared(a.hints, b.hints)
	}
	return s
}

func merge(a, b shape, inner func(a, b shape) shape) shape {
	s := shape{description: cmp.Or(strings.TrimSpace(a.description), b.description), file: a.file || b.file, items: cmp.Or(a.items, b.items)}
	if a.items != nil && b.items != nil {
		s.items = new(inner(*a.items, *b.items))
	}
	s.properties = map[string]shape{}
	maps.Copy(s.properties, a.properties)
	for name, property := range b.properties {
		if first, twice := s.properties[name]; twice {
			property = inner(first, property)
		}
		s.properties[name] = property
	}
	return s
}

func union(a, b []string) (all []string) {
	seen := map[string]bool{}
	for _, item := range slices.Concat(a, b) {
		if !seen[item] {
			seen[item], all = true, append(all, item)
		}
	}
	return all
}

func shared(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return !slices.Contains(b, item) })
}

// common reads an empty list as no limit.
func common(a, b []string) []string {
	if found := shared(a, b); len(found) > 0 {
		return found
	}
	return union(a, b)
}

// FileFields returns the properties of an object that hold a file or a list of files.
func (d *Document) FileFields(source *Source) (names []string) {
	for name, property := range (&reader{Document: d}).read(source, 1).properties {
		if property.file || property.items != nil && property.items.file {
			names = append(names, name)
		}
	}
	return names
}
