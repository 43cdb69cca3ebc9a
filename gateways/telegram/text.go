package telegram

import (
	"slices"
	"strings"
	"unicode/utf16"

	"errand/internal/markdown"
	"errand/platform/telegram"
)

// typed is what a sender wrote, less the bot's own name.
type typed struct {
	text        string
	forUs       bool
	forOtherBot bool // it starts with a command that names another bot
}

func (t translator) read(m *telegram.Message) (found typed) {
	found.text = rewrite(m, func(entity markdown.Span, covered string) string {
		name, bot, named := strings.Cut(covered, "@")
		ours := named && strings.EqualFold(bot, t.me.Username)
		switch {
		case ours && (entity.Type == "mention" || entity.Type == "bot_command"):
			found.forUs = true
			return name
		case entity.Type != "bot_command" || entity.Offset > 0:
		case named:
			found.forOtherBot = true
		default: // A command from our own menu needs no name.
			found.forUs = slices.ContainsFunc(t.menu, func(c Command) bool { return strings.EqualFold("/"+c.Name, name) })
		}
		return covered
	})
	return found
}

// withLinks returns a message's words with nothing taken out.
func withLinks(m *telegram.Message) string {
	return rewrite(m, func(_ markdown.Span, covered string) string { return covered })
}

// rewrite returns a message's text or caption, with its mentions and commands passed through replace,
// and the address of each hidden link after its label.
func rewrite(m *telegram.Message, replace func(entity markdown.Span, covered string) string) string {
	text, entities := m.Text, m.Entities
	if text == "" {
		text, entities = m.Caption, m.CaptionEntities
	}
	if len(entities) == 0 {
		return text
	}
	units := utf16.Encode([]rune(text)) // Entities count in these.
	slice := func(from, to int) string { return string(utf16.Decode(units[from:to])) }
	var out strings.Builder
	done := 0
	for _, entity := range entities {
		start, end := entity.Offset, entity.Offset+entity.Length
		if start < done || end < start || end > len(units) {
			continue
		}
		covered := slice(start, end)
		switch entity.Type {
		case "text_link":
			covered += " (" + entity.URL + ")"
		case "mention", "bot_command":
			covered = replace(entity, covered)
		default:
			continue
		}
		out.WriteString(slice(done, start) + covered)
		done = end
		if covered == "" && done < len(units) && units[done] == ' ' {
			done++ // A mention that is taken out leaves no double space.
		}
	}
	return strings.TrimSpace(out.String() + slice(done, len(units)))
}
