package markdown

import (
	"bytes"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

var (
	apps     = []Dialect{Telegram, Slack, Discord}
	appNames = []string{Terminal: "terminal", Telegram: "Telegram", Slack: "Slack", Discord: "Discord"}
	limits   = []int{Telegram: 4096, Slack: 12000, Discord: 2000}

	slackMention = regexp.MustCompile(`<!(channel|here|everyone|subteam)\b|<@[UW]`)
	htmlTag      = regexp.MustCompile(`<[^>]*>`)
	standard     = goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList))
)

// split is Split, with a check of all that an app demands of each message.
func split(t *testing.T, source string, d Dialect) []Part {
	t.Helper()
	parts := Split(source, d)
	for i, p := range parts {
		if fault := refusal(p, d); fault != "" {
			t.Fatalf("%s, part %d of %.300q: %s: %.300q %v", appNames[d], i, source, fault, p.Text, p.Spans)
		}
	}
	return parts
}

func refusal(p Part, d Dialect) string {
	for _, text := range []string{p.Text, p.Plain} {
		if !utf8.ValidString(text) || strings.TrimSpace(text) == "" || len(utf16.Encode([]rune(text))) > limits[d] {
			return "invalid, blank or too long"
		}
	}
	switch {
	case p.Text != strings.TrimSpace(p.Text):
		return "white space at an end"
	case d == Slack && slackMention.MatchString(p.Text):
		return "a live mention"
	case d != Telegram && p.Spans != nil, len(p.Spans) > 100:
		return "too many spans"
	}
	size := len(utf16.Encode([]rune(p.Text)))
	for i, outer := range p.Spans {
		end := outer.Offset + outer.Length
		if outer.Offset < 0 || outer.Length <= 0 || end > size || (outer.Type == "text_link") != (outer.URL != "") {
			return "a bad span"
		}
		for _, inner := range p.Spans[i+1:] {
			if inner.Offset < outer.Offset || inner.Offset < end && (inner.Offset+inner.Length > end || !mayHold(outer.Type, inner.Type)) {
				return "spans out of order or overlapping"
			}
		}
	}
	return ""
}

func mayHold(outer, inner string) bool {
	isCode := func(name string) bool { return name == "code" || name == "pre" }
	return outer != inner && inner != "blockquote" && !isCode(outer) && (outer == "blockquote" || !isCode(inner))
}

// drawn returns each part's text, with its spans as {type=detail text}.
func drawn(parts []Part) []string {
	var texts []string
	for _, p := range parts {
		var out []uint16
		for i, unit := range append(utf16.Encode([]rune(p.Text)), 0) {
			for _, s := range slices.Backward(p.Spans) {
				if s.Offset+s.Length == i {
					out = append(out, '}')
				}
			}
			for _, s := range p.Spans {
				if s.Offset == i {
					out = append(out, utf16.Encode([]rune("{"+strings.TrimSuffix(s.Type+"="+s.URL+s.Language, "=")+" "))...)
				}
			}
			out = append(out, unit)
		}
		texts = append(texts, string(utf16.Decode(out[:len(out)-1])))
	}
	return texts
}

// asHTML renders Markdown with a standard renderer, as a stand-in for Slack's and Discord's.
func asHTML(t *testing.T, markdown string) string {
	t.Helper()
	var out bytes.Buffer
	if err := standard.Convert([]byte(markdown), &out); err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(out.String())
}

// seen returns the text that a reader sees of a part.
func seen(t *testing.T, p Part, d Dialect) string {
	t.Helper()
	text := p.Text
	if d == Slack || d == Discord {
		text = html.UnescapeString(htmlTag.ReplaceAllString(asHTML(t, text), ""))
	}
	return strings.ReplaceAll(text, joiner, "")
}

func squeezed(s string) string { return strings.Join(strings.Fields(s), "") }
