package markdown

import "strings"

// Split turns Markdown into the messages that show it in an app, in order.
func Split(source string, d Dialect) []Part {
	source = strings.TrimSpace(strings.ToValidUTF8(source, "\uFFFD"))
	size := 1000 // runes; fits every app even when each one is escaped
	if d == Terminal {
		size = len(source)
	}
	var parts []Part
	for rest := []rune(source); len(rest) > 0; rest = rest[min(size, len(rest)):] {
		plain := strings.TrimSpace(string(rest[:min(size, len(rest))]))
		part := Part{Text: plain, Plain: plain}
		if d == Slack {
			part.Text = strings.ReplaceAll(plain, "<", "&lt;")
		}
		if plain != "" {
			parts = append(parts, part)
		}
	}
	return parts
}
