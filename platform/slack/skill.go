package slack

import "errand/skills"

// Skill reads, searches and posts in Slack for the person who asks.
func Skill(c *Client) skills.Skill {
	skill := skills.Skill{
		ID: Name, Description: "read, search and post in Slack", Tier: skills.Platform, Check: c.check,
		Instructions: "Your answer reaches the current chat by itself; slack_send is for other channels and people. " +
			"A message's ts names its thread.",
		Tools: []skills.Tool{
			skills.NewTool(skills.Def[sendArgs]{
				Name: "slack_send", Description: "Post as the bot in a Slack channel, thread or person's direct chat.",
				Effect: skills.Send, Timeout: transferTimeout, Run: c.runSend, Prepare: c.planSend, Lookup: c.lookUpSend,
			}),
			skills.NewTool(skills.Def[readArgs]{
				Name: "slack_read", Description: "Read the latest messages of a Slack channel or thread.",
				Effect: skills.Read, Run: c.runRead,
			}),
			skills.NewTool(skills.Def[listArgs]{
				Name: "slack_list_channels", Description: "List the asker's Slack channels that may be read here.",
				Effect: skills.Read, Run: c.runList,
			}),
			skills.NewTool(skills.Def[searchArgs]{
				Name: "slack_search", Description: "Search Slack messages, newest first.",
				Effect: skills.Read, Run: c.runSearch,
			}),
		},
	}
	if !c.config.Enabled() {
		skill.Off = "Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or bot_token and app_token under gateways.slack."
	}
	return skill
}
