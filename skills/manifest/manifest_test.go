package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

// parse reads a manifest beside other files, given as name and content in turn.
func parse(t testing.TB, folder, source string, others ...string) *Package {
	t.Helper()
	files := fstest.MapFS{folder + "/skill.md": {Data: []byte(source)}}
	for i := 0; i < len(others); i += 2 {
		files[folder+"/"+others[i]] = &fstest.MapFile{Data: []byte(others[i+1])}
	}
	p, err := Parse(files, folder)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func front(t *testing.T, yaml string, others ...string) *Package {
	t.Helper()
	return parse(t, "folder", "---\ndescription: d\n"+yaml+"\n---\nBody", others...)
}

func TestRecovery(t *testing.T) {
	for source, want := range map[string][3]string{
		"---\rname: A b\rdescription: d\r---\rx\ry\r":                         {"a-b", "d", "x\ny"},
		"\ufeff---\r\nname: A b\r\ndescription: d\r\n---\r\nx\r\ny\r\n":       {"a-b", "d", "x\ny"},
		"---\nname: a\ndescription: x --- y\n---\nz\n---\nw":                  {"a", "x --- y", "z\n---\nw"},
		"---\nname: a\ndescription: d\n\nText":                                {"a", "d", "Text"},
		"---\nname: a\ndescription: d\n# H\nText":                             {"a", "d", "# H\nText"},
		"---\nname: a\ndescription: d\n\n# H\nSome text\n\n---\nMore":         {"a", "d", "# H\nSome text\n\n---\nMore"},
		"---\nname: a\n\n# a comment\ndescription: d\n---\nx":                 {"a", "d", "x"},
		"---\nname: a\nname: b\ndescription: d\n---\n":                        {"b", "d", ""},
		"---\nname: 007\ndescription: 1.10\n---\nx":                           {"007", "1.10", "x"},
		"---\nname: a\ndescription: Use: when\n  needed\n---\nx":              {"a", "Use: when needed", "x"},
		"---\nname: a\ndescription: [Beta] `x` it\n---\nx":                    {"a", "[Beta] `x` it", "x"},
		"---\nname: a\ndescription: \"Say \"hi\" now\"\n---\nx":               {"a", `Say "hi" now`, "x"},
		"---\nname: 天气\n---\n# H\n- a\nlazy\n\n```\nc\n```\n|t|\n\nP\nq\n\nr": {"folder", "P q", "# H\n- a\nlazy\n\n```\nc\n```\n|t|\n\nP\nq\n\nr"},
		"Title\n=====\n\n- item":                                              {"folder", "Title", "Title\n=====\n\n- item"},
		"---\nJust prose\n---\nMore":                                          {"folder", "More", "---\nJust prose\n---\nMore"},
		"- item":                                                              {"folder", "folder", "- item"},
		"--b1\nContent-Type: x\n\n---\nname: a\n---\nText\n--b1--\n":          {"a", "Text", "Text"},
	} {
		p := parse(t, "folder", source)
		equal(t, source, [3]string{p.ID, p.Description, p.Body}, want)
	}
}

func TestIDs(t *testing.T) {
	equal(t, "cut", ID(strings.Repeat("a", 63)+" b"), strings.Repeat("a", 63))
	equal(t, "runs", ID("  Excel / XLSX_2! "), "excel-xlsx-2")
	one, other := parse(t, "天气", "x"), parse(t, "新闻", "x")
	if one.ID == other.ID || one.ID != ID(one.ID) {
		t.Errorf("ids %q and %q", one.ID, other.ID)
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{" \n": "is empty", "a\x00": "not text", "\xff\xfe": "not text", strings.Repeat("a", MaxSize+1): "1 MiB"} {
		_, err := Parse(fstest.MapFS{"SKILL.md": {Data: []byte(source)}}, ".")
		equal(t, want, strings.Contains(fmt.Sprint(err), want), true)
	}
	for source, want := range map[string]string{"{": "not valid JSON", "[]": "not a knowledge pack", `{"name":"app","version":"1"}`: "not a knowledge pack"} {
		_, err := ParsePack([]byte(source))
		equal(t, source, strings.Contains(fmt.Sprint(err), want), true)
	}
}

func TestNeeds(t *testing.T) {
	jq := Needs{Programs: []string{"jq"}}
	for yaml, want := range map[string]Needs{
		`metadata: {"clawdis":{"requires":{"bins":["jq",],},}}`:                       jq,
		`metadata: '{"moltbot":{"requires":{"bins":"jq"}}}'`:                          jq,
		`metadata: {"openclaw":{"emoji":"\ud83d\ude00","requires":{"bins":["jq"]}}}`:  jq,
		"metadata:\n\trequires: {bins: [jq]}":                                         jq,
		"requires: {bins: [no]}\nmetadata: {nanobot: {requires: {bins: [jq]}}}":       jq,
		"requires: {bins: [no], bins: [jq]}":                                          jq,
		"base: &b {bins: [jq]}\nrequires: {<<: *b}":                                   jq,
		"prerequisites: {commands: [jq], env_vars: [KEY, not-a-name]}":                {Programs: jq.Programs, Env: []string{"KEY"}},
		"platforms: [macOS, win32, cursor]\nmetadata: {openclaw: {always: \"true\"}}": {OS: []string{"darwin", "windows"}, Always: true},
		"platforms: [claude-code]":                                                    {},
	} {
		equal(t, yaml, front(t, yaml).Needs, want)
	}
	sidecar := front(t, "", sidecarPath, "dependencies:\n  tools:\n    - {type: mcp, value: linear}\n    - {type: cli, value: x}")
	equal(t, "mcp", sidecar.MCP, []string{"linear"})
	equal(t, "primaryEnv", front(t, "primaryEnv: KEY").Variables, []Variable{{Name: "KEY", Secret: true}})
	equal(t, "hints", front(t, "install: [{kind: node, package: a}, {kind: go, module: b@latest}]").InstallHints, []string{"npm install -g a", "go install b@latest"})
}

func TestBrokenStructureIsDroppedAndOtherKeysKept(t *testing.T) {
	p := front(t, "metadata: {\"a\": [1\nhooks: {pre: x}\nversion: 2")
	equal(t, "keys", string(p.Frontmatter()), `{"description":"d","hooks":{"pre":"x"},"version":2}`)
	equal(t, "warning", p.Warnings[1], "The key metadata cannot be read and is ignored.")
}

func TestAliasesAreBounded(t *testing.T) {
	yaml := "a0: &a0 [x, x]\nloop: &loop [*loop]"
	for i := 1; i < 40; i++ {
		yaml += fmt.Sprintf("\na%d: &a%[1]d [*a%d, *a%[2]d]", i, i-1)
	}
	equal(t, "keys", string(front(t, yaml).Frontmatter()), `{"description":"d","a0":["x","x"]}`)
}

func TestToolLists(t *testing.T) {
	for _, yaml := range []string{"Read Bash(git add:*, rm)", "Read, Bash(git add:*, rm)", `[Read, "Bash(git add:*, rm)"]`} {
		equal(t, yaml, front(t, "allowed-tools: "+yaml).AllowedTools, []string{"Read", "Bash(git add:*, rm)"})
	}
}

func TestOyaTools(t *testing.T) {
	const anyObject = `{"type":"object","properties":{}}`
	p := front(t, "name: a-b\nskill_type: sandbox\nentry_point: ../script.py", "script.py", "")
	equal(t, "no schema", p.Tools, []Tool{{"a_b", "d", json.RawMessage(anyObject)}})
	equal(t, "entry", []string{p.Entry, p.Warnings[0]}, []string{"script.py", "The entry_point ../script.py is not a file of this skill."})

	p = front(t, "tool_schema: [{type: function, function: {name: x.y}}, {function: {name: z, description: e}}]")
	equal(t, "list", p.Tools, []Tool{{"x_y", "d", json.RawMessage(anyObject)}, {"z", "e", json.RawMessage(anyObject)}})
	equal(t, "no script", p.Entry, "")

	p = front(t, "requirements: a laptop", "scripts/main.py", "")
	equal(t, "not Oya", []any{p.Entry, len(p.Tools), len(p.Requirements)}, []any{"", 0, 0})
}

func TestRequirements(t *testing.T) {
	for written, want := range map[string]string{
		`"a>=1,<2, b c[x,y]==3"`:                    "a>=1,<2|b|c[x,y]==3",
		`"a >= 1, < 2\nb # why\n--index-url evil"`:  "a>=1,<2|b",
		`[a, "b; python_version < '3.9' and x==y"]`: "a|b; python_version < '3.9' and x==y",
	} {
		equal(t, written, strings.Join(front(t, "skill_type: tool\nrequirements: "+written).Requirements, "|"), want)
	}
}

func TestSettingValues(t *testing.T) {
	for _, c := range []struct{ kind, typed, want string }{
		{"integer", " 12", "12"}, {"integer", "1.5", ""}, {"number", "-2.5", "-2.5"}, {"number", "NaN", ""}, {"number", "1e999", ""},
		{"boolean", "Yes", "true"}, {"boolean", "maybe", ""}, {"text", "a\n\"b\"", `"a\n\"b\""`}, {"select", "EUR", `"EUR"`}, {"select", "YEN", ""},
	} {
		s := Setting{Type: c.kind}
		if c.kind == "select" {
			s.Options = []string{"EUR"}
		}
		got, err := s.Parse(c.typed)
		equal(t, c.kind+" "+c.typed, []any{string(got), err != nil}, []any{c.want, c.want == ""})
	}
}

func TestExpand(t *testing.T) {
	const body = "{baseDir} ${CLAUDE_SKILL_DIR} ${CLAUDE_PLUGIN_ROOT} <$ARGUMENTS> <$ARGUMENTS[1]> <$ARGUMENTS[9]> $0 $5 $to-do $tomorrow $file-name !`ls`"
	plain := parse(t, "a", body)
	equal(t, "undeclared", plain.Expand("/d", "/r", "$0 {baseDir}"), "/d /d /r <$0 {baseDir}> <{baseDir}> <> $0 $5 $to-do $tomorrow $file-name !`ls`")
	declared := parse(t, "a", "---\narguments: to file-name\n---\n"+body)
	equal(t, "declared", declared.Expand("/d", "/r", `don't a\ b`), `/d /d /r <don't a\ b> <a b> <> don't $5 don't-do $tomorrow a b !`+"`ls`")
	repeated := parse(t, "a", strings.Repeat("$ARGUMENTS ", 10_000)).Expand("", "", strings.Repeat("x", MaxSize))
	equal(t, "bounded", strings.Count(repeated, "$ARGUMENTS"), 10_000-4)
	equal(t, "words", shellWords(`'a "b' "c\"d" "" e\`), []string{`a "b`, `c"d`, "", `e\`})
}

func TestLint(t *testing.T) {
	equal(t, "clean", Lint(front(t, "name: folder\nmetadata: {a: b}")), nil)
	equal(t, "faults", Lint(front(t, "name: My Skill\nversion: 1\nmetadata: {a: 1}")), []string{
		"name must be at most 64 lower-case letters, digits and single hyphens, such as my-skill.",
		"name differs from the folder's, folder.",
		"version is not a key of the specification.",
		"metadata.a must be a string.",
	})
}

func FuzzParse(f *testing.F) {
	f.Add("---\nname: a\ndescription: b: c\narguments: [x]\nmetadata: {\"openclaw\":{\"requires\":{\"env\":[\"K\"]}}}\n---\n# H\n$x $ARGUMENTS[0]", "'a b' c")
	f.Add("---\ntool_schema: {name: t, parameters: {a: &x [1], b: *x}}\nrequirements: a>=1,<2\nconfig_schema: {properties: {k: {default: 1}}}\n---\n", "")
	f.Add(`{"id":"a","instructions":["b"],"examples":[{"q":1}]}`, "")
	f.Fuzz(func(t *testing.T, source, arguments string) {
		p, err := ParsePack([]byte(source))
		if err != nil {
			if p, err = Parse(fstest.MapFS{"SKILL.md": {Data: []byte(source)}}, "."); err != nil {
				return
			}
		}
		if p.ID == "" || p.ID != ID(p.ID) || p.Description == "" || !json.Valid(p.Frontmatter()) {
			t.Fatalf("%#v", p)
		}
		for _, tool := range p.Tools {
			equal(t, "valid tool", tool.Name != "" && json.Valid(tool.Parameters), true)
		}
		p.Expand("/d", "/r", arguments)
		again := parse(t, p.ID, string(p.Standard()))
		equal(t, "id once standard", again.ID, p.ID)
		equal(t, "faults once standard", Lint(again), nil)
	})
}
