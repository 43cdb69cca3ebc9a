package slack

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"errand/internal/emulator"
	"errand/skills"
)

func TestThePlanOfASend(t *testing.T) {
	r := newRig(t)
	thread := r.NewThread(r.ops, r.ben, "topic")
	args := sendArgs{To: "ops", Text: "**Done** <!channel>", Thread: r.say(thread, "a reply"), Files: []string{"report.csv"}}
	send := r.bind(r.in(r.dm), "slack_send", args)
	want := skills.Plan{
		Effect: skills.Send, Summary: "Send to #ops on Slack", Destinations: []string{"slack:" + r.ops.Chat},
		Details: []skills.Detail{{Label: "To", Value: "#ops"}, {Label: "Thread", Value: thread.Thread}, {Label: "Text", Value: args.Text}},
		Files:   []skills.File{{Handle: "report.csv", Name: "report.csv", Size: 3}},
	}
	if plan, err := send.Prepare(t.Context()); err != nil || !reflect.DeepEqual(plan, want) {
		t.Fatalf("got %+v, %v", plan, err)
	}
	result, err := send.Run(t.Context())
	sent := r.Board().Messages(thread)[1:]
	if err != nil || len(sent) != 2 || !sent[0].Styled || sent[0].Pings || string(sent[1].Files[0].Data) != "a,b" {
		t.Fatalf("got %+v, %v", sent, err)
	}
	if found, done, err := send.Lookup(t.Context()); !done || err != nil || found.Text != result.Text {
		t.Errorf("looked up %q, %v; ran %q", found.Text, err, result.Text)
	}
}

func TestSendToAPerson(t *testing.T) {
	r := newRig(t)
	for _, to := range []string{"@ben.ode", "ben", "Ben Ode", "ben.ode@example.com", r.ben.ID, "@Ben Ode (" + r.ben.ID + ")"} {
		plan, err := r.bind(r.in(r.dm), "slack_send", sendArgs{To: to, Text: "hi"}).Prepare(t.Context())
		if err != nil || plan.Destinations[0] != "slack:"+r.ben.ID || r.Calls("conversations.open") != 0 {
			t.Errorf("%s: got %+v, %v", to, plan, err)
		}
	}
	r.want(r.run(r.in(r.dm), "slack_send", sendArgs{To: "Ben", Text: "hi"}), "Sent to @Ben Ode")
	if sent := r.Board().Messages(r.Direct(r.ben)); len(sent) != 1 || sent[0].Text != "hi" {
		t.Errorf("got %+v", sent)
	}
}

func TestSendsThatAreRefused(t *testing.T) {
	r := newRig(t)
	r.NewUser("Ben Vik")
	for want, args := range map[string]sendArgs{
		"not in #sales":     {To: "#sales", Text: "hi"},
		"not in D":          {To: r.Direct(r.ben).Chat, Text: "hi"},
		"2 people":          {To: "@ben", Text: "hi"},
		"No person":         {To: "hr", Text: "hi"},
		"no destination":    {Text: "hi"},
		"nothing to send":   {To: "#ops", Text: " "},
		"at most 40000":     {To: "#ops", Text: strings.Repeat("x", maxSendText+1)},
		"has 0 bytes":       {To: "#ops", Text: "hi", Files: []string{"empty.txt"}},
		"no file":           {To: "#ops", Text: "hi", Files: []string{"other"}},
		"thread is gone":    {To: "#ops", Text: "hi", Thread: "1700000000.000001"},
		"not to a person":   {To: "@Ben Ode", Text: "hi", Thread: "1700000000.000001"},
		"is no message ts.": {To: "#ops", Text: "hi", Thread: "latest"},
	} {
		r.want(r.run(r.in(r.dm), "slack_send", args), "error: ", want)
	}
	if r.Calls("chat.postMessage") != 0 {
		t.Error("something was posted")
	}
}

func TestSendUnderFaults(t *testing.T) {
	long := strings.Repeat("A sentence of some length.\n\n", 600)
	for name, c := range map[string]struct {
		text          string
		faults        []emulator.Fault
		unclear, done bool
		posts         int
	}{
		"throttled":      {"hi", []emulator.Fault{emulator.Throttle}, false, true, 1},
		"bad markup":     {"hi", []emulator.Fault{emulator.RefuseMarkup}, false, true, 1},
		"server error":   {"hi", []emulator.Fault{emulator.ServerError}, true, false, 0},
		"lost request":   {"hi", []emulator.Fault{emulator.DropRequest}, true, false, 0},
		"lost response":  {"hi", []emulator.Fault{emulator.DropResponse}, true, true, 1},
		"half refused":   {long, []emulator.Fault{emulator.NoFault, emulator.RefuseMarkup, emulator.RefuseMarkup}, true, false, 1},
		"last part lost": {long, []emulator.Fault{emulator.NoFault, emulator.DropResponse}, true, true, 2},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Board().Fail(c.faults...)
			send := r.bind(r.in(r.dm), "slack_send", sendArgs{To: "#ops", Text: c.text})
			if _, err := send.Run(t.Context()); errors.Is(err, skills.ErrUnclear) != c.unclear || (err != nil) != c.unclear {
				t.Errorf("got %v", err)
			}
			_, done, err := send.Lookup(t.Context())
			if posts := len(r.Board().Messages(r.ops)); err != nil || done != c.done || posts != c.posts {
				t.Errorf("done %v with %d posts, %v", done, posts, err)
			}
		})
	}
}
