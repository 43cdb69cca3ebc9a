package openapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"errand/skills/foreign"
)

type parameter struct {
	Name        string           `json:"name"`
	In          string           `json:"in"`
	Description string           `json:"description"`
	Required    bool             `json:"required"`
	Style       string           `json:"style"`
	Explode     *bool            `json:"explode"`
	Schema      *foreign.Source  `json:"schema"`
	Content     map[string]media `json:"content"` // in place of Schema and Style, for a value sent as JSON

	argument string // its name for the model
}

func (p parameter) same(other parameter) bool {
	return p.In == other.In && (p.Name == other.Name || p.In == "header" && strings.EqualFold(p.Name, other.Name))
}

// offered is false for cookies, and for headers that sign in, frame the message or change its method.
func (p parameter) offered() bool {
	if p.In != "header" {
		return p.Name != "" && (p.In == "path" || p.In == "query")
	}
	return httpguts.ValidHeaderFieldName(p.Name) && !slices.Contains([]string{
		"accept", "accept-encoding", "authorization", "connection", "content-length", "content-type", "cookie", "host",
		"transfer-encoding", "upgrade", "x-http-method", "x-http-method-override", "x-method-override",
	}, strings.ToLower(p.Name))
}

func (p parameter) schema() *foreign.Source {
	if types := slices.Sorted(maps.Keys(p.Content)); len(types) > 0 {
		return p.Content[types[0]].Schema
	}
	return p.Schema
}

// A value is an argument taken apart. An object has one key for each item.
type value struct{ keys, items []string }

func (p parameter) split(data json.RawMessage, encode func(string) string) (v value) {
	switch {
	case p.Content != nil || data[0] != '[' && data[0] != '{':
		v.items = []string{encode(scalar(data))}
	case data[0] == '[':
		for _, item := range foreign.Loosely[[]json.RawMessage](data) {
			v.items = append(v.items, encode(scalar(item)))
		}
	default:
		fields := fieldsOf(data)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			v.keys, v.items = append(v.keys, encode(key)), append(v.items, encode(scalar(fields[key])))
		}
	}
	return v
}

// list returns the items, each after its key and the sign, if it has one.
func (v value) list(sign string) []string {
	list := slices.Clone(v.items)
	for i, key := range v.keys {
		list[i] = key + sign + list[i]
	}
	return list
}

// pairs writes name=value once, or if exploded, once for each item.
func (v value) pairs(name, delimiter string, explode bool) (pairs []string) {
	switch {
	case !explode:
		return []string{name + "=" + strings.Join(v.list(delimiter), delimiter)}
	case v.keys != nil:
		return v.list("=")
	}
	for _, item := range v.items {
		pairs = append(pairs, name+"="+item)
	}
	return pairs
}

// inline writes a value for a path or a header.
func (p parameter) inline(data json.RawMessage, encode func(string) string) string {
	v, explode := p.split(data, encode), p.Explode != nil && *p.Explode
	switch {
	case p.Style == "matrix":
		return ";" + strings.Join(v.pairs(encode(p.Name), ",", explode), ";")
	case p.Style == "label" && explode:
		return "." + strings.Join(v.list("="), ".")
	case p.Style == "label":
		return "." + strings.Join(v.list(","), ",")
	case explode:
		return strings.Join(v.list("="), ",")
	}
	return strings.Join(v.list(","), ",")
}

// pairs writes a value for a query or a form.
func (p parameter) pairs(data json.RawMessage) []string {
	style := cmp.Or(p.Style, "form")
	if style == "deepObject" {
		return deepPairs(p.Name, data)
	}
	delimiter := cmp.Or(map[string]string{"spaceDelimited": "%20", "pipeDelimited": "%7C"}[style], ",")
	return p.split(data, escape).pairs(escape(p.Name), delimiter, *cmp.Or(p.Explode, new(style == "form")))
}

// deepPairs goes on below the one level that OpenAPI defines, in the way of Rails and PHP.
func deepPairs(name string, data json.RawMessage) (pairs []string) {
	if data[0] != '[' && data[0] != '{' {
		return []string{escape(name) + "=" + escape(scalar(data))}
	}
	children := foreign.Children(data)
	// Shorter keys first, which keeps a list's indexes in order.
	for _, key := range slices.SortedFunc(maps.Keys(children), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }) {
		pairs = append(pairs, deepPairs(name+"["+key+"]", children[key])...)
	}
	return pairs
}

// fieldsOf returns an object's fields, less those that are null.
func fieldsOf(data json.RawMessage) arguments { return given(foreign.Loosely[arguments](data)) }

func given(fields arguments) arguments {
	fields = maps.Clone(fields)
	maps.DeleteFunc(fields, func(_ string, data json.RawMessage) bool { return string(data) == "null" })
	return fields
}

// scalar returns a string's text, and any other value's JSON, so that a long number keeps its digits.
func scalar(data json.RawMessage) string {
	var text string
	if json.Unmarshal(data, &text) == nil {
		return text
	}
	return compact(data)
}

func compact(data json.RawMessage) string {
	var out bytes.Buffer
	_ = json.Compact(&out, data) // it was decoded a moment ago
	return out.String()
}

// escape leaves nothing that has a meaning anywhere in a URL.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
