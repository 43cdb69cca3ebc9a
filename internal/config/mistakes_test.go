package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// mistakesIn returns the lines of the error, with the file named c.yaml.
func mistakesIn(t *testing.T, path string, e env) []string {
	t.Helper()
	err := Load(path, e.get, new(settings))
	if err == nil {
		return nil
	}
	return strings.Split(strings.ReplaceAll(err.Error(), filepath.Dir(path)+"/", ""), "\n")
}

func wantStarts(t *testing.T, got []string, want ...string) {
	t.Helper()
	same := len(got) == len(want)
	for i := 0; same && i < len(got); i++ {
		same = strings.HasPrefix(got[i], want[i])
	}
	if !same {
		t.Errorf("got\n%s\nwant lines that start\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestEachMistakeIsNamedWithItsLine(t *testing.T) {
	for source, want := range map[string]string{
		"# a\r\n# b\r\nnaem: a":                `3: unknown key "naem"; did you mean "name"?`,
		"name: |\n  a\n\n  b\nOffline: true":   `5: unknown key "Offline"; did you mean "offline"?`,
		"model:\n  address: a":                 `2: unknown key "address" in model; the nearest is "url", of: url, kind, auth`,
		"gateways:\n  chat:\n  token: a":       `3: unknown key "token" in gateways; it belongs one level down, so indent it under chat`,
		"gateways:\n  chat:\n    mail: {}":     `3: unknown key "mail" in gateways.chat; it belongs further up, in gateways,`,
		"servers:\n- url: a\n  offline: true":  `3: unknown key "offline" in servers[0]; it belongs further up, in the top level,`,
		"x-a: 1":                               `1: unknown key "x-a"`,
		"'-': a":                               `1: unknown key "-"`,
		"name: a\ncount: 1\n'name': b":         `3: duplicate key "name", first set on line 1; keep one`,
		"headers: {A: b,\n  A: c}":             `2: duplicate key "A"`,
		"count: 1,000":                         "1: count is not a whole number",
		"count: 99999999999999999999":          "1: count is too large",
		"count: -1":                            "1: count is negative",
		"rate: -0.5":                           "1: rate is negative",
		"rate: NaN":                            "1: rate is not a number",
		"wait: -5":                             "1: wait is negative",
		"wait: 2 days":                         "1: wait is not a duration",
		"wait: 99999999999999":                 "1: wait is not a duration",
		"offline: maybe":                       "1: offline is neither true nor false",
		"name: [a]":                            "1: name must be one value, not a list",
		"name:\n  a: b":                        "1: name must be one value, not a block",
		"ids:\n- 1\n- [2]":                     "3: ids[1] must be one value, not a list",
		"model: a":                             "1: model must be a block of keys",
		"servers: [a]":                         "1: servers[0] must be a block of keys",
		"headers: [a]":                         "1: headers must be a block of keys",
		"\n- a":                                "2: the file must be a block of keys",
		"ids: 1, 2":                            "1: ids holds a comma",
		"ids:\n  - 1\n   - 2":                  "3: ids[0] runs on into the next line",
		"ids:\n  1\n  2":                       "2: ids[0] runs on into the next line",
		"headers:\n  A: b\n    B:c":            "2: headers.A runs on into the next line",
		"ids: 1\t2":                            "1: a tab stands inside",
		"model:\n\turl: a":                     "2: a tab is used to indent",
		"model:\n  url: a\n\tkind: b":          "3: a tab is used to indent",
		"model:\n  \turl: a":                   "2: a tab is used to indent",
		"ids:\n\t- a":                          "2: a tab is used to indent",
		"name: a\n---\ncount: 1":               "2: a second document",
		"name: a\n---\n---\ncount: 1":          "3: a second document",
		"name: a\ncount: 'b":                   "2: a quote is not closed",
		`dir: "C:\data"`:                       `1: a \ between double quotes`,
		"ids: [a, b":                           "1: a bracket or comma",
		"model:\n    url: a\n  kind: b":        "3: this is not valid YAML",
		"```yaml\nname: a\n```":                "1: a Markdown code fence",
		"name:\u00a0a\ncount: 1":               "1: a no-break space",
		"model:\n\u00a0\u00a0url: a":           "2: a no-break space",
		"name: @a":                             "1: a value starts with a sign",
		"name: !a":                             "1: a value that starts with !",
		"name: &a\ncount: 1":                   "1: a value that starts with &",
		"ids: &a [*a]":                         "1: a value that starts with *",
		"model:\n  url: a\n  <<: b":            "3: << merges only blocks",
		"name: ${A":                            "1: name has a ${ that names no variable",
		"name: ${A:?b}":                        "1: name has a ${ that names no variable",
		"count: ${WORD}":                       "1: $WORD: count is not a whole number",
		"dir: ~/a":                             "1: dir starts with ~ but $HOME is not set",
		"count: 1\nname: Zo\xeb":               "2: this text is not UTF-8",
		"n\x00a\x00":                           "1: this is not text",
		"name: a\nmodel:\n  kind: b":           "2: model: no url; add one",
		"servers:\n- url: a\n- kind: b":        "3: servers[1]: no url; add one",
		"named:\n  a:\n    kind: b":            "2: named.a: no url; add one",
		"named:\n  a:":                         "2: named.a: no url; add one",
		"gateways:\n  chat:\n    owners: 1":    "2: gateways.chat: token is missing; set it",
		"gateways:\n  chat:\n    token: bad\"": `3: gateways.chat: token is "[secret]"; copy it again`,

		"gateways:\n  chat:\n    owners: 1\n    token: ${UNSET}": "4: $UNSET: gateways.chat: token is missing",
	} {
		t.Run(source, func(t *testing.T) {
			wantStarts(t, mistakesIn(t, write(t, source), env{"WORD": "a"}), "c.yaml:"+want)
		})
	}
}

func TestAllMistakesComeAtOnce(t *testing.T) {
	path := write(t, `wait: soon
gateways:
  chat:
    owners:
      - "@a"
      - 2
      - "@b"
    token: bad-token
model:
  ulr: a
name: a
name: b
`)
	wantStarts(t, mistakesIn(t, path, env{"COUNT": "x"}),
		"$COUNT: count is not a whole number",
		"c.yaml:1: wait is not a duration",
		"c.yaml:5: gateways.chat: owners[0] is a name; use the id",
		"c.yaml:7: gateways.chat: owners[2] is a name; use the id",
		"c.yaml:8: gateways.chat: token is",
		`c.yaml:10: unknown key "ulr" in model; did you mean "url"?`,
		`c.yaml:12: duplicate key "name"`)
}

func TestMistakesInTheEnvironmentNameTheVariable(t *testing.T) {
	wantStarts(t, mistakesIn(t, "", env{"CHAT_OWNERS": "1 @a", "KIND": "a", "API_KEY": "s3cret"}),
		"$CHAT_OWNERS: gateways.chat: owners[1] is a name",
		"$CHAT_TOKEN: gateways.chat: token is missing",
		"$KIND, $API_KEY: model: no url")
}

func TestNoErrorQuotesASecret(t *testing.T) {
	for _, line := range []string{
		"token: 'hunter2", `token: "hunter2\q"`, "token: |hunter2", "token: >hunter2", "token: *hunter2", "token: &hunter2",
		"token: !hunter2", "token: @hunter2", "token: [hunter2]", "token: {hunter2}", "token: hunter2: x",
		"token: ${hunter2", "token:hunter2", "token hunter2", "token=hunter2:", "{token: a,hunter2}", "{token:hunter2}",
		"token: bad-hunter2", "12:hunter2: a", "\ttoken: hunter2",
	} {
		got := strings.Join(mistakesIn(t, write(t, "gateways:\n  chat:\n    "+line), nil), "\n")
		if got == "" || strings.Contains(got, "hunter") {
			t.Errorf("%s gave %q", line, got)
		}
	}
}

func TestLimits(t *testing.T) {
	laughs, stairs := "x-0: &a0 [a, a]\n", ""
	for i := 1; i < 100; i++ {
		laughs += fmt.Sprintf("x-%d: &a%d [*a%d, *a%[3]d]\n", i, i, i-1)
		stairs += strings.Repeat(" ", i) + "a:\n"
	}
	for source, want := range map[string]string{
		strings.Repeat("#", maxBytes+1):       "c.yaml: the file is larger than 1 MiB",
		"ids: " + strings.Repeat("[", 10_000): "c.yaml:1: blocks are nested more than 32 deep",
		strings.Repeat("- ", 10_000):          "c.yaml:1: blocks are nested more than 32 deep",
		strings.Repeat("a\t", 300):            "c.yaml:1: the line has more than 256 tabs",
		stairs:                                "c.yaml:33: blocks are nested more than 32 deep",
		laughs:                                "c.yaml:15: aliases expand to more than 4 MiB",
		strings.Repeat("a: 1\n", 6_000):       "c.yaml:5001: the file has more than 5000 keys",
		strings.Repeat("- 1\n", 30_000):       "c.yaml:25001: the file has more than 50000 values and signs",
		strings.Repeat("a", 300) + ": 1":      "c.yaml:1: a key is longer than 256 bytes",
	} {
		wantStarts(t, mistakesIn(t, write(t, source), nil), want)
	}
	got := mistakesIn(t, write(t, strings.Repeat("name: a\n", 61)), nil)
	if len(got) != 51 || got[50] != "and 10 more" {
		t.Errorf("60 mistakes gave %d lines, ending %q", len(got), got[len(got)-1])
	}
}

func TestMissingFile(t *testing.T) {
	wantStarts(t, mistakesIn(t, filepath.Join(t.TempDir(), "c.yaml"), nil), "c.yaml: cannot read the file (no such file or directory); check")
}

// Whatever the file holds, Load returns, places each mistake, and keeps a variable's value to itself.
func FuzzLoad(f *testing.F) {
	f.Add("gateways: {chat: {token: ${T}, owners: [1, '${A:-2}']}}\ncount: ${T}")
	f.Add("x-a: &a\n  url: !!str u\nservers:\n  - <<: *a\n    ? kind\n    : |\n      b\n---\n")
	f.Add("\uFEFF%YAML 1.2\r\n---\r\nname: \"a\\tb\" # c\r\nheaders:\r\n  A: >-\r\n    b\r\nwait: 9s\r\n")
	path := write(f, "")
	f.Fuzz(func(t *testing.T, source string) {
		if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, line := range mistakesIn(t, path, env{"T": "bad-hunter2"}) {
			placed := strings.HasPrefix(line, "c.yaml:") || strings.HasPrefix(line, "and ")
			if !placed || strings.Contains(line, "hunter2") && !strings.Contains(source, "hunter2") {
				t.Errorf("%q gave %q", source, line)
			}
		}
	})
}
