package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/foreign"
	"errand/skills/sandbox"
)

const (
	fileMarker = "A2ABASEAI_FILE:"
	maxFiles   = 20
)

type input = map[string]json.RawMessage

func encode(args input) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(args) // they came as JSON
	return strings.TrimSpace(encoded.String())
}

// OyaTool returns the tool that runs a skill's entry script. Without parameters it takes any object.
func (r *Runner) OyaTool(skillID, name, description string, parameters json.RawMessage) skills.Tool {
	schema := foreign.NewDocument(parameters).Arguments(func() *foreign.Source { return foreign.Loosely[*foreign.Source](parameters) })
	return schema.Tool(skills.Def[input]{
		Name: name, Description: description, Effect: skills.Send, Timeout: r.timeLimit(),
		Prepare: func(_ context.Context, call *skills.Call, args input) (skills.Plan, error) {
			skill, err := r.find(call, skillID)
			if err != nil {
				return skills.Plan{}, err
			}
			plan, granted := r.plan(skill, "Run "+name+" of the skill "+skill.ID, skills.Detail{Label: "Arguments", Value: encode(args)})
			if granted {
				plan.Destinations = append([]string{skills.SkillDestination(skill.ID)}, slices.Sorted(slices.Values(skill.Hosts))...)
			}
			return plan, nil
		},
		Run: func(ctx context.Context, call *skills.Call, args input) (skills.Result, error) {
			skill, err := r.find(call, skillID)
			if err != nil {
				return skills.Result{}, err
			}
			return r.runEntry(ctx, call, skill, args)
		},
	})
}

func (r *Runner) runEntry(ctx context.Context, call *skills.Call, skill Skill, args input) (skills.Result, error) {
	job, skillFiles, err := r.job(ctx, skill)
	if err != nil {
		return skills.Result{}, err
	}
	entry, err := entryOf(skill, skillFiles)
	if err != nil {
		return skills.Result{}, err
	}
	w, err := newWorkspace(r.cache(skill, "run-"+text.RandomHex(12)))
	defer func() { _ = sandbox.Remove(w.folder) }()
	if err != nil {
		return skills.Result{}, err
	}
	modules, err := unpack(skillFiles, w.work.From)
	if err != nil {
		return skills.Result{}, err
	}
	for i, folder := range modules {
		modules[i] = path.Join(r.seen(w.work), folder)
	}
	job.Workspace, job.Temp, job.Command = w.work.From, w.temp.From, []string{"./" + entry}
	job.Env["PYTHONPATH"], job.Env["SKILL_DIR"] = strings.Join(modules, ":"), r.seen(w.work)
	addInput(job.Env, args)
	run, err := r.Sandbox.Run(ctx, job)
	if err != nil {
		return skills.Result{}, err
	}

	var produced []string
	run.Stdout, produced = cutFileLines(run.Stdout)
	result := r.report(skill, run)
	for _, name := range produced[:min(len(produced), maxFiles)] {
		if file, err := r.saveProduced(ctx, call, w, name); err != nil {
			result.Text += fmt.Sprintf("\n%s was not attached: %v", text.Clip(name, 200), err)
		} else {
			result.Text, result.Files = result.Text+"\n"+attached(file), append(result.Files, file)
		}
	}
	if len(produced) > maxFiles {
		result.Text += fmt.Sprintf("\nFiles after the first %d were not attached.", maxFiles)
	}
	return result, nil
}

func entryOf(skill Skill, folder string) (string, error) {
	for _, name := range []string{skill.Entry, "scripts/main.py", "script.py"} {
		if info, err := os.Stat(filepath.Join(folder, name)); filepath.IsLocal(name) && err == nil && !info.IsDir() {
			return name, nil
		}
	}
	return "", &skills.Problem{What: fmt.Sprintf("The skill %s has no script to run.", skill.ID), Fix: "Give it an entry_point, scripts/main.py or script.py."}
}

// shipped is the time on each file of a run's copy, which tells it from those that the run writes.
func shipped() time.Time { return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC) }

// unpack makes a run's writable copy, and returns scripts and the folders under it.
func unpack(from, to string) (modules []string, err error) {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return nil, err
	}
	err = fs.WalkDir(os.DirFS(to), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && strings.HasPrefix(name+"/", "scripts/") {
			modules = append(modules, name)
		}
		return os.Chtimes(filepath.Join(to, name), shipped(), shipped())
	})
	return append(modules, "."), err
}

func addInput(env map[string]string, args input) {
	for name, value := range args {
		if bytes.Equal(value, []byte("null")) {
			continue
		}
		plain := string(value)
		_ = json.Unmarshal(value, &plain) // anything but a string stays JSON
		env["INPUT_"+strings.Map(variableLetter, strings.ToUpper(name))] = plain
	}
	env["INPUT_JSON"] = encode(args)
}

func variableLetter(letter rune) rune {
	if sandbox.ValidVariable("_" + string(letter)) {
		return letter
	}
	return '_'
}

func cutFileLines(stdout string) (rest string, names []string) {
	var kept strings.Builder
	for line := range strings.Lines(stdout) {
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), fileMarker); !ok {
			kept.WriteString(line)
		} else if name = strings.TrimSpace(name); len(names) <= maxFiles && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return kept.String(), names
}

func (r *Runner) saveProduced(ctx context.Context, call *skills.Call, w workspace, name string) (skills.File, error) {
	content, err := r.open(w, name)
	if err != nil {
		return skills.File{}, err
	}
	defer content.Close()
	if info, err := content.Stat(); err != nil || info.ModTime().Equal(shipped()) {
		return skills.File{}, &skills.Problem{What: "This run did not write it.", Cause: err}
	}
	return call.Files.Save(ctx, path.Base(name), "", content)
}
