package sandbox

import (
	"context"
	"fmt"
	"os"
	"slices"

	"errand/internal/text"
	"errand/skills"
)

// HasProgram reports whether a job would find the program on its PATH.
func (s *Sandbox) HasProgram(name string) bool {
	switch s.Mode() {
	case Bubblewrap:
		return s.toolchain().find(name) != ""
	case Container:
		_, programs := s.askImage()
		return slices.Contains(programs, name)
	case Host:
		return installed(name)
	}
	return false
}

// Runtimes is a text that changes when jobs get another Python or Node, for which packages must be installed anew.
func (s *Sandbox) Runtimes() string {
	mode := s.Mode()
	if mode == Container {
		versions, _ := s.askImage()
		return fmt.Sprintln(mode, s.config.Image, versions)
	}
	files := realPaths([]string{s.toolchain().find("python3"), s.toolchain().find("node")})
	described := fmt.Sprintln(mode, files)
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			described += fmt.Sprintln(info.Size())
		}
	}
	return described
}

// Check runs a job, and looks for the runtimes that skills need most.
func (s *Sandbox) Check(ctx context.Context) []skills.Finding {
	mode := s.Mode()
	if mode == Disabled {
		return []skills.Finding{{What: "Scripts are switched off."}}
	}
	result, err := s.Run(ctx, Job{Command: []string{"/bin/sh", "-c", "command -v uv || python3 -c 'import ensurepip, venv'"}})
	if err != nil {
		return []skills.Finding{skills.Failed(err)}
	}
	findings := []skills.Finding{map[string]skills.Finding{
		Bubblewrap: {What: "Scripts run confined in bubblewrap."},
		Container:  {What: fmt.Sprintf("Scripts run confined in %s, in the image %s.", s.engine(), s.config.Image)},
		Host:       {Level: skills.Warning, What: "Scripts run unconfined, as the bot's user.", Fix: "Set skills.execution to sandbox."},
	}[mode]}
	warn := func(what, install string) {
		fix := "Install " + install + ", or add its folder to skills.programs."
		if mode == Container {
			fix = "Add " + install + " to the image."
		}
		findings = append(findings, skills.Finding{Level: skills.Warning, What: what, Fix: fix})
	}
	if !s.HasProgram("python3") {
		warn("Scripts have no Python.", "python3")
	} else if result.Exit != 0 {
		warn(fmt.Sprintf("Python packages cannot be installed (%s).", text.Clip(text.Line(result.Stderr), 200)), "python3-venv or uv")
	}
	if !s.HasProgram("node") || !s.HasProgram("npm") {
		warn("Scripts have no Node.js with npm.", "Node.js")
	}
	return findings
}
