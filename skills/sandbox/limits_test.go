package sandbox_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"errand/skills/sandbox"
	"errand/skills/sandbox/sandboxtest"
)

func TestTimeLimit(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		result := run(t, c, sandbox.Job{Command: sh(`trap '' TERM; sleep 60`), Timeout: 200 * time.Millisecond})
		if !result.TimedOut || result.Limit != "time limit of 200ms" || result.Exit == 0 {
			t.Errorf("%+v", result)
		}
	}, sandbox.Host)
}

func TestOutputLimit(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		c.OutputKB = 8
		for _, command := range []string{"yes", "yes >&2"} {
			if result := run(t, c, sandbox.Job{Command: sh(command)}); result.Limit != "output limit of 8 KB" || len(result.Stdout+result.Stderr) != 8<<10 {
				t.Errorf("%s: %q with %d bytes", command, result.Limit, len(result.Stdout+result.Stderr))
			}
		}
	}, sandbox.Host)
}

func TestMemoryLimit(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		c.MemoryMB = 128
		one := run(t, c, sandbox.Job{Command: python("a = b'x' * (40 << 20); print('fits'); b = b'x' * (200 << 20); print('too')")})
		if one.Stdout != "fits\n" || !strings.Contains(one.Stderr, "MemoryError") {
			t.Errorf("one process: %+v", one)
		}
		// Each is under the limit. The first to be killed ends the job.
		several := run(t, c, sandbox.Job{Timeout: 30 * time.Second, Command: python(`
import os, time
for _ in range(4):
    if os.fork() == 0:
        held = b'x' * (70 << 20)
        time.sleep(60)
os._exit(128 + os.wait()[1] % 128)`)})
		if several.Exit != 137 || several.TimedOut {
			t.Errorf("several processes: %+v", several)
		}
	})
}

func TestProcessLimit(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		c.Processes = 30
		result := run(t, c, sandbox.Job{Command: python(`
import os, time
for count in range(100):
    try:
        if os.fork() == 0:
            time.sleep(60)
    except BlockingIOError:
        break
print(count, end='')`)})
		if count, _ := strconv.Atoi(result.Stdout); count < 20 || count >= 30 {
			t.Errorf("%+v", result)
		}
	})
}

func TestDiskLimit(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		c.DiskMB = 4
		workspace := t.TempDir()
		write(t, workspace+"/old", "old")
		for _, ending := range []string{"sleep 60", "true"} {
			result := run(t, c, sandbox.Job{Workspace: workspace, Command: sh(
				`mkdir new; for file in old new/a new/b; do head -c 3000000 /dev/zero >>$file; done; chmod 0 new; ` + ending)})
			left, _ := os.ReadDir(workspace)
			if old, _ := os.ReadFile(workspace + "/old"); result.Limit != "disk limit of 4 MB" || len(left) != 1 || string(old) != "old" {
				t.Errorf("%s: %+v left %v, with %d bytes in old", ending, result, left, len(old))
			}
		}
		wantOutput(t, run(t, c, sandbox.Job{Command: sh(
			`for folder in /tmp /dev/shm "$HOME"; do head -c 3000000 /dev/zero >$folder/a && ! head -c 3000000 /dev/zero >$folder/b && printf full; done`,
		)}), "fullfullfull")
		shared := []sandbox.Mount{{From: t.TempDir(), To: "/shared", Writable: true}}
		wantOutput(t, run(t, c, sandbox.Job{Mounts: shared, Command: sh(`head -c 9000000 /dev/zero >/shared/a; wc -c </shared/a`)}), "4194304\n")
	})
}

func TestAnOverfullWorkspaceCanBeTidied(t *testing.T) {
	c, workspace := sandboxtest.Config(t, sandbox.Bubblewrap), t.TempDir()
	c.DiskMB = 1
	write(t, workspace+"/upload", strings.Repeat("x", 2<<20))
	if result := run(t, c, sandbox.Job{Workspace: workspace, Command: sh("sleep 0.2; rm upload")}); result.Exit != 0 || result.Limit != "" {
		t.Errorf("%+v", result)
	}
}

func TestBubblewrapCountsDeletedFilesAndRefusesUnwatchedMemory(t *testing.T) {
	c := sandboxtest.Config(t, sandbox.Bubblewrap)
	c.DiskMB = 4
	result := run(t, c, sandbox.Job{Workspace: t.TempDir(), Timeout: 30 * time.Second, Command: python(`
import os, subprocess, tempfile, time
try:
    os.memfd_create('a')
except OSError:
    print('no memfd', subprocess.run(['unshare', '--user', 'true']).returncode, flush=True)
held = [tempfile.TemporaryFile(dir='.') for _ in range(3)]
for file in held:
    file.write(b'x' * (3 << 20))
time.sleep(60)`)})
	if result.Stdout != "no memfd 1\n" || result.Limit != "disk limit of 4 MB" {
		t.Errorf("%+v", result)
	}
}
