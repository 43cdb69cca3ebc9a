package agent

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"errand/internal/markdown"
	"errand/skills"
)

// invocationPattern matches, leftmost first, what hides a $name (code, a quotation) or a $name itself.
var invocationPattern = sync.OnceValue(func() *regexp.Regexp {
	const hiding = "(?s:```.*?(?:```|\\z))|(?s:~~~.*?(?:~~~|\\z))|``.*?``|`[^`\\n]*`|(?s:^>>>.*)|^ {0,3}>.*|^(?: {4}|\\t).*|\"[^\"\\n]*\"|“[^”\\n]*”"
	return regexp.MustCompile(`(?m)` + hiding + `|\B\$([A-Za-z0-9][\w-]*)`)
})

// invoked finds the first "$name arguments" that names a skill.
func invoked(set *skills.Set, words string) (skill skills.Skill, arguments string, found bool) {
	if !strings.Contains(words, "$") {
		return skill, "", false
	}
	for _, match := range invocationPattern().FindAllStringSubmatchIndex(words, -1) {
		if match[2] < 0 {
			continue
		}
		if skill, found = set.Skill(strings.ToLower(words[match[2]:match[3]])); found {
			return skill, strings.TrimSpace(words[match[3]:]), true
		}
	}
	return skill, "", false
}

// invoke loads the skill that the person's words name, without a model call.
func (h *hearing) invoke(ctx context.Context, words string) {
	skill, arguments, found := invoked(h.skills, words)
	if !found {
		return
	}
	result, err := h.loadByName(ctx, skill, arguments)
	if err != nil {
		h.notify("skill:"+skill.ID, markdown.Literal(err.Error()))
		h.addBlock("The skill "+skill.ID+" could not be loaded, and the person has been told why", "")
		return
	}
	h.session.Marked = h.session.Marked || result.Outside
	h.load(result.Loads)
	h.addBlock("Follow this skill, which the person invoked", h.folder().Cap(skill.ID+".md", result.Text, h.share))
}

func (h *hearing) loadByName(ctx context.Context, skill skills.Skill, arguments string) (skills.Result, error) {
	if skill.Document != nil && skill.Document.NotByName {
		return skills.Result{}, &skills.Problem{What: "The skill " + skill.ID + " cannot be started by name.", Fix: "Describe what you need instead."}
	}
	// Its account is left to its tools, whose calls can move the request or bring a sign-in link.
	if err := (skills.Skill{ID: skill.ID, Allow: skill.Allow}).Admit(ctx, h.call(""), ""); err != nil {
		return skills.Result{}, err
	}
	return skill.Load(ctx, arguments, nil)
}
