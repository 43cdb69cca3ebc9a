package daemon

import (
	"errors"
	"maps"
	"slices"

	"errand/internal/config"
	"errand/internal/gate"
)

// DefaultAgent is the name of the bot's agent.
const DefaultAgent = "default"

// An Agent is one entry of the config's agents.
type Agent struct {
	Name string `yaml:"name"`
	// Approvals maps a tool, or a pattern such as gmail_*, to allow, ask or deny.
	Approvals map[string]string `yaml:"approvals"`
}

// Validate implements the config's check of this block.
func (a Agent) Validate() (err error) {
	if a.Name != "" && a.Name != DefaultAgent {
		err = &config.KeyError{Key: "name", What: "is no agent", Fix: "the bot has one, named " + DefaultAgent}
	}
	for _, tool := range slices.Sorted(maps.Keys(a.Approvals)) {
		if setting := gate.Setting(a.Approvals[tool]); setting != gate.Allow && setting != gate.AlwaysAsk && setting != gate.Deny {
			err = errors.Join(err, &config.KeyError{Key: "approvals." + tool, What: "is no setting", Fix: "use allow, ask or deny"})
		}
	}
	return err
}

func (c Config) agent() Agent {
	if len(c.Agents) == 0 {
		return Agent{}
	}
	return c.Agents[0]
}
