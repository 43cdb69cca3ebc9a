package discord

import (
	"cmp"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"errand/gateways"
)

// A User is the account of a person or a bot.
type User struct {
	ID         string `json:"id"`
	Username   string `json:"username"`
	GlobalName string `json:"global_name"`
	Bot        bool   `json:"bot"`
	System     bool   `json:"system"`
}

// Name is what Discord shows for the user.
func (u User) Name() string { return cmp.Or(u.GlobalName, u.Username) }

// A Member is a user in one guild.
type Member struct {
	User          User      `json:"user"`
	Nick          string    `json:"nick"`
	Roles         []string  `json:"roles"`
	TimedOutUntil time.Time `json:"communication_disabled_until"`
}

// A Role is a named set of permissions. That of @everyone has the guild's id.
type Role struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Permissions int64  `json:"permissions,string"`
	Tags        struct {
		BotID string `json:"bot_id"` // set on the role that Discord manages for a bot
	} `json:"tags"`
}

// A Guild is what users call a server. The zero Guild stands for direct chats.
type Guild struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	OwnerID  string    `json:"owner_id"`
	Roles    []Role    `json:"roles"`
	Channels []Channel `json:"channels"` // with the active threads
}

// Channel finds a channel or an active thread.
func (g *Guild) Channel(id string) (Channel, bool) {
	if at := slices.IndexFunc(g.Channels, func(c Channel) bool { return c.ID == id }); at >= 0 {
		return g.Channels[at], true
	}
	return Channel{}, false
}

func (g *Guild) role(id string) Role {
	if at := slices.IndexFunc(g.Roles, func(r Role) bool { return r.ID == id }); at >= 0 {
		return g.Roles[at]
	}
	return Role{}
}

// A Channel is a guild's channel, a thread or a direct chat.
type Channel struct {
	ID            string                          `json:"id"`
	Type          discordgo.ChannelType           `json:"type"`
	GuildID       string                          `json:"guild_id"`
	ParentID      string                          `json:"parent_id"`
	Name          string                          `json:"name"`
	LastMessageID string                          `json:"last_message_id"`
	Overwrites    []discordgo.PermissionOverwrite `json:"permission_overwrites"`
	Recipients    []User                          `json:"recipients"`
}

// DirectChat returns the direct chat with this id.
func DirectChat(id string) Channel { return Channel{ID: id, Type: discordgo.ChannelTypeDM} }

// IsDirect reports whether it is a chat of one person with the bot.
func (c Channel) IsDirect() bool { return c.Type == discordgo.ChannelTypeDM }

// IsThread is true of forum posts too.
func (c Channel) IsThread() bool {
	return c.isPrivateThread() || c.Type == discordgo.ChannelTypeGuildPublicThread || c.Type == discordgo.ChannelTypeGuildNewsThread
}

// IsForum reports whether it holds only threads.
func (c Channel) IsForum() bool {
	return c.Type == discordgo.ChannelTypeGuildForum || c.Type == discordgo.ChannelTypeGuildMedia
}

// HasMessages is false of forums, categories and directories.
func (c Channel) HasMessages() bool {
	return !c.IsForum() && c.Type != discordgo.ChannelTypeGuildCategory && c.Type != discordgo.ChannelTypeGuildDirectory
}

func (c Channel) isPrivateThread() bool { return c.Type == discordgo.ChannelTypeGuildPrivateThread }

// Place makes a private thread a chat of its own, since it has fewer readers than its channel.
func (c Channel) Place() gateways.Place {
	switch {
	case c.isPrivateThread():
		return gateways.Place{Gateway: Name, Chat: c.ID, Thread: c.ID}
	case c.IsThread():
		return gateways.Place{Gateway: Name, Chat: c.ParentID, Thread: c.ID}
	}
	return gateways.Place{Gateway: Name, Chat: c.ID}
}

// ChannelID is the channel that holds a place's messages.
func ChannelID(place gateways.Place) string { return cmp.Or(place.Thread, place.Chat) }
