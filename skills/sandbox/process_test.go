package sandbox_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/sandbox"
	"errand/skills/sandbox/sandboxtest"
)

func TestEnvironmentIsCleanAndExact(t *testing.T) {
	const awkward = "a'b\"c $HOME `id` \\n\nsecond é line\n"
	for _, mode := range []string{sandbox.Bubblewrap, sandbox.Container, sandbox.Host} {
		t.Run(mode, func(t *testing.T) {
			t.Setenv("DAEMONS_OWN", "token")
			wantOutput(t, run(t, sandboxtest.Config(t, mode), sandbox.Job{
				Command: sh(`printf '%s|%s|%s|' "$VALUE" "$DAEMONS_OWN" "${PATH%%:*}"; cat`), Env: map[string]string{"VALUE": awkward, "PATH": "/first"},
			}), awkward+"||/first|")
		})
	}
}

func TestAServerTalksAndKeepsItsSecret(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		secret := "s3/" + text.RandomHex(15)
		ctx, cancel := context.WithCancel(t.Context())
		p, err := sandbox.New(c, t.TempDir()).Start(ctx, sandbox.Job{
			Command: sh(`read line; echo "$line $TOKEN"; read line; seq 9000 >&2; printf %s "$TOKEN" | base64 >&2; exit 3`), Secrets: map[string]string{"TOKEN": secret},
		})
		if cancel(); err != nil {
			t.Fatal(err)
		}
		defer p.Close()
		fmt.Fprintln(p.Stdin, "hello")
		if line, _ := bufio.NewReader(p.Stdout).ReadString('\n'); line != "hello "+secret+"\n" || p.Scrub(line) != "hello [secret]\n" {
			t.Errorf("it answered %q", line)
		}
		if processesWith(secret) > 0 {
			t.Error("the secret is on a command line")
		}
		_ = p.Stdin.Close()
		wantError(t, p.Wait(), "exit status 3")
		if tail := p.Stderr(); !strings.HasSuffix(tail, "9000\n[secret]\n") || len(tail) > 16<<10 {
			t.Errorf("stderr has %d bytes and ends with %q", len(tail), tail[max(len(tail)-40, 0):])
		}
	}, sandbox.Host)
}

func TestNoPieceOfASecretIsLeftWhereOutputIsCut(t *testing.T) {
	c := sandboxtest.Config(t, sandbox.Bubblewrap)
	c.OutputKB = 1
	result := run(t, c, sandbox.Job{Command: sh(`yes "$TOKEN"`), Secrets: map[string]string{"TOKEN": "QQQQQQQQQQQQQQQQQQ"}})
	if strings.Contains(result.Stdout, "Q") || !strings.HasPrefix(result.Stdout, "[secret]\n") {
		t.Errorf("%+v", result)
	}
}

func TestNothingSurvivesARun(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		mark := text.RandomHex(16)
		result := run(t, c, sandbox.Job{Workspace: t.TempDir(), Command: sh(
			`mkfifo up; setsid sh -c 'echo started >up; sleep 60; true' ` + mark + ` >/dev/null 2>&1 & cat up`)})
		wantOutput(t, result, "started\n")
		if count := processesWith(mark); count > 0 {
			t.Errorf("%d processes are left", count)
		}
	})
}

// The test runs itself as the daemon. Its job holds a pipe open, whose end shows that the job is gone.
func TestNothingSurvivesTheDaemon(t *testing.T) {
	if mode := os.Getenv("DAEMON_MODE"); mode != "" {
		folder := os.Getenv("DAEMON_FOLDER")
		_, _ = sandbox.New(sandboxtest.Config(t, mode), folder+"/cache").Run(t.Context(), sandbox.Job{Workspace: folder, Command: sh(`sleep 100 >alive & wait`)})
		_ = os.WriteFile(folder+"/alive", []byte("the job ended by itself"), 0o600)
		return
	}
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		folder := t.TempDir()
		daemon := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestNothingSurvivesTheDaemon$")
		daemon.Env = append(os.Environ(), "DAEMON_MODE="+c.Execution, "DAEMON_FOLDER="+folder)
		if err := errors.Join(syscall.Mkfifo(folder+"/alive", 0o600), daemon.Start()); err != nil {
			t.Fatal(err)
		}
		alive, err := os.Open(folder + "/alive")
		if err != nil {
			t.Fatal(err)
		}
		defer alive.Close()
		_, _ = daemon.Process.Kill(), daemon.Wait()
		_ = alive.SetReadDeadline(time.Now().Add(time.Minute))
		if said, err := io.ReadAll(alive); err != nil || len(said) > 0 {
			t.Errorf("%s, %v", said, err)
		}
	}, sandbox.Host)
}

