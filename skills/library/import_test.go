package library

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"errand/internal/store"
)

func TestKindsOfLocalSource(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), contents{
		"My Skill/skill.md": "No frontmatter.", "My Skill/a.py": "", "My Skill/node_modules/x/SKILL.md": "x",
		"notes.md": "Text.", "p.json": `{"id":"The Pack","instructions":"x"}`,
		"flat.skill":  string(zipOf("SKILL.md", "Text.", `scripts\a.sh`, "", "__MACOSX/._SKILL.md", "\x00")),
		"wrapped.zip": string(zipOf("w/", "", "./w/.claude/a/SKILL.md", skill("a", ""), "w/b/SKILL.md", skill("a", "b"), "w/c/SKILL.md", skill("a-2", ""))),
	})
	l := open(t, Config{}, Host{})
	for source, want := range (contents{
		"My Skill": "my-skill[a.py skill.md]", "My Skill/skill.md": "my-skill[SKILL.md]", "notes.md": "notes[SKILL.md]", "p.json": "the-pack[p.json]",
		"flat.skill": "flat[SKILL.md scripts/a.sh]", "wrapped.zip": "a[SKILL.md]a-2[SKILL.md]a-3[SKILL.md]",
	}) {
		got := ""
		for _, s := range must(l.Stage(t.Context(), filepath.Join(dir, source), nil)).Skills {
			got += s.ID + fmt.Sprint(s.Files())
		}
		equal(t, source, got, want)
	}
	equal(t, "staging stores nothing", ids(l), nil)
	says(t, failure(l.Stage(t.Context(), dir+"/none", nil)), "There is nothing at")
	says(t, failure(l.Stage(t.Context(), dir+"/My Skill/a.py", nil)), "is not a zip archive")
	says(t, failure(l.StageRemote(t.Context(), dir, nil)), "is not a remote source")
	says(t, failure(l.StageRemote(t.Context(), "file://"+dir, nil)), "is not a remote source")
}

func TestImportStoresWhatWasStagedAndNeverOverwrites(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), contents{"a/SKILL.md": skill("a", "one"), "a/empty": "", "b/SKILL.md": "\x00", "b/x.md": "refused"})
	l := open(t, Config{}, Host{})
	var steps []int
	batch := must(l.Stage(t.Context(), dir, func(done, total int) { steps = append(steps, done, total) }))
	equal(t, "progress", steps, []int{1, 2, 2, 2})
	writeFiles(t, dir, contents{"a/SKILL.md": skill("a", "two")})
	says(t, must(l.Import(batch, Options{Provenance: "asked in chat"})), "Imported (1): a", "1 .md, 1 other", "Refused (1)", "not text")
	e := must(l.Find("a"))
	equal(t, "stored", []string{e.Body, e.Source, e.Provenance, e.Hash, string(must(e.Read("empty")))}, []string{"one", dir, "asked in chat", batch.Skills[0].Hash, ""})
	says(t, failure(e.Read("../b/x.md")), "has no file")

	equal(t, "again", must(l.Import(batch, Options{Replace: true})).Unchanged, []string{"a"})
	equal(t, "exists", must(l.Stage(t.Context(), dir, nil)).Skills[0].Exists, true)
	equal(t, "kept", install(t, l, dir, Options{EnableFor: []string{"main"}}).Kept, []string{"a"})
	equal(t, "untouched", []any{must(l.Find("a")).Body, len(must(l.Find("a")).EnabledFor)}, []any{"one", 0})
	equal(t, "replaced", install(t, l, dir, Options{Replace: true}).Replaced, []string{"a"})
	equal(t, "new body", must(l.Find("a")).Body, "two")
	equal(t, "old files are gone", must(store.Value[int](l.host.DB, `SELECT count(*) FROM skill_blobs`)), 2)
}

func TestAnAgentReplacesOnlyWhatItWrote(t *testing.T) {
	l := open(t, Config{}, Host{})
	write := func(body, author string) Summary {
		return must(l.Import(must(l.StageMarkdown(skill("a", body))), Options{Replace: true, Author: author}))
	}
	write("one", "ops")
	ok(t, l.Grant("a", "example.com"))
	says(t, write("two", "sales"), "only the skills that it wrote")
	equal(t, "its own", write("three", "ops").Replaced, []string{"a"})
	e := must(l.Find("a"))
	equal(t, "after", []string{e.Body, e.Author, e.Hosts[0]}, []string{"three", "ops", "example.com"})
}

