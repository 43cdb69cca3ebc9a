package contacts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	slackemulator "errand/internal/emulator/slack"
	"errand/platform/slack"
	"errand/skills"
)

func lookUp(t *testing.T, asker skills.Person, sources []Source, names ...string) (string, error) {
	t.Helper()
	args, _ := json.Marshal(findArgs{Names: append([]string{}, names...)})
	bound, err := Skill(sources...).Tools[0].Bind(&skills.Call{Asker: asker}, args)
	if err != nil {
		t.Fatal(err)
	}
	result, err := bound.Run(t.Context())
	return result.Text, err
}

func fixed(name string, err error, contacts ...Contact) Source {
	return Source{Name: name, Find: func(context.Context, *skills.Call, string) ([]Contact, error) { return contacts, err }}
}

func workspace(t *testing.T) (*slackemulator.Server, *slack.Client) {
	server := slackemulator.Start()
	t.Cleanup(server.Close)
	settings := server.Settings()
	return server, slack.New(slack.Config{BotToken: settings["bot_token"], APIURL: settings["api_url"]})
}

func onSlack(id string) skills.Person { return skills.Person{Accounts: map[string]string{"slack": id}} }

func TestMatching(t *testing.T) {
	sources := []Source{
		FromConfig([]Entry{
			{Name: "José Núñez", Email: "jn@example.com", Accounts: []string{"telegram:7", "discord:123456789012345678"}},
			{Name: "Ana Silva", Email: "silva@example.com", Timezone: "Europe/Lisbon"},
			{Name: "Bo", Timezone: "Asia/Tokyo", Accounts: []string{"slack:U0000000B"}},
		}),
		fixed("chat", nil,
			Contact{Name: "Pepe", Email: "JN@example.com", Zone: "Europe/Madrid", Handle: "jn77"},
			Contact{Name: "Ana Costa", Email: "costa@example.com"},
			Contact{Name: "Anabel Weiß-Søren", Email: "aw@example.com"},
			Contact{Name: "Bo", Email: "b@example.com", Zone: "UTC", Accounts: []string{"slack:U0000000B"}},
			Contact{Name: "Bo\nLi", Email: "li@example.com"},
			Contact{Email: "kim.lee@example.com"}),
	}
	const (
		jose   = `"José Núñez", jn@example.com, Europe/Madrid (from config, chat)`
		silva  = `"Ana Silva", silva@example.com, Europe/Lisbon (from config)`
		anabel = `"Anabel Weiß-Søren", aw@example.com, time zone unknown (from chat)`
		bo     = `"Bo", b@example.com, Asia/Tokyo (from config, chat)`
		nobody = "nobody found. Ask for the address; do not guess it."
	)
	for name, want := range map[string]string{
		"JOSE NUNEZ": jose, "pepe": jose, "@jn77": jose, "@José Núñez": jose, "Jn@Example.com": jose, "J <jn@example.com>": jose,
		"telegram:7": jose, "@123456789012345678": jose,
		"Silva, Ana": silva, "ana s": "2 people match. Ask which one is meant:\n  - " + silva + "\n  - " + anabel,
		"weiss soren": anabel, "anab": anabel,
		"Kim Lee":                "kim.lee@example.com, time zone unknown (from chat)",
		"ana":                    "2 people match. Ask which one is meant:\n  - " + silva + "\n  - " + `"Ana Costa", costa@example.com, time zone unknown (from chat)`,
		"bo":                     bo + "\n  Weaker matches:\n  - " + `"Bo Li", li@example.com, time zone unknown (from chat)`,
		"@Ana Silva (U0000000B)": bo, "<@U0000000B>": bo,
		"@Ana Silva (U0000000X)": nobody, "example": nobody, "?": nobody,
		"n@example.com": "n@example.com, time zone unknown (as given; no source knows it)",
		"Me":            strings.Replace(strings.Replace(jose, "Europe/Madrid", "UTC", 1), "José Núñez", "J", 1),
	} {
		asker := skills.Person{Name: "J", Zone: time.UTC, Accounts: map[string]string{"telegram": "7"}}
		if got, err := lookUp(t, asker, sources, name); err != nil || got != name+": "+want {
			t.Errorf("got %q, %v\nwant %q", got, err, want)
		}
	}
}

func TestManyCandidatesAreCounted(t *testing.T) {
	var many []Contact
	for i := range 11 {
		many = append(many, Contact{Name: fmt.Sprint("Sam ", i)})
	}
	got, _ := lookUp(t, skills.Person{}, []Source{fixed("chat", nil, many...)}, "sam")
	if strings.Count(got, "address unknown") != 8 || !strings.Contains(got, "11 people match") || !strings.Contains(got, "and 3 more") {
		t.Errorf("got %q", got)
	}
}

