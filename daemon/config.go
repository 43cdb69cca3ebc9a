package daemon

import (
	"cmp"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"errand/internal/config"
	"errand/internal/people"
	"errand/llm"
	"errand/platform/discord"
	"errand/platform/slack"
	"errand/platform/telegram"
)

// Config is the whole config file.
type Config struct {
	DataDir       string           `yaml:"data_dir" env:"BOT_DATA_DIR" path:"true"`
	Offline       bool             `yaml:"offline" env:"BOT_OFFLINE"`
	Timezone      string           `yaml:"timezone" env:"BOT_TIMEZONE"`
	LogLevel      string           `yaml:"log_level" env:"BOT_LOG_LEVEL"`
	LLM           llm.Config       `yaml:"llm"`
	Transcription llm.AudioConfig  `yaml:"transcription"`
	Speech        llm.SpeechConfig `yaml:"speech"`
	Gateways      Gateways         `yaml:"gateways"`
	Agents        []Agent          `yaml:"agents"`
	// MailDomains are the team's own.
	MailDomains []string `yaml:"mail_domains"`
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
	return c, err
}

// Validate checks the keys that belong to no block.
func (c Config) Validate() error {
	if _, ok := people.ParseZone(c.Timezone); !ok && c.Timezone != "" {
		return &config.KeyError{Key: "timezone", What: "is not a time zone", Fix: "use an IANA name, such as Europe/Berlin"}
	}
	if len(c.Agents) > 1 {
		return &config.KeyError{Key: "agents[1]", What: "is a second agent", Fix: "the bot has one"}
	}
	if _, err := c.logLevel(); err != nil {
		return &config.KeyError{Key: "log_level", What: "is not a level", Fix: "use debug, info, warn or error"}
	}
	return nil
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

// minSecretLength spares the stand-in keys of local servers, such as "ollama", which are ordinary words.
const minSecretLength = 9

func (c Config) scrubber() *strings.Replacer {
	var pairs []string
	for _, secret := range config.Secrets(c) {
		if len(secret) >= minSecretLength {
			pairs = append(pairs, secret, "[secret]")
		}
	}
	return strings.NewReplacer(pairs...)
}

// Scrubbed returns a writer that takes the config's secrets out of each write.
func (c Config) Scrubbed(w io.Writer) io.Writer { return scrubbed{w, c.scrubber()} }

type scrubbed struct {
	w     io.Writer
	scrub *strings.Replacer
}

func (s scrubbed) Write(data []byte) (int, error) {
	_, err := io.WriteString(s.w, s.scrub.Replace(string(data)))
	return len(data), err
}

// Logger returns the bot's logger, which never writes a secret of the config.
func (c Config) Logger(w io.Writer) *slog.Logger {
	level, _ := c.logLevel()
	return slog.New(slog.NewTextHandler(c.Scrubbed(w), &slog.HandlerOptions{Level: level}))
}
