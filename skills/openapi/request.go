package openapi

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"errand/internal/text"
	"errand/skills"
)

var placeholders = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{([^{}/]+)\}`) })

// A request is all that goes out, but for the credentials.
type request struct {
	method, url string
	header      http.Header // the model's own
	payload
}

func (op *operation) request(ctx context.Context, call *skills.Call, in arguments) (r request, err error) {
	in = given(in)
	if err := op.checkNames(in); err != nil {
		return r, err
	}
	// Some documents tell two operations on one path apart by a fragment or a query.
	template, _, _ := strings.Cut(op.path, "#")
	template, fixed, _ := strings.Cut(template, "?")
	r = request{method: op.method, header: http.Header{}}
	query, inPath := strings.Fields(fixed), map[string]string{}
	for _, p := range op.parameters {
		data := in[p.argument]
		switch {
		case data == nil && (p.Required || p.In == "path"):
			return r, &skills.Problem{What: fmt.Sprintf("The argument %s is missing.", p.argument), Fix: "Give it a value."}
		case data == nil:
		case p.In == "path":
			inPath[p.Name] = p.inline(data, escape)
		case p.In == "query":
			query = append(query, p.pairs(data)...)
		default:
			value := p.inline(data, func(text string) string { return text })
			if !httpguts.ValidHeaderFieldValue(value) {
				return r, &skills.Problem{What: fmt.Sprintf("The argument %s holds a line break or a control character.", p.argument), Fix: "Give it as one line."}
			}
			r.header.Set(p.Name, value)
		}
	}
	path, err := fillPath(template, inPath)
	if err != nil {
		return r, err
	}
	r.url = strings.TrimRight(op.base.String(), "/") + path
	if len(query) > 0 {
		r.url += "?" + op.signer.withoutKey(strings.Join(query, "&"))
	}
	if data := in[bodyArgument]; data != nil {
		r.payload, err = op.body.encode(ctx, call, data)
	}
	return r, err
}

// checkNames refuses an argument that would otherwise be dropped without a word.
func (op *operation) checkNames(in arguments) error {
	var known []string
	for _, p := range op.parameters {
		known = append(known, p.argument)
	}
	if op.body != nil {
		known = append(known, bodyArgument)
	}
	for _, name := range slices.Sorted(maps.Keys(in)) {
		if !slices.Contains(known, name) {
			return &skills.Problem{What: fmt.Sprintf("%s has no argument %q.", op.name, text.Clip(name, 80)), Fix: fmt.Sprintf("It takes %v.", known)}
		}
	}
	return nil
}

// fillPath takes escaped values. It escapes the template too: given one stray character,
// net/url would encode the whole path afresh, and turn a value's %2F into a slash.
func fillPath(template string, values map[string]string) (string, error) {
	segments := strings.Split(template, "/")
	for i, segment := range segments {
		literals := placeholders().Split(segment, -1)
		filled := escapeLiteral(literals[0])
		for n, placeholder := range placeholders().FindAllStringSubmatch(segment, -1) {
			filled += values[placeholder[1]] + escapeLiteral(literals[n+1])
		}
		if len(literals) > 1 && leavesSegment(filled) {
			return "", &skills.Problem{What: fmt.Sprintf("The value for %s would lead to another path.", segment), Fix: `Give one that is not empty and has no "." or ".." step.`}
		}
		segments[i] = filled
	}
	return strings.Join(segments, "/"), nil
}

func escapeLiteral(literal string) string {
	if plain, err := url.PathUnescape(literal); err == nil {
		literal = plain
	}
	return url.PathEscape(literal)
}

// leavesSegment allows for proxies that decode a path before they tidy it.
func leavesSegment(escaped string) bool {
	plain, _ := url.PathUnescape(escaped) // we escaped it
	steps := strings.FieldsFunc(plain, func(r rune) bool { return r == '/' || r == '\\' || r == ';' })
	return len(steps) == 0 || slices.Contains(steps, ".") || slices.Contains(steps, "..")
}
