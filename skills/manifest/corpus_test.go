package manifest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"reflect"
	"strings"
	"testing"
)

func corpus(t testing.TB) fs.FS {
	t.Helper()
	const dir = "../../../shared/skill-corpus"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the skill corpus is not beside the checkout")
	}
	return os.DirFS(dir)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func TestCorpus(t *testing.T) {
	files, rows := corpus(t), 0
	for row := range strings.Lines(string(must(fs.ReadFile(files, "expected.tsv")))) {
		columns := strings.Split(strings.TrimRight(row, "\n"), "\t")
		p := must(Parse(files, path.Dir(columns[0])))
		description := strings.TrimSpace(fmt.Sprintf("%.60s", strings.Join(strings.Fields(p.Description), " ")))
		equal(t, columns[0], []string{p.Name, description}, columns[1:])

		again := parse(t, p.ID, string(p.Standard()))
		equal(t, columns[0]+" faults once standard", Lint(again), nil)
		equal(t, columns[0]+" needs once standard", again.Needs, p.Needs)
		rows++
	}
	equal(t, "rows", rows, 149)
}

func TestOyaExample(t *testing.T) {
	p := must(Parse(corpus(t), "dialects/oya/expense-report"))
	equal(t, "identity", []string{p.ID, p.Title, p.Entry, p.Tools[0].Name}, []string{"expense-report", "Expense Report", "scripts/main.py", "expense_report"})
	equal(t, "variables", p.Variables[1], Variable{Name: "EXPENSE_TEAM", Description: "Team name: Shown in the result when set.", Secret: true})
	var defaults []string
	for _, s := range p.Settings {
		defaults = append(defaults, s.Key+"="+string(s.Default))
	}
	equal(t, "defaults", defaults, []string{`file_name="expenses"`, `currency="EUR"`, "review_above=100", "include_header=true", "reply_rules="})
	var schema struct{ Required []string }
	equal(t, "schema", json.Unmarshal(p.Tools[0].Parameters, &schema), nil)
	equal(t, "required", schema.Required, []string{"items"})
	equal(t, "warnings", p.Warnings, nil)
}

func TestSoAIExample(t *testing.T) {
	p := must(Parse(corpus(t), "dialects/soai/release-notes"))
	equal(t, "flags", []bool{p.ModelMayLoad, p.UserMayCall, p.HasScripts}, []bool{false, true, false})
	equal(t, "title", p.Title, "Release Notes")
	equal(t, "disallowed", p.DisallowedTools, []string{"Bash"})
	body := p.Expand("/s", "/r", `2.1 "site admins"`)
	for _, want := range []string{"version 2.1, written for site admins.", `typed: 2.1 "site admins"`, "First argument: 2.1\n", "Second argument: site admins\n", "$PRICE"} {
		equal(t, want, strings.Contains(body, want), true)
	}
}

func TestOtherExamples(t *testing.T) {
	files := corpus(t)
	peek := must(Parse(files, "dialects/omniagent/json-peek"))
	equal(t, "needs", peek.Needs, Needs{Programs: []string{"jq"}, AnyPrograms: []string{"curl", "wget"}, Env: []string{"JSON_PEEK_URL"}})
	equal(t, "hints", peek.InstallHints, []string{"brew install jq", "apt install jq", "brew install curl", "apt install curl"})

	count := must(Parse(files, "dialects/oscova/word-count"))
	equal(t, "a script, but no tool", []any{count.HasScripts, count.Entry, len(count.Tools)}, []any{true, "", 0})

	pack := must(ParsePack(must(fs.ReadFile(files, "dialects/knowledge-pack/incident-updates.json"))))
	equal(t, "pack", []string{pack.ID, pack.Title}, []string{"incident-updates", "Incident Updates"})
	equal(t, "items", strings.Count(pack.Body, "\n- "), 4)
}
