package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"errand/internal/emulator"
	"errand/internal/emulator/model"
)

func TestATurnSurvivesTheEndOfTheProcess(t *testing.T) {
	for name, end := range map[string]func(*world){"SIGKILL": (*world).kill, "SIGTERM": (*world).stop} {
		t.Run(name, func(t *testing.T) {
			onEachApp(t, func(w *world) {
				reached, gate := make(chan struct{}, 2), make(chan struct{})
				w.model.Respond(func(request model.Request) model.Reply {
					if request.Last().Role != "tool" {
						return obey(request)
					}
					reached <- struct{}{}
					return model.Reply{Text: "Here", Hold: gate, Rest: " it is."}
				})
				ana := w.start().dm(w.ana)
				ana.say(`call files_create {"name":"a.txt","content":"once"}`)
				w.await("the second step", reached)
				ana.expectFile()
				ana.glimpse("Here")
				end(w)
				close(gate)
				w.start()
				ana.expect("Here it is.")
				ana.ask("more", "heard: more")
				ana.said("Here it is.", 1)
				if results := strings.Count(w.prompt(), "Sent a.txt"); results != 1 {
					w.Fatalf("the tool has %d results", results)
				}
			})
		})
	}
}

func TestCatchesUpOnWhatCameWhileItWasDown(t *testing.T) {
	onEachApp(t, func(w *world) {
		group := w.NewGroup("ops", false, w.ana, w.ben)
		ana, ben := w.start().dm(w.ana), w.in(group, w.ben)
		ana.ask("one", "heard: one")
		ana.ask("!help", "Start afresh") // by now the first reply is recorded as sent
		w.stop()
		ana.say("two")
		ben.say("three")
		w.start()
		ana.expect("heard: two")
		ben.expect("heard: three")

		w.Drop()
		ana.ask("four", "heard: four")
		for _, words := range []string{"one", "two", "four"} {
			ana.said("heard: "+words, 1)
		}
	})
}

func TestSendsOutlastFaults(t *testing.T) {
	onEachApp(t, func(w *world) {
		ana := w.start().dm(w.ana)
		for _, fault := range []emulator.Fault{emulator.Throttle, emulator.ServerError, emulator.DropRequest, emulator.RefuseMarkup, emulator.DropResponse} {
			w.Board().Fail(fault)
			words := fmt.Sprint("fault ", int(fault))
			ana.ask("say **"+words+"**", words)
			ana.ask("after", "heard: after")
			// Telegram cannot tell whether a send arrived, and a duplicate beats a gap.
			if fault != emulator.DropResponse || w.app.Name() != "telegram" {
				ana.said(words, 1)
			}
		}
	})
}

func TestAModelThatStaysDownGivesANotice(t *testing.T) {
	w := newWorld(t, "telegram")
	w.section("llm")["retry_for"] = "200ms"
	w.model.Respond(func(model.Request) model.Reply {
		return model.Reply{Status: http.StatusInternalServerError, Error: "no capacity for key " + w.model.Key}
	})
	ana := w.start().dm(w.ana)
	w.lacks(ana.ask("hello", "⚠️"), w.model.Key)
	w.model.Respond(obey)
	ana.ask("again", "heard: again")
}

func TestAFallbackModelAnswers(t *testing.T) {
	w := newWorld(t, "telegram")
	spare := model.Start()
	defer spare.Close()
	w.section("llm")["fallbacks"] = []block{{"model": "spare", "base_url": spare.URL, "api_key": spare.Key}}
	w.model.Respond(func(model.Request) model.Reply { return model.Reply{Status: http.StatusServiceUnavailable} })
	w.start().dm(w.ana).ask("hello", "OK.")
}

func TestOneBrokenGatewayStopsNoOther(t *testing.T) {
	w := newWorld(t, "telegram", "slack", "discord")
	w.apps[1].settings["app_token"] = "xapp-1-not-the-right-token"
	w.apps[2].settings["token"] = "not.the-right.token"
	w.launch()
	w.log.wait(t, "two broken gateways", func(log string) bool { return strings.Count(log, "a gateway is off") == 2 })
	w.has(w.dm(w.ana).ask("/status", "telegram: connected"), "slack: not connected")
	w.stop()

	w.fails("FAIL  slack", "check")
	w.settings["token"] = "7000000009:not-the-right-token-at-all-xxxxxxxxxx"
	w.fails("bot: telegram:", "run")
	w.lacks(w.log.String(), "not-the-right-token", "not.the-right.token")
}

func TestASecondDaemonIsRefused(t *testing.T) {
	newWorld(t, "telegram").start().fails("already running", "run")
}

func TestADraftWhoseResponseIsLostBecomesTheReply(t *testing.T) {
	for _, name := range []string{"slack", "discord"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, name)
			_, release := w.hold()
			ana := w.start().dm(w.ana)
			w.Board().Fail(emulator.DropResponse)
			ana.say("slow")
			ana.glimpse("Beginning")
			release()
			ana.expect("Beginning and end.")
			ana.said("Beginning", 1)
		})
	}
}
