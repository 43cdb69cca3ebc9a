// Package telegram is the Telegram Bot API client, and the skill that a bot token switches on.
package telegram

import (
	"errors"
	"net/url"
)

// Config is the gateways.telegram block.
type Config struct {
	Token  string   `yaml:"token" env:"TELEGRAM_BOT_TOKEN" secret:"true"`
	Owners []string `yaml:"owners"`
	Allow  []string `yaml:"allow"`
	// APIURL is the root of the Bot API, without /bot<token>.
	APIURL         string  `yaml:"api_url"`
	SendsPerSecond float64 `yaml:"sends_per_second"`
}

// Enabled reports whether a token is set.
func (c Config) Enabled() bool { return c.Token != "" }

// Validate leaves the token alone: a bad one stops this gateway, not the whole bot.
func (c Config) Validate() error {
	if c.SendsPerSecond < 0 {
		return errors.New("sends_per_second must not be negative")
	}
	if c.APIURL == "" {
		return nil
	}
	if root, err := url.Parse(c.APIURL); err != nil || root.Host == "" || root.Scheme != "http" && root.Scheme != "https" {
		return errors.New("api_url must be an address such as " + defaultAPIURL)
	}
	return nil
}