func TestSecretsAndGrantsStayWithTheirOrigin(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), contents{"SKILL.md": skill("a", "one")})
	l := open(t, Config{}, Host{Packs: pack("a"), ParseHost: func(host string) (string, error) { return strings.ToLower(host), nil }})
	state := func() string {
		e := must(l.Find("a"))
		return fmt.Sprint(e.EnabledFor, e.Granted, e.Hosts, e.Packages, e.Loosened)
	}
	ok(t, l.Set("a", "BUILTIN_KEY", "x"))
	says(t, l.Remove("a"), "was not imported")
	install(t, l, dir, Options{})
	equal(t, "inherited from the built-in", state(), "[] [] [] [] false")

	ok(t, l.Enable("a", "main"), l.Set("a", "KEY", "hunter2"), l.Grant("a", "API.example.com"), l.Grant("a", "*.b.com"), l.Ungrant("a", "*.b.com"),
		l.AddPackages("a", []string{"pillow"}), l.Loosen("a", true))
	equal(t, "plain text", must(store.Value[int](l.host.DB, `SELECT count(*) FROM skill_choices WHERE instr(value, CAST('hunter2' AS BLOB))`)), 0)
	install(t, l, writeFiles(t, dir, contents{"SKILL.md": skill("a", "two")}), Options{Replace: true})
	equal(t, "same origin", state(), "[main] [KEY] [api.example.com] [pillow] true")
	says(t, install(t, l, writeFiles(t, t.TempDir(), contents{"SKILL.md": skill("a", "three")}), Options{Replace: true}), "secrets, settings and grants were removed")
	equal(t, "another origin", state(), "[main] [] [] [] false")

	_, unpacked, err := l.Unpack(must(l.Find("a")))
	ok(t, err, l.Set("a", "KEY", "x"), l.Remove("a"))
	equal(t, "the built-in is back", state(), "[] [BUILTIN_KEY] [] [] false")
	equal(t, "left over", []any{exists(unpacked), must(store.Value[int](l.host.DB, `SELECT count(*) FROM skill_blobs`))}, []any{false, 0})
	install(t, l, dir, Options{})
	equal(t, "imported afresh", state(), "[] [] [] [] false")
}

func TestSettings(t *testing.T) {
	l := open(t, Config{}, Host{})
	must(l.Import(must(l.StageMarkdown(skill("a", "", "resource_requirements: [{env_var: KEY, name: The key}, {env_var: TEAM, optional: true}]",
		"config_schema: {required: [unit], properties: {limit: {type: integer, default: 5}, unit: {type: select, label: Unit, options: [kg, lb]}}}"))), Options{}))
	equal(t, "missing", l.Missing(must(l.Find("a"))), []Question{{"KEY", "The key", true}, {"unit", "Unit (kg, lb)", false}})
	says(t, l.Set("a", "unit", "g"), "one of kg, lb")
	says(t, l.Set("a", "no key", "x"), "neither a setting")
	says(t, l.Set("a", "KEY", "a\x00"), "cannot be passed")
	says(t, l.Set("b", "KEY", "x"), `no skill "b"`)
	says(t, l.Ungrant("a", "example.com"), "has no grant")
	l.host.ParseHost = func(string) (string, error) { return "", fs.ErrInvalid }
	equal(t, "a refused host", l.Grant("a", "https://example.com/x"), fs.ErrInvalid)
	says(t, l.AddPackages("a", []string{"--index-url=x"}), "not the name of a package")
	ok(t, l.Set("a", "unit", "kg"), l.Set("a", "limit", "9"), l.Set("a", "limit", ""), l.Set("a", "KEY", "k"), l.Set("a", "EXTRA", "e"), l.Set("a", "TEAM", "t"), l.Set("a", "TEAM", ""))
	e := must(l.Find("a"))
	settings, variables, err := l.Values(e)
	ok(t, err)
	equal(t, "values", []any{string(settings), variables, e.Off}, []any{`{"limit":5,"unit":"kg"}`, contents{"KEY": "k", "EXTRA": "e"}, ""})
}

