package library

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"testing/fstest"

	"errand/internal/store"
)

func pack(names ...string) []fs.FS {
	files := fstest.MapFS{}
	for _, name := range names {
		files["pack/"+name+"/SKILL.md"] = &fstest.MapFile{Data: []byte(skill(name, "builtin"))}
	}
	return []fs.FS{files}
}

func TestLaterSourcesOverrideAndFiltersApply(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), contents{
		"d/SKILL.md": skill("d", "paths"), "x-1/SKILL.md": skill("x-1", ""), "other/SKILL.md": skill("other", ""), "broken/SKILL.md": "",
		"p.json": `{"id":"p","instructions":"pack"}`, "package.json": `{"name":"app"}`, "bad.json": `{"instructions"`,
	})
	l := open(t, Config{Paths: []string{dir, dir + "/none"}, Include: []string{"?", "x-*"}, Exclude: []string{"x-1"}}, Host{Packs: pack("a", "b", "c", "d")})
	writeFiles(t, l.host.DB.Dir(), contents{"skills/c/SKILL.md": skill("c", "data"), "skills/d/SKILL.md": skill("d", "data")})
	summary := must(l.Import(must(l.StageFiles(contents{"b/SKILL.md": skill("b", "imported"), "c/SKILL.md": skill("c", "imported")})), Options{}))
	says(t, summary, "Imported (2): b, c", "Files: 2 .md", "b takes the place of the built-in", "c is hidden by")

	var bodies []string
	for _, e := range must(l.Entries()) {
		bodies = append(bodies, e.ID+" "+e.Body)
	}
	equal(t, "bodies", bodies, []string{"a builtin", "b imported", "c data", "d paths", "p pack"})
	equal(t, "sources", []string{must(l.Find("a")).Source, must(l.Find("d")).Source}, []string{"builtin", dir + "/d"})
	equal(t, "problems", len(l.Problems()), 3)
	says(t, l.Problems(), "broken: SKILL.md is empty", "bad.json: The knowledge pack is not valid JSON", "none is not a folder")
}

func TestEntriesAreTheSameUntilSomethingChanges(t *testing.T) {
	for _, watched := range []bool{true, false} {
		dir := writeFiles(t, t.TempDir(), contents{"a/SKILL.md": skill("a", "one")})
		l := open(t, Config{Paths: []string{dir}}, Host{})
		first := must(l.Entries())
		if !watched {
			l.folders[1].watcher.close()
			l.folders[1].watcher = nil
		}
		next := func() []*Entry {
			if l.folders[1].watcher == nil {
				passTime(l, recheck)
			}
			return must(l.Entries())
		}
		ok(t, l.host.DB.Exec(`INSERT INTO people (name) VALUES ('unrelated')`))
		equal(t, "same slice", &next()[0] == &first[0], true)

		// An edit that keeps the size and the time.
		stamp := must(os.Stat(dir + "/a/SKILL.md")).ModTime()
		writeFiles(t, dir, contents{"a/SKILL.md": skill("a", "two")})
		ok(t, os.Chtimes(dir+"/a/SKILL.md", stamp, stamp))
		equal(t, "edited", next()[0].Body, "two")

		writeFiles(t, dir, contents{"new/deep/SKILL.md": skill("b", "one")})
		equal(t, "added", len(next()), 2)
		writeFiles(t, dir, contents{"new/deep/SKILL.md": skill("b", "second")})
		equal(t, "edited in a new folder", next()[1].Body, "second")
		ok(t, os.RemoveAll(dir))
		equal(t, "removed", len(next()), 0)
		writeFiles(t, l.host.DB.Dir(), contents{"skills/c/SKILL.md": skill("c", "")})
		equal(t, "a folder that appears", ids(l), []string{"c"})
	}
}

func TestAnotherProcessIsNoticed(t *testing.T) {
	daemon := open(t, Config{}, Host{})
	db := must(store.Open(daemon.host.DB.Dir()))
	defer db.Close()
	command := open(t, Config{}, Host{DB: db})
	equal(t, "before", ids(daemon), nil)
	must(command.Import(must(command.StageMarkdown(skill("a", ""))), Options{EnableFor: []string{"main"}}))
	equal(t, "enabled", must(daemon.Entries())[0].EnabledFor, []string{"main"})
	ok(t, command.Disable("a", "main"), command.Enable("a", "ops"))
	e := must(daemon.Entries())[0]
	equal(t, "moved", [][]string{e.EnabledFor, e.DisabledFor}, [][]string{{"ops"}, {"main"}})
	ok(t, command.Remove("a"))
	equal(t, "removed", ids(daemon), nil)
}

