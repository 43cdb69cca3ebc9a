package discord

import (
	"crypto/rand"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"errand/internal/emulator"
)

// Extras are what only a Discord message can have.
type Extras struct {
	Type       int  // of a notice, such as 6 for a pin
	FromBot    bool // the author is another bot
	Sticker    bool
	Embeds     []Embed
	Container  string // text inside component types that are newer than discordgo
	Unresolved bool   // a reply that comes without the message that it answers
}

// Say implements emulator.Service.
func (s *Server) Say(room emulator.Room, by emulator.User, post emulator.Post) string {
	return s.SayWith(room, by, post, Extras{})
}

// SayWith is Say with Extras.
func (s *Server) SayWith(room emulator.Room, by emulator.User, post emulator.Post, extras Extras) string {
	defer s.lock()()
	c := s.channel(room)
	m := s.compose(c, by, post)
	m.Author.Bot, m.Embeds, m.unresolved = extras.FromBot, extras.Embeds, extras.Unresolved
	if extras.Type != 0 {
		m.Type = extras.Type
	}
	if extras.Sticker {
		m.Stickers = []sticker{{ID: s.nextID(), Name: "Wave"}}
	}
	if extras.Container != "" {
		m.Components = []component{{Type: 17, Components: []component{{Type: 10, Content: extras.Container}}}}
	}
	s.post(c, m, false)
	return m.ID.String()
}

var mentionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<@([!&]?)(\d+)>`) })

func (s *Server) compose(c *channel, by emulator.User, post emulator.Post) *message {
	m := &message{ID: s.nextID(), Author: s.users[parseID(by.ID)]}
	m.Content = strings.TrimSpace(post.Text)
	if post.Mention {
		m.Content = strings.TrimSpace("<@" + s.bot.ID.String() + "> " + post.Text)
	}
	for _, match := range mentionPattern().FindAllStringSubmatch(m.Content, -1) {
		id := parseID(match[2])
		if u, known := s.users[id]; known {
			m.Mentions = append(m.Mentions, u)
		} else if match[1] == "&" {
			m.MentionRoles = append(m.MentionRoles, id)
		}
	}
	if post.ReplyTo != "" {
		m.Type, m.Reference = replyMessage, &reference{ChannelID: c.ID, MessageID: parseID(post.ReplyTo)}
	}
	for _, file := range post.Files {
		m.Attachments = append(m.Attachments, s.keep(file))
		if file.Voice {
			m.Flags |= voiceMessage
		}
	}
	if post.Forwarded != "" {
		m.Snapshots = []snapshot{{body{Content: post.Forwarded, Timestamp: s.now(), Attachments: m.Attachments, Flags: m.Flags}}}
		m.Reference = &reference{Type: 1, ChannelID: s.nextID(), MessageID: s.nextID()}
		m.Type, m.Attachments, m.Flags = 0, nil, hasSnapshot
	}
	return m
}

// Reword edits a user's message.
func (s *Server) Reword(room emulator.Room, id, text string) {
	defer s.lock()()
	c := s.channel(room)
	m := c.message(parseID(id))
	m.Content = text
	s.board.Edit(room.Chat, id, func(shown *emulator.Message) { shown.Text = text })
	s.dispatchMessage("MESSAGE_UPDATE", c, m)
}

// post publishes a message and shows it on the board.
func (s *Server) post(c *channel, m *message, pings bool) {
	s.publish(c, m)
	shown := emulator.Message{ID: m.ID.String(), Room: c.room(), From: m.Author.account(), Bot: m.Author.ID == s.bot.ID}
	if m.Type == replyMessage {
		shown.ReplyTo = m.Reference.MessageID.String()
	}
	for _, a := range m.Attachments {
		shown.Files = append(shown.Files, emulator.File{Name: a.Filename, MIME: a.ContentType, Data: s.files[a.ID], Voice: m.Flags&voiceMessage != 0})
	}
	show(&shown, m, pings)
	s.board.Add(shown)
}

var markupPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?m)```|`.+`|\\*\\S.*\\*|\\b_\\S.*_\\b|~~.+~~|\\[.+\\]\\(.+\\)|^#{1,3} |^> ")
})

