package runner

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"errand/internal/text"
	"errand/skills/sandbox"
)

func TestACommandSeesOnlyWhatIsItsOwn(t *testing.T) {
	t.Setenv("DAEMON_SECRET", "inherited-secret")
	home := t.TempDir()
	inBothModes(t, sandbox.Config{}, func(h *harness) {
		h.must(os.WriteFile(filepath.Join(home, "key"), []byte("home-secret"), 0o644))
		other := h.call(2)
		_, err := other.Files.Save(h.Context(), "theirs.txt", "", strings.NewReader("other-secret"))
		h.must(err)
		theirs, err := h.command(h.Context(), other, shellArgs{Command: "cat files/theirs.txt"})
		h.must(err)
		h.has(theirs, "other-secret")

		realHome, _ := os.UserHomeDir()
		result := h.sh(fmt.Sprintf(`env; cat /proc/*/environ %s %s/key %s/files/theirs.txt ../2/files/*; ls %s; ls -d %s/.cache && echo HOME-SEEN; cat /skill/SKILL.md
for place in /skill/x /usr/x /x; do touch $place 2>/dev/null && echo WROTE; done; touch own && echo writable`, h.configFile, home, h.workspace(other), h.DB.Dir(), realHome))
		h.has(result, "A skill.", "writable")
		h.lacks(result, "inherited-secret", "config-secret", "home-secret", "other-secret", "errand.db", "HOME-SEEN", "WROTE")
	})
}

func TestASecretReachesOnlyItsSkillAndNeverTheOutput(t *testing.T) {
	inBothModes(t, sandbox.Config{}, func(h *harness) {
		h.skill.Variables = map[string]string{"API_KEY": "s3cret-value"}
		result := h.sh(`echo "length ${#API_KEY} $API_KEY"; echo $API_KEY >&2`)
		h.has(result, "length 12")
		h.lacks(result, "s3cret-value")
		bare, err := h.command(h.Context(), h.call(1), shellArgs{Command: `echo "length ${#API_KEY}"`})
		h.must(err)
		h.has(bare, "length 0")
	})
}

func TestOnlyGrantedHostsCanBeReached(t *testing.T) {
	inBothModes(t, sandbox.Config{}, func(h *harness) {
		var strayVisits atomic.Int64
		granted := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "welcome") }))
		defer granted.Close()
		stray := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayVisits.Add(1) }))
		defer stray.Close()
		h.skill.Hosts = []string{granted.Listener.Addr().String()}

		result := h.sh(fmt.Sprintf(`curl -s %s; curl -s -p %[1]s; curl -s %[2]s; curl -s -p %[2]s; curl -s --noproxy '*' %[2]s || echo no-route; cat /proc/net/dev`, granted.URL, stray.URL))
		h.has(result, "welcomewelcome", "no-route", "lo:")
		h.lacks(result, "eth")
		want := fmt.Sprintf(`{"skill_id":"demo","host":%q}`, stray.Listener.Addr())
		if strayVisits.Load() != 0 || len(result.Proposes) != 1 || string(result.Proposes[0].Arguments) != want {
			h.Fatalf("%d stray visits; proposed %s", strayVisits.Load(), result.Proposes)
		}
	})
}

