package daemon

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"

	"errand/docs"
	"errand/internal/egress"
	"errand/llm"
	"errand/skills"
	"errand/skills/library"
	"errand/skills/manage"
	"errand/skills/mcp"
	"errand/skills/openapi"
	"errand/skills/pack"
	"errand/skills/runner"
	"errand/skills/sandbox"
)

// Skills is the config's block for written skills and their scripts.
type Skills struct {
	Library library.Config `yaml:",inline"`
	Sandbox sandbox.Config `yaml:",inline"`
}

// addOns opens the library and the sandbox, and returns the skills that come with them and from MCP and OpenAPI.
func (b *Bot) addOns(extensions []Extension) []skills.Skill {
	c, cache := b.config, b.cacheDir()
	packs := []fs.FS{pack.Files, docs.Guide}
	for _, extension := range extensions {
		packs = append(packs, extension.Packs...)
	}
	var private []string
	if c.file != "" {
		private = []string{c.file}
	}
	b.sandbox = sandbox.New(c.Skills.Sandbox, cache, append(private, b.db.Dir())...)
	b.runner = &runner.Runner{Sandbox: b.sandbox, DB: b.db, Dir: cache, Skill: b.runnable, Offline: c.Offline}
	b.library = library.New(c.Skills.Library, library.Host{
		DB: b.db, Vault: b.vault, Packs: packs, Private: private, Offline: c.Offline,
		HasProgram: b.sandbox.HasProgram, ParseHost: sandbox.ParseHost, Download: b.download,
		HasMCP: func(name string) bool {
			return slices.ContainsFunc(c.MCP, func(server mcp.Config) bool { return server.Name == name })
		},
	})

	list := []skills.Skill{b.runner.Shell(), manage.Skill(b.library)}
	for _, server := range c.MCP {
		list = append(list, mcp.Skill(server, b.sandbox, filepath.Join(b.db.Dir(), "mcp")))
	}
	for _, api := range c.OpenAPI {
		list = append(list, openapi.Skill(api))
	}
	return list
}

// download fetches an archive from an address that the model chose, through the guard and without credentials.
func (b *Bot) download(ctx context.Context, address string) (io.ReadCloser, error) {
	response, err := egress.New(egress.Config{AllowPrivate: b.config.HTTP.AllowPrivate}).Do(ctx, &skills.Call{}, egress.Request{URL: address})
	if err != nil {
		return nil, err
	}
	if response.Status != http.StatusOK {
		return nil, &skills.Problem{What: fmt.Sprintf("That address answered %d.", response.Status), Fix: "Check it, or upload the file."}
	}
	return io.NopCloser(bytes.NewReader(response.Body)), nil
}

// Library returns the written skills.
func (b *Bot) Library() *library.Library { return b.library }

// Sandbox returns what runs their scripts.
func (b *Bot) Sandbox() *sandbox.Sandbox { return b.sandbox }

// CreateSkill has the model write a skill. It stores nothing.
func (b *Bot) CreateSkill(ctx context.Context, description string) (*library.Batch, error) {
	if !b.config.LLM.Enabled() {
		return nil, ErrNoModel
	}
	return manage.Create(ctx, llm.New(b.config.LLM), b.library, description)
}
