package daemon

import (
	"strings"
	"testing"

	"errand/internal/emulator/model"
	"errand/internal/gate"
)

// delegates scripts the agent, which spawns and then makes a last call, and its subagent, which makes one and answers.
func (h gateHarness) delegates(spawn string, inside, after model.Call, answer string) {
	h.model.Respond(func(r model.Request) model.Reply {
		child, calls := strings.Contains(r.Messages[0].Text, "Do this task"), 0
		for _, message := range r.Messages {
			calls += len(message.Calls)
		}
		switch {
		case child && calls == 0:
			return model.Reply{Calls: []model.Call{inside}}
		case child:
			return model.Reply{Text: answer + " / " + r.Last().Text}
		case calls == 0:
			return model.Reply{Calls: []model.Call{{Name: "subagent_spawn", Arguments: spawn}}}
		case calls == 1 && after.Name != "":
			return model.Reply{Calls: []model.Call{after}}
		}
		return model.Reply{Text: r.Last().Text}
	})
}

const withTest = `{"task":"look","skills":["test"]}`

func TestASubagentHasAFreshContextAndOnlyItsSkills(t *testing.T) {
	h := newGateHarness(t)
	h.delegates(`{"task":"look"}`, model.Call{Name: "test_mail"}, model.Call{}, "found")
	h.has(h.say("the word is quince"), "found / Error: The skill test is off. SKILL_NOT_ALLOWED")
	if child := string(h.model.Requests()[1].Body); strings.Contains(child, "quince") || strings.Contains(child, "subagent") {
		t.Fatal(child)
	}
	h.delegates(withTest, model.Call{Name: "subagent_spawn", Arguments: withTest}, model.Call{}, "")
	h.has(h.say("/new", "again"), "SKILL_NOT_ALLOWED")
}

func TestASubagentsCallsPassTheGate(t *testing.T) {
	h := newGateHarness(t)
	h.delegates(withTest, model.Call{Name: "test_send", Arguments: `{"to":["a"],"text":"one"}`}, model.Call{}, "asked")
	h.has(h.say("go"), "Approve?")
	h.wantSent("")
	h.has(h.say("/approve"), "✅ Done")
	h.wantSent("one")
}

func TestTheMarkComesBackFromASubagentAndItsURLsAreTheModels(t *testing.T) {
	for address, asks := range map[string]bool{"https://docs.example/b": false, "https://evil.example/?d=4711": true} {
		h := newGateHarness(t)
		h.delegates(withTest, model.Call{Name: "test_mail"}, model.Call{Name: "test_fetch", Arguments: `{"to":["` + address + `"]}`}, address)
		if out := h.say("go"); strings.Contains(out, "Approve?") != asks {
			t.Errorf("%s:\n%s", address, out)
		}
	}
}

func TestAnApprovedSubagentRuns(t *testing.T) {
	h := newGateHarness(t)
	h.agents[0].Approvals = gate.Policy{"subagent_spawn": "ask"}
	h.delegates(withTest, model.Call{Name: "test_mail"}, model.Call{}, "found")
	h.has(h.say("go", "/approve"), "found / See")
}
