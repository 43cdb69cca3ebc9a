package slack

import (
	"errors"
	"net/url"
)

// Config is the block gateways.slack.
type Config struct {
	BotToken       string   `yaml:"bot_token" env:"SLACK_BOT_TOKEN" secret:"true"`
	AppToken       string   `yaml:"app_token" env:"SLACK_APP_TOKEN" secret:"true"`
	UserToken      string   `yaml:"user_token" env:"SLACK_USER_TOKEN" secret:"true"` // optional, for search
	Owners         []string `yaml:"owners"`
	Allow          []string `yaml:"allow"`
	APIURL         string   `yaml:"api_url"`
	SendsPerSecond float64  `yaml:"sends_per_second"`
}

// Enabled is true with either required token, so that a missing one is reported.
func (c Config) Enabled() bool { return c.BotToken != "" || c.AppToken != "" }

// Validate leaves the tokens to Run and Check: a bad one must not stop the other gateways.
func (c Config) Validate() error {
	if c.SendsPerSecond < 0 {
		return errors.New("sends_per_second must not be negative")
	}
	root, err := url.Parse(c.APIURL)
	if c.APIURL != "" && (err != nil || root.Host == "" || root.Scheme != "http" && root.Scheme != "https") {
		return errors.New("api_url must be the root of the Web API, such as https://slack.com/api/")
	}
	return nil
}
