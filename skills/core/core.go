// Package core has the skills that need no credentials.
package core

import (
	"context"
	"strings"

	"errand/internal/text"
	"errand/skills"
)

type getSkillArgs struct {
	SkillID string `json:"skill_id"`
}

// Loader is the skill that loads the others. set is called only once a tool runs.
func Loader(set func() *skills.Set) skills.Skill {
	return skills.Skill{ID: "skills", Description: "load a skill when it is needed", Tier: skills.Core, Tools: []skills.Tool{
		skills.NewTool(skills.Def[getSkillArgs]{
			Name: "get_skill", Description: "Load a skill's instructions and tools.", Effect: skills.Read, Always: true, Trusted: true,
			Run: func(ctx context.Context, call *skills.Call, in getSkillArgs) (skills.Result, error) {
				return load(ctx, *call, set(), strings.ToLower(strings.TrimSpace(in.SkillID)))
			},
		}),
	}}
}

func load(ctx context.Context, call skills.Call, set *skills.Set, id string) (skills.Result, error) {
	skill, found := set.Skill(id)
	if !found {
		var ids []string
		for _, ready := range set.Ready() {
			ids = append(ids, ready.ID)
		}
		return skills.Result{}, &skills.Problem{What: "There is no skill " + text.Clip(id, 64) + ".", Fix: "Choose from: " + strings.Join(ids, ", ") + "."}
	}
	if skill.Off != "" {
		return skills.Result{}, &skills.Problem{What: "The skill " + id + " is off.", Fix: skill.Off}
	}
	// A missing or personal account is found out here, which saves the model a call that must fail.
	if err := skill.Admit(ctx, &call, ""); err != nil {
		return skills.Result{}, err
	}
	var names []string
	for _, tool := range skill.Tools {
		names = append(names, tool.Name)
	}
	result := skills.Result{Text: skill.Instructions, Loads: []string{skill.ID}}
	if len(names) > 0 {
		result.Text = strings.TrimSpace(result.Text + "\nYou can now call: " + strings.Join(names, ", ") + ".")
	}
	if call.Account.Name != "" {
		result.Text += " They act as " + call.Account.Name + " unless `account` names another."
	}
	return result, nil
}
