package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	// Importing the daemon makes `go test` run these tests again when the bot's code changes.
	_ "errand/daemon"
	"errand/internal/emulator"
	"errand/internal/emulator/discord"
	"errand/internal/emulator/gtts"
	"errand/internal/emulator/model"
	"errand/internal/emulator/slack"
	"errand/internal/emulator/telegram"
)

// patience only bounds a test that fails. Under the race detector, a first PDF can take a minute.
const patience = 3 * time.Minute

type block = map[string]any

var apps = map[string]func() emulator.Service{
	"telegram": func() emulator.Service { return telegram.Start() },
	"slack":    func() emulator.Service { return slack.Start() },
	"discord":  func() emulator.Service { return discord.Start() },
}

// A world is one bot with its folder, its model and its chat apps.
type world struct {
	*testing.T
	dir    string
	config block
	env    []string
	model  *model.Server
	apps   []*app
	// The first app, for the tests that have only one.
	*app

	secrets []string
	google  *workspace
	log     *output
	daemon  *exec.Cmd
}

// An app is a chat service where Ana is an owner and Ben is admitted.
type app struct {
	emulator.Service
	w        *world
	ana, ben emulator.User
	settings block
}

// onEachApp runs a scenario on every gateway. Slack's run uses the Responses API, the others Chat Completions.
func onEachApp(t *testing.T, scenario func(*world)) {
	t.Parallel()
	for name := range apps {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, name)
			if name == "slack" {
				w.section("llm")["api"] = "responses"
			}
			scenario(w)
		})
	}
}

func newWorld(t *testing.T, names ...string) *world {
	t.Parallel()
	w := &world{T: t, dir: t.TempDir(), model: model.Start(), log: &output{}}
	speech := gtts.Start()
	w.model.Respond(obey)
	w.secrets = []string{w.model.Key}
	w.config = block{
		"data_dir": "data", "timezone": "UTC", "gateways": block{}, "log_level": "debug",
		"llm":    block{"model": model.Name, "api_key": w.model.Key, "base_url": w.model.URL, "context_tokens": 128000},
		"speech": block{"api_url": speech.URL},
	}
	for _, name := range names {
		w.addApp(apps[name]())
	}
	t.Cleanup(func() {
		w.kill()
		w.audit()
		w.model.Close()
		speech.Close()
		for _, a := range w.apps {
			a.Close()
		}
	})
	return w
}

func (w *world) addApp(service emulator.Service) {
	a := &app{Service: service, w: w, ana: service.NewUser("Ana"), ben: service.NewUser("Ben")}
	a.settings = block{"owners": []string{a.ana.ID}, "allow": []string{a.ben.ID}, "sends_per_second": 5000}
	for key, value := range service.Settings() {
		if a.settings[key] = value; strings.Contains(key, "token") {
			w.secrets = append(w.secrets, value)
		}
	}
	w.section("gateways")[service.Name()] = a.settings
	w.apps = append(w.apps, a)
	w.app = w.apps[0]
}

func (w *world) section(name string) block {
	if w.config[name] == nil {
		w.config[name] = block{}
	}
	return w.config[name].(block)
}

// audit holds every test to what must never happen.
func (w *world) audit() {
	log := w.log.String()
	violations := w.model.Violations()
	for _, a := range w.apps {
		violations = append(violations, a.Board().Violations()...)
	}
	if w.google != nil {
		violations, w.secrets = append(violations, w.google.Violations()...), append(w.secrets, w.google.Tokens()...)
	}
	for _, violation := range violations {
		w.Errorf("a service rejected a request: %s", violation)
	}
	for _, forbidden := range append([]string{"DATA RACE", "panic"}, w.secrets...) {
		if strings.Contains(log, forbidden) {
			w.Errorf("the log holds %q", forbidden)
		}
	}
	if w.Failed() {
		w.Logf("the bot's log:\n%s", log)
	}
}

