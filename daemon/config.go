package daemon

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"errand/internal/budget"
	"errand/internal/config"
	"errand/internal/egress"
	"errand/internal/people"
	"errand/internal/routines"
	"errand/llm"
	"errand/platform/discord"
	"errand/platform/slack"
	"errand/platform/telegram"
	"errand/skills/core/contacts"
	"errand/skills/core/web"
	"errand/skills/mcp"
	"errand/skills/openapi"
)

// Config is the whole config file.
type Config struct {
	DataDir       string            `yaml:"data_dir" env:"BOT_DATA_DIR" path:"true"`
	Offline       bool              `yaml:"offline" env:"BOT_OFFLINE"`
	Timezone      string            `yaml:"timezone" env:"BOT_TIMEZONE"`
	LogLevel      string            `yaml:"log_level" env:"BOT_LOG_LEVEL"`
	LLM           llm.Config        `yaml:"llm"`
	Embeddings    llm.AudioConfig   `yaml:"embeddings"`
	Transcription llm.AudioConfig   `yaml:"transcription"`
	Speech        llm.SpeechConfig  `yaml:"speech"`
	Gateways      Gateways          `yaml:"gateways"`
	Platform      Platform          `yaml:"platform"`
	HTTP          egress.Config     `yaml:"http"`
	People        []contacts.Entry  `yaml:"people"`
	PublicURL     string            `yaml:"public_url" env:"BOT_PUBLIC_URL"`
	Console       Console           `yaml:"console"`
	Skills        Skills            `yaml:"skills"`
	MCP           []mcp.Config      `yaml:"mcp"`
	OpenAPI       []openapi.Config  `yaml:"openapi"`
	Routines      []routines.Config `yaml:"routines"`
	Budgets       budget.Config     `yaml:"budgets"`
	Search        web.SearchConfig  `yaml:"search"`
	Agents        []Agent           `yaml:"agents"`
	// MailDomains are the team's own.
	MailDomains []string `yaml:"mail_domains"`

	file string // which no script may read
}

// Gateways has a block for each chat app.
type Gateways struct {
	Telegram telegram.Config `yaml:"telegram"`
	Slack    slack.Config    `yaml:"slack"`
	Discord  discord.Config  `yaml:"discord"`
}

// LoadConfig reads a config file, or the environment alone if path is empty.
func LoadConfig(path string) (Config, error) {
	var c Config
	err := config.Load(path, os.Getenv, &c)
	if path != "" && err == nil {
		c.file, err = filepath.Abs(path)
	}
	return c, err
}

// Validate checks the keys that belong to no block.
func (c Config) Validate() error {
	if _, ok := people.ParseZone(c.Timezone); !ok && c.Timezone != "" {
		return &config.KeyError{Key: "timezone", What: "is not a time zone", Fix: "use an IANA name, such as Europe/Berlin"}
	}
	if address, err := url.Parse(c.PublicURL); c.PublicURL != "" && (err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http") {
		return &config.KeyError{Key: "public_url", What: "is not a web address", Fix: "use one like https://bot.example.com"}
	}
	if _, err := c.logLevel(); err != nil {
		return &config.KeyError{Key: "log_level", What: "is not a level", Fix: "use debug, info, warn or error"}
	}
	for i, routine := range c.Routines {
		if slices.ContainsFunc(c.Routines[:i], func(earlier routines.Config) bool { return earlier.Name == routine.Name }) {
			return &config.KeyError{Key: fmt.Sprintf("routines[%d].name", i), What: "is that of an earlier routine", Fix: "choose another"}
		}
	}
	return c.validateAgents()
}

func (c Config) logLevel() (level slog.Level, err error) {
	err = level.UnmarshalText([]byte(cmp.Or(c.LogLevel, "info")))
	return level, err
}

// zone falls back to the machine's own, by its IANA name, which services need.
func (c Config) zone() *time.Location {
	link, _ := os.Readlink("/etc/localtime")
	_, machine, _ := strings.Cut(link, "zoneinfo/")
	for _, name := range []string{c.Timezone, os.Getenv("TZ"), machine} {
		if zone, ok := people.ParseZone(name); ok {
			return zone
		}
	}
	return time.UTC
}

func (c Config) dataDir() (string, error) {
	if c.DataDir != "" {
		return c.DataDir, nil
	}
	if data := os.Getenv("XDG_DATA_HOME"); data != "" {
		return filepath.Join(data, "errand"), nil
	}
	home, err := os.UserHomeDir()
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Application Support", "errand"), err
	}
	return filepath.Join(home, ".local", "share", "errand"), err
}

// Logger returns the bot's logger, which never writes a secret of the config.
func (c Config) Logger(w io.Writer) *slog.Logger {
	level, _ := c.logLevel()
	return slog.New(slog.NewTextHandler(c.Scrubbed(w), &slog.HandlerOptions{Level: level}))
}
