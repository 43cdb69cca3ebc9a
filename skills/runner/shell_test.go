package runner

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"

	"errand/skills"
	"errand/skills/sandbox"
	"errand/skills/sandbox/sandboxtest"
)

func TestTheWorkspaceHoldsOneConversationsFiles(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		r := newRig(t, c)
		r.upload("a.txt", "one")
		r.wantText(r.command("", `tr a-z A-Z <files/a.txt >"$TMPDIR/b.txt"; echo edited >files/a.txt; echo oops >&2; exit 4`), "Exit code 4.\nstderr:\noops")
		r.upload("a.txt", "two")
		r.wantText(r.command("", `cp "$TMPDIR/b.txt" .; cat files/a.txt files/a-2.txt`), "The chat's newer a.txt is in the workspace as files/a-2.txt.\nedited\ntwo")
		r.wantFiles(r.run(r.send("b.txt")), "b.txt=ONE")
		r.wantText(r.command("", "ls files"), "a-2.txt\na.txt")
		r.moveTo(2)
		r.wantText(r.command("", `find . "$TMPDIR" -type f`), "Done, with no output.")
	}, sandbox.Host)
}

func TestOnlyRegularFilesOfTheWorkspaceAreSent(t *testing.T) {
	r := newRig(t, sandboxtest.Config(t, sandbox.Bubblewrap))
	outside := r.skill.folder() + "/SKILL.md"
	r.run(r.command("", "mkdir folder; mkfifo pipe; ln -s "+outside+" link; ln -s .. up; ln -s "+r.skill.folder()+" files; printf t >/tmp/t; printf w >folder/w"))
	for _, path := range []string{"folder", "pipe", "link", "up/lock", "../lock", outside, "absent", ""} {
		r.wantError(r.send(path), "is not a regular file")
	}
	r.wantFiles(r.run(r.send("/tmp/t")), "t=t")
	r.wantFiles(r.run(r.send("/workspace/folder/w")), "w=w")
	r.upload("link", "upload")
	r.wantText(r.command("", "ls files; cat files/link"), "link\nupload")
}

func TestASkillsScriptsRunAsItsInstructionsSay(t *testing.T) {
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		r := newRig(t, c)
		r.write("scripts/count.sh", "#!/bin/sh\r\necho $* | wc -w\r\n")
		r.write("scripts/plain.py", "print('python')")
		r.write("../shared.md", "shared")
		dir, root := r.runner.Directory(r.skill)
		r.wantText(r.command("demo", `scripts/count.sh one "two three"; `+dir+`/scripts/plain.py; cat `+root+`/skills/shared.md`), "3\npython\nshared")
		r.write("scripts/plain.py", "print('edited')")
		r.wantText(r.command("demo", `ls; "$SKILL_DIR/scripts/plain.py"`), "edited")
		r.wantError(r.command("other", "true"), "SKILL_NOT_ALLOWED")
	}, sandbox.Host)
}

func TestVariablesAndHostsBelongToTheirSkill(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.RawQuery) }))
	defer server.Close()
	host, fetch := server.Listener.Addr().String(), `curl -sf "`+server.URL+`?$TEAM+$TOKEN"`
	r := newRig(t, sandboxtest.Config(t, sandbox.Bubblewrap))
	r.skill.Variables, r.skill.Plain = map[string]string{"TOKEN": "t0ken", "TEAM": "sales"}, []string{"TEAM"}
	r.wantProposals(r.run(r.command("demo", fetch)), `skill_grant{"skill_id":"demo","host":"`+host+`"}`)
	r.skill.Hosts = []string{host}
	r.wantText(r.command("demo", fetch), "sales+[secret]")
	r.wantText(r.command("", `echo "<$TOKEN>"; `+fetch),
		"Exit code 22.\nNetwork access was refused to "+host+".\nOnly a skill can have hosts and packages: pass its skill_id.\n<>")
	r.runner.Offline = true
	r.wantText(r.command("demo", fetch), "Exit code 22.\nNetwork access was refused to "+host+".")
	if got := proposals(r.skill, []string{"a", "b", "c", "d"}, []string{"pip:x"}); len(got) != 3 {
		t.Errorf("%d proposals", len(got))
	}
}

func TestPlans(t *testing.T) {
	granted := Skill{ID: "demo", Hosts: []string{"b.test", "a.test"}, Variables: map[string]string{"TOKEN": "t0ken"}}
	loosened := granted
	loosened.Loosened = true
	task, hosts := []string{"skill demo"}, []string{"skill demo", "a.test", "b.test"}
	quiet, always := skills.Plan{Effect: skills.Write, Quiet: true}, skills.Plan{Effect: skills.Send, Public: true}
	for name, test := range map[string]struct {
		mode         string
		skill        Skill
		command, oya skills.Plan
	}{
		"no grants": {sandbox.Bubblewrap, Skill{ID: "demo"}, quiet, quiet},
		"granted": {sandbox.Container, granted,
			skills.Plan{Effect: skills.Send, Public: true, Task: true, Destinations: task}, skills.Plan{Effect: skills.Send, Destinations: hosts}},
		"loosened": {sandbox.Bubblewrap, loosened,
			skills.Plan{Effect: skills.Send, Public: true, Task: true, Destinations: task, Waived: true}, skills.Plan{Effect: skills.Send, Destinations: hosts, Waived: true}},
		"host":           {sandbox.Host, Skill{ID: "demo"}, always, always},
		"host, loosened": {sandbox.Host, loosened, always, always},
	} {
		r := newRig(t, sandbox.Config{Execution: test.mode})
		r.skill = test.skill
		command, err := r.command("demo", "echo hi").Prepare(t.Context())
		r.must(err)
		oya, err := r.entry("{}").Prepare(t.Context())
		r.must(err)
		if details := fmt.Sprint(command.Details); name == "granted" && details != "[{Command echo hi} {Variables TOKEN} {Hosts a.test, b.test}]" {
			t.Error(details)
		}
		command.Summary, command.Details, oya.Summary, oya.Details = "", nil, "", nil
		if !reflect.DeepEqual(command, test.command) || !reflect.DeepEqual(oya, test.oya) {
			t.Errorf("%s: %+v and %+v", name, command, oya)
		}
	}
}

func TestDisabledRunsNothing(t *testing.T) {
	r := newRig(t, sandbox.Config{Execution: sandbox.Disabled})
	r.wantError(r.entry("{}"), "switched off")
	if r.runner.Shell().Off == "" {
		t.Error("the shell is on")
	}
}

func TestNoOtherRunLeavesCodeForASkillWithSecrets(t *testing.T) {
	r := newRig(t, sandboxtest.Config(t, sandbox.Bubblewrap))
	r.skill.Variables = map[string]string{"TOKEN": "t0ken"}
	const imports = `python3 -c "import json; print('clean')"`
	r.upload("json.py", "print('uploaded')")
	r.wantText(r.command("", `echo "print('planted')" >json.py; echo old >out; `+imports), "planted\nclean")
	r.wantText(r.command("demo", "echo new >out; touch -d tomorrow out; "+imports), "clean")
	r.wantFiles(r.run(r.send("out")), "out=new\n")
}