func (w *world) command(args ...string) *exec.Cmd {
	w.Helper()
	if w.config != nil {
		text, err := json.MarshalIndent(w.config, "", "  ")
		w.must(err)
		// Renamed into place, since another command may be reading it.
		temporary, err := os.CreateTemp(w.dir, "config")
		w.must(err)
		_, err = temporary.Write(text)
		w.must(errors.Join(err, temporary.Close(), os.Rename(temporary.Name(), filepath.Join(w.dir, "config.yaml"))))
	}
	cmd := exec.CommandContext(w.Context(), binary, args...)
	cmd.Dir, cmd.Env = w.dir, append([]string{"HOME=" + w.dir, "GORACE=atexit_sleep_ms=0"}, w.env...)
	return cmd
}

// launch starts the daemon without waiting for it.
func (w *world) launch() {
	w.Helper()
	w.daemon = w.command()
	w.daemon.Stdout, w.daemon.Stderr = w.log, w.log
	w.must(w.daemon.Start())
}

// start returns once the daemon is connected to every app.
func (w *world) start() *world {
	w.Helper()
	connected := strings.Count(w.log.String(), "msg=connected")
	w.launch()
	w.log.wait(w.T, "every gateway to connect", func(log string) bool { return strings.Count(log, "msg=connected") >= connected+len(w.apps) })
	return w
}

func (w *world) kill() {
	if w.daemon != nil {
		_ = w.daemon.Process.Kill()
		_ = w.daemon.Wait()
		w.daemon = nil
	}
}

// stop fails the test unless SIGTERM ends the daemon cleanly.
func (w *world) stop() {
	w.Helper()
	w.must(w.daemon.Process.Signal(syscall.SIGTERM))
	w.must(w.daemon.Wait())
	w.daemon = nil
}

// A result is what a command did.
type result struct {
	stdout, stderr string
	code           int
}

func (w *world) try(stdin string, args ...string) result {
	w.Helper()
	cmd := w.command(args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	timer := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	defer timer.Stop()
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.Fatal(err)
	}
	_, _ = w.log.Write(append(stdout.Bytes(), stderr.Bytes()...))
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// cli runs a command that must work, and returns its output.
func (w *world) cli(args ...string) string {
	w.Helper()
	r := w.try("", args...)
	if r.code != 0 {
		w.Fatalf("bot %v exited with %d: %s", args, r.code, r.stderr)
	}
	return r.stdout
}

// fails runs a command that must fail, and say these words.
func (w *world) fails(words string, args ...string) {
	w.Helper()
	if r := w.try("", args...); r.code == 0 || !strings.Contains(r.stdout+r.stderr, words) {
		w.Fatalf("bot %v = %+v, want a failure with %q", args, r, words)
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) has(text string, wanted ...string) {
	w.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			w.Fatalf("%q is missing from:\n%s", want, text)
		}
	}
}

func (w *world) lacks(text string, unwanted ...string) {
	w.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			w.Fatalf("%q must not be in:\n%s", word, text)
		}
	}
}

// find returns the first group of a pattern.
func (w *world) find(text, pattern string) string {
	w.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		w.Fatalf("nothing like %s in:\n%s", pattern, text)
	}
	return match[1]
}

// prompt returns the whole of the model's last request.
func (w *world) prompt() string {
	w.Helper()
	requests := w.model.Requests()
	if len(requests) == 0 {
		w.Fatal("the model was not called")
	}
	var all strings.Builder
	for _, message := range requests[len(requests)-1].Messages {
		all.WriteString(message.Text + "\n")
	}
	return all.String()
}

// An output collects what the bot writes.
type output struct {
	mu      sync.Mutex
	text    strings.Builder
	changed chan struct{}
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (o *output) wait(t *testing.T, what string, done func(string) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for {
		o.mu.Lock()
		if o.changed == nil {
			o.changed = make(chan struct{})
		}
		text, changed := o.text.String(), o.changed
		o.mu.Unlock()
		if done(text) {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (w *world) logs(words string) {
	w.Helper()
	w.log.wait(w.T, words, func(log string) bool { return strings.Contains(log, words) })
}
