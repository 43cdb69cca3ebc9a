package discord

import (
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"
)

const (
	view          = discordgo.PermissionViewChannel
	sendVoiceNote = 1 << 46 // newer than discordgo
	everything    = ^int64(0)
)

// permissions returns what a member may do in a channel. For a private thread, they must be in it too.
// discordgo's own version lets overwrites bind an administrator, and knows neither threads nor time-outs.
func (g *Guild) permissions(member *Member, channel Channel) int64 {
	channel, known := g.governing(channel)
	if member == nil || !known {
		return 0
	}
	granted := g.role(g.ID).Permissions
	for _, id := range member.Roles {
		granted |= g.role(id).Permissions
	}
	if granted&discordgo.PermissionAdministrator != 0 || member.User.ID != "" && member.User.ID == g.OwnerID {
		return everything
	}
	for _, holders := range [][]string{{g.ID}, member.Roles, {member.User.ID}} {
		var allow, deny int64
		for _, overwrite := range channel.Overwrites {
			if slices.Contains(holders, overwrite.ID) {
				allow, deny = allow|overwrite.Allow, deny|overwrite.Deny
			}
		}
		granted = granted&^deny | allow
	}
	if member.TimedOutUntil.After(time.Now()) {
		granted &= view | discordgo.PermissionReadMessageHistory
	}
	return granted
}

// governing returns the channel whose overwrites count: for a thread, its parent.
func (g *Guild) governing(channel Channel) (Channel, bool) {
	if channel.IsThread() {
		return g.Channel(channel.ParentID)
	}
	return channel, true
}

// isOpen reports whether the whole guild can read a channel: @everyone can, and no role or member is shut out.
func (g *Guild) isOpen(channel Channel) bool {
	governing, _ := g.governing(channel)
	return !channel.isPrivateThread() && has(g.permissions(&Member{}, channel), toRead(channel)) &&
		!slices.ContainsFunc(governing.Overwrites, func(o discordgo.PermissionOverwrite) bool { return o.Deny&toRead(channel) != 0 })
}

func toRead(channel Channel) int64 { return toEnter(channel) | discordgo.PermissionReadMessageHistory }

func toPost(channel Channel) int64 {
	if channel.IsThread() {
		return view | discordgo.PermissionSendMessagesInThreads
	}
	return toEnter(channel) | discordgo.PermissionSendMessages
}

func toEnter(channel Channel) int64 {
	if channel.Type == discordgo.ChannelTypeGuildVoice || channel.Type == discordgo.ChannelTypeGuildStageVoice {
		return view | discordgo.PermissionVoiceConnect
	}
	return view
}

func has(granted, wanted int64) bool { return granted&wanted == wanted }
