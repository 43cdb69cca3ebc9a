package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// looksLikeKey is false for a token or URL that a slip has put where a key belongs.
func looksLikeKey(text string) bool {
	return len(text) <= 30 && strings.Trim(text, letters+digits+"-. ") == ""
}

func nameKey(key string) string {
	if !looksLikeKey(key) {
		return "key"
	}
	return fmt.Sprintf("key %q", key)
}

func (d *decoder) reportUnknown(t target, fields []field, e entry) {
	d.faults++
	if strings.Contains(e.key, noBreakSpace) {
		d.add(place{line: e.line}, pastedSpace)
		return
	}
	what := "unknown " + nameKey(e.key)
	if t.name != "" {
		what += " in " + t.name
	}
	d.addAt(e.line, what, d.suggest(fields, e.key))
}

func (d *decoder) suggest(fields []field, key string) string {
	keys := keysOf(fields)
	if len(keys) == 0 {
		return "remove it"
	}
	distance := func(known string) int { return levenshtein.ComputeDistance(strings.ToLower(key), known) }
	nearest := slices.MinFunc(keys, func(a, b string) int { return distance(a) - distance(b) })
	// One letter off is a likelier slip than a wrong indentation; more than that is not.
	if elsewhere := d.findElsewhere(fields, key); elsewhere != "" && distance(nearest) > 1 {
		return elsewhere
	}
	if distance(nearest) <= max(2, len(nearest)/3) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("the nearest is %q, of: %s", nearest, strings.Join(keys, ", "))
}

// findElsewhere looks for the key in the blocks just below and in those above.
func (d *decoder) findElsewhere(fields []field, key string) string {
	var homes []string
	for _, f := range fields {
		inner := f.typ
		if inner.Kind() == reflect.Slice {
			inner = inner.Elem()
		}
		if inner.Kind() == reflect.Struct && takes(inner, key) {
			homes = append(homes, f.key)
		}
	}
	if len(homes) > 0 {
		return "it belongs one level down, so indent it under " + strings.Join(homes, " or ")
	}
	for _, outer := range slices.Backward(d.above) {
		if takes(outer.value.Type(), key) {
			return "it belongs further up, in " + cmp.Or(outer.name, "the top level") + ", so indent it less"
		}
	}
	return ""
}

func takes(block reflect.Type, key string) bool {
	_, ok := findField(fieldsOf(block), key)
	return ok
}

func keysOf(fields []field) []string {
	var keys []string
	for _, f := range fields {
		if f.key != "" {
			keys = append(keys, f.key)
		}
	}
	return keys
}
