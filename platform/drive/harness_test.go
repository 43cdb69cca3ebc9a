package drive_test

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	emulated "errand/internal/emulator/google/drive"
	"errand/platform/drive"
	"errand/platform/google/googletest"
	"errand/skills"
)

const (
	ana = "ana@corp.example"
	ben = "ben@corp.example"
	eve = "eve@outside.example"
)

// A world is one person's calls against the emulator.
type world struct {
	*googletest.World
	t     testing.TB
	drive *emulated.Server
	skill skills.Skill
	user  string
}

func newWorld(t testing.TB) *world {
	base := googletest.New(t)
	return &world{World: base, t: t, drive: emulated.New(base.Server), skill: drive.Skill(base.Client), user: ana}
}

func user(address, role string) emulated.Grant {
	return emulated.Grant{Type: "user", Who: address, Role: role}
}

// add stores a file in a folder, or with "" in the user's My Drive.
func (w *world) add(name, mime, parent, data string, grants ...emulated.Grant) string {
	return w.drive.Add(emulated.File{Name: name, MIME: mime, Owner: w.user, Parent: parent, Data: []byte(data), Grants: grants})
}

func (w *world) folder(name string, grants ...emulated.Grant) string {
	return w.add(name, emulated.Folder, "", "", grants...)
}

func (w *world) tool(name string) skills.Tool {
	for _, tool := range w.skill.Tools {
		if tool.Name == "drive_"+name {
			return tool
		}
	}
	w.t.Fatalf("no tool %s", name)
	return skills.Tool{}
}

func (w *world) bind(call *skills.Call, name, args string) skills.Bound {
	w.t.Helper()
	bound, err := w.tool(name).Bind(call, []byte(args))
	if err != nil {
		w.t.Fatal(err)
	}
	return bound
}

// plan prepares a call twice, and checks that the plans are equal and that nothing went out.
func (w *world) plan(name, format string, args ...any) skills.Plan {
	w.t.Helper()
	before := w.drive.Outward()
	var plans [2]skills.Plan
	for i := range plans {
		var err error
		if plans[i], err = w.bind(w.Call(w.user), name, fmt.Sprintf(format, args...)).Prepare(w.t.Context()); err != nil {
			w.t.Fatalf("%s: %v", name, err)
		}
	}
	equal(w.t, plans[1], plans[0])
	equal(w.t, w.drive.Outward(), before)
	return plans[0]
}

func (w *world) do(name, format string, args ...any) skills.Result {
	w.t.Helper()
	_, result, err := w.Run(w.tool(name), w.Call(w.user), fmt.Sprintf(format, args...))
	if err != nil {
		w.t.Fatalf("%s: %v", name, err)
	}
	return result
}

// refusal returns the error of a call that must fail without effect.
func (w *world) refusal(name, format string, args ...any) string {
	w.t.Helper()
	before := w.drive.Outward()
	_, result, err := w.Run(w.tool(name), w.Call(w.user), fmt.Sprintf(format, args...))
	if _, ok := err.(*skills.Problem); !ok { //nolint:errorlint // the model sees the outermost error
		w.t.Fatalf("%s gave %q and the error %v, want a Problem", name, result.Text, err)
	}
	equal(w.t, w.drive.Outward(), before)
	return err.Error()
}

func (w *world) only(name string) emulated.File {
	w.t.Helper()
	found := w.drive.Named(name)
	if len(found) != 1 {
		w.t.Fatalf("%d files are named %q, want 1", len(found), name)
	}
	return found[0]
}

func (w *world) chatFile(name, mime string, content io.Reader) skills.File {
	w.t.Helper()
	file, err := w.Call(w.user).Files.Save(w.t.Context(), name, mime, content)
	if err != nil {
		w.t.Fatal(err)
	}
	return file
}

func (w *world) content(handle string) string {
	w.t.Helper()
	_, content, err := w.Call(w.user).Files.Open(w.t.Context(), handle)
	if err != nil {
		w.t.Fatal(err)
	}
	data, err := io.ReadAll(content)
	if err != nil {
		w.t.Fatal(err)
	}
	return string(data)
}

func details(plan skills.Plan) string {
	var lines []string
	for _, detail := range plan.Details {
		lines = append(lines, detail.Label+": "+detail.Value)
	}
	return strings.Join(lines, "\n")
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
