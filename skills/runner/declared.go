package runner

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"errand/skills"
)

// needs are a skill's dependencies.
type needs struct {
	pip []string          // requirement specifiers
	npm map[string]string // version range by name
}

// declared collects the dependencies that the skill names. Only files at its top and under scripts count,
// since other folders hold templates and examples with dependencies of their own.
func declared(skill Skill, folder string, names []string) (needs, error) {
	n := needs{pip: slices.Clone(skill.Requirements), npm: map[string]string{}}
	approved := map[string]string{}
	for _, name := range names {
		if dir := path.Dir(name); dir != "." && dir != path.Dir(skill.Entry) && dir != "bin" && !strings.HasPrefix(name, "scripts/") {
			continue
		}
		switch {
		case path.Base(name) == "requirements.txt":
			n.pip = append(n.pip, requirementsIn(folder, name, map[string]bool{})...)
		case interpreter(name) == "python3":
			n.pip = append(n.pip, inlineRequirements(read(folder, name))...)
		case interpreter(name) == "tsx" && !strings.HasSuffix(name, ".d.ts"):
			approved["tsx"] = "^4"
		case path.Base(name) == "package.json":
			var manifest struct{ Dependencies map[string]string }
			if err := json.Unmarshal([]byte(read(folder, name)), &manifest); err != nil {
				return n, &skills.Problem{What: fmt.Sprintf("The skill %s has a broken %s: %v.", skill.ID, name, err), Fix: "Correct that file."}
			}
			maps.Copy(n.npm, manifest.Dependencies)
		}
	}
	for _, entry := range skill.Packages {
		switch kind, name, _ := strings.Cut(entry, ":"); {
		case kind == "pip" && name != "":
			n.pip = append(n.pip, name)
		case kind == "npm" && name != "":
			rest, version, _ := strings.Cut(name[1:], "@") // a scope begins with one too
			approved[name[:1]+rest] = version
		default:
			return n, &skills.Problem{What: fmt.Sprintf("The skill %s lists the package %q.", skill.ID, entry), Fix: "Write pip:NAME or npm:NAME."}
		}
	}
	maps.Copy(approved, n.npm)
	slices.Sort(n.pip)
	return needs{slices.Compact(n.pip), approved}, nil
}

func read(folder, name string) string {
	content, _ := os.ReadFile(filepath.Join(folder, name))
	return strings.TrimPrefix(string(content), "\uFEFF")
}

// requirementsIn follows -r within the skill, and leaves out other options: the index is the operator's choice.
func requirementsIn(folder, name string, seen map[string]bool) (specifiers []string) {
	if seen[name] || !filepath.IsLocal(name) {
		return nil
	}
	seen[name] = true
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\t", " ").Replace(read(folder, name))) {
		line, _, _ = strings.Cut(" "+line, " #")
		if other, ok := strings.CutPrefix(strings.TrimSpace(line), "-r"); ok {
			specifiers = append(specifiers, requirementsIn(folder, path.Join(path.Dir(name), strings.TrimSpace(other)), seen)...)
		} else if line, _, _ = strings.Cut(line, " -"); strings.TrimSpace(line) != "" {
			specifiers = append(specifiers, strings.TrimSpace(line))
		}
	}
	return specifiers
}

var inlinePatterns = sync.OnceValue(func() [3]*regexp.Regexp {
	const quoted = `"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`
	return [3]*regexp.Regexp{
		regexp.MustCompile(`(?m)^# /// script\s*\n((?:#.*\n)+?)# ///\s*$`),
		regexp.MustCompile(`(?m)^dependencies\s*=\s*\[((?:` + quoted + `|#.*|[\s,])*)\]`),
		regexp.MustCompile(quoted + `|#.*`),
	}
})

// inlineRequirements reads a script's PEP 723 block.
func inlineRequirements(script string) (specifiers []string) {
	if !strings.Contains(script, "# /// script") {
		return nil
	}
	block, list, item := inlinePatterns()[0], inlinePatterns()[1], inlinePatterns()[2]
	var toml strings.Builder
	for line := range strings.Lines(block.FindString(script)) {
		toml.WriteString(strings.TrimLeft(line[1:], " "))
	}
	for _, found := range item.FindAllString(list.FindString(toml.String()), -1) {
		if found[0] != '#' {
			specifiers = append(specifiers, strings.ReplaceAll(found[1:len(found)-1], `\"`, `"`))
		}
	}
	return specifiers
}
