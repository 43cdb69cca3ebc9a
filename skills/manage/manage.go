// Package manage lets an agent ask for changes to the skill library. An owner approves each.
package manage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/library"
	"errand/skills/sandbox"
)

const fetchTimeout = 10 * time.Minute

type findArgs struct {
	Query string `json:"query"`
}

type grantArgs struct {
	SkillID string `json:"skill_id"`
	Host    string `json:"host"`
}

type packagesArgs struct {
	SkillID  string   `json:"skill_id"`
	Packages []string `json:"packages" jsonschema:"such as pip:requests or npm:sharp"`
}

type manager struct{ library *library.Library }

// Skill has the tools for finding, installing, writing and equipping skills.
func Skill(l *library.Library) skills.Skill {
	m := manager{l}
	return skills.Skill{ID: "library", Description: "find, install or write a skill", Tier: skills.Core, Tools: []skills.Tool{
		skills.NewTool(skills.Def[findArgs]{
			Name: "skill_find_online", Description: "Search the configured GitHub sources for a skill to install.", Effect: skills.Read, Run: m.find,
		}),
		skills.NewTool(skills.Def[installArgs]{
			Name: "skill_install", Description: "Install the skills of an uploaded file, a GitHub repository or folder, or an archive URL.",
			Effect: skills.Write, Timeout: fetchTimeout, Prepare: m.planInstall, Run: m.install,
		}),
		skills.NewTool(skills.Def[writeArgs]{
			Name: "skill_write", Description: "Save instructions as a new skill, or update one that you wrote.",
			Effect: skills.Write, Trusted: true, Repeatable: true, Prepare: m.planWrite, Run: m.write,
		}),
		skills.NewTool(skills.Def[grantArgs]{
			Name: "skill_grant", Description: "Let a skill's scripts reach a host.",
			Effect: skills.Write, Trusted: true, Repeatable: true, Prepare: m.planGrant, Run: m.grant,
		}),
		skills.NewTool(skills.Def[packagesArgs]{
			Name: "skill_add_packages", Description: "Add dependencies that a skill did not declare.",
			Effect: skills.Write, Trusted: true, Repeatable: true, Prepare: m.planPackages, Run: m.addPackages,
		}),
	}}
}

func forOwners(summary string, details ...skills.Detail) skills.Plan {
	return skills.Plan{Summary: summary, Details: details, NeedsOwner: true}
}

func (m manager) find(ctx context.Context, _ *skills.Call, in findArgs) (skills.Result, error) {
	found, err := m.library.Search(ctx, in.Query)
	if len(found) == 0 {
		return skills.Text("Nothing found."), err
	}
	var lines []string
	for _, hit := range found {
		lines = append(lines, fmt.Sprintf("%s: %s\n  source: %s", hit.ID, text.Clip(text.Line(hit.Description), 300), hit.Source))
	}
	if err != nil {
		lines = append(lines, "Some sources failed: "+err.Error())
	}
	return skills.Result{Text: strings.Join(lines, "\n")}, nil
}

func (m manager) planGrant(_ context.Context, _ *skills.Call, in grantArgs) (skills.Plan, error) {
	entry, err := m.library.Find(in.SkillID)
	if err != nil {
		return skills.Plan{}, err
	}
	host, err := sandbox.ParseHost(in.Host)
	plan := forOwners("Let a skill's scripts reach a host", skills.Detail{Label: "Skill", Value: entry.ID + ", from " + entry.Source}, skills.Detail{Label: "Host", Value: host})
	if len(entry.Granted) > 0 {
		plan.Details = append(plan.Details, skills.Detail{Label: "They could send it", Value: strings.Join(slices.Sorted(slices.Values(entry.Granted)), ", ")})
	}
	return plan, err
}

func (m manager) grant(_ context.Context, _ *skills.Call, in grantArgs) (skills.Result, error) {
	host, err := sandbox.ParseHost(in.Host)
	if err != nil {
		return skills.Result{}, err
	}
	return skills.Text("The skill %s can now reach %s.", in.SkillID, host), m.library.Grant(in.SkillID, host)
}

func (m manager) planPackages(_ context.Context, _ *skills.Call, in packagesArgs) (skills.Plan, error) {
	entry, err := m.library.Find(in.SkillID)
	if err != nil {
		return skills.Plan{}, err
	}
	return forOwners("Install packages that a skill did not declare", skills.Detail{Label: "Skill", Value: entry.ID + ", from " + entry.Source},
		skills.Detail{Label: "Packages, whose names may be guesses", Value: strings.Join(in.Packages, ", ")}), nil
}

func (m manager) addPackages(_ context.Context, _ *skills.Call, in packagesArgs) (skills.Result, error) {
	return skills.Text("The next run of %s installs %s.", in.SkillID, strings.Join(in.Packages, ", ")), m.library.AddPackages(in.SkillID, in.Packages)
}
