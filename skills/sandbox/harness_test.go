package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"errand/skills/sandbox"
)

func sh(script string) []string     { return []string{"sh", "-c", script} }
func python(script string) []string { return []string{"python3", "-c", script} }

func run(t *testing.T, c sandbox.Config, job sandbox.Job, hide ...string) sandbox.Result {
	t.Helper()
	result, err := sandbox.New(c, t.TempDir(), hide...).Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantOutput(t *testing.T, result sandbox.Result, want string) {
	t.Helper()
	if result.Stdout != want {
		t.Errorf("want %q, got %+v", want, result)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("want an error with %q, got %v", want, err)
	}
}

func write(t *testing.T, file, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// processesWith counts this machine's processes whose command line holds a text.
func processesWith(text string) (count int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), text) {
			count++
		}
	}
	return count
}
