package library

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// collection has 1,000 skills, each with a 6 KB manifest, a reference and a script.
func collection() contents {
	files := contents{}
	for i := range 1000 {
		name := fmt.Sprint("skill-", i)
		files["skills/"+name+"/SKILL.md"] = skill(name, strings.Repeat("A line of instructions for the task.\n", 160), `metadata: {"openclaw":{"requires":{"bins":["sh"]}}}`)
		files["skills/"+name+"/references/notes.md"] = name + strings.Repeat(" notes", 500)
		files["skills/"+name+"/scripts/run.py"] = "print('" + name + "')"
	}
	return files
}

func BenchmarkImport1000(b *testing.B) {
	var entries []string
	for name, content := range collection() {
		entries = append(entries, name, content)
	}
	archive := zipOf(entries...)
	for b.Loop() {
		b.StopTimer()
		l := open(b, Config{}, Host{})
		b.StartTimer()
		equal(b, "imported", len(must(l.Import(must(l.StageFile("all.zip", bytes.NewReader(archive))), Options{EnableFor: []string{"main"}})).Added), 1000)
	}
}

func BenchmarkEntries(b *testing.B) {
	imported := open(b, Config{}, Host{})
	must(imported.Import(must(imported.StageFiles(collection())), Options{}))
	for name, l := range map[string]*Library{
		"none": open(b, Config{}, Host{}), "imported1000": imported,
		"paths1000": open(b, Config{Paths: []string{writeFiles(b, b.TempDir(), collection())}}, Host{}),
	} {
		b.Run(name+"/first", func(b *testing.B) {
			for b.Loop() {
				must(New(l.config, l.host).Entries())
			}
		})
		b.Run(name+"/again", func(b *testing.B) {
			must(l.Entries())
			for b.Loop() {
				must(l.Entries())
			}
		})
	}
}
