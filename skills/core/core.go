// Package core has the skills that need no credentials.
package core

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"errand/internal/files"
	"errand/internal/fulltext"
	"errand/internal/text"
	"errand/skills"
)

const searchHits = 8

type getSkillArgs struct {
	SkillID string   `json:"skill_id"`
	Tools   []string `json:"tools,omitempty"`
}

type skillReadArgs struct {
	SkillID string `json:"skill_id"`
	Path    string `json:"path"`
	Offset  int    `json:"offset,omitempty"`
}

// Loader is the skill that loads the others. It has no description, and so is not listed itself.
func Loader() skills.Skill {
	return skills.Skill{ID: "skills", Tier: skills.Core, Tools: []skills.Tool{
		skills.NewTool(skills.Def[getSkillArgs]{
			Name: "get_skill", Description: "Load a skill's instructions and tools.", Effect: skills.Read, Always: true, Trusted: true, Run: getSkill,
		}),
		skills.NewTool(skills.Def[skillReadArgs]{
			Name: skills.ReadTool, Description: "Read a file of a skill.", Effect: skills.Read, Trusted: true, Run: readSkillFile,
		}),
		skills.NewTool(skills.Def[searchArgs]{
			Name: skills.SearchTool, Description: "Find an installed skill by words.", Effect: skills.Read, Trusted: true, Run: searchSkills,
		}),
	}}
}

func findSkill(call *skills.Call, id string) (skills.Skill, error) {
	skill, found := call.Skills.Skill(strings.TrimSpace(id))
	if !found {
		skill, found = call.Skills.Skill(strings.ToLower(strings.TrimSpace(id)))
	}
	if !found {
		return skill, &skills.Problem{What: "There is no skill " + text.Clip(id, 64) + ".", Fix: "Choose one from the list of skills."}
	}
	return skill, skill.Ready()
}

func getSkill(ctx context.Context, asked *skills.Call, in getSkillArgs) (skills.Result, error) {
	skill, err := findSkill(asked, in.SkillID)
	if err != nil {
		return skills.Result{}, err
	}
	if skill.Document != nil && skill.Document.OnlyByName {
		return skills.Result{}, skill.NeedsNaming()
	}
	// A missing or personal account is found out here, which saves the model a call that must fail.
	call := *asked
	if err := skill.Admit(ctx, &call, ""); err != nil {
		return skills.Result{}, err
	}
	result, err := skill.Load(ctx, "", in.Tools)
	if call.Account.Name != "" {
		result.Text += "\nThey act as " + call.Account.Name + " unless `account` names another."
	}
	return result, err
}

func readSkillFile(_ context.Context, call *skills.Call, in skillReadArgs) (skills.Result, error) {
	skill, err := findSkill(call, in.SkillID)
	if err != nil {
		return skills.Result{}, err
	}
	if skill.Document == nil {
		return skills.Result{}, &skills.Problem{What: "The skill " + skill.ID + " has no files.", Fix: "get_skill shows all of it."}
	}
	data, err := skill.Document.Read(in.Path)
	if err != nil {
		return skills.Result{}, err
	}
	content, err := files.Text(skills.File{}, strings.NewReader(string(data)))
	if err != nil {
		return skills.Text("It is not text: %d bytes of %s.", len(data), http.DetectContentType(data)), nil
	}
	page := files.PageOf(content, max(0, in.Offset), call.ResultBytes, func(next int) string { return fmt.Sprintf("call again with offset %d", next) })
	return skills.Result{Text: cmp.Or(page, "There is no more."), Outside: skill.Document.Outside}, nil
}

func searchSkills(_ context.Context, call *skills.Call, in searchArgs) (skills.Result, error) {
	type hit struct {
		skills.Skill
		score int
	}
	var hits []hit
	shared := fulltext.Matcher(in.Query)
	for _, skill := range call.Skills.All() {
		if score := 2*shared(skill.ID) + shared(skill.Description); score > 0 && skill.Listed() {
			hits = append(hits, hit{skill, score})
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return b.score - a.score })
	result := page(hits[:min(len(hits), searchHits)], 0, searchHits, "No skill has those words.", func(h hit) string {
		return h.ID + ": " + text.Clip(text.Line(h.Description), 1024)
	})
	result.Outside = len(hits) > 0
	return result, nil
}
