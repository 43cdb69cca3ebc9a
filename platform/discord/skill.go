package discord

import "errand/skills"

// Skill reads and posts in Discord for the person who asks.
func Skill(c *Client) skills.Skill {
	skill := skills.Skill{
		ID:          Name,
		Description: "read and post in Discord",
		Tier:        skills.Platform,
		Check:       c.check,
		Tools: []skills.Tool{
			skills.NewTool(skills.Def[sendArgs]{
				Name:        "discord_send",
				Description: "Post in a Discord channel, thread or direct chat. Not needed to answer in this chat.",
				Effect:      skills.Send,
				Prepare:     c.planSend,
				Run:         c.runSend,
				Lookup:      c.lookUpSend,
			}),
			skills.NewTool(skills.Def[readArgs]{
				Name:        "discord_read",
				Description: "Read the latest messages of a Discord channel or thread.",
				Effect:      skills.Read,
				Run:         c.read,
			}),
			skills.NewTool(skills.Def[listArgs]{
				Name:        "discord_list_channels",
				Description: "List the Discord channels and active threads that can be read from here.",
				Effect:      skills.Read,
				Run:         c.listChannels,
			}),
		},
	}
	if !c.config.Enabled() {
		skill.Off = "Set DISCORD_BOT_TOKEN, or gateways.discord.token."
	}
	return skill
}
