package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"errand/skills/sandbox"
	"errand/skills/sandbox/sandboxtest"
)

func TestAJobSeesOnlyWhatWasMounted(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		data, library, shared := t.TempDir(), filepath.Join(t.TempDir(), "a b,c:d"), t.TempDir()
		workspace := filepath.Dir(write(t, data+"/1/mine", "mine "))
		write(t, library+"/book", "book ")
		home, _ := os.UserHomeDir()
		result := run(t, c, sandbox.Job{
			Workspace: workspace, Mounts: []sandbox.Mount{{From: library, To: "/library"}, {From: shared, Writable: true}},
			Env: map[string]string{"OTHER": write(t, data+"/2/theirs", "theirs"), "SHARED": shared, "CACHE": home + "/.cache"},
			Command: sh(`test -r mine && chmod +x mine && cat mine /library/book "$OTHER" ../2/theirs; ls "$CACHE"
				for folder in . "$SHARED" /tmp "$HOME" /library /usr /etc /run/errand /; do touch "$folder/new" && printf 'y' || printf 'n'; done`),
		}, data)
		wantOutput(t, result, "mine book yyyynnnnn")
		for _, folder := range []string{workspace, shared} {
			if _, err := os.Stat(folder + "/new"); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestHiddenPathsStayHiddenInsideMounts(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		folder, link := t.TempDir(), t.TempDir()+"/link"
		write(t, folder+"/open", "open")
		write(t, folder+"/data/key", "key")
		if err := os.Symlink(write(t, folder+"/etc/config.yaml", "token"), link); err != nil {
			t.Fatal(err)
		}
		job := sandbox.Job{
			Mounts:  []sandbox.Mount{{From: folder, To: "/granted", Writable: true}},
			Command: sh(`cd /granted; mv etc moved; cat open data/key etc/config.yaml moved/config.yaml; ls data`),
		}
		wantOutput(t, run(t, c, job, folder+"/data", folder+"/data/key", link), "open")
		if content, _ := os.ReadFile(link); string(content) != "token" {
			t.Errorf("the config was moved or changed: %q", content)
		}
	})
}

func TestProgramsOutsideTheSystemAreShownWithoutTheirNeighbours(t *testing.T) {
	c := sandboxtest.Config(t, sandbox.Bubblewrap)
	home, tools := t.TempDir(), t.TempDir()
	runtime := home + "/.manager/versions/22"
	for file, script := range map[string]string{
		home + "/.manager/shims/node": "echo " + runtime, runtime + "/bin/node": "printf 'node '", tools + "/bin/greet": "printf 'hello '",
	} {
		if err := os.Chmod(write(t, file, "#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+"/.manager/shims:/usr/bin:/bin")
	c.Programs = []string{tools}
	wantOutput(t, run(t, c, sandbox.Job{
		Command: sh(`node; greet; python -c 'print(end="python")'; cat $FILES`),
		Env: map[string]string{"FILES": write(t, home+"/.manager/token", "token") + " " + write(t, runtime+"/etc/npmrc", "token") +
			" " + write(t, tools+"/data/key", "key")},
	}, tools+"/data"), "node hello python")

	box := sandbox.New(c, t.TempDir())
	if !box.HasProgram("greet") || sandbox.New(sandbox.Config{}, t.TempDir()).HasProgram("greet") {
		t.Error("HasProgram does not follow the setting programs")
	}
}
