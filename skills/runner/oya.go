package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"errand/skills"
	"errand/skills/sandbox"
)

const (
	fileMarker = "A2ABASEAI_FILE:"
	maxFiles   = 10
)

// OyaTool is a tool that runs the skill's entry script.
func (r *Runner) OyaTool(skillID, name, description string, parameters json.RawMessage) skills.Tool {
	return skills.NewTool(skills.Def[json.RawMessage]{
		Name: name, Description: description, Effect: skills.Send, Timeout: r.timeout(), Schema: func() json.RawMessage { return parameters },
		Prepare: func(_ context.Context, call *skills.Call, in json.RawMessage) (skills.Plan, error) {
			s, err := r.resolve(call, skillID)
			return r.plan(s, "Run "+name, skills.Detail{Label: "Arguments", Value: string(in)}, false), err
		},
		Run: func(ctx context.Context, call *skills.Call, in json.RawMessage) (skills.Result, error) {
			s, err := r.resolve(call, skillID)
			if err != nil {
				return skills.Result{}, err
			}
			return r.runEntry(ctx, call, s, in)
		},
	})
}

// runEntry runs it in a writable copy of the package, which ends with the run.
func (r *Runner) runEntry(ctx context.Context, call *skills.Call, s Skill, in json.RawMessage) (skills.Result, error) {
	job, err := r.job(ctx, s)
	if err != nil {
		return skills.Result{}, err
	}
	folder := filepath.Join(r.Dir, "runs", call.Key)
	job.Workspace, job.Temp = filepath.Join(folder, "work"), filepath.Join(folder, "tmp")
	defer func() { _ = sandbox.Remove(folder) }() // at worst it stays in the cache
	if err := errors.Join(sandbox.Remove(folder), os.MkdirAll(job.Temp, 0o700), os.CopyFS(job.Workspace, os.DirFS(s.Dir))); err != nil {
		return skills.Result{}, err
	}
	work, temp := r.seen(sandbox.Mount{From: job.Workspace, To: sandbox.WorkspacePath}), r.seen(sandbox.Mount{From: job.Temp, To: "/tmp"})
	imports := []string{work}
	err = fs.WalkDir(os.DirFS(job.Workspace), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (name == "scripts" || strings.HasPrefix(name, "scripts/")) {
			imports = append(imports, path.Join(work, name))
		}
		// An old time tells the package's own files from those that this run writes.
		return errors.Join(err, os.Chtimes(filepath.Join(job.Workspace, name), time.Time{}, time.Unix(1, 0)))
	})
	if err != nil {
		return skills.Result{}, err
	}
	job.Env["PYTHONPATH"], job.Env["TMPDIR"], job.Command = strings.Join(imports, ":"), temp, commandFor(job.Workspace, s.Entry)
	addInput(job.Env, in)
	ran, err := r.Sandbox.Run(ctx, job)
	if err != nil {
		return skills.Result{}, err
	}

	var printed strings.Builder
	var produced []skills.File
	for line := range strings.Lines(ran.Stdout) {
		name, marked := strings.CutPrefix(strings.TrimSpace(line), fileMarker)
		if !marked {
			printed.WriteString(line)
			continue
		}
		from, name := job.Workspace, strings.TrimPrefix(strings.TrimSpace(name), work+"/")
		if inTemp, ok := strings.CutPrefix(name, temp+"/"); ok {
			from, name = job.Temp, inTemp
		}
		file, err := take(ctx, call, from, name, func(info fs.FileInfo) bool { return info.ModTime().Unix() > 1 && len(produced) < maxFiles })
		if err != nil {
			fmt.Fprintf(&printed, "[Not sent: %v A run can send %d.]\n", err, maxFiles)
			continue
		}
		produced = append(produced, file)
		fmt.Fprintf(&printed, "[Sent %s to the chat (handle %s).]\n", file.Name, file.Handle)
	}
	ran.Stdout = printed.String()
	result := report(s, ran)
	result.Files = produced
	return result, nil
}

// addInput sets INPUT_JSON, and INPUT_<NAME> for each argument.
func addInput(env map[string]string, in json.RawMessage) {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(in, &arguments) // it has passed as an object
	for key, raw := range arguments {
		value := string(raw)
		_ = json.Unmarshal(raw, &value) // what is no string stays JSON
		if name := "INPUT_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_")); sandbox.ValidVariable(name) && string(raw) != "null" {
			env[name] = value
		}
	}
	env["INPUT_JSON"] = string(in)
}

// commandFor goes by the extension where there is no shebang, and for Python and TypeScript,
// whose shebang would pass over the skill's own packages.
func commandFor(folder, entry string) []string {
	script := "./" + entry
	switch path.Ext(entry) {
	case ".py":
		return []string{"python3", script}
	case ".ts", ".mts":
		return []string{"tsx", script}
	}
	content, _ := os.ReadFile(filepath.Join(folder, entry)) // a missing one fails in the run
	first, _, _ := strings.Cut(string(content), "\n")
	if interpreter, ok := strings.CutPrefix(first, "#!"); ok {
		return append(strings.Fields(interpreter), script)
	}
	if extension := path.Ext(entry); extension == ".js" || extension == ".mjs" || extension == ".cjs" {
		return []string{"node", script}
	}
	return []string{"sh", script}
}
