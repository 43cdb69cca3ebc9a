package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"errand/internal/files"
	"errand/internal/text"
	"errand/skills"
	"errand/skills/sandbox"
)

// chatFiles keeps uploads out of the working folder, from which interpreters load modules.
const chatFiles = "files"

// A workspace is a job's working folder and its /tmp. Jobs write there, so the daemon
// goes in only through os.Root.
type workspace struct {
	folder     string
	work, temp sandbox.Mount
}

func newWorkspace(folder string) (workspace, error) {
	w := workspace{
		folder: folder,
		work:   sandbox.Mount{From: filepath.Join(folder, "work"), To: sandbox.WorkspacePath},
		temp:   sandbox.Mount{From: filepath.Join(folder, "tmp"), To: "/tmp"},
	}
	return w, errors.Join(os.MkdirAll(w.work.From, 0o700), os.MkdirAll(w.temp.From, 0o700))
}

// workspaces is the folder of a conversation's workspaces.
func (r *Runner) workspaces(call *skills.Call) string {
	return r.local("workspaces", strconv.FormatInt(call.Conversation, 10))
}

// workspaceName gives a skill with hosts or variables a workspace of its own,
// where no other run can leave code that an approved command would load.
func workspaceName(skill Skill) string {
	if skill.granted() {
		return "skill-" + skill.ID
	}
	return "common"
}

// enter locks one of the conversation's workspaces, and adds the chat's files that it has not had yet.
// It returns a sentence for each that had to take another name.
func (r *Runner) enter(ctx context.Context, call *skills.Call, name string) (w workspace, renamed []string, leave func(), err error) {
	folder := filepath.Join(r.workspaces(call), name)
	if leave, err = lock(ctx, folder); err != nil {
		return w, nil, nil, err
	}
	if w, err = newWorkspace(folder); err == nil {
		renamed, err = w.receive(files.Folder{DB: r.DB, Conversation: call.Conversation})
	}
	if err != nil {
		leave()
	}
	return w, renamed, leave, err
}

// receive copies each file once, so what a command changes or deletes stays so.
func (w workspace) receive(chat files.Folder) (renamed []string, err error) {
	all, err := chat.List()
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(w.work.From)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, file := range all {
		if _, err := os.Stat(w.receipt(file)); err == nil {
			continue
		}
		if info, err := root.Lstat(chatFiles); err != nil || !info.IsDir() {
			_, _ = root.Remove(chatFiles), root.Mkdir(chatFiles, 0o755) // create reports a failure
		}
		name, err := create(root, path.Join(chatFiles, file.Name), files.Content(chat.DB, file))
		if err == nil {
			err = w.noteReceived(file)
		}
		if err != nil {
			return nil, err
		}
		if path.Base(name) != file.Name {
			renamed = append(renamed, fmt.Sprintf("The chat's newer %s is in the workspace as %s.", file.Name, name))
		}
	}
	return renamed, nil
}

func (w workspace) receipt(file skills.File) string {
	return filepath.Join(w.folder, "has-"+file.Handle)
}

func (w workspace) noteReceived(file skills.File) error {
	return os.WriteFile(w.receipt(file), nil, 0o600)
}

// create overwrites nothing: a second report.csv becomes report-2.csv.
func create(root *os.Root, wanted string, content io.Reader) (string, error) {
	extension := path.Ext(wanted)
	for name, number := wanted, 2; ; number++ {
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, os.ErrExist) {
			name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(wanted, extension), number, extension)
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = io.Copy(file, content)
		if err = errors.Join(err, file.Close()); err != nil {
			_ = root.Remove(name)
		}
		return name, err
	}
}

// lend links the skill's folders and scripts that a command names into the workspace, for that command,
// because skills' instructions say scripts/run.py as if they were run in their own folder.
func (w workspace) lend(skillFiles, seenAt, command string) (takeBack func(), err error) {
	root, err := os.OpenRoot(w.work.From)
	if err != nil {
		return nil, err
	}
	var links []string
	entries, _ := os.ReadDir(skillFiles)
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() && namesPath(command, name+"/") || interpreter(name) != "" && namesPath(command, name) {
			// A link that is there already was left by a crash, or leads elsewhere.
			if _, err := root.Readlink(name); err == nil {
				_ = root.Remove(name)
			}
			if root.Symlink(path.Join(seenAt, name), name) == nil {
				links = append(links, name)
			}
		}
	}
	return func() {
		for _, name := range links {
			if target, _ := root.Readlink(name); target == path.Join(seenAt, name) {
				_ = root.Remove(name)
			}
		}
		_ = root.Close()
	}, nil
}

func namesPath(command, start string) bool {
	words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n\"'=;&|()<`", r) })
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(strings.TrimPrefix(word, "./"), start) })
}

// newestWith names the conversation's workspace in which a file was last written.
func (r *Runner) newestWith(call *skills.Call, name string) string {
	found, newest := workspaceName(Skill{}), time.Time{}
	all, _ := os.ReadDir(r.workspaces(call)) // there may be none yet
	for _, entry := range all {
		w, _ := newWorkspace(filepath.Join(r.workspaces(call), entry.Name()))
		if file, err := r.open(w, name); err == nil {
			if info, err := file.Stat(); err == nil && info.ModTime().After(newest) {
				found, newest = entry.Name(), info.ModTime()
			}
			_ = file.Close()
		}
	}
	return found
}

// open opens a regular file by the path that a job knows.
func (r *Runner) open(w workspace, name string) (*os.File, error) {
	problem := &skills.Problem{
		What: fmt.Sprintf("%q is not a regular file in the working folder or the temporary one.", text.Clip(name, 200)),
		Fix:  "Copy it there first, or put a folder in an archive.",
	}
	whole := name
	if !path.IsAbs(name) {
		whole = path.Join(r.seen(w.work), name)
	}
	for _, place := range []sandbox.Mount{w.work, w.temp} {
		inner, err := filepath.Rel(r.seen(place), whole)
		if err != nil || !filepath.IsLocal(inner) {
			continue
		}
		root, err := os.OpenRoot(place.From)
		if err != nil {
			return nil, err
		}
		file, err := root.OpenFile(inner, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would block
		if _, problem.Cause = root.Close(), err; err != nil {
			return nil, problem
		}
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, nil
		}
		_ = file.Close()
	}
	return nil, problem
}
