package library

import (
	"fmt"
	"io"
	"testing"

	"errand/skills/manifest"
)

func TestCorpusSurvivesExportAndImport(t *testing.T) {
	const corpus = "../../../shared/skill-corpus"
	if !exists(corpus) {
		t.Skip("the skill corpus is not beside the checkout")
	}
	l, again := open(t, Config{}, Host{}), open(t, Config{}, Host{})
	summary := install(t, l, corpus, Options{})
	equal(t, "the corpus and five dialect examples", []int{len(summary.Added), len(summary.Refused)}, []int{149 + 5, 0})
	through := func(id string, format Format) *Entry {
		batch := must(again.StageFile("x.zip", exported(t, l, id, format, nil)))
		must(again.Import(batch, Options{Replace: true}))
		return must(again.Find(batch.Skills[0].ID))
	}
	for _, e := range must(l.Entries()) {
		full := through(e.ID, Full)
		equal(t, e.ID+" in full", []string{full.Hash, full.Name, full.Description, full.Body}, []string{e.Hash, e.Name, e.Description, e.Body})
		plain := through(e.ID, AgentSkills)
		equal(t, e.ID+" plain", []any{plain.ID, plain.Title, plain.Description, plain.Body, plain.Needs, plain.Tools, plain.Settings, plain.ModelMayLoad},
			[]any{e.ID, e.Title, fmt.Sprintf("%.1024s", e.Description), e.Body, e.Needs, e.Tools, e.Settings, e.ModelMayLoad})
		equal(t, e.ID+" faults", manifest.Lint(plain.Package), nil)
	}
}

func TestExportIsReproducibleAndKeepsReferencesApart(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), contents{"a/SKILL.md": skill("a", ""), "a/references/faq.md": "own", "p.json": `{"id":"p","instructions":"x"}`})
	onDisk, imported := open(t, Config{Paths: []string{dir}}, Host{}), open(t, Config{}, Host{})
	install(t, imported, dir, Options{})
	ok(t, imported.Set("a", "KEY", "x"))
	references := map[string][]byte{"FAQ.md": []byte("kb"), "../up.md": nil, "SKILL.md": nil}
	archive := exported(t, onDisk, "a", Full, references)
	equal(t, "bytes", archive.Bytes(), exported(t, imported, "a", Full, references).Bytes())

	s := must(imported.StageFile("a.zip", archive)).Skills[0]
	equal(t, "files", s.Files(), []string{"SKILL.md", "references/-up.md", "references/FAQ-2.md", "references/SKILL-2.md", "references/faq.md"})
	equal(t, "a pack", must(imported.StageFile("p.zip", exported(t, onDisk, "p", Full, map[string][]byte{"x.md": nil}))).Skills[0].Files(), []string{"SKILL.md", "references/x.md"})
	says(t, onDisk.Export("a", io.Discard, "tar", nil), "no export format")
}
