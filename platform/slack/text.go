package slack

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	sdk "github.com/slack-go/slack"
)

var (
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[^<>]+>`) })
	entities  = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&") })
)

// Readable turns Slack's wire markup into text. A name that cannot be looked up stays an id.
func (c *Client) Readable(ctx context.Context, markup string) string {
	return entities().Replace(reference().ReplaceAllStringFunc(markup, func(match string) string {
		target, label, _ := strings.Cut(match[1:len(match)-1], "|")
		if id, ok := strings.CutPrefix(target, "@"); ok {
			if person, err := c.Person(ctx, id); err == nil {
				return fmt.Sprintf("@%s (%s)", person.Name, id)
			}
			return target
		}
		if id, ok := strings.CutPrefix(target, "#"); ok {
			return c.channelName(ctx, id, label)
		}
		if special, ok := strings.CutPrefix(target, "!"); ok {
			if slices.Contains([]string{"channel", "here", "everyone"}, special) {
				return "@" + special
			}
			return cmp.Or(label, "@"+special) // a user group or a date
		}
		// Slack makes links of bare domains, addresses and numbers.
		if _, typed, _ := strings.Cut(target, ":"); label == "" || label == target || label == strings.TrimPrefix(typed, "//") {
			return cmp.Or(label, target)
		}
		return fmt.Sprintf("%s (%s)", label, target)
	}))
}

// channelName keeps a private channel's name to those whom Slack shows it.
func (c *Client) channelName(ctx context.Context, id, label string) string {
	if label != "" {
		return "#" + label
	}
	if chat, err := c.Chat(ctx, id); err == nil && chat.public {
		return chat.Title
	}
	return "#" + id
}

// Author names who wrote a message.
func (c *Client) Author(ctx context.Context, m *Message) string {
	switch {
	case m.BotProfile != nil:
		return cmp.Or(m.Username, m.BotProfile.Name)
	case m.User != "":
		if person, err := c.Person(ctx, m.User); err == nil {
			return person.Name
		}
	}
	return cmp.Or(m.Username, m.User, "An app")
}

// Body returns a message's own words, in wire markup. Apps often put theirs in blocks
// or attachments, and leave only a summary in the text.
func Body(m *Message) string {
	if !FromApp(m) {
		return m.Text
	}
	parts := []string{cmp.Or(blockText(m.Blocks), m.Text)}
	for _, a := range m.Attachments {
		if !isShare(a) {
			parts = append(parts, attachmentText(a))
		}
	}
	return lines(parts...)
}

// Shared returns the messages that m passes on as "Name: text", and their files.
func (c *Client) Shared(ctx context.Context, m *Message) (text string, files []sdk.File) {
	for _, a := range m.Attachments {
		if isShare(a) {
			text = lines(text, cmp.Or(a.AuthorName, a.AuthorSubname, "Someone")+": "+c.Readable(ctx, attachmentText(a)))
			files = append(files, a.Files...)
		}
	}
	return text, files
}

func isShare(a sdk.Attachment) bool { return a.IsShare || a.IsMsgUnfurl }

func attachmentText(a sdk.Attachment) string {
	parts := []string{a.Pretext, a.Title, a.Text, blockText(a.Blocks)}
	for _, field := range a.Fields {
		parts = append(parts, field.Title+": "+field.Value)
	}
	return cmp.Or(lines(parts...), a.Fallback)
}

func blockText(blocks sdk.Blocks) string {
	var texts []*sdk.TextBlockObject
	for _, block := range blocks.BlockSet {
		switch block := block.(type) {
		case *sdk.MarkdownBlock:
			texts = append(texts, &sdk.TextBlockObject{Text: block.Text})
		case *sdk.HeaderBlock:
			texts = append(texts, block.Text)
		case *sdk.SectionBlock:
			texts = append(append(texts, block.Text), block.Fields...)
		}
	}
	var parts []string
	for _, text := range texts {
		if text != nil {
			parts = append(parts, text.Text)
		}
	}
	return lines(parts...)
}

// lines joins the parts that are not empty.
func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func clip(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
