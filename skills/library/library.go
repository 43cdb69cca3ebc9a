// Package library keeps the skills that are files: embedded packs, imports in the database, and
// folders on disk. It finds, imports, updates and exports them, holds what owners chose for each,
// and never runs one.
package library

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"sync"
	"time"

	"errand/internal/store"
	"errand/skills"
)

// Config is the library's part of the skills block.
type Config struct {
	Paths       []string `yaml:"paths" path:"true"`
	Include     []string `yaml:"include"` // ids, with * as a wildcard
	Exclude     []string `yaml:"exclude"`
	Sources     []string `yaml:"sources"` // the GitHub repositories to search
	GitHubToken string   `yaml:"github_token" env:"GITHUB_TOKEN" secret:"true"`
	APIURL      string   `yaml:"api_url"`
}

// A Vault encrypts skills' variables.
type Vault interface {
	Seal(label, secret string) ([]byte, error)
	Open(label string, sealed []byte) (string, error)
}

// Host is what the library needs from the program around it.
type Host struct {
	DB    *store.DB
	Vault Vault
	Packs []fs.FS
	// Private files, such as the config, are never part of a skill. Nor is the data folder.
	Private []string
	// Getenv can meet a skill's requires.env. No value of it ever reaches a skill.
	Getenv     func(string) string
	HasProgram func(name string) bool // nil: on PATH
	HasMCP     func(name string) bool // nil: there is none
	// ParseHost checks a host to be granted, as whatever runs the scripts spells it. nil: any text.
	ParseHost func(written string) (string, error)
	Offline   bool
	// Download fetches a URL that a model chose. nil: as any other URL.
	Download func(ctx context.Context, url string) (io.ReadCloser, error)
}

// A Library is safe for concurrent use.
type Library struct {
	config Config
	host   Host
	now    func() time.Time

	mu       sync.Mutex
	builtin  *shelf
	imported *shelf
	folders  []*folder
	version  int64
	choices  map[holder]choices
	lacking  map[need]bool
	checked  time.Time         // when lacking was last tried
	byID     map[string]*Entry // before include and exclude
	entries  []*Entry
}

// New touches neither the disk nor the database.
func New(config Config, host Host) *Library {
	if host.Getenv == nil {
		host.Getenv = func(string) string { return "" }
	}
	if host.HasProgram == nil {
		host.HasProgram = func(name string) bool {
			_, err := exec.LookPath(name)
			return err == nil
		}
	}
	if host.HasMCP == nil {
		host.HasMCP = func(string) bool { return false }
	}
	if host.ParseHost == nil {
		host.ParseHost = func(written string) (string, error) { return written, nil }
	}
	if host.Download == nil {
		host.Download = download
	}
	return &Library{config: config, host: host, now: time.Now}
}

// write commits a change, and has every process notice it.
func (l *Library) write(do func(*store.Tx) error) error {
	return l.host.DB.Write(func(tx *store.Tx) error {
		if err := do(tx); err != nil {
			return err
		}
		return tx.Exec(`UPDATE skill_version SET version = version + 1`)
	})
}

func problem(fix, format string, args ...any) error {
	return &skills.Problem{What: fmt.Sprintf(format, args...), Fix: fix}
}
