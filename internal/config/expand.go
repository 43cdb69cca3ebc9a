package config

import (
	"errors"
	"slices"
	"strings"
)

var errReference = errors.New("has a ${ that names no variable; write ${NAME} or ${NAME:-default}, or $${ for a plain ${")

// referenceLength measures the ${...} at the start of text. It is 0 if that never closes.
func referenceLength(text string) int {
	depth := 0
	for i := 1; i < len(text) && depth <= maxDepth; i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// expand replaces ${NAME} and ${NAME:-default}, and notes each name in from.
// What a variable holds is never expanded again.
func (d *decoder) expand(text string, from *place) (string, error) {
	var out strings.Builder
	for {
		at := strings.Index(text, "${")
		if at < 0 {
			return out.String() + text, nil
		}
		out.WriteString(text[:at])
		if strings.HasSuffix(text[:at], "$") {
			out.WriteByte('{')
			text = text[at+len("${"):]
			continue
		}
		length := referenceLength(text[at:])
		if length == 0 {
			return "", errReference
		}
		value, err := d.resolve(text[at+len("${"):at+length-1], from)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		text = text[at+length:]
	}
}

func (d *decoder) resolve(reference string, from *place) (string, error) {
	name, fallback, _ := strings.Cut(reference, ":-")
	if !isVariableName(name) {
		return "", errReference
	}
	if !slices.Contains(from.variables, name) && len(from.variables) < maxShown {
		from.variables = append(from.variables, name)
	}
	if value := d.variable(name); value != "" {
		return value, nil
	}
	return d.expand(fallback, from)
}

func (d *decoder) variable(name string) string { return strings.TrimSpace(d.getenv(name)) }

const (
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	digits  = "0123456789"
)

func isVariableName(name string) bool {
	return strings.IndexAny(name, letters) == 0 && strings.Trim(name, letters+digits) == ""
}
