// Package runner runs skills' scripts and the model's shell commands in the sandbox.
package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"errand/internal/store"
	"errand/skills"
	"errand/skills/sandbox"
)

const (
	skillPath    = "/skill"
	maxProposals = 3
	// slack lets a first run install its dependencies within the tool's time.
	slack = installTimeout + time.Minute
)

// A Skill is what a run needs of a written skill.
type Skill struct {
	ID        string
	Root, Dir string // its unpacked import, and its own folder in that
	Entry     string // an Oya tool's script, from Dir
	// Requirements are Python packages from its manifest; Packages, those that an owner added, as "pip:NAME" or "npm:NAME".
	Requirements, Packages []string
	Hosts                  []string
	Settings               json.RawMessage
	Variables              map[string]string
	Loosened               bool
}

// A Runner keeps workspaces and dependency caches under Dir.
type Runner struct {
	Sandbox *sandbox.Sandbox
	DB      *store.DB
	Dir     string
	// Skill resolves an id within the allowlist of the call's agent.
	Skill func(call *skills.Call, id string) (Skill, error)
	// Offline allows only the package indexes that the config names, and no granted host.
	Offline bool
}

func (r *Runner) onHost() bool { return r.Sandbox.Mode() == sandbox.Host }

// seen is the path at which a job finds a mounted folder.
func (r *Runner) seen(mount sandbox.Mount) string {
	if r.onHost() {
		return mount.From
	}
	return mount.To
}

// Directory returns the paths at which a script sees the skill's folder and its import's root.
func (r *Runner) Directory(s Skill) (dir, importRoot string) {
	importRoot = r.seen(sandbox.Mount{From: s.Root, To: skillPath})
	inner, _ := filepath.Rel(s.Root, s.Dir) // Dir lies in Root
	return path.Join(importRoot, filepath.ToSlash(inner)), importRoot
}

func (r *Runner) timeout() time.Duration { return r.Sandbox.Config().Timeout + slack }

// job has the skill's files, dependencies, values and hosts. A Skill without an ID gives a bare one.
func (r *Runner) job(ctx context.Context, s Skill) (job sandbox.Job, err error) {
	job = sandbox.Job{Env: map[string]string{"PYTHONDONTWRITEBYTECODE": "1"}, Secrets: s.Variables, Hosts: s.Hosts}
	if r.Offline {
		job.Hosts = nil
	}
	if s.ID == "" {
		return job, nil
	}
	job.Mounts = []sandbox.Mount{{From: s.Root, To: skillPath}}
	job.Env["SKILL_DIR"], _ = r.Directory(s)
	job.Env["SKILL_CONFIG_JSON"] = string(s.Settings)
	return job, r.addDependencies(ctx, s, &job)
}

// plan asks only for what could leave the sandbox. An Oya tool can be allowed for good, a command only for a task.
func (r *Runner) plan(s Skill, summary string, given skills.Detail, modelWritten bool) skills.Plan {
	plan := skills.Plan{Effect: skills.Send, Summary: summary, Details: []skills.Detail{given}}
	for _, detail := range []skills.Detail{
		{Label: "Skill", Value: s.ID},
		{Label: "It can reach", Value: strings.Join(s.Hosts, ", ")},
		{Label: "It gets", Value: strings.Join(slices.Sorted(maps.Keys(s.Variables)), ", ")},
	} {
		if detail.Value != "" {
			plan.Details = append(plan.Details, detail)
		}
	}
	switch {
	case r.onHost():
		plan.Summary, plan.Public = summary+", unconfined, on the bot's machine", true
	case len(s.Hosts)+len(s.Variables) == 0:
		plan.Effect, plan.Quiet = skills.Write, true
	case modelWritten:
		plan.Public, plan.Task, plan.Waived, plan.Destinations = true, true, s.Loosened, []string{"skill " + s.ID}
	default:
		plan.Waived, plan.Destinations = s.Loosened, append([]string{"skill " + s.ID}, s.Hosts...)
	}
	return plan
}

// report words a run for the model, and proposes what would let the next one get further.
func report(s Skill, ran sandbox.Result) (result skills.Result) {
	lines := []string{strings.TrimRight(ran.Stdout, "\n")}
	if stderr := strings.TrimSpace(ran.Stderr); stderr != "" {
		lines = append(lines, "[stderr]\n"+stderr)
	}
	switch {
	case ran.Limit != "":
		lines = append(lines, "[Stopped at its "+ran.Limit+".]")
	case ran.Exit != 0:
		lines = append(lines, fmt.Sprintf("[Exit status %d.]", ran.Exit))
	}
	if len(ran.Blocked) > 0 {
		lines = append(lines, "[Blocked hosts: "+strings.Join(ran.Blocked, ", ")+". Only a skill that an owner has granted a host can reach it.]")
	}
	result.Text = strings.TrimSpace(strings.Join(lines, "\n"))
	if s.ID == "" {
		return result
	}
	type needed struct {
		SkillID  string   `json:"skill_id"`
		Host     string   `json:"host,omitempty"`
		Packages []string `json:"packages,omitempty"`
	}
	propose := func(tool string, need needed) {
		if arguments, _ := json.Marshal(need); len(result.Proposes) < maxProposals {
			result.Proposes = append(result.Proposes, skills.Proposal{Tool: tool, Arguments: arguments})
		}
	}
	if missing := missingPackage(ran.Stderr + ran.Stdout); missing != "" && !slices.Contains(s.Packages, missing) {
		propose("skill_add_packages", needed{SkillID: s.ID, Packages: []string{missing}})
	}
	for _, host := range ran.Blocked {
		propose("skill_grant", needed{SkillID: s.ID, Host: host})
	}
	return result
}

var missingModule = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`No module named '(\w+)|Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)`)
})

// missingPackage guesses the package behind a failed import.
func missingPackage(output string) string {
	match := missingModule().FindStringSubmatch(output)
	switch {
	case match == nil:
		return ""
	case match[2] != "":
		return "npm:" + match[2]
	}
	for _, pair := range strings.Fields(`PIL=pillow bs4=beautifulsoup4 cv2=opencv-python-headless dateutil=python-dateutil docx=python-docx
		dotenv=python-dotenv fitz=pymupdf jwt=pyjwt pptx=python-pptx sklearn=scikit-learn skimage=scikit-image yaml=pyyaml`) {
		if name, ok := strings.CutPrefix(pair, match[1]+"="); ok {
			return "pip:" + name
		}
	}
	return "pip:" + match[1]
}
