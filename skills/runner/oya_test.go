package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"errand/skills/sandbox"
	"errand/skills/sandbox/sandboxtest"
)

func TestTheExpenseReportExample(t *testing.T) {
	example, _ := filepath.Abs("../../../shared/skill-corpus/dialects/oya/expense-report")
	if _, err := os.Stat(example); err != nil {
		t.Skip("../shared/skill-corpus is absent")
	}
	sandboxtest.Confined(t, func(t *testing.T, c sandbox.Config) {
		r := newRig(t, c)
		r.skill = Skill{ID: "demo", Root: example, Dir: example, Variables: map[string]string{"EXPENSE_SIGNING_KEY": "test"}}
		result := r.run(r.entry(`{"title":"Lisbon","items":[{"label":"Night train","amount":89.5},{"label":"Hotel Sol","amount":240},{"label":"Team lunch","amount":42.25}]}`))
		r.wantFiles(result, "expenses.csv=category,amount,currency\nlodging,240.00,EUR\nmeals,42.25,EUR\ntravel,89.50,EUR\n")
		if !strings.HasPrefix(result.Text, `{"title": "Lisbon", "team": null, "total": "371.75"`) || !strings.Contains(result.Text, "07ca537084ea") {
			t.Error(result.Text)
		}
	}, sandbox.Host)
}

func TestAnEntryGetsItsInputInAFreshCopy(t *testing.T) {
	r := newRig(t, sandboxtest.Config(t, sandbox.Bubblewrap))
	r.wantError(r.entry("{}"), "has no script")
	r.skill.Entry, r.skill.Settings = "run.sh", []byte(`{"a":1}`)
	r.write("run.sh", `echo "$INPUT_JSON|$INPUT_MY_NAME|$INPUT_LIST|${INPUT_NONE-unset}|$SKILL_CONFIG_JSON|$(cat SKILL.md)"; echo changed >SKILL.md`)
	const args = `{"json":"x","list":[1,"a"],"my-name":"it's $(id)","none":null}`
	for range 2 {
		r.wantText(r.entry(args), args+`|it's $(id)|[1,"a"]|unset|{"a":1}|Demo`)
	}
	if left, _ := filepath.Glob(r.runner.cache(r.skill, "run-*")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestOnlyFilesThatTheRunWroteAreAttached(t *testing.T) {
	r := newRig(t, sandboxtest.Config(t, sandbox.Bubblewrap))
	outside := r.skill.folder() + "/SKILL.md"
	r.skill.Entry = "run.sh"
	r.write("run.sh", `printf a >a; printf b >/tmp/b; ln -s `+outside+` link; mkfifo pipe
		printf 'A2ABASEAI_FILE: %s\n' a a /tmp/b SKILL.md link pipe `+outside)
	result := r.run(r.entry("{}"))
	r.wantFiles(result, "a=a", "b=b")
	if strings.Count(result.Text, "was not attached") != 4 || strings.Contains(result.Text, fileMarker) {
		t.Error(result.Text)
	}
}
