package discord

import (
	"cmp"
	"encoding/json"
	"time"

	"errand/internal/emulator"
)

type user struct {
	ID            snowflake `json:"id"`
	Username      string    `json:"username"`
	Discriminator string    `json:"discriminator"`
	GlobalName    string    `json:"global_name,omitempty"`
	Bot           bool      `json:"bot,omitempty"`

	blocksBot bool
}

func (u user) account() emulator.User {
	return emulator.User{ID: u.ID.String(), Name: cmp.Or(u.GlobalName, u.Username)}
}

type member struct {
	User     user        `json:"user"`
	Roles    []snowflake `json:"roles"`
	JoinedAt time.Time   `json:"joined_at"`
	TimedOut time.Time   `json:"communication_disabled_until,omitzero"`
}

type role struct {
	ID          snowflake  `json:"id"`
	Name        string     `json:"name"`
	Permissions Permission `json:"permissions,string"`
	Managed     bool       `json:"managed"`
	Tags        roleTags   `json:"tags,omitzero"`
}

type roleTags struct {
	BotID snowflake `json:"bot_id"`
}

type guild struct {
	ID      snowflake `json:"id"` // also that of the role @everyone
	Name    string    `json:"name"`
	OwnerID snowflake `json:"owner_id"`
	Roles   []role    `json:"roles"`

	members map[snowflake]*member
}

// Channel types.
const (
	textChannel   = 0
	directChannel = 1
	publicThread  = 11
	privateThread = 12
	forumChannel  = 15
)

type channel struct {
	ID            snowflake       `json:"id"`
	Type          int             `json:"type"`
	GuildID       snowflake       `json:"guild_id,omitempty"`
	ParentID      snowflake       `json:"parent_id,omitempty"`
	Name          string          `json:"name,omitempty"`
	LastMessageID snowflake       `json:"last_message_id,omitempty"`
	Overwrites    []overwrite     `json:"permission_overwrites,omitempty"`
	Recipients    []user          `json:"recipients,omitempty"`
	Thread        *threadMetadata `json:"thread_metadata,omitempty"`

	guild    *guild
	invited  []snowflake // of a private thread
	messages []*message  // oldest first
}

func (c *channel) room() emulator.Room {
	switch c.Type {
	case publicThread:
		return emulator.Room{Chat: c.ParentID.String(), Thread: c.ID.String()}
	case privateThread:
		return emulator.Room{Chat: c.ID.String(), Thread: c.ID.String()}
	}
	return emulator.Room{Chat: c.ID.String()}
}

func (c *channel) message(id snowflake) *message {
	for _, m := range c.messages {
		if m.ID == id {
			return m
		}
	}
	return nil
}

type threadMetadata struct {
	Archived bool `json:"archived"`
	Locked   bool `json:"locked"`
}

type overwrite struct {
	ID    snowflake  `json:"id"`
	Type  int        `json:"type"` // 0 for a role, 1 for a member
	Allow Permission `json:"allow,string"`
	Deny  Permission `json:"deny,string"`
}

// Message types and flags.
const (
	replyMessage   = 19
	starterMessage = 21

	suppressEmbeds = 1 << 2
	silent         = 1 << 12
	voiceMessage   = 1 << 13
	hasSnapshot    = 1 << 14
)

// A body is the part of a message that a forward copies.
type body struct {
	Type         int          `json:"type"`
	Content      string       `json:"content"`
	Timestamp    time.Time    `json:"timestamp"`
	Flags        int          `json:"flags"`
	Mentions     []user       `json:"mentions"`
	MentionRoles []snowflake  `json:"mention_roles"`
	Attachments  []attachment `json:"attachments"`
	Embeds       []Embed      `json:"embeds"`
	Components   []component  `json:"components"`
	Stickers     []sticker    `json:"sticker_items,omitempty"`
}

type message struct {
	body
	ID         snowflake       `json:"id"`
	ChannelID  snowflake       `json:"channel_id"`
	GuildID    snowflake       `json:"guild_id,omitempty"` // over the gateway only
	Author     user            `json:"author"`
	Nonce      string          `json:"nonce,omitempty"`
	Reference  *reference      `json:"message_reference,omitempty"`
	Referenced json.RawMessage `json:"referenced_message,omitempty"`
	Snapshots  []snapshot      `json:"message_snapshots,omitempty"`

	unresolved bool // referenced_message is left out
}

type snapshot struct {
	Message body `json:"message"`
}

type reference struct {
	Type      int       `json:"type"` // 1 for a forward
	ChannelID snowflake `json:"channel_id"`
	MessageID snowflake `json:"message_id"`
}

type attachment struct {
	ID          snowflake `json:"id"`
	Filename    string    `json:"filename"`
	Size        int       `json:"size"`
	URL         string    `json:"url"`
	ContentType string    `json:"content_type,omitempty"`
	Duration    float64   `json:"duration_secs,omitempty"`
	Waveform    []byte    `json:"waveform,omitempty"`
}

// An Embed is the card that a bot or a link adds to a message.
type Embed struct {
	Type        string `json:"type"` // "rich" from a bot
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
}

type component struct {
	Type       int         `json:"type"`
	Style      int         `json:"style,omitempty"`
	Label      string      `json:"label,omitempty"`
	CustomID   string      `json:"custom_id,omitempty"`
	Content    string      `json:"content,omitempty"`
	Components []component `json:"components,omitempty"`
}

type sticker struct {
	ID   snowflake `json:"id"`
	Name string    `json:"name"`
}

// encode panics on a value that JSON cannot hold, which is a mistake in this package.
func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// list keeps an empty slice from becoming null.
func list[T any](items []T) []T { return append([]T{}, items...) }