func TestAFailingSourceIsNamed(t *testing.T) {
	got, err := lookUp(t, skills.Person{Name: "Kim"}, []Source{
		fixed("a", errors.New("inner detail")),
		fixed("b", &skills.Problem{What: "It is down.", Fix: "Wait."}),
		fixed("c", skills.ErrPersonal),
		{Name: "d", Find: func(context.Context, *skills.Call, string) ([]Contact, error) { panic("bug") }},
		fixed("e", nil, Contact{Name: "Ana", Email: "ana@example.com"}),
	}, "ana", "me")
	want := `ana: "Ana", ana@example.com, time zone unknown (from e)
me: "Kim", address unknown, time zone unknown (from this chat)
Could not search a: It failed, and the bot's log says why.
Could not search b: It is down. Wait.
Could not search c: It is personal, so it is searched only in a direct chat.
Could not search d: It failed, and the bot's log says why.`
	if err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSourcesRunTogether(t *testing.T) {
	handOver := make(chan Contact)
	got, _ := lookUp(t, skills.Person{}, []Source{
		{Name: "a", Find: func(context.Context, *skills.Call, string) ([]Contact, error) { return []Contact{<-handOver}, nil }},
		{Name: "b", Find: func(_ context.Context, _ *skills.Call, query string) ([]Contact, error) {
			handOver <- Contact{Name: query}
			return nil, nil
		}},
	}, "@Ana")
	if got != `@Ana: "Ana", address unknown, time zone unknown (from a)` {
		t.Errorf("got %q", got)
	}
}

func TestBadNames(t *testing.T) {
	for _, names := range [][]string{nil, {"ana", " @"}, {strings.Repeat("a", maxName+1)}, strings.Fields(strings.Repeat("a ", maxNames+1))} {
		if _, err := lookUp(t, skills.Person{}, nil, names...); err == nil {
			t.Errorf("%q was accepted", names)
		}
	}
}

func TestSlackServesOnlyFullMembers(t *testing.T) {
	server, client := workspace(t)
	ana, bo := server.NewUser("Ana Silva"), server.NewUser("Bo")
	guest, outsider := server.NewGuest("Gil"), server.NewOutsider("Olga")
	server.SetZone(ana, "Europe/Lisbon")
	sources := []Source{FromSlack(client)}
	for _, name := range []string{"silva", "@ana.silva", "@Ana Silva (" + ana.ID + ")"} {
		if got, _ := lookUp(t, onSlack(bo.ID), sources, name); got != name+`: "Ana Silva", ana.silva@example.com, Europe/Lisbon (from Slack)` {
			t.Errorf("got %q", got)
		}
	}
	for _, asker := range []skills.Person{onSlack(guest.ID), onSlack(outsider.ID), {Owner: true}} {
		if got, _ := lookUp(t, asker, sources, "silva"); strings.Contains(got, "example.com") || !strings.Contains(got, "Only full members") {
			t.Errorf("%v got %q", asker, got)
		}
	}
}

func TestAddressOf(t *testing.T) {
	server, client := workspace(t)
	ana, bo, guest := server.NewUser("Ana"), server.NewUser("Bo"), server.NewGuest("Gil")
	entries := []Entry{
		{Name: "Ana", Accounts: []string{"slack:" + ana.ID}},
		{Name: "Bo", Email: "set@example.com", Accounts: []string{"telegram:7"}},
	}
	for _, c := range []struct {
		person skills.Person
		client *slack.Client
		want   string
	}{
		{skills.Person{Accounts: map[string]string{"slack": bo.ID, "telegram": "7"}}, client, "set@example.com"},
		{skills.Person{Name: "Bo", Accounts: map[string]string{"discord": "7"}}, client, ""},
		{onSlack(ana.ID), client, "ana@example.com"},
		{onSlack(ana.ID), nil, ""},
		{onSlack(guest.ID), client, ""},
	} {
		if got, err := AddressOf(entries, c.client)(t.Context(), c.person); err != nil || got != c.want {
			t.Errorf("%v: got %q, %v", c.person, got, err)
		}
	}
	server.Revoke(server.Settings()["bot_token"])
	if _, err := AddressOf(entries, client)(t.Context(), onSlack(bo.ID)); err == nil {
		t.Error("Slack's failure passed for having no address")
	}
}

func TestValidate(t *testing.T) {
	if err := (Entry{Name: "Ana", Email: "ana@example.com", Timezone: "Europe/Lisbon", Accounts: []string{"telegram:1"}}).Validate(); err != nil {
		t.Error(err)
	}
	var keys []string
	for line := range strings.Lines((Entry{Email: "Ana <a@example.com>", Timezone: "Lisbon", Accounts: []string{"123", "telegam:1", "slack:"}}).Validate().Error()) {
		keys = append(keys, strings.Fields(line)[0])
	}
	if got := strings.Join(keys, " "); got != "name email timezone accounts[0] accounts[1] accounts[2]" {
		t.Errorf("got %s", got)
	}
}
