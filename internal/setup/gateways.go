package setup

import (
	"os"

	"errand/platform/discord"
	"errand/platform/slack"
	"errand/platform/telegram"
	"errand/skills"
)

// An app is a chat service's credentials, and how to try them.
type app struct {
	name     string
	variable string
	keys     []string
	asks     []string
	skill    func(values []string) skills.Skill
}

func apps() []app {
	return []app{
		{"telegram", "TELEGRAM_BOT_TOKEN", []string{"token"}, []string{"Telegram bot token, from @BotFather"},
			func(v []string) skills.Skill { return telegram.Skill(telegram.New(telegram.Config{Token: v[0]}), nil) }},
		{"slack", "SLACK_BOT_TOKEN", []string{"bot_token", "app_token"}, []string{"Slack bot token, xoxb-…", "Slack app token, xapp-…"},
			func(v []string) skills.Skill {
				return slack.Skill(slack.New(slack.Config{BotToken: v[0], AppToken: v[1]}))
			}},
		{"discord", "DISCORD_BOT_TOKEN", []string{"token"}, []string{"Discord bot token"},
			func(v []string) skills.Skill { return discord.Skill(discord.New(discord.Config{Token: v[0]})) }},
	}
}

// gateways returns the gateways block.
func (d *dialogue) gateways(list []app) (string, error) {
	d.say("\nNow the chat apps; docs/ shows how to create each. Enter skips one, and with none the bot chats in the terminal.")
	block := ""
	for _, app := range list {
		if os.Getenv(app.variable) != "" {
			d.say("Using %s from the environment.", app.variable)
		} else {
			block += d.gateway(app)
		}
	}
	if block != "" {
		block = "gateways:\n" + block
	}
	// Input that ends here only skips the rest.
	return block, d.ctx.Err()
}

func (d *dialogue) gateway(app app) string {
	for {
		var values []string
		block := "  " + app.name + ":\n"
		for i, question := range app.asks {
			value := d.secret(question)
			if value == "" {
				return ""
			}
			values, block = append(values, value), block+entry("    ", app.keys[i], value)
		}
		if Print(d.out, app.name, app.skill(values).Check(d.ctx)...) == 0 || d.agrees("Keep it anyway?") {
			return block
		}
	}
}
