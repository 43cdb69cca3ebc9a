package drive_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"errand/internal/emulator"
	emulated "errand/internal/emulator/google/drive"
	"errand/skills"
)

// An action has exactly one outward effect in the world that stage makes.
type action struct {
	tool, args, method string
	keyed              bool
}

func actions() map[string]action {
	return map[string]action{
		"folder":    {"create_folder", `{"name":"New","folder":"Open"}`, "files.create", true},
		"file":      {"create_file", `{"name":"New","content":"x","folder":"Open"}`, "files.create", true},
		"upload":    {"upload", `{"file":"HANDLE","folder":"Open"}`, "files.create", true},
		"copy file": {"copy", `{"file":"a.txt","name":"a.txt","folder":"Open"}`, "files.copy", true},
		"doc":       {"create_doc", `{"name":"New","content":"x","folder":"Open"}`, "files.create", false},
		"copy doc":  {"copy", `{"file":"Memo","name":"Memo","folder":"Open"}`, "files.copy", false},
		"move":      {"move", `{"file":"Memo","folder":"Open"}`, "files.update", false},
		"trash":     {"trash", `{"file":"Memo"}`, "files.update", false},
		"share":     {"share", `{"file":"Memo","with":["` + eve + `"]}`, "permissions.create", false},
		"role":      {"share", `{"file":"Memo","with":["` + ben + `"]}`, "permissions.update", false},
		"unshare":   {"unshare", `{"file":"Memo","with":["` + ben + `"]}`, "permissions.delete", false},
	}
}

func stage(t *testing.T, a action) (*world, skills.Bound) {
	w := newWorld(t)
	w.drive.AddDrive("Open", user(ana, "writer"), user(eve, "reader"))
	w.add("Memo", emulated.Doc, "", "words", user(ben, "writer"))
	w.add("a.txt", "text/plain", "", "words")
	handle := w.chatFile("b.txt", "text/plain", strings.NewReader("words")).Handle
	return w, w.bind(w.Call(ana), a.tool, strings.Replace(a.args, "HANDLE", handle, 1))
}

// settle does what the gate does after an unclear outcome, and checks that "done" means done once.
func (w *world) settle(a action, bound skills.Bound) (done bool) {
	w.t.Helper()
	var result skills.Result
	var err error
	if w.tool(a.tool).Repeatable {
		result, err = bound.Run(w.t.Context())
		done = err == nil
	}
	if !done {
		if result, done, err = bound.Lookup(w.t.Context()); err != nil {
			w.t.Fatal(err)
		}
	}
	if effects := w.drive.Outward(); len(effects) > 1 || done != (len(effects) == 1) || done != strings.Contains(result.Text, "https://") {
		w.t.Errorf("done is %t with the receipt %q, after the effects %q", done, result.Text, effects)
	}
	return done
}

func TestAFaultNeverRepeatsAnAction(t *testing.T) {
	faults := map[string]emulator.Fault{"502": emulator.ServerError, "lost request": emulator.DropRequest, "lost response": emulator.DropResponse}
	for name, a := range actions() {
		for faultName, fault := range faults {
			t.Run(name+"/"+faultName, func(t *testing.T) {
				t.Parallel()
				w, bound := stage(t, a)
				w.Server.Fail("drive."+a.method, fault)
				if _, err := bound.Run(t.Context()); !errors.Is(err, skills.ErrUnclear) {
					t.Fatalf("got %v, want an unclear outcome", err)
				}
				equal(t, w.settle(a, bound), a.keyed || fault == emulator.DropResponse)
				if !a.keyed {
					equal(t, w.Server.Calls("drive."+a.method), 1)
				}
			})
		}
	}
}

