package daemon

import (
	"slices"

	"errand/skills"
)

// A staffed agent is one with its skills.
type staffed struct {
	Agent
	bot *Bot
	set *skills.Set
}

func (a *staffed) skills() (*skills.Set, error) { return a.set, nil }

func (a *staffed) build() (err error) {
	list := slices.Clone(a.bot.compiled)
	for i, skill := range list {
		if skill.Tier != skills.Core && a.Skills != nil && !a.lists(skill.ID) {
			list[i].Off = skills.NotAllowed
		}
	}
	a.set, err = skills.NewSet(list...)
	return err
}