func TestCancellingEndsARun(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	result, err := sandbox.New(sandboxtest.Config(t, sandbox.Bubblewrap), t.TempDir()).Run(ctx, sandbox.Job{Command: sh("sleep 60; echo late")})
	if !errors.Is(err, context.DeadlineExceeded) || result.Stdout != "" {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestAJobNeverFallsBackToTheHost(t *testing.T) {
	broken, trace := t.TempDir(), t.TempDir()+"/ran"
	if err := os.Chmod(write(t, broken+"/bwrap", "#!/bin/sh\necho 'bwrap: no permission' >&2; exit 1"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ mode, path, want string }{
		{sandbox.Bubblewrap, t.TempDir(), "Install bubblewrap"},
		{sandbox.Bubblewrap, broken, "bwrap: no permission"},
		{sandbox.Container, t.TempDir(), "Install Podman"},
		{sandbox.Disabled, broken, "switched off"},
		{"hots", broken, "not an execution mode"},
	} {
		t.Setenv("PATH", test.path)
		_, err := sandbox.New(sandbox.Config{Execution: test.mode}, t.TempDir()).Run(t.Context(), sandbox.Job{Command: []string{"/bin/sh", "-c", ">" + trace}})
		wantError(t, err, test.want)
	}
	if _, err := os.Stat(trace); err == nil {
		t.Error("it ran")
	}
}

func TestBadJobsAreRefused(t *testing.T) {
	cache := t.TempDir()
	box := sandbox.New(sandbox.Config{}, cache)
	for want, job := range map[string]sandbox.Job{
		"names no program":   {},
		"name of a variable": {Command: sh(""), Env: map[string]string{"A;B": ""}},
		"128 KB":             {Command: sh(strings.Repeat("x", 128<<10))},
		"NUL":                {Command: sh(""), Secrets: map[string]string{"A": "\x00"}},
		"is not a host":      {Command: sh(""), Hosts: []string{"https://a.test/"}},
		"cannot be shown":    {Command: sh(""), Mounts: []sandbox.Mount{{From: cache + "/absent"}}},
	} {
		_, err := box.Run(t.Context(), job)
		wantError(t, err, want)
	}
	if left, _ := os.ReadDir(cache + "/jobs"); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	err := sandbox.Config{Execution: "docker", DiskMB: -1, PipIndex: "pypi"}.Validate()
	for _, want := range []string{"execution is not a mode", "disk_mb is negative", "pip_index is not a URL"} {
		wantError(t, err, want)
	}
}

func TestCheckAndHasProgram(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		box := sandbox.New(c, t.TempDir())
		if findings := box.Check(t.Context()); len(findings) != 1 || findings[0].Level != skills.Fine {
			t.Errorf("%+v", findings)
		}
		if !box.HasProgram("curl") || box.HasProgram("no-such-program") {
			t.Error("HasProgram is wrong")
		}
	})
}

func TestAnImageIsBuiltFromTheConfiguredDockerfile(t *testing.T) {
	t.Parallel()
	c := sandboxtest.Config(t, sandbox.Container)
	c.Image = "localhost/errand-test-" + text.RandomHex(8)
	c.Dockerfile = write(t, t.TempDir()+"/Custom", "FROM "+sandboxtest.Image+"\nENV BUILT=here\n")
	box := sandbox.New(c, t.TempDir())
	if findings := box.Check(t.Context()); findings[0].Level != skills.Broken || !strings.Contains(findings[0].Fix, "build-image") {
		t.Errorf("before the build: %+v", findings)
	}
	var progress strings.Builder
	if err := box.BuildImage(t.Context(), &progress); err != nil {
		t.Fatal(err, progress.String())
	}
	defer func() { _ = exec.Command("podman", "--runtime", "runc", "rmi", c.Image).Run() }()
	wantOutput(t, run(t, c, sandbox.Job{Command: sh("echo $BUILT")}), "here\n")
}
