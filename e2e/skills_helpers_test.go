package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// corpus returns a path in the shared test data, or skips the test.
func corpus(t *testing.T, parts ...string) string {
	t.Helper()
	path, _ := filepath.Abs(filepath.Join(append([]string{"..", "..", "shared", "skill-corpus"}, parts...)...))
	if _, err := os.Stat(path); err != nil {
		t.Skip("the skill corpus is not at ../shared")
	}
	return path
}

// needs lets the bot find programs, and skips the test without them, unless CI is set.
func (w *world) needs(programs ...string) *world {
	w.Helper()
	w.env = append(w.env, "PATH="+os.Getenv("PATH"))
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			w.missing(program)
		}
	}
	return w
}

func (w *world) missing(what string) {
	w.Helper()
	if os.Getenv("CI") != "" {
		w.Fatal("this test needs " + what)
	}
	w.Skip("this test needs " + what)
}

// write makes files in the bot's folder, given as path, content, path, content.
func (w *world) write(pairs ...string) {
	w.Helper()
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(w.dir, pairs[i])
		w.must(os.MkdirAll(filepath.Dir(path), 0o700))
		w.must(os.WriteFile(path, []byte(pairs[i+1]), 0o600))
	}
}

func skillFile(name, body string) string {
	return "---\nname: " + name + "\ndescription: All about " + name + "\n---\n" + body + "\n"
}

func (w *world) system() string {
	requests := w.model.Requests()
	return requests[len(requests)-1].System
}
