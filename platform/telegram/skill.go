package telegram

import (
	"context"

	"errand/gateways"
	"errand/skills"
)

// A Log holds the messages that the gateway has stored. Telegram gives a bot no history,
// and polling from here would take updates away from the gateway.
type Log interface {
	// Chats returns the newest event of each known chat, newest first.
	Chats(ctx context.Context, gateway string) ([]gateways.Event, error)
	// Recent returns a chat's last messages, oldest first.
	Recent(ctx context.Context, gateway, chat string, limit int) ([]gateways.Event, error)
}

type toolkit struct {
	client *Client
	log    Log
}

// Skill sends to Telegram chats and reads them, as far as the asker could.
func Skill(client *Client, log Log) skills.Skill {
	kit := toolkit{client, log}
	skill := skills.Skill{
		ID: name, Tier: skills.Platform, Description: "read and post in Telegram",
		Instructions: "Your answer reaches the current chat by itself: use telegram_send only for another chat. " +
			"telegram_read_updates has only what people wrote since the bot joined, and none of the bot's own messages.",
		Tools: []skills.Tool{kit.sendTool(), kit.readTool()},
		Check: client.check,
	}
	if !client.config.Enabled() {
		skill.Off = setToken
	}
	return skill
}
