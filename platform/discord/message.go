package discord

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"
)

// A Message is decoded here, since one component newer than discordgo fails its whole decoding.
type Message struct {
	ID          string                 `json:"id"`
	ChannelID   string                 `json:"channel_id"`
	GuildID     string                 `json:"guild_id"` // only in gateway events
	Type        discordgo.MessageType  `json:"type"`
	Flags       discordgo.MessageFlags `json:"flags"`
	Author      User                   `json:"author"`
	WebhookID   string                 `json:"webhook_id"`
	Timestamp   time.Time              `json:"timestamp"`
	Nonce       json.RawMessage        `json:"nonce"` // a string or a number
	Content     string                 `json:"content"`
	Mentions    []User                 `json:"mentions"`
	Attachments []Attachment           `json:"attachments"`
	Embeds      []embed                `json:"embeds"`
	Components  []component            `json:"components"`
	Stickers    []struct{}             `json:"sticker_items"`
	Poll        *struct{}              `json:"poll"`
	Reference   reference              `json:"message_reference"`
	Referenced  *Message               `json:"referenced_message"`
	Forwards    []struct {
		Message Message `json:"message"` // has no id or author
	} `json:"message_snapshots"`
}

// An Attachment is a file in a message. Its URL expires.
type Attachment struct {
	ID          string `json:"id"`
	Filename    string `json:"filename"`
	ContentType string `json:"content_type"`
	Size        int64  `json:"size"`
	URL         string `json:"url"`
	Voice       bool   `json:"-"`
}

type reference struct {
	MessageID       string `json:"message_id"`
	FailIfNotExists bool   `json:"fail_if_not_exists"`
}

type embed struct {
	Type        string                        `json:"type"`
	Title       string                        `json:"title"`
	Description string                        `json:"description"`
	Fields      []discordgo.MessageEmbedField `json:"fields"`
}

type component struct {
	Content    string      `json:"content"`
	Components []component `json:"components"`
}

// IsReply reports whether Reference names a message that this one answers.
func (m *Message) IsReply() bool {
	return m.Type == discordgo.MessageTypeReply && m.Reference.MessageID != ""
}

// IsNotice reports whether Discord wrote it, as for a pin or a new member.
func (m *Message) IsNotice() bool {
	switch m.Type {
	case discordgo.MessageTypeDefault, discordgo.MessageTypeReply,
		discordgo.MessageTypeChatInputCommand, discordgo.MessageTypeContextMenuCommand:
		return m.Author.System
	}
	return true
}

// FromBot is true of webhooks too.
func (m *Message) FromBot() bool { return m.Author.Bot || m.WebhookID != "" }

// Addresses reports whether it mentions a bot or that bot's own role, or replies to it.
func (m *Message) Addresses(guild *Guild, botID string) bool {
	return m.IsReply() && m.Referenced != nil && m.Referenced.Author.ID == botID ||
		slices.ContainsFunc(m.Mentions, func(u User) bool { return u.ID == botID }) ||
		slices.ContainsFunc(guild.Roles, func(r Role) bool {
			return r.Tags.BotID == botID && strings.Contains(m.Content, "<@&"+r.ID+">")
		})
}

// Files returns its attachments, and those of what it forwards.
func (m *Message) Files() []Attachment {
	files := slices.Clone(m.Attachments)
	for i := range files {
		files[i].Voice = m.Flags&discordgo.MessageFlagsIsVoiceMessage != 0
	}
	for _, forward := range m.Forwards {
		files = append(files, forward.Message.Files()...)
	}
	return files
}

// Unreadable names content that is neither text nor a file.
func (m *Message) Unreadable() string {
	switch {
	case len(m.Stickers) > 0:
		return "a sticker"
	case m.Poll != nil:
		return "a poll"
	}
	return ""
}

// Text returns the author's own words, made readable, without the mentions of the bot with this id.
func (m *Message) Text(guild *Guild, botID string) string {
	lines := []string{m.Content}
	// Bots write in cards. Under a person's message, a card is the preview of someone's page.
	if m.FromBot() || m.Author.ID == "" {
		for _, card := range m.Embeds {
			if card.Type == "rich" {
				lines = append(lines, card.Title, card.Description)
				for _, field := range card.Fields {
					lines = append(lines, field.Name+": "+field.Value)
				}
			}
		}
		lines = append(lines, textIn(m.Components)...)
	}
	return strings.TrimSpace(tagPattern().ReplaceAllStringFunc(JoinLines(lines...), func(tag string) string {
		return m.readable(tagPattern().FindStringSubmatch(tag), guild, botID)
	}))
}

// Forwarded returns what it passes on.
func (m *Message) Forwarded(guild *Guild) string {
	var lines []string
	for _, forward := range m.Forwards {
		lines = append(lines, forward.Message.Gist(guild))
	}
	return JoinLines(lines...)
}

// Gist stands for the whole message in a quote: its words, or else what it holds.
func (m *Message) Gist(guild *Guild) string {
	return cmp.Or(JoinLines(m.Text(guild, ""), m.Forwarded(guild)), m.extras())
}

func (m *Message) extras() string {
	var notes []string
	for _, file := range m.Files() {
		notes = append(notes, "[file: "+file.Filename+"]")
	}
	if what := m.Unreadable(); what != "" {
		notes = append(notes, "["+what+"]")
	}
	return strings.Join(notes, " ")
}

// JoinLines joins the lines that are not empty.
func JoinLines(lines ...string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func textIn(components []component) (lines []string) {
	for _, c := range components {
		lines = append(append(lines, c.Content), textIn(c.Components)...)
	}
	return lines
}

// tagPattern matches code too, so that tags inside code stay as they are.
var tagPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?s)```.*?```|`[^`]*`" +
		`|<(@!?|@&|#|t:)(\d+)(?::\w)?>( ?)` + // user, role, channel, time
		`|<a?(:\w+:)\d+>|<(/[\w -]+):\d+>|<(https?://[^\s>]+)>`) // emoji, command, link
})

func (m *Message) readable(match []string, guild *Guild, botID string) string {
	kind, id, space := match[1], match[2], match[3]
	switch kind {
	case "":
		return cmp.Or(match[4], match[5], match[6], match[0])
	case "#":
		channel, _ := guild.Channel(id)
		return "#" + cmp.Or(channel.Name, id) + space
	case "t:":
		seconds, _ := strconv.ParseInt(id, 10, 64)
		return time.Unix(seconds, 0).UTC().Format("2006-01-02 15:04 UTC") + space
	case "@&":
		role := guild.role(id)
		if botID != "" && role.Tags.BotID == botID {
			return ""
		}
		return "@" + cmp.Or(role.Name, id) + space
	}
	if id == botID {
		return ""
	}
	if at := slices.IndexFunc(m.Mentions, func(u User) bool { return u.ID == id }); at >= 0 {
		return "@" + m.Mentions[at].Name() + space
	}
	return "@" + id + space
}