func TestACrashAtAnyStepNeverRepeatsAnAction(t *testing.T) {
	for name, a := range actions() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for step := int64(1); ; step++ {
				w, bound := stage(t, a)
				ctx, crash := context.WithCancel(t.Context())
				var served atomic.Int64
				w.Server.Intercept(func(method string, after bool) {
					if after && strings.HasPrefix(method, "drive.") && served.Add(1) == step {
						crash()
					}
				})
				_, err := bound.Run(ctx)
				if ctx.Err() == nil {
					t.Fatalf("ended with %v before step %d", err, step)
				}
				crash()
				wrote := w.Server.Calls("drive."+a.method) > 0
				equal(t, w.settle(a, bound), wrote || w.tool(a.tool).Repeatable)
				if wrote {
					return
				}
			}
		})
	}
}

func TestARepeatThatRacesItsFirstAttemptMakesOneFile(t *testing.T) {
	a := actions()["file"]
	w, bound := stage(t, a)
	var raced atomic.Bool
	w.Server.Intercept(func(method string, after bool) {
		if method == "drive."+a.method && !after && !raced.Swap(true) {
			if _, err := bound.Run(t.Context()); err != nil {
				t.Error(err)
			}
		}
	})
	result, err := bound.Run(t.Context())
	equal(t, err, nil)
	contains(t, result.Text, w.only("New").ID)
	equal(t, w.Server.Calls("drive."+a.method), 2)
}

func TestARepeatStopsIfTheReadersHaveChanged(t *testing.T) {
	a := actions()["file"]
	w, bound := stage(t, a)
	w.Server.Fail("drive."+a.method, emulator.DropRequest)
	_, err := bound.Run(t.Context())
	equal(t, errors.Is(err, skills.ErrUnclear), true)
	w.drive.Change(w.only("Open").ID, func(drive *emulated.File) { drive.Grants = append(drive.Grants, user("new@outside.example", "reader")) })
	equal(t, w.settle(a, bound), false)
}

func TestAShareCutOffHalfwayIsNotDoneAndCanBeAskedAgain(t *testing.T) {
	w := newWorld(t)
	w.add("Memo", emulated.Doc, "", "")
	args := fmt.Sprintf(`{"file":"Memo","with":[%q,%q]}`, ben, eve)
	bound := w.bind(w.Call(ana), "share", args)
	w.Server.Fail("drive.permissions.create", emulator.NoFault, emulator.DropRequest)
	_, err := bound.Run(t.Context())
	equal(t, errors.Is(err, skills.ErrUnclear), true)
	_, done, err := bound.Lookup(t.Context())
	equal(t, []any{done, err}, []any{false, nil})

	w.do("share", "%s", args)
	equal(t, w.drive.Notices(), []emulated.Notice{{From: ana, To: ben, File: "Memo"}, {From: ana, To: eve, File: "Memo"}})
}

func TestALargeUploadOutlivesALostLastAnswer(t *testing.T) {
	w := newWorld(t)
	content := strings.Repeat("0123456789", 500_000)
	handle := w.chatFile("big.txt", "text/plain", strings.NewReader(content)).Handle
	bound := w.bind(w.Call(ana), "upload", fmt.Sprintf(`{"file":%q}`, handle))
	w.Server.Fail("drive.files.create", emulator.DropResponse)
	if _, err := bound.Run(t.Context()); err != nil && !errors.Is(err, skills.ErrUnclear) {
		t.Fatal(err)
	}
	result, err := bound.Run(t.Context())
	equal(t, err, nil)
	contains(t, result.Text, w.only("big.txt").ID)
	equal(t, string(w.only("big.txt").Data) == content, true)
}

type fullDisk struct{ skills.Checkpoint }

func (fullDisk) Save(string) error { return errors.New("no space left") }

func TestNothingChangesWithoutACheckpoint(t *testing.T) {
	w := newWorld(t)
	call := w.Call(ana)
	call.Checkpoint = fullDisk{call.Checkpoint}
	_, err := w.bind(call, "create_folder", `{"name":"New"}`).Run(t.Context())
	contains(t, fmt.Sprint(err), "changed nothing")
	equal(t, []any{errors.Is(err, skills.ErrUnclear), len(w.drive.Named("New"))}, []any{false, 0})
}
