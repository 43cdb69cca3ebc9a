// Package discord is the client for Discord's API, and the skill that reads and posts through it.
package discord

import (
	"errors"
	"net/url"
)

// Name is that of the gateway and of the skill.
const Name = "discord"

// Config is the block gateways.discord.
type Config struct {
	Token          string   `yaml:"token" env:"DISCORD_BOT_TOKEN" secret:"true"`
	Owners         []string `yaml:"owners"`
	Allow          []string `yaml:"allow"`
	APIURL         string   `yaml:"api_url"` // replaces https://discord.com
	SendsPerSecond float64  `yaml:"sends_per_second"`
}

// Enabled reports whether a token is set.
func (c Config) Enabled() bool { return c.Token != "" }

// Validate refuses values that cannot work.
func (c Config) Validate() error {
	if c.SendsPerSecond < 0 {
		return errors.New("sends_per_second must not be negative")
	}
	if root, err := url.Parse(c.APIURL); c.APIURL != "" && (err != nil || root.Host == "" || root.Scheme != "http" && root.Scheme != "https") {
		return errors.New("api_url must be an address such as https://discord.com")
	}
	return nil
}
