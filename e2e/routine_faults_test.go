package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"errand/internal/emulator/model"
	"errand/internal/emulator/telegram"
)

const alertSecret = "0123456789abcdef"

// withAlerts starts the bot with a webhook routine in its config, and returns that entry and a caller of it.
func (w *world) withAlerts(entry block) (block, func(body string) int) {
	address := w.freeAddress()
	entry["name"], entry["webhook"], entry["secret"], entry["task"] = "Alerts", true, alertSecret, "Explain."
	w.section("console")["listen"], w.config["routines"] = address, []block{entry}
	w.start()
	w.logs("msg=listening")
	return entry, func(body string) int { return w.hook("http://"+address+"/hooks/1", alertSecret, "", body) }
}

func repeatsInput(request model.Request) model.Reply { return model.Reply{Text: request.Last().Text} }

// pileUp makes 100 calls while the model is busy with the first, and returns what lets it give its reply.
func (w *world) pileUp(alert func(string) int, reply model.Reply) (release func()) {
	released := make(chan struct{})
	w.model.Respond(func(model.Request) model.Reply { <-released; return reply })
	for i := range 100 {
		alert(fmt.Sprint("alert", i, "x"))
	}
	return func() { close(released) }
}

func TestCallsThatWaitOutlastAnAutomaticPause(t *testing.T) {
	w := newWorld(t, "telegram")
	_, alert := w.withAlerts(block{})
	w.pileUp(alert, model.Reply{Status: http.StatusNotFound, Error: "no such model"})()
	ana := w.dm(w.ana)
	ana.expect("keeps failing")
	ana.said("will not try them again", 1)
	w.model.Respond(repeatsInput)
	ana.say("/routines resume 1")
	ana.expect("alert99x")

	var asked strings.Builder
	for _, request := range w.model.Requests() {
		asked.Write(request.Body)
	}
	for i := range 100 {
		if times := strings.Count(asked.String(), fmt.Sprint("alert", i, "x")); times != 1 {
			t.Errorf("call %d reached the model %d times", i, times)
		}
	}
}

func TestPauseDoesNotWaitForTheBacklog(t *testing.T) {
	w := newWorld(t, "telegram")
	_, alert := w.withAlerts(block{})
	release := w.pileUp(alert, model.Reply{Text: "explained"})
	ana := w.dm(w.ana)
	ana.ask("/routines pause 1", "Paused")
	release()
	ana.ask("/routines", "paused")
	if calls := len(w.model.Requests()); calls > 1 {
		t.Fatalf("%d model calls", calls)
	}
}

func TestCallsOverBudgetAreKept(t *testing.T) {
	w := newWorld(t, "telegram")
	w.config["budgets"] = block{"person": block{"tokens": 10}}
	_, alert := w.withAlerts(block{})
	ana := w.dm(w.ana)
	ana.ask("hi", "heard: hi")
	alert("disk full")
	ana.expect("keeps what comes in")
	w.stop()
	delete(w.config, "budgets")
	w.model.Respond(repeatsInput)
	w.start()
	ana.expect("disk full")
}

func TestAnEditedEntryStopsItsOldVersion(t *testing.T) {
	w := newWorld(t, "telegram")
	entry, _ := w.withAlerts(block{})
	w.stop()
	entry["as"] = "telegram:999"
	w.start()
	w.logs("is not set yet")
	w.dm(w.ana).ask("/routines", "no routines")
	w.fails("no routine 1", "routines", "run", "1")
}

func TestDecidingARoutinesCardCallsNoModel(t *testing.T) {
	w := newWorld(t, "slack")
	group := w.NewGroup("ops", false, w.ana)
	_, alert := w.withAlerts(block{"tools": "slack_send"})
	alert("\n" + `call slack_send {"to":"#ops","text":"all clear"}`)
	ana := w.dm(w.ana)
	card := ana.card()
	ana.expect("Alerts**")
	calls := len(w.model.Requests())
	ana.click(card, "Approve")
	w.in(group, w.ana).expect("all clear")
	ana.ask("!memory", "no facts")
	if len(w.model.Requests()) != calls {
		t.Fatalf("the model was called again with %v", w.model.Requests()[calls].Tools)
	}
}

func TestAMissingToolFailsTheRun(t *testing.T) {
	w := newWorld(t, "telegram")
	_, alert := w.withAlerts(block{"tools": "kb_serch"})
	alert("disk full")
	w.has(seen(w.dm(w.ana).expect("failed on 1")), "serch")
}

func TestARoutineCanRunASkillsCommand(t *testing.T) {
	w := newWorld(t, "telegram").needs("bwrap")
	w.write("data/skills/probe/SKILL.md", skillFile("probe", "Run it."), "data/skills/probe/probe.sh", "echo up=$((6*7))")
	_, alert := w.withAlerts(block{"tools": "shell_run"})
	alert("\n" + `call shell_run {"skill_id":"probe","command":"./probe.sh"}`)
	w.dm(w.ana).expect("up=42")
}

func TestAReportThatItsRoomRefusesGoesToTheCreator(t *testing.T) {
	w := newWorld(t, "telegram")
	group := w.NewGroup("ops", false, w.ana)
	_, alert := w.withAlerts(block{"to": "telegram:" + group.Chat})
	w.model.Respond(repeatsInput)
	w.Service.(*telegram.Server).Kick(group)
	alert("disk full")
	w.has(seen(w.dm(w.ana).expect("could not post")), "disk full")
}