// claiming returns a skill with entries that declare a size and hold two bytes.
func claiming(size uint64, count int, mode fs.FileMode) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	must(io.WriteString(must(archive.Create("SKILL.md")), "Text."))
	for i := range count {
		header := &zip.FileHeader{Name: fmt.Sprint(i), UncompressedSize64: size, CompressedSize64: 2}
		header.SetMode(mode)
		must(io.WriteString(must(archive.CreateRaw(header)), ".."))
	}
	must(0, archive.Close())
	return out.Bytes()
}

func TestArchivesThatAreRefused(t *testing.T) {
	l := open(t, Config{}, Host{})
	with := func(entries ...string) []byte { return zipOf(append([]string{"SKILL.md", "Text."}, entries...)...) }
	for _, c := range []struct {
		data []byte
		want string
	}{
		{with("../x", ""), "unsafe"}, {with("/x", ""), "unsafe"}, {with(`a\..\..\x`, ""), "unsafe"}, {with(`C:\x`, ""), "unsafe"}, {with("a\nb", ""), "unsafe"},
		{with("./SKILL.md", "Other."), "collide"}, {with("a", "", "a.b", "", "a/b", ""), "collide"}, {with("skill.md", "Other."), "collide"},
		{with(strings.Repeat("a/", maxPathParts)+"x", ""), "too long"}, {with(strings.Repeat("a", 256), ""), "too long"},
		{zipOf(strings.Repeat("a/", maxDepth+2)+"SKILL.md", "Text."), "no skill"}, {zipOf(), "no skill"}, {with()[:40], "cannot be read"},
		{claiming(1<<63, 2, 0), "1 GiB"}, {claiming(maxSkillSize, 1, 0), "64 MiB"}, {claiming(1, 1, 0), "Cannot read"},
		{claiming(2, maxSkillFiles, 0), "4,096"}, {claiming(2, maxEntries, 0), "65,536"},
	} {
		says(t, failure(l.StageFile("x.zip", bytes.NewReader(c.data))), c.want)
	}
	says(t, failure(l.StageFiles(contents{"SKILL.md": "Text.", "../x": ""})), "unsafe")
	large := filepath.Join(writeFiles(t, t.TempDir(), contents{"x.zip": ""}), "x.zip")
	ok(t, os.Truncate(large, maxArchive+1))
	says(t, failure(l.Stage(t.Context(), large, nil)), "250 MiB")

	linked := must(l.StageFile("x.zip", bytes.NewReader(claiming(2, 1, fs.ModeSymlink)))).Skills[0]
	equal(t, "a link is left out", linked.Files(), []string{"SKILL.md"})
	says(t, linked.Warnings, "Links are left out")
}

func FuzzArchive(f *testing.F) {
	f.Add(zipOf("w/a/SKILL.md", skill("a", "../b/x ${CLAUDE_PLUGIN_ROOT}/c"), "w/b/x", "x", "w/p.json", `{"id":"a","instructions":"x"}`), "a/SKILL.md", "a/b")
	f.Add(claiming(2, 2, fs.ModeSymlink), "SKILL.md", `..\x`)
	l := open(f, Config{}, Host{})
	f.Fuzz(func(t *testing.T, data []byte, one, other string) {
		// Random bytes seldom pass a checksum, so names are tried in sound archives too.
		for _, archive := range [][]byte{data, zipOf(strings.TrimRight(one, "/"), "See ../"+other, strings.TrimRight(other, "/"), "Text.")} {
			batch, err := l.StageFile("x.zip", bytes.NewReader(archive))
			if err != nil {
				continue
			}
			for _, s := range batch.Skills {
				for _, f := range must(s.reach()) {
					if !fs.ValidPath(f.path) || rootOf(f.path) != rootOf(s.place) || hashOf(must(s.Read(s.relative(f)))) != f.hash {
						t.Fatalf("%q from %q", f.path, s.place)
					}
				}
			}
		}
	})
}
