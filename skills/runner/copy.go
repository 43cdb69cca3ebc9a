package runner

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/sandbox"
)

const (
	// currentFiles is a link to the newest copy, so that an unconfined skill's folder has one name.
	currentFiles = "files"
	maxSkillSize = 256 << 20
)

// runnableCopy returns a copy of the skill's folder in which each script can be run by its name,
// which most published ones cannot, and the files in it. It is made anew when a file changes.
func (r *Runner) runnableCopy(skill Skill) (folder string, names []string, err error) {
	source, err := os.OpenRoot(skill.folder())
	if err != nil {
		return "", nil, &skills.Problem{What: fmt.Sprintf("The files of the skill %s cannot be read.", skill.ID), Fix: "Import it again.", Cause: err}
	}
	defer source.Close()
	var state strings.Builder
	var size int64
	err = fs.WalkDir(source.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == ".venv" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if size += info.Size(); size > maxSkillSize {
			return &skills.Problem{What: fmt.Sprintf("The skill %s is over the limit of %d MB.", skill.ID, maxSkillSize>>20), Fix: "Move its large files elsewhere."}
		}
		names = append(names, name)
		fmt.Fprintln(&state, name, info.Size(), info.Mode(), info.ModTime().UnixNano())
		return nil
	})
	if err != nil {
		return "", nil, err
	}
	folder, err = r.built(skill, currentFiles, skill.folder()+state.String(), func(into string) error {
		for _, name := range names {
			if err := copyRunnable(source, name, filepath.Join(into, name)); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && r.unconfined() {
		err = relink(folder, r.cache(skill, currentFiles))
	}
	return folder, names, err
}

func copyRunnable(source *os.Root, name, to string) error {
	content, err := source.ReadFile(name)
	if err != nil {
		return err
	}
	info, err := source.Stat(name)
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if content = withShebang(name, content); bytes.HasPrefix(content, []byte("#!")) || info.Mode()&0o100 != 0 {
		mode = 0o755
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, content, mode))
}

// interpreter goes by a file's extension.
func interpreter(name string) string {
	switch path.Ext(name) {
	case ".py":
		return "python3"
	case ".js", ".mjs", ".cjs":
		return "node"
	case ".ts", ".mts", ".cts":
		return "tsx"
	case ".sh", ".bash":
		return "bash"
	}
	return ""
}

// withShebang keeps a script's own first line, unless that would miss the skill's packages or fetch a runtime.
func withShebang(name string, content []byte) []byte {
	program, body := interpreter(name), bytes.TrimPrefix(content, []byte("\uFEFF"))
	line, rest, _ := bytes.Cut(body, []byte("\n"))
	shebang := ""
	if bytes.HasPrefix(line, []byte("#!")) {
		shebang, body = strings.TrimSpace(string(line)), rest
	}
	switch {
	case strings.Contains(shebang, "python"), strings.Contains(shebang, "uv run"):
		shebang = "#!/usr/bin/env python3"
	case shebang == "" && program == "":
		return content
	case shebang == "", program == "tsx" && !strings.Contains(shebang, "bun") && !strings.Contains(shebang, "deno"):
		shebang = "#!/usr/bin/env " + program
	}
	if strings.HasSuffix(shebang, "sh") {
		body = bytes.ReplaceAll(body, []byte("\r\n"), []byte("\n"))
	}
	return append([]byte(shebang+"\n"), body...)
}

// built returns the skill's folder of one kind for these inputs, building it if need be.
// The caller holds the skill's lock.
func (r *Runner) built(skill Skill, kind, inputs string, build func(folder string) error) (string, error) {
	folder := r.cache(skill, text.Head(fmt.Sprintf("%s-%x", kind, sha256.Sum256([]byte(inputs))), len(kind)+17))
	// The mark lies beside the folder, where an installer cannot forge it.
	if _, err := os.Stat(folder + ".done"); err == nil {
		return folder, nil
	}
	if err := errors.Join(sandbox.Remove(folder), os.Mkdir(folder, 0o755)); err != nil {
		return "", err
	}
	if err := build(folder); err != nil {
		_ = sandbox.Remove(folder)
		return "", err
	}
	entries, _ := os.ReadDir(r.cache(skill, ""))
	for _, entry := range entries {
		if old := r.cache(skill, entry.Name()); strings.HasPrefix(entry.Name(), kind+"-") && old != folder {
			_, _ = os.Remove(old+".done"), sandbox.Remove(old)
		}
	}
	return folder, os.WriteFile(folder+".done", nil, 0o600)
}

func relink(target, link string) error {
	if current, _ := os.Readlink(link); current == target {
		return nil
	}
	_ = os.Remove(link)
	return os.Symlink(target, link)
}
