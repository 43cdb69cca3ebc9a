// Package runner gives the model a shell, and runs skills' scripts with their dependencies, in the sandbox.
package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"errand/internal/store"
	"errand/skills"
	"errand/skills/sandbox"
)

// A Skill is what a script runs with.
type Skill struct {
	ID string
	// Root is the unpacked import on disk. Dir is the skill's folder in it, absolute or from Root.
	Root, Dir    string
	Entry        string   // an Oya tool's script, from Dir
	Requirements []string // for pip
	Packages     []string // approved later, each pip:NAME or npm:NAME
	Hosts        []string
	Settings     json.RawMessage
	Variables    map[string]string
	Plain        []string // the Variables that are no secrets, and so stay in the output
	Loosened     bool     // an owner has chosen that its commands need not ask
}

func (s Skill) granted() bool { return len(s.Hosts)+len(s.Variables) > 0 }

// folder is where the skill lies on disk.
func (s Skill) folder() string {
	if filepath.IsAbs(s.Dir) {
		return s.Dir
	}
	return filepath.Join(s.Root, s.Dir)
}

// A Runner is safe for concurrent use, also by several processes with one Dir.
type Runner struct {
	Sandbox *sandbox.Sandbox
	DB      *store.DB
	Dir     string // for workspaces and dependency caches
	// Skill finds a skill that the call may use.
	Skill func(call *skills.Call, id string) (Skill, error)
	// Offline allows no granted host, and only the package indexes that the config names.
	Offline bool
}

const skillsPath = "/skills"

// Directory returns where a command sees the skill's folder and the import that holds it.
func (r *Runner) Directory(skill Skill) (dir, importRoot string) {
	if r.unconfined() {
		return r.cache(skill, currentFiles), skill.Root
	}
	importRoot = path.Join(skillsPath, skill.ID)
	inner, _ := filepath.Rel(skill.Root, skill.folder())
	return path.Join(importRoot, inner), importRoot
}

func (r *Runner) unconfined() bool { return r.Sandbox.Mode() == sandbox.Host }

// local is a path in Dir. It is absolute, because jobs start in other folders.
func (r *Runner) local(parts ...string) string {
	dir, _ := filepath.Abs(r.Dir)
	return filepath.Join(dir, filepath.Join(parts...))
}

// cache is a path in the folder that the library deletes with the skill.
func (r *Runner) cache(skill Skill, name string) string { return r.local("skills", skill.ID, name) }

// find returns the zero Skill for no id.
func (r *Runner) find(call *skills.Call, id string) (Skill, error) {
	if r.Sandbox.Mode() == sandbox.Disabled {
		return Skill{}, sandbox.ErrDisabled
	}
	if id == "" {
		return Skill{}, nil
	}
	skill, err := r.Skill(call, id)
	if err != nil {
		return Skill{}, err
	}
	if r.Offline {
		skill.Hosts = nil
	}
	return skill, checkID(skill.ID)
}

func checkID(id string) error {
	if !filepath.IsLocal(id) || id == "." || strings.ContainsAny(id, "/:") {
		return &skills.Problem{What: fmt.Sprintf("%q is not a skill's id.", id)}
	}
	return nil
}

// timeLimit leaves a tool's first run the time to install its Python and its Node packages.
func (r *Runner) timeLimit() time.Duration {
	return r.Sandbox.Config().Timeout + 2*installTimeout + time.Minute
}

// job returns a job with all that belongs to the skill, and the runnable copy of its folder.
func (r *Runner) job(ctx context.Context, skill Skill) (job sandbox.Job, files string, err error) {
	job = sandbox.Job{Env: map[string]string{}, Secrets: map[string]string{}, Hosts: skill.Hosts}
	if skill.ID == "" {
		return job, "", nil
	}
	unlock, err := lock(ctx, r.cache(skill, ""))
	if err != nil {
		return job, "", err
	}
	defer unlock()
	files, names, err := r.runnableCopy(skill)
	if err != nil {
		return job, "", err
	}
	dir, importRoot := r.Directory(skill)
	job.Mounts = []sandbox.Mount{{From: skill.Root, To: importRoot}, {From: files, To: dir}}
	job.Env["SKILL_DIR"], job.Env["SKILL_CONFIG_JSON"] = dir, "{}"
	if len(skill.Settings) > 0 {
		job.Env["SKILL_CONFIG_JSON"] = string(skill.Settings)
	}
	needs, err := declared(skill, files, names)
	if err == nil {
		err = r.provide(ctx, skill, needs, &job)
	}
	for name, value := range skill.Variables {
		if slices.Contains(skill.Plain, name) {
			job.Env[name] = value
		} else {
			job.Secrets[name] = value
		}
	}
	return job, files, err
}

// lock creates a folder and holds it against other goroutines and processes.
func lock(ctx context.Context, folder string) (unlock func(), err error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	file := flock.New(filepath.Join(folder, "lock"))
	if _, err := file.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = file.Unlock() }, nil
}

// plan fills in what follows from the mode and the skill's grants. It reports whether the run is confined and has any.
func (r *Runner) plan(skill Skill, summary string, what skills.Detail) (plan skills.Plan, granted bool) {
	plan = skills.Plan{Effect: skills.Send, Summary: summary, Details: []skills.Detail{what}}
	list := func(label string, values []string) {
		if len(values) > 0 {
			plan.Details = append(plan.Details, skills.Detail{Label: label, Value: strings.Join(values, ", ")})
		}
	}
	list("Variables", slices.Sorted(maps.Keys(skill.Variables)))
	switch {
	case r.unconfined():
		plan.Public = true
		list("Runs", []string{"unconfined, with the bot's own files and network"})
	case !skill.granted():
		plan.Effect, plan.Quiet = skills.Write, true
	default:
		plan.Waived, granted = skill.Loosened, true
		list("Hosts", slices.Sorted(slices.Values(skill.Hosts)))
	}
	return plan, granted
}