// show copies what an edit can change. Discord has no switch for markup: text is styled if it holds some.
func show(shown *emulator.Message, m *message, pings bool) {
	shown.Text, shown.Styled, shown.Pings = m.Content, markupPattern().MatchString(m.Content), shown.Pings || pings
	shown.Buttons = nil
	for _, row := range m.Components {
		for _, button := range row.Components {
			if button.CustomID != "" {
				shown.Buttons = append(shown.Buttons, emulator.Button{Label: button.Label, Value: button.CustomID})
			}
		}
	}
}

func (s *Server) publish(c *channel, m *message) {
	m.ChannelID, m.Timestamp = c.ID, m.ID.time()
	c.messages, c.LastMessageID = append(c.messages, m), m.ID
	if c.Thread != nil && c.Thread.Archived {
		c.Thread.Archived = false
		s.announceChannel(c, "UPDATE")
	}
	s.dispatchMessage("MESSAGE_CREATE", c, m)
}

// render gives a message as the bot gets it: with fresh links, and with content only if it may see that.
func (s *Server) render(c *channel, stored *message, contentIntent bool) message {
	m := s.renderAlone(c, stored, contentIntent)
	if m.Reference != nil && m.Reference.Type == 0 && !m.unresolved {
		m.Referenced = json.RawMessage("null")
		if source := s.channels[m.Reference.ChannelID]; source != nil {
			if earlier := source.message(m.Reference.MessageID); earlier != nil {
				m.Referenced = encode(s.renderAlone(source, earlier, contentIntent))
			}
		}
	}
	return m
}

func (s *Server) renderAlone(c *channel, stored *message, contentIntent bool) message {
	m := *stored
	if !contentIntent && c.guild != nil && m.Author.ID != s.bot.ID && !slices.Contains(m.Mentions, s.bot) {
		m.Content, m.Attachments, m.Embeds, m.Components, m.Snapshots = "", nil, nil, nil, nil
	}
	m.body, m.Snapshots = s.renderBody(c, m.body), slices.Clone(m.Snapshots)
	for i := range m.Snapshots {
		m.Snapshots[i].Message = s.renderBody(c, m.Snapshots[i].Message)
	}
	return m
}

func (s *Server) renderBody(c *channel, b body) body {
	b.Mentions, b.MentionRoles = list(b.Mentions), list(b.MentionRoles)
	b.Attachments, b.Embeds, b.Components = list(b.Attachments), list(b.Embeds), list(b.Components)
	for i, a := range b.Attachments {
		b.Attachments[i].URL = s.link(c, a)
	}
	return b
}

// A click waits for the bot's first response.
type click struct {
	token    string
	value    string
	answered bool
}

type interaction struct {
	ID            snowflake  `json:"id"`
	ApplicationID snowflake  `json:"application_id"`
	Type          int        `json:"type"`
	Token         string     `json:"token"`
	GuildID       snowflake  `json:"guild_id,omitempty"`
	ChannelID     snowflake  `json:"channel_id"`
	Channel       *channel   `json:"channel"`
	Member        *member    `json:"member,omitempty"` // in a guild
	User          *user      `json:"user,omitempty"`   // elsewhere
	Message       message    `json:"message"`
	Data          buttonData `json:"data"`
}

type buttonData struct {
	ComponentType int    `json:"component_type"`
	CustomID      string `json:"custom_id"`
}

// Click implements emulator.Service. A click is lost if the bot is not connected.
func (s *Server) Click(on emulator.Message, by emulator.User, label string) {
	defer s.lock()()
	at := slices.IndexFunc(on.Buttons, func(b emulator.Button) bool { return b.Label == label })
	c := s.channel(on.Room)
	m := c.message(parseID(on.ID))
	if at < 0 || m == nil {
		s.board.Violate("message %s has no button %q", on.ID, label)
		return
	}
	if s.options.InteractionsURL != "" {
		return
	}
	event := interaction{
		ID: s.nextID(), ApplicationID: s.bot.ID, Type: 3, Token: "aW50ZXJhY3Rpb246" + rand.Text(),
		GuildID: c.GuildID, ChannelID: c.ID, Channel: c, Message: s.render(c, m, true),
		Data: buttonData{ComponentType: 2, CustomID: on.Buttons[at].Value},
	}
	if c.guild != nil {
		event.Member = c.guild.members[parseID(by.ID)]
	} else {
		event.User = &c.Recipients[0]
	}
	s.clicks[event.ID] = &click{token: event.Token, value: event.Data.CustomID}
	for session := range s.sessions {
		session.dispatch("INTERACTION_CREATE", event)
	}
}
