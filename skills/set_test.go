package skills

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
)

type echoArgs struct {
	Text string   `json:"text"`
	To   []string `json:"to,omitempty"`
}

func echo(name string) Tool {
	return NewTool(Def[echoArgs]{Name: name, Run: func(_ context.Context, _ *Call, in echoArgs) (Result, error) { return Text("%s", in.Text), nil }})
}

func TestAToolThatDeclaresNothingSends(t *testing.T) {
	bound, err := echo("a_b").Bind(&Call{}, json.RawMessage(`{"text":"x","to":null}`))
	if err != nil {
		t.Fatal(err)
	}
	if plan, _ := bound.Prepare(t.Context()); plan.Effect != Send || !strings.Contains(plan.Details[0].Value, `"x"`) {
		t.Fatalf("got %+v", plan)
	}
}

func TestWrongArgumentsAreRefused(t *testing.T) {
	for _, arguments := range []string{"", "null", "[]", "{", `{"text":1}`, `{"text":"x","other":1}`, `{"text":"x","to":"a"}`} {
		if _, err := echo("a_b").Bind(&Call{}, json.RawMessage(arguments)); err == nil {
			t.Errorf("%q is accepted", arguments)
		}
	}
}

func TestABigSkillOffersOnlyTheToolsThatAreWanted(t *testing.T) {
	var tools []Tool
	for i := range 300 {
		tools = append(tools, echo(fmt.Sprint("my_api_op", i)))
	}
	skill := Skill{ID: "my_api", Discover: func(context.Context) ([]Tool, error) { return tools, nil }}
	set, _ := NewSet(skill)
	menu, _ := skill.Load(t.Context(), "", nil)
	chosen, _ := skill.Load(t.Context(), "", []string{"my_api_op7"})
	offered := set.Offered(t.Context(), append(menu.Loads, chosen.Loads...))
	if !strings.Contains(menu.Text, "my_api_op299") || len(offered) != 1 || offered[0].Name != "my_api_op7" {
		t.Fatalf("%d tools are offered", len(offered))
	}
	if _, _, err := set.Tool(t.Context(), "my_api_op8"); err != nil {
		t.Fatal("a tool that is not loaded cannot be called:", err)
	}
}

func TestAServerThatIsDownIsNamedAsTheCause(t *testing.T) {
	down := errors.New("down")
	set, _ := NewSet(Skill{ID: "api", Discover: func(context.Context) ([]Tool, error) { return nil, down }})
	if _, _, err := set.Tool(t.Context(), "api_op"); !errors.Is(err, down) {
		t.Fatal(err)
	}
}

func TestAllow(t *testing.T) {
	call := &Call{Asker: Person{Accounts: map[string]string{"slack": "U1"}}, Room: Room{Gateway: "slack", Chat: "C1"}}
	for entry, want := range map[string]bool{Everyone: true, Owners: false, "U1": true, "slack:U1": true, "discord:U1": false, "slack:C1": true, "C2": false} {
		if got := (Allow{entry}).Permits(call); got != want {
			t.Errorf("%s: got %v", entry, got)
		}
	}
}
