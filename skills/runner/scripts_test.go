package runner

import (
	"fmt"
	"strings"
	"testing"

	"errand/skills"
	"errand/skills/sandbox"
)

func TestAPipDependencyInstallsOnceAndItsFileComesBack(t *testing.T) {
	config, requests := withIndex(t)
	inBothModes(t, config, func(h *harness) {
		h.skill.Requirements = []string{"cowsay==6.1"}
		h.write("requirements.txt", "\ufeff--index-url http://127.0.0.1:1\r\nroman  # numerals\r\n", "scripts/main.py", `# /// script
# dependencies = [
#   "inflection>=0.5",
# ]
# ///
import cowsay, inflection, os, roman
open("/tmp/cow.txt", "w").write(cowsay.get_output_string("cow", inflection.titleize(os.environ["INPUT_WORDS"]) + " " + roman.toRoman(int(os.environ["INPUT_N"]))))
print("A2ABASEAI_FILE: /tmp/cow.txt")
print("A2ABASEAI_FILE: SKILL.md")
print("A2ABASEAI_FILE: /etc/passwd")
print("writable" if os.access(cowsay.__file__, os.W_OK) else "read-only", os.environ["INPUT_JSON"])
`)
		const arguments = `{"words":"good morning","n":14,"json":"x"}`
		result := h.entry("scripts/main.py", arguments)
		h.has(result, "read-only "+arguments, `"SKILL.md" is not a file that was written here`)
		if len(result.Files) != 1 || !strings.Contains(h.content(result.Files[0]), "Good Morning XIV") {
			h.Fatalf("got %+v", result)
		}
		installed := requests.Load()
		if h.has(h.sh(`python3 -c "import roman; print(roman.toRoman(4))"`), "IV"); requests.Load() != installed {
			h.Fatal("it was installed again")
		}
	})
}

func TestJavaScriptTypeScriptAndShellRun(t *testing.T) {
	config, _ := withIndex(t)
	inBothModes(t, config, func(h *harness) {
		h.write("package.json", `{"dependencies":{"is-number":"^7"}}`,
			"common.js", `console.log("js", require("is-number")(5))`,
			"module.mjs", `import isNumber from "is-number"; console.log("mjs", isNumber("x"))`,
			"typed.ts", `const n: number = 6 * 7; console.log("ts", n)`,
			"bashy", "#!/usr/bin/env bash\r\nwords=(a b); echo \"bash ${#words[@]}\"")
		for entry, want := range map[string]string{"common.js": "js true", "module.mjs": "mjs false", "typed.ts": "ts 42", "bashy": "bash 2"} {
			h.has(h.entry(entry, "{}"), want)
		}
		h.has(h.sh("node /skill/module.mjs; exit 3"), "mjs false", "Exit status 3")
	})
}

func TestAnUndeclaredImportIsProposedAndThenInstalled(t *testing.T) {
	config, _ := withIndex(t)
	inBothModes(t, config, func(h *harness) {
		h.write("script.py", "import roman; print(roman.toRoman(9))")
		if result := h.entry("script.py", "{}"); len(result.Proposes) != 1 || string(result.Proposes[0].Arguments) != `{"skill_id":"demo","packages":["pip:roman"]}` {
			h.Fatalf("got %+v", result)
		}
		h.skill.Packages = []string{"pip:roman"}
		h.has(h.entry("script.py", "{}"), "IX")
	})
}

func TestOfflineInstallsNothingFromThePublicIndexes(t *testing.T) {
	h := newHarness(t, sandbox.Config{Execution: sandbox.Disabled})
	h.Offline, h.skill.Requirements = true, []string{"roman"}
	if _, err := h.job(t.Context(), h.skill); err == nil || !strings.Contains(err.Error(), "offline") {
		t.Fatal(err)
	}
}

func TestWhatAsks(t *testing.T) {
	reaching := Skill{ID: "demo", Hosts: []string{"api.example"}}
	for _, c := range []struct {
		mode    string
		skill   Skill
		command bool
		want    string
	}{
		{sandbox.Bubblewrap, Skill{ID: "demo"}, true, "write quiet"},
		{sandbox.Bubblewrap, reaching, true, "send public task"},
		{sandbox.Bubblewrap, Skill{ID: "demo", Variables: map[string]string{"K": "v"}, Loosened: true}, true, "send public task waived"},
		{sandbox.Bubblewrap, reaching, false, "send"},
		{sandbox.Host, Skill{ID: "demo", Loosened: true}, true, "send public"},
	} {
		plan := newHarness(t, sandbox.Config{Execution: c.mode}).plan(c.skill, "", skills.Detail{}, c.command)
		got := string(plan.Effect)
		for i, set := range []bool{plan.Quiet, plan.Public, plan.Task, plan.Waived} {
			if set {
				got += []string{" quiet", " public", " task", " waived"}[i]
			}
		}
		if got != c.want || strings.Contains(fmt.Sprint(plan.Details), " v}") {
			t.Errorf("%+v: got %s with %v", c, got, plan.Details)
		}
	}
}