func TestReadiness(t *testing.T) {
	installed := map[string]bool{}
	l := open(t, Config{}, Host{
		HasProgram: func(name string) bool { return installed[name] },
		Getenv:     func(name string) string { return contents{"SHARED": "daemon's", "OYA": "daemon's"}[name] },
	})
	must(l.Import(must(l.StageFiles(contents{
		"a/SKILL.md":           skill("a", "", "requires: {bins: [jq], anyBins: [curl, wget], env: [KEY, SHARED]}", "install: [{apt: jq}]"),
		"b/SKILL.md":           skill("b", "", "requires: {bins: [jq]}", "always: true", "os: "+runtime.GOOS),
		"c/SKILL.md":           skill("c", "", "os: ios", "always: true"),
		"d/SKILL.md":           skill("d", "", "resource_requirements: [{env_var: OYA}]"),
		"d/agents/openai.yaml": "dependencies: {tools: [{type: mcp, value: linear}]}",
	})), Options{}))
	off := func(id string) string { return must(l.Find(id)).Off }
	equal(t, "a", off("a"), "Install jq and curl or wget (the skill suggests: apt install jq). Set KEY with `bot skills set a KEY`.")
	equal(t, "always", []string{off("b"), off("c")}, []string{"", "It runs only on ios."})
	says(t, off("d"), "MCP server linear", "Set OYA")

	ok(t, l.Set("a", "KEY", "k"))
	says(t, off("a"), "Install jq")
	installed["jq"], installed["wget"] = true, true
	passTime(l, recheck)
	equal(t, "once installed", off("a"), "")
	_, variables, err := l.Values(must(l.Find("a")))
	ok(t, err)
	equal(t, "nothing of the daemon's", variables, contents{"KEY": "k"})
}

func TestReadingAndUnpackingStayInTheImport(t *testing.T) {
	outside := writeFiles(t, t.TempDir(), contents{"secret": "outside"})
	dir := writeFiles(t, filepath.Join(outside, "plugin"), contents{
		"skills/a/SKILL.md":       skill("a", "Run ${CLAUDE_PLUGIN_ROOT}/bin/run.py; see ../../config.yaml, ../../data/errand.db and ../b/.env."),
		"skills/a/scripts/go.sh":  "#!/bin/sh\n",
		"skills/a/inner/SKILL.md": skill("inner", ""),
		"skills/b/SKILL.md":       skill("b", ""), "skills/b/.env": "B=1",
		"bin/run.py": "import util", "bin/util.py": "", "notes.md": "shared", "config.yaml": "token",
	})
	ok(t, os.Symlink(outside+"/secret", dir+"/skills/a/link"))
	for _, imported := range []bool{false, true} {
		db := must(store.Open(dir + "/data"))
		defer db.Close()
		l := open(t, Config{Paths: []string{dir}}, Host{DB: db, Private: []string{dir + "/config.yaml"}})
		if imported {
			l.config.Paths = nil
			says(t, install(t, l, dir, Options{}), `Links are left out, such as "link"`)
		}
		e := must(l.Find("a"))
		equal(t, "ids", ids(l), []string{"a", "b", "inner"})
		equal(t, "files", e.Files(), []string{"SKILL.md", "inner/SKILL.md", "scripts/go.sh"})
		equal(t, "shared", string(must(e.Read("./../../notes.md"))), "shared")
		for _, name := range []string{"link", "../../../secret", outside + "/secret", "/SKILL.md", "../b/.env", "../../config.yaml", "../../data/errand.db", "scripts"} {
			says(t, failure(e.Read(name)), "has no file")
		}

		root, unpacked, err := l.Unpack(e)
		ok(t, err)
		equal(t, "folder", unpacked, root+"/skills/a")
		tree, _ := walk(os.DirFS(root), "r", nil, func(string) {})
		var names []string
		for _, f := range tree.files {
			names = append(names, f.path+" "+f.mode().String()[:4])
		}
		equal(t, "unpacked", append(names, tree.links...), []string{"r/bin/run.py -rw-", "r/bin/util.py -rw-",
			"r/skills/a/SKILL.md -rw-", "r/skills/a/inner/SKILL.md -rw-", "r/skills/a/scripts/go.sh -rwx", "r/skills/b/SKILL.md -rw-"})
	}
}

func TestAFileThatBecomesALinkIsNotFollowed(t *testing.T) {
	outside := writeFiles(t, t.TempDir(), contents{"note.md": "outside"})
	dir := writeFiles(t, t.TempDir(), contents{"SKILL.md": skill("a", ""), "docs/note.md": "inside"})
	e := must(open(t, Config{Paths: []string{dir}}, Host{}).Find("a"))
	ok(t, os.RemoveAll(dir+"/docs"), os.Symlink(outside, dir+"/docs"))
	says(t, failure(e.Read("docs/note.md")), "escapes")
}

func TestUnpackFollowsEditsAndForgetsOldVersions(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), contents{"SKILL.md": skill("a", ""), "run.py": "one"})
	l := open(t, Config{Paths: []string{dir}}, Host{})
	unpack := func() string {
		_, unpacked, err := l.Unpack(must(l.Find("a")))
		return must(unpacked, err)
	}
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() { equal(t, "at once", string(must(os.ReadFile(unpack()+"/run.py"))), "one") })
	}
	runs.Wait()
	first := unpack()
	writeFiles(t, dir, contents{"run.py": "second"})
	passTime(l, recheck)
	equal(t, "edited", string(must(os.ReadFile(unpack()+"/run.py"))), "second")
	equal(t, "kept for a running script", exists(first), true)
	writeFiles(t, dir, contents{"run.py": "the third"})
	passTime(l, 2*keepUnpacked)
	equal(t, "later", []bool{exists(unpack()), exists(first)}, []bool{true, false})
}
