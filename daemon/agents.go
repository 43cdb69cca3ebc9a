package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"errand/gateways"
	"errand/gateways/terminal"
	"errand/internal/config"
	"errand/internal/gate"
	"errand/llm"
	"errand/skills"
)

// DefaultAgent is the name of the agent that answers wherever the config names no other.
const DefaultAgent = "default"

// An Agent is one entry of the config's agents. Its facts and conversations are kept under its name.
type Agent struct {
	Name         string `yaml:"name"`
	Instructions string `yaml:"instructions"`
	// Model is another model on the main server; LLM is another server.
	Model string     `yaml:"model"`
	LLM   llm.Config `yaml:"llm"`
	// Skills, if set, are the only ones that it has beyond the core and those enabled for it. Patterns work.
	Skills []string `yaml:"skills"`
	// Answers names gateways and chats, such as slack or telegram:-100123.
	Answers []string `yaml:"answers"`
	// Approvals maps a tool, or a pattern such as gmail_*, to allow, ask or deny.
	Approvals map[string]string `yaml:"approvals"`
}

// Validate implements the config's check of this block.
func (a Agent) Validate() (err error) {
	wrong := func(key, what, fix string) { err = errors.Join(err, &config.KeyError{Key: key, What: what, Fix: fix}) }
	if !regexp.MustCompile(`^[\w-]{0,64}$`).MatchString(a.Name) {
		wrong("name", "is not a plain name", "use letters, digits, - and _")
	}
	for i, place := range a.Answers {
		if gateway, _, _ := strings.Cut(place, ":"); !slices.Contains([]string{"telegram", "slack", "discord"}, gateway) {
			wrong(fmt.Sprintf("answers[%d]", i), "is not a place", "use a gateway, or a gateway and a chat's id, such as slack:C024BE91L")
		}
	}
	for _, tool := range slices.Sorted(maps.Keys(a.Approvals)) {
		if setting := gate.Setting(a.Approvals[tool]); setting != gate.Allow && setting != gate.AlwaysAsk && setting != gate.Deny {
			wrong("approvals."+tool, "is no setting", "use allow, ask or deny")
		}
	}
	return err
}

func (c Config) validateAgents() error {
	seen := map[string]bool{}
	for i, agent := range c.Agents {
		for _, claim := range append([]string{"name " + cmp.Or(agent.Name, DefaultAgent)}, agent.Answers...) {
			if seen[claim] {
				return &config.KeyError{Key: fmt.Sprintf("agents[%d]", i), What: "has the same " + claim + " as an earlier agent", Fix: "give it to only one"}
			}
			seen[claim] = true
		}
	}
	return nil
}

// agents returns the config's, with the one first that answers where no other does:
// the one named default, else the first without places of its own, else a plain one.
func (c Config) agents() []Agent {
	list := slices.Clone(c.Agents)
	for i := range list {
		list[i].Name = cmp.Or(list[i].Name, DefaultAgent)
	}
	at := slices.IndexFunc(list, func(a Agent) bool { return a.Name == DefaultAgent })
	if at < 0 {
		at = slices.IndexFunc(list, func(a Agent) bool { return len(a.Answers) == 0 })
	}
	if at < 0 {
		return append([]Agent{{Name: DefaultAgent}}, list...)
	}
	return slices.Concat(list[at:at+1], list[:at], list[at+1:])
}

func (a Agent) model(main llm.Config) llm.Config {
	if a.LLM.Enabled() {
		main = a.LLM
	}
	main.Model = cmp.Or(a.Model, a.LLM.Model, main.Model)
	return main
}

func (a Agent) lists(id string) bool {
	return slices.ContainsFunc(a.Skills, func(pattern string) bool {
		matches, _ := path.Match(pattern, id)
		return matches
	})
}

// agent returns the agent of this name, or the first if name is empty.
func (b *Bot) agent(name string) (*staffed, error) {
	var names []string
	for _, agent := range b.agents {
		if agent.Name == name || name == "" {
			return agent, nil
		}
		names = append(names, agent.Name)
	}
	return nil, &skills.Problem{What: fmt.Sprintf("There is no agent %q.", name), Fix: "Choose from: " + strings.Join(names, ", ") + "."}
}

// agentOrFirst serves work that was stored for an agent that has since left the config.
func (b *Bot) agentOrFirst(name string) *staffed {
	agent, _ := b.agent(name)
	return cmp.Or(agent, b.agents[0])
}

// agentAt names who answers in a place. A terminal chat's name starts with its agent's.
func (b *Bot) agentAt(place gateways.Place) string {
	if name, _, named := strings.Cut(place.Chat, "/"); named && place.Gateway == terminal.Name {
		return b.agentOrFirst(name).Name
	}
	for _, claim := range []string{place.Gateway + ":" + place.Chat, place.Gateway} {
		for _, agent := range b.agents {
			if slices.Contains(agent.Answers, claim) {
				return agent.Name
			}
		}
	}
	return b.agents[0].Name
}
