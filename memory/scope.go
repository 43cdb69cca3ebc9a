// Package memory keeps and searches facts and documents, each within the scope of a person, a room or the team.
package memory

import (
	"strconv"

	"errand/skills"
)

// A Scope says who may see a fact or a document.
type Scope string

// Team is the scope of what everyone may see.
const Team Scope = "team"

func personal(person int64) Scope { return Scope("p" + strconv.FormatInt(person, 10)) }

// Label names the scope for people.
func (s Scope) Label() string {
	switch s[0] {
	case 'p':
		return "personal"
	case 'r':
		return "this room"
	}
	return "team"
}

// A View is what one person may see of an agent's facts and documents in one room: Own and Team.
type View struct {
	agent  string
	own    Scope
	person int64
}

// ViewOf derives the view from who asks and where. Personal facts are used in direct chats alone.
func ViewOf(call *skills.Call) View {
	view := View{agent: call.Agent, own: personal(call.Asker.ID), person: call.Asker.ID}
	if !call.Room.Direct {
		view.own = Scope("r" + strconv.FormatInt(call.Room.ID, 10))
	}
	return view
}

// TeamView sees and adds what is the whole team's, and nothing else.
func TeamView(agent string, person int64) View { return View{agent: agent, own: Team, person: person} }

// ScopeFor is the scope of what is added here, for the whole team if team is set.
func (v View) ScopeFor(team bool) Scope {
	if team {
		return Team
	}
	return v.own
}

// Own is the scope of a fact made here.
func (v View) Own() Scope { return v.own }
