package mcp

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"errand/skills"
	"errand/skills/foreign"
	"errand/skills/sandbox"
)

type server struct {
	Config
	box    *sandbox.Sandbox
	folder string
	scrub  func() *strings.Replacer

	mu      sync.Mutex
	link    *link // the newest
	closed  bool
	catalog catalog
}

// Skill returns the server's skill, which connects when its tools are first needed.
// A program keeps its state and packages in a folder of its name under stateDir. A URL needs neither that nor box.
func Skill(config Config, box *sandbox.Sandbox, stateDir string) skills.Skill {
	s := &server{Config: config, box: box, folder: filepath.Join(stateDir, config.Name)}
	s.scrub = sync.OnceValue(func() *strings.Replacer { return foreign.Scrubber(config.secrets()) })
	skill := config.Skill("the " + config.Name + " MCP server")
	skill.Discover, skill.Close, skill.Check = s.discover, s.close, s.check
	if config.URL == "" && s.mode() == sandbox.Disabled {
		skill.Off = "Set its execution to sandbox."
	}
	return skill
}

func (s *server) check(ctx context.Context) []skills.Finding {
	l, err := s.connect(ctx)
	if err != nil {
		return []skills.Finding{skills.Failed(err)}
	}
	found, err := s.list(ctx, l)
	if err != nil {
		return []skills.Finding{skills.Failed(err)}
	}
	findings := []skills.Finding{{What: fmt.Sprintf("The MCP server %s has %d tools.", s.Name, len(found.tools))}}
	if s.URL == "" && s.mode() == sandbox.Host {
		findings = append(findings, skills.Finding{
			Level: skills.Warning, What: s.Name + " runs unconfined, and can read the bot's config and data.",
			Fix: "Set its execution to sandbox, and grant it hosts and folders.",
		})
	}
	return append(findings, s.StrayEffects(found.names)...)
}

// problem words a failure of the server as a whole.
func (s *server) problem(what, fix string) *skills.Problem {
	return &skills.Problem{What: s.scrub().Replace(fmt.Sprintf("The MCP server %s %s.", s.Name, strings.TrimSuffix(what, "."))), Fix: fix}
}
