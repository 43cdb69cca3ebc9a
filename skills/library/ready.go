package library

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// A need is a program or an MCP server.
type need struct {
	name  string
	isMCP bool
}

func (l *Library) has(n need) bool {
	if n.isMCP {
		return l.host.HasMCP(n.name)
	}
	return l.host.HasProgram(n.name)
}

// lacks asks the host once for all the skills with the same need.
func (l *Library) lacks(n need) bool {
	if _, asked := l.lacking[n]; !asked {
		l.lacking[n] = !l.has(n)
	}
	return l.lacking[n]
}

// needsMet reports whether something that a skill lacked has been installed since.
func (l *Library) needsMet() bool {
	if len(l.lacking) == 0 || l.now().Sub(l.checked) < recheck {
		return false
	}
	l.checked = l.now()
	for n := range l.lacking {
		if l.has(n) {
			return true
		}
	}
	return false
}

func (l *Library) off(e *Entry) string {
	if len(e.OS) > 0 && !slices.Contains(e.OS, runtime.GOOS) {
		return "It runs only on " + strings.Join(e.OS, " or ") + "."
	}
	if e.Always {
		return ""
	}
	var programs, reasons []string
	present := func(name string) bool { return !l.lacks(need{name: name}) }
	programs = slices.DeleteFunc(slices.Clone(e.Programs), present)
	if len(e.AnyPrograms) > 0 && !slices.ContainsFunc(e.AnyPrograms, present) {
		programs = append(programs, strings.Join(e.AnyPrograms, " or "))
	}
	if len(programs) > 0 {
		reason := "Install " + strings.Join(programs, " and ")
		if len(e.InstallHints) > 0 {
			reason += " (the skill suggests: " + strings.Join(e.InstallHints, "; ") + ")"
		}
		reasons = append(reasons, reason+".")
	}
	for _, name := range e.MCP {
		if l.lacks(need{name: name, isMCP: true}) {
			reasons = append(reasons, "Add the MCP server "+name+" under mcp in the config.")
		}
	}
	for _, q := range l.Missing(e) {
		if !slices.Contains(e.Env, q.Key) || l.host.Getenv(q.Key) == "" {
			reasons = append(reasons, fmt.Sprintf("Set %s with `bot skills set %s %[1]s`.", q.Key, e.ID))
		}
	}
	return strings.Join(reasons, " ")
}

// A Question asks for a value to pass to Set.
type Question struct {
	Key    string
	Prompt string
	Secret bool
}

// Missing returns the required variables and settings that have no value.
func (l *Library) Missing(e *Entry) (questions []Question) {
	for _, v := range e.Variables {
		if v.Required && e.chosen[kindVariable][v.Name] == nil {
			questions = append(questions, Question{Key: v.Name, Prompt: cmp.Or(v.Description, v.Name), Secret: v.Secret})
		}
	}
	for _, s := range e.Settings {
		if !s.Required || e.setting(s) != nil {
			continue
		}
		prompt := strings.TrimSuffix(s.Label+": "+s.Description, ": ")
		if len(s.Options) > 0 {
			prompt += " (" + strings.Join(s.Options, ", ") + ")"
		}
		questions = append(questions, Question{Key: s.Key, Prompt: prompt})
	}
	return questions
}