func TestLimitsHold(t *testing.T) {
	inBothModes(t, sandbox.Config{MemoryMB: 128, Processes: 40, DiskMB: 8, OutputKB: 64}, func(h *harness) {
		const hog = `python3 -c "import time; x = b'x' * (%d << 20); time.sleep(%d); print('HE' + 'LD')"`
		h.has(h.sh(fmt.Sprintf(hog, 20, 0)), "HELD")
		h.lacks(h.sh(fmt.Sprintf(hog, 300, 0)), "HELD")
		// Each is within the limit, and together they are not.
		if held := strings.Count(h.sh(strings.Repeat(fmt.Sprintf(hog, 70, 3)+" & ", 4)+"wait").Text, "HELD"); held == 4 {
			h.Fatal("four processes held 280 MB")
		}

		forks := h.sh(`python3 -c "
import os, signal
for n in range(200):
    try:
        if os.fork() == 0: os.execvp('sleep', ['sleep', '60'])
    except OSError: print('refused', n < 40); break"`)
		h.has(forks, "refused True")

		h.has(h.sh(`for i in 1 2 3 4 5 6; do head -c 3000000 /dev/zero > part$i; done`), "disk limit")
		if parts, _ := filepath.Glob(filepath.Join(h.workspace(h.call(1)), "part*")); len(parts) > 0 {
			h.Fatalf("%v stayed", parts)
		}
		h.lacks(h.sh(`head -c 30000000 /dev/zero > /tmp/big && echo FITS`), "FITS")

		if flood := h.sh(`yes`); len(flood.Text) > 70<<10 || !strings.Contains(flood.Text, "output limit") {
			h.Fatalf("%d bytes came back, ending in %q", len(flood.Text), flood.Text[max(0, len(flood.Text)-100):])
		}
	})
}

// running reports whether any process of this machine has the word in its command line.
func running(word string) bool {
	lines, _ := filepath.Glob("/proc/*/cmdline")
	for _, name := range lines {
		if line, _ := os.ReadFile(name); strings.Contains(string(line), "\x00"+word) {
			return true
		}
	}
	return false
}

func TestNothingOutlivesItsRun(t *testing.T) {
	inBothModes(t, sandbox.Config{Timeout: 3 * time.Second}, func(h *harness) {
		word := "marker" + text.RandomHex(12)
		linger := "setsid sh -c 'while :; do sleep 1; done' " + word + " >/dev/null 2>&1 & "
		h.has(h.sh(linger+"sleep 600"), "time limit of 3s")
		h.sh(linger + "true")

		ctx, cancel := context.WithCancel(h.Context())
		started := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { cancel() }))
		defer started.Close()
		h.skill.Hosts = []string{started.Listener.Addr().String()}
		if _, err := h.command(ctx, h.call(1), shellArgs{SkillID: "demo", Command: linger + "curl -s " + started.URL + "; sleep 600"}); err == nil || running(word) {
			h.Fatalf("got %v; still running: %v", err, running(word))
		}
	})
}

func TestOnlyARegularFileOfTheWorkspaceCanBeSent(t *testing.T) {
	inBothModes(t, sandbox.Config{}, func(h *harness) {
		h.sh("ln -s " + h.configFile + " link; ln -s " + filepath.Dir(h.configFile) + " files; mkfifo pipe; echo mine > good")
		for _, path := range []string{"link", "files/config.yaml", "pipe", ".", "../../../errand.db", h.configFile} {
			if _, err := h.sendFile(h.Context(), h.call(1), sendArgs{path}); err == nil {
				h.Errorf("%s was sent", path)
			}
		}
		result, err := h.sendFile(h.Context(), h.call(1), sendArgs{"/workspace/good"})
		if h.must(err); h.content(result.Files[0]) != "mine\n" {
			h.Fatal("another file was sent")
		}
		// The link named files must not lead the copy of that file out of the workspace.
		h.sh("true")
		if _, err := os.Stat(filepath.Join(filepath.Dir(h.configFile), "good")); err == nil {
			h.Fatal("a file was written through the link")
		}
	})
}

func TestWithoutASandboxNothingRuns(t *testing.T) {
	h := newHarness(t, sandbox.Config{})
	t.Setenv("PATH", t.TempDir())
	witness := filepath.Join(t.TempDir(), "ran")
	_, err := h.command(t.Context(), h.call(1), shellArgs{Command: "echo > " + witness})
	if _, missing := os.Stat(witness); missing == nil || err == nil || !strings.Contains(err.Error(), "Install bubblewrap") {
		t.Fatalf("got %v, and the witness: %v", err, missing)
	}
}
