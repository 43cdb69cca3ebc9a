package mcp

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"errand/skills/foreign"
	"errand/skills/foreign/foreigntest"
	"errand/skills/sandbox"
)

func TestACrashedServerRestartsAndThenBacksOff(t *testing.T) {
	needSandbox(t)
	u := use(t, Config{Command: self(t), Env: map[string]string{"TOKEN": secret}}, sandbox.Config{})
	u.Fails("s_crash", "", "exit status 3. It wrote: out of luck with [secret]", true)
	equal(t, u.Run("s_echo_args", "").Text, "{}")
	u.Fails("s_crash", "", "exit status 3", true)
	u.Fails("s_echo_args", "", "It can be tried again in", false)
}

func TestOnlyAHungServerIsReplaced(t *testing.T) {
	t.Parallel()
	u := use(t, Config{Command: self(t), Execution: sandbox.Host, Entry: foreign.Entry{Timeout: time.Second}}, sandbox.Config{})
	first := u.Run("s_pid", "").Text
	u.Fails("s_slow", "", "did not answer within 1s", true)
	equal(t, u.Run("s_pid", "").Text, first)
	u.Fails("s_freeze", "", "did not answer within 1s", true)
	second := u.Run("s_pid", "").Text
	foreigntest.Must(t, u.Skill.Close())
	for _, text := range []string{first, second} {
		pid, _ := strconv.Atoi(text)
		equal(t, syscall.Kill(pid, 0), error(syscall.ESRCH))
	}
	u.Fails("s_pid", "", "is closed", false)
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	for want, command := range map[string][]string{
		"is not a program on this machine":    {"no-such-program"},
		"exit status 2. It wrote: no licence": {"sh", "-c", "echo no licence >&2; exit 2"},
		"did not start: the time ran out":     {"sh", "-c", "cat >/dev/null"},
	} {
		contains(t, use(t, Config{Command: command, Entry: foreign.Entry{Timeout: time.Second}}, sandbox.Config{}).Skill.Check(t.Context()), want)
	}
	contains(t, use(t, Config{Command: self(t)}, sandbox.Config{Execution: sandbox.Disabled}).Skill.Off, "execution")
}

// registry serves one package, whose program runs its arguments.
func registry(t *testing.T, downloads *atomic.Int32) *httptest.Server {
	const manifest = `{"name":"@demo/server","version":"1.0.0","bin":{"demo-mcp":"run"}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/server.tgz" {
			fmt.Fprintf(w, `{"name":"@demo/server","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":%s,"dist":{"tarball":"http://%s/server.tgz"}}}}`, manifest, r.Host)
			return
		}
		downloads.Add(1)
		zipped := gzip.NewWriter(w)
		archive := tar.NewWriter(zipped)
		for name, content := range map[string]string{"package.json": manifest + "}", "run": "#!/bin/sh\nexec \"$@\"\n"} {
			_ = archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o755, Size: int64(len(content))})
			fmt.Fprint(archive, content)
		}
		_, _ = archive.Close(), zipped.Close()
	}))
	t.Cleanup(server.Close)
	return server
}

func TestNPXInstallsOnceAndTheServerReachesOnlyItsHosts(t *testing.T) {
	t.Parallel()
	needSandbox(t, "npm")
	var downloads atomic.Int32
	packages, granted := registry(t, &downloads), httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer granted.Close()
	u := use(t, Config{
		Command: append([]string{"npx", "-y", "@demo/server"}, self(t)...), Folders: self(t)[:1], Hosts: []string{granted.Listener.Addr().String()},
	}, sandbox.Config{NPMRegistry: packages.URL})
	equal(t, u.Run("s_fetch", fmt.Sprintf(`{"v":%q}`, granted.URL)).Text, "200 OK")
	u.Fails("s_fetch", fmt.Sprintf(`{"v":%q}`, packages.URL), "The sandbox kept it from "+strings.TrimPrefix(packages.URL, "http://"), false)
	u.Fails("s_crash", "", "exit status 3", true)
	u.Run("s_pid", "")
	equal(t, downloads.Load(), 1)
}

func TestConfigMistakesNameTheirKeys(t *testing.T) {
	program := []string{"server"}
	for want, c := range map[string]Config{
		"command or url":       {},
		"url is not":           {URL: "example.com/mcp"},
		"url takes no":         {URL: "https://example.com", Folders: []string{"/srv"}},
		"headers are only":     {Command: program, Entry: foreign.Entry{Headers: map[string]string{"A": "b"}}},
		"write it as a list":   {Command: []string{"npx -y server"}},
		"execution is host":    {Command: program, Execution: "host", Hosts: []string{"example.com"}},
		"execution is not":     {Command: program, Execution: "none"},
		"hosts holds":          {Command: program, Hosts: []string{"https://example.com"}},
		"env has a key":        {Command: program, Env: map[string]string{"A-B": ""}},
		"name must be 1 to 32": {Command: program},
	} {
		contains(t, c.Validate(), want)
	}
}
