package telegram

import (
	"strings"
	"time"

	"errand/gateways"
	"errand/internal/markdown"
)

const (
	name                  = "telegram"
	defaultSendsPerSecond = 30
)

// Traits gives Telegram's limits, with the pace that the config sets.
func (c *Client) Traits() gateways.Traits {
	speed := max(1, c.config.SendsPerSecond/defaultSendsPerSecond)
	return gateways.Traits{
		Name: name, Dialect: markdown.Telegram, CommandPrefix: "/",
		MaxUpload: maxUpload, SendsPerSecond: c.config.SendsPerSecond,
		ChatPace: func(chat string) (time.Duration, int) {
			interval := time.Second
			if isGroup(chat) {
				interval = 3500 * time.Millisecond // With the burst, that is 20 in any minute.
			}
			return time.Duration(float64(interval) / speed), 3
		},
	}
}

// isGroup tells by the id: a direct chat has its user's, which is positive.
func isGroup(chat string) bool { return strings.HasPrefix(chat, "-") }
