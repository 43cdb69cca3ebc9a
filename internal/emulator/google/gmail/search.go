package gmail

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/jhillyerd/enmime/v2"
)

type filter func(*message) bool

// A token is a bracket with what leads up to it, or a term with its minus and its operator.
var tokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(-?)(?:(\w+):)?("[^"]*"?|[(){}]|[^\s(){}"]+)`)
})

type query struct {
	box    *mailbox
	tokens [][]string
}

// search compiles a query. Like Gmail, it refuses none.
func (b *mailbox) search(q string) filter {
	parser := &query{box: b, tokens: tokens().FindAllStringSubmatch(q, -1)}
	return all(parser.terms(""))
}

func all(filters []filter) filter {
	return func(m *message) bool { return !slices.ContainsFunc(filters, func(f filter) bool { return !f(m) }) }
}

func either(filters ...filter) filter {
	return func(m *message) bool { return slices.ContainsFunc(filters, func(f filter) bool { return f(m) }) }
}

// terms reads up to a closing bracket. The operator before a bracket applies to all within it.
func (q *query) terms(outer string) (filters []filter) {
	for or := false; len(q.tokens) > 0; {
		negated, operator, value := q.tokens[0][1] != "", cmp.Or(strings.ToLower(q.tokens[0][2]), outer), q.tokens[0][3]
		q.tokens = q.tokens[1:]
		var term filter
		switch value {
		case ")", "}":
			return filters
		case "OR", "AND":
			or = value == "OR" && len(filters) > 0
			continue
		case "(":
			term = all(q.terms(operator))
		case "{":
			term = either(q.terms(operator)...)
		default:
			term = q.term(operator, strings.ToLower(strings.Trim(value, `"`)))
		}
		matches := func(m *message) bool { return term(m) != negated }
		if last := len(filters) - 1; or {
			filters[last], or = either(filters[last], matches), false
		} else {
			filters = append(filters, matches)
		}
	}
	return filters
}

func (q *query) term(operator, value string) filter {
	switch operator {
	case "from", "to", "cc", "bcc", "subject":
		if value == "me" && operator != "subject" {
			value = q.box.owner
		}
		return func(m *message) bool { return hasWords(m.header(operator), value) }
	case "rfc822msgid":
		return func(m *message) bool {
			return strings.EqualFold(strings.Trim(m.header("Message-ID"), "<>"), strings.Trim(value, "<>"))
		}
	case "is", "in", "label", "category":
		return q.labelled(operator, value)
	case "has":
		return func(m *message) bool { return value == "attachment" && len(m.files()) > 0 }
	case "filename":
		return func(m *message) bool {
			return slices.ContainsFunc(m.files(), func(p *enmime.Part) bool { return hasWords(p.FileName, value) })
		}
	case "after", "newer", "newer_than":
		return func(m *message) bool { return !m.date.Before(moment(value)) }
	case "before", "older", "older_than":
		return func(m *message) bool { return m.date.Before(moment(value)) }
	}
	return func(m *message) bool {
		return hasWords(strings.Join([]string{m.header("From"), m.header("To"), m.header("Cc"), m.header("Subject"), m.words()}, " "), operator+" "+value)
	}
}

func (q *query) labelled(operator, name string) filter {
	switch {
	case name == "anywhere":
		return func(*message) bool { return true }
	case name == "read":
		return func(m *message) bool { return !m.has("UNREAD") }
	case name == "drafts":
		name = "draft"
	case operator == "category":
		name = "category_" + strings.Replace(name, "primary", "personal", 1)
	}
	label := q.box.named(name)
	return func(m *message) bool { return label != nil && m.has(label.Id) }
}

// hasWords matches whole words, in order.
func hasWords(text, phrase string) bool {
	spaced := func(s string) string {
		words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		return " " + strings.Join(words, " ") + " "
	}
	return strings.Contains(spaced(text), spaced(phrase))
}

// moment reads Unix seconds, an age such as 2d, or a date, which the API takes as midnight in California.
func moment(value string) time.Time {
	if seconds, err := strconv.ParseInt(value, 10, 64); err == nil {
		return time.Unix(seconds, 0)
	}
	for unit, hours := range map[string]int{"h": 1, "d": 24, "m": 30 * 24, "y": 365 * 24} {
		if count, err := strconv.Atoi(strings.TrimSuffix(value, unit)); err == nil {
			return time.Now().Add(-time.Duration(count*hours) * time.Hour)
		}
	}
	day, _ := time.ParseInLocation("2006/1/2", strings.ReplaceAll(value, "-", "/"), time.FixedZone("PST", -8*3600))
	return day
}
