package slack

import (
	"encoding/json"
	"slices"

	"errand/internal/emulator"
)

type user struct {
	ID       string  `json:"id"`
	Team     string  `json:"team_id"`
	Handle   string  `json:"name"`
	RealName string  `json:"real_name"`
	Zone     string  `json:"tz,omitempty"`
	Bot      bool    `json:"is_bot"`
	Guest    bool    `json:"is_restricted"`
	Deleted  bool    `json:"deleted"`
	Profile  profile `json:"profile"`
}

type profile struct {
	RealName    string `json:"real_name"`
	DisplayName string `json:"display_name"`
	Email       string `json:"email,omitempty"`
}

type channel struct {
	ID      string `json:"id"`
	Name    string `json:"name,omitempty"`
	Private bool   `json:"is_private,omitempty"`
	IM      bool   `json:"is_im"`
	MPIM    bool   `json:"is_mpim"`
	Shared  bool   `json:"is_ext_shared"`
	User    string `json:"user,omitempty"` // the other side of an IM

	members  []string
	messages []*message // replies too, oldest first
}

// A kind is one sort of conversation, as lists, scopes and events each name it.
type kind struct{ list, scope, event string }

func kinds() []kind {
	return []kind{
		{"im", "im", "im"}, {"mpim", "mpim", "mpim"},
		{"private_channel", "groups", "group"}, {"public_channel", "channels", "channel"},
	}
}

func (c *channel) kind() kind {
	return kinds()[slices.Index([]bool{c.IM, c.MPIM, c.Private, true}, true)]
}

func (c *channel) public() bool         { return !c.IM && !c.Private }
func (c *channel) has(user string) bool { return slices.Contains(c.members, user) }

func (c *channel) message(ts string) *message {
	return find(c.messages, func(m *message) bool { return m.TS == ts })
}

type message struct {
	Type        string          `json:"type"`
	Subtype     string          `json:"subtype,omitempty"`
	TS          string          `json:"ts"`
	User        string          `json:"user,omitempty"`
	BotID       string          `json:"bot_id,omitempty"`
	Username    string          `json:"username,omitempty"`
	Text        string          `json:"text"`
	ThreadTS    string          `json:"thread_ts,omitempty"` // a parent has its own ts here
	ParentUser  string          `json:"parent_user_id,omitempty"`
	ReplyCount  int             `json:"reply_count,omitempty"`
	LatestReply string          `json:"latest_reply,omitempty"`
	Edited      *edit           `json:"edited,omitempty"`
	Blocks      json.RawMessage `json:"blocks,omitempty"`
	Attachments []attachment    `json:"attachments,omitempty"`
	Files       []*file         `json:"files,omitempty"`
	Metadata    *metadata       `json:"metadata,omitempty"`

	reactions []string
}

// thread is empty for a top-level message.
func (m *message) thread() string {
	if m.ThreadTS == m.TS {
		return ""
	}
	return m.ThreadTS
}

type edit struct {
	User string `json:"user"`
	TS   string `json:"ts"`
}

type attachment struct {
	Author string `json:"author_name,omitempty"`
	Title  string `json:"title,omitempty"`
	Text   string `json:"text"`
	Share  bool   `json:"is_share,omitempty"`
	Unfurl bool   `json:"is_msg_unfurl,omitempty"`
}

type metadata struct {
	Type    string          `json:"event_type"`
	Payload json.RawMessage `json:"event_payload,omitempty"`
}

func (s *Server) user(id string) *user {
	return find(s.users, func(u *user) bool { return u.ID == id })
}

func (s *Server) channel(id string) *channel {
	return find(s.channels, func(c *channel) bool { return c.ID == id })
}

func (s *Server) direct(with string) *channel {
	c := find(s.channels, func(c *channel) bool { return c.User == with })
	if c == nil {
		c = &channel{ID: s.newID("D"), IM: true, User: with, members: []string{BotUserID, with}}
		s.channels = append(s.channels, c)
	}
	return c
}

// publish gives a message its ts, shows it and tells the app, which hears its own messages too.
func (s *Server) publish(c *channel, m *message, shown emulator.Message) {
	m.Type, m.TS = "message", s.newTS()
	if parent := c.message(m.ThreadTS); parent != nil {
		m.ParentUser = parent.User
		parent.ThreadTS, parent.LatestReply = parent.TS, m.TS
		parent.ReplyCount++
	}
	c.messages = append(c.messages, m)
	s.raise(c, event{message: *m})
	s.raiseMention(c, m)

	shown.ID, shown.Room = m.TS, emulator.Room{Chat: c.ID, Thread: m.ThreadTS}
	if shown.Bot = m.BotID == botID; shown.Bot {
		shown.From = emulator.User{ID: BotUserID, Name: BotName}
	}
	for _, f := range m.Files {
		shown.Files = append(shown.Files, emulator.File{Name: f.Name, MIME: f.MIME, Data: f.data, Voice: f.Subtype != ""})
	}
	s.board.Add(shown)
}

func (s *Server) raiseChange(c *channel, m *message) {
	s.raise(c, event{message: message{Type: "message", Subtype: "message_changed", TS: s.newTS()}, Changed: m})
}

func (s *Server) remove(c *channel, m *message) {
	c.messages = slices.DeleteFunc(c.messages, func(other *message) bool { return other == m })
	if m.ReplyCount > 0 {
		c.messages = append(c.messages, &message{
			Type: "message", Subtype: "tombstone", User: "USLACKBOT", Text: "This message was deleted.",
			TS: m.TS, ThreadTS: m.TS, ReplyCount: m.ReplyCount, LatestReply: m.LatestReply,
		})
		slices.SortFunc(c.messages, byTS)
	}
	s.raise(c, event{message: message{Type: "message", Subtype: "message_deleted", TS: s.newTS()}, DeletedTS: m.TS})
	s.board.Delete(c.ID, m.TS)
}
