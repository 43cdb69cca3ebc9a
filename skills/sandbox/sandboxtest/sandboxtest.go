// Package sandboxtest runs tests in the real bubblewrap and the real Podman that .ci/sandbox sets up.
package sandboxtest

import (
	"os"
	"os/exec"
	"sync"
	"testing"

	"errand/skills/sandbox"
)

// Image has Python, Node and curl.
const Image = "localhost/errand-test:1"

// Missing skips a test for want of something, except in CI, where it fails.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing: run .ci/sandbox", what)
	}
	t.Skipf("%s is missing: run .ci/sandbox", what)
}

var hasImage = sync.OnceValue(func() bool { return exec.Command("podman", "--runtime", "runc", "image", "exists", Image).Run() == nil })

// Config returns the settings for a mode.
func Config(t testing.TB, mode string) sandbox.Config {
	t.Helper()
	programs := map[string][]string{
		sandbox.Bubblewrap: {"bwrap", "python3", "npm", "curl"}, sandbox.Container: {"podman", "runc"}, sandbox.Host: {"python3", "npm"},
	}
	for _, program := range programs[mode] {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, program)
		}
	}
	if mode == sandbox.Container && !hasImage() {
		Missing(t, "the image "+Image)
	}
	return sandbox.Config{Execution: mode, Engine: "podman", EngineArgs: []string{"--runtime", "runc"}, Image: Image}
}

// Confined runs a test in both confined modes, and in any others.
func Confined(t *testing.T, test func(*testing.T, sandbox.Config), others ...string) {
	t.Parallel()
	for _, mode := range append([]string{sandbox.Bubblewrap, sandbox.Container}, others...) {
		t.Run(mode, func(t *testing.T) { test(t, Config(t, mode)) })
	}
}
