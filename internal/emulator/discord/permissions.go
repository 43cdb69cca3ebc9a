package discord

import "slices"

// A Permission is a set of permission bits.
type Permission uint64

// The permissions that the emulator acts on.
const (
	Administrator   Permission = 1 << 3
	View            Permission = 1 << 10
	Send            Permission = 1 << 11
	Attach          Permission = 1 << 15
	History         Permission = 1 << 16
	MentionEveryone Permission = 1 << 17
	SendInThreads   Permission = 1 << 38
	SendVoice       Permission = 1 << 46

	everyoneDefault = View | Send | Attach | History | MentionEveryone | SendInThreads | SendVoice
)

func (s *Server) botMay(c *channel, want Permission) bool { return s.botPermissions(c)&want == want }

func (s *Server) botPermissions(c *channel) Permission {
	if c.guild == nil {
		return everyoneDefault &^ MentionEveryone
	}
	bot := c.guild.members[s.bot.ID]
	if bot == nil || c.Type == privateThread && !slices.Contains(c.invited, s.bot.ID) {
		return 0
	}
	if c.Thread != nil {
		c = s.channels[c.ParentID]
	}
	var granted Permission
	for _, r := range c.guild.Roles {
		if r.ID == c.guild.ID || slices.Contains(bot.Roles, r.ID) {
			granted |= r.Permissions
		}
	}
	if granted&Administrator != 0 {
		return ^Permission(0)
	}
	for _, layer := range [][]snowflake{{c.guild.ID}, bot.Roles, {s.bot.ID}} {
		var allow, deny Permission
		for _, o := range c.Overwrites {
			if slices.Contains(layer, o.ID) {
				allow, deny = allow|o.Allow, deny|o.Deny
			}
		}
		granted = granted&^deny | allow
	}
	if granted&View == 0 {
		return 0
	}
	return granted
}
