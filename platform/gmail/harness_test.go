package gmail

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	emulated "errand/internal/emulator/google/gmail"
	"errand/platform/google/googletest"
	"errand/skills"
)

const (
	ana = "ana@team.example" // the asker
	ben = "ben@client.example"
	cem = "cem@client.example"
	eve = "eve@evil.example"
)

type seed = emulated.Mail

type world struct {
	*googletest.World
	t     *testing.T
	mail  *emulated.Server
	skill skills.Skill
}

func newWorld(t *testing.T) *world {
	w := &world{World: googletest.New(t), t: t}
	w.mail, w.skill = emulated.New(w.Server), Skill(w.Client)
	return w
}

func (w *world) tool(name string) skills.Tool {
	return w.skill.Tools[slices.IndexFunc(w.skill.Tools, func(tool skills.Tool) bool { return tool.Name == "gmail_"+name })]
}

func (w *world) bind(call *skills.Call, name, args string) skills.Bound {
	w.t.Helper()
	bound, err := w.tool(name).Bind(call, json.RawMessage(args))
	check(w.t, err)
	return bound
}

// doAs plans and runs a call. Planning twice must give the same plan.
func (w *world) doAs(call *skills.Call, name, format string, args ...any) (skills.Plan, string) {
	w.t.Helper()
	arguments := fmt.Sprintf(format, args...)
	first, err := w.bind(call, name, arguments).Prepare(w.t.Context())
	check(w.t, err)
	plan, result, err := w.Run(w.tool(name), call, arguments)
	check(w.t, err)
	equal(w.t, plan, first)
	return plan, result.Text
}

func (w *world) do(name, format string, args ...any) (skills.Plan, string) {
	w.t.Helper()
	return w.doAs(w.Call(ana), name, format, args...)
}

func (w *world) text(name, format string, args ...any) string {
	w.t.Helper()
	_, text := w.do(name, format, args...)
	return text
}

// refuses expects a clear failure that leaves the mailbox as it was.
func (w *world) refuses(want, name, format string, args ...any) {
	w.t.Helper()
	before := w.mail.Mails(ana, "")
	_, _, err := w.Run(w.tool(name), w.Call(ana), fmt.Sprintf(format, args...))
	if _, ok := errors.AsType[*skills.Problem](err); !ok || errors.Is(err, skills.ErrUnclear) {
		w.t.Fatalf("got %v, want a clear problem about %q", err, want)
	}
	contains(w.t, err.Error(), want)
	equal(w.t, w.mail.Mails(ana, ""), before)
}

func (w *world) only(address, query string) seed {
	w.t.Helper()
	found := w.mail.Mails(address, query)
	if len(found) != 1 {
		w.t.Fatalf("%s has %d mails for %q, want 1", address, len(found), query)
	}
	return found[0]
}

func (w *world) upload(call *skills.Call, name, content string) skills.File {
	file, err := call.Files.Save(w.t.Context(), name, "", strings.NewReader(content))
	check(w.t, err)
	return file
}

func after(t *testing.T, text, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern + `([\w-]+)`).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %q in %q", pattern, text)
	}
	return match[1]
}

func detail(plan skills.Plan, label string) (value string) {
	for _, d := range plan.Details {
		if d.Label == label {
			value += d.Value
		}
	}
	return value
}

func quote(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %.2000s\nwant %.2000s", fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%.2000s", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, piece := range unwanted {
		if strings.Contains(text, piece) {
			t.Errorf("%q is in:\n%.2000s", piece, text)
		}
	}
}
