package slack

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"errand/internal/emulator"
	"errand/skills"
)

func TestReadAChannel(t *testing.T) {
	r := newRig(t)
	r.SetPageSize(2)
	r.say(r.ops, "oldest")
	thread := r.NewThread(r.ops, r.ben, "two\nlines")
	r.say(thread, "a reply")
	r.Alert(r.ops, "Pager", "Down", "5xx > 2%")
	r.Say(r.ops, r.ana, emulator.Post{Forwarded: "news", Files: []emulator.File{{Name: "a.txt", Data: []byte("a")}}})
	at := Time(thread.Thread).UTC().Add(-3 * time.Hour).Format("2006-01-02 15:04")
	r.want(r.run(r.in(r.ops), "slack_read", readArgs{Limit: 3}),
		"#ops, oldest first:\n"+at+" BRT (ts "+thread.Thread+") Ben Ode: two\n  lines [replies: 1]\n",
		"Pager: Down\n  5xx > 2%", "Ana Lima: [shared from Someone Else: news] [file: a.txt]", "before="+thread.Thread, "!: oldest", "!a reply")
	r.want(r.run(r.in(r.dm), "slack_read", readArgs{Channel: "OPS", Before: thread.Thread}), ": oldest", "!lines", "!before=")
	r.want(r.run(r.in(r.dm), "slack_read", readArgs{Before: "yesterday"}), "no message ts")
}

func TestReadAThread(t *testing.T) {
	r := newRig(t)
	thread := r.NewThread(r.ops, r.ben, "topic")
	reply := r.say(thread, "first")
	r.say(thread, "second")
	r.say(r.ops, "elsewhere")
	link := "https://acme.slack.com/archives/" + r.ops.Chat + "/p" + strings.ReplaceAll(reply, ".", "")
	for _, args := range []readArgs{{Channel: "#ops", Thread: thread.Thread}, {Channel: "<#" + r.ops.Chat + "|ops>", Thread: reply}, {Channel: link}} {
		r.want(r.run(r.in(r.dm), "slack_read", args), ": topic", ": first", ": second", "!elsewhere")
	}
}

func TestWhoMayReadWhat(t *testing.T) {
	r := newRig(t)
	bens := r.Direct(r.ben)
	for _, room := range []emulator.Room{r.ops, r.plans, r.sales, r.hr, r.dm, bens} {
		r.say(room, "the content")
	}
	crowd := []emulator.User{r.ana}
	for i := range 25 {
		crowd = append(crowd, r.NewUser(fmt.Sprint("Person ", i)))
	}
	elsewhere := func(direct bool, accounts map[string]string) *skills.Call {
		return &skills.Call{Asker: skills.Person{Accounts: accounts}, Room: skills.Room{Gateway: "telegram", Chat: "1", Direct: direct}}
	}
	linked := map[string]string{"slack": r.ana.ID}
	for _, c := range []struct {
		call          *skills.Call
		channel, want string
	}{
		{r.in(r.dev), "#ops", "the content"},
		{r.in(r.dm), "#plans", "the content"},
		{r.in(r.plans), "#plans", "the content"},
		{r.in(r.NewGroup("all", false, crowd...)), "#ops", "the content"},
		{elsewhere(true, linked), "#plans", "the content"},
		{r.in(r.dev), r.plans.Chat, "Not everyone here can read " + r.plans.Chat},
		{r.in(r.dev), r.dm.Chat, "Not everyone"},
		{r.in(r.NewGroup("guests", false, append(crowd, r.NewGuest("Gus"))...)), "#ops", "Not everyone"},
		{r.in(r.NewGroupDM(r.ana, r.NewGuest("Gil"))), "#ops", "Not everyone"},
		{r.in(r.NewGroup("partners", false, r.ana, r.NewOutsider("Olga"))), "#ops", "Not everyone"},
		{elsewhere(false, linked), "#ops", "Not everyone"},
		{elsewhere(true, nil), "#ops", "/link"},
		{elsewhere(true, linked), "", "No Slack channel was named"},
		{r.in(r.dm), "#sales", "not in #sales"},
		{r.in(r.dm), r.hr.Chat, "not in " + r.hr.Chat},
		{r.in(r.dm), bens.Chat, "not in " + bens.Chat},
	} {
		r.want(r.run(c.call, "slack_read", readArgs{Channel: c.channel}), c.want)
	}
}

func TestListShowsOnlyWhatMayBeRead(t *testing.T) {
	r := newRig(t)
	r.RemoveBot(r.dev)
	r.want(r.run(r.in(r.dm), "slack_list_channels", listArgs{}),
		"#ops ("+r.ops.Chat+")\n", "#plans ("+r.plans.Chat+"), private", "#dev ("+r.dev.Chat+"), the bot needs an /invite", "!#sales", "!#hr")
	r.want(r.run(r.in(r.ops), "slack_list_channels", listArgs{}), "#ops", "#dev", "!#plans")
	r.want(r.run(r.in(r.dm), "slack_list_channels", listArgs{Name: "PLA"}), "#plans", "!#ops")
	r.want(r.run(r.in(r.dm), "slack_read", readArgs{Channel: "#dev"}), "/invite")
}

func (r *rig) sayEverywhere() {
	for name, room := range map[string]emulator.Room{"ops": r.ops, "dev": r.dev, "plans": r.plans, "sales": r.sales, "hr": r.hr, "dm": r.dm} {
		r.say(room, "R&D budget of "+name)
	}
	r.say(r.ops, "unrelated")
}

func TestSearchWithAUserToken(t *testing.T) {
	r := newRig(t)
	r.sayEverywhere()
	r.SetPageSize(2)
	query, publicOnly := searchArgs{Query: "budget"}, []string{"of ops", "of dev", "/archives/", "!of plans", "!of sales", "!of hr", "!of dm"}
	r.config.UserToken = r.UserToken(r.ben)
	r.want(r.run(r.in(r.dm), "slack_search", query), publicOnly...)
	r.want(r.run(r.in(r.dm), "slack_search", searchArgs{Query: "budget in:#hr"}), "No matches")
	r.want(r.run(r.in(r.dm), "slack_search", searchArgs{Query: "budget", Channel: "dev"}), "of dev", "!of ops")
	r.config.UserToken = r.UserToken(r.ana)
	r.want(r.run(r.in(r.plans), "slack_search", query), publicOnly...)
	r.want(r.run(r.in(r.NewGroup("guests", false, r.ana, r.NewGuest("Gus"))), "slack_search", query), "No matches")
	r.want(r.run(r.in(r.dm), "slack_search", query), "of ops", "of plans", "of dm", "!of hr")
	r.Revoke(r.config.UserToken)
	r.want(r.run(r.in(r.dm), "slack_search", query), "rejected the user token")
}

func TestSearchWithoutOneScansAndSaysSo(t *testing.T) {
	r := newRig(t)
	r.sayEverywhere()
	query := searchArgs{Query: "BUDGET r&d"}
	r.want(r.run(r.in(r.dm), "slack_search", query), "SLACK_USER_TOKEN", "only recent history", "of ops", "of plans", "!of sales", "!of hr", "!unrelated")
	r.want(r.run(r.in(r.dev), "slack_search", query), "of ops", "!plans")
	r.want(r.run(r.in(r.dev), "slack_search", searchArgs{Query: "budget", Channel: "#plans"}), "Not everyone")
	for i := range maxHits + 1 {
		r.say(r.dev, fmt.Sprintf("match <%d>", i))
	}
	r.want(r.run(r.in(r.dev), "slack_search", searchArgs{Query: "match"}), "<20>", "<1>", "!<0>", "more matches")
}
