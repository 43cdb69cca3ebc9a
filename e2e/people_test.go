package e2e

import (
	"testing"
)

const codePattern = `\b([A-Z2-7]{10})\b`

func TestAnOwnerAdmitsAStrangerByButton(t *testing.T) {
	onEachApp(t, func(w *world) {
		ana, eve := w.start().dm(w.ana), w.dm(w.NewUser("Eve"))
		ana.ask("!help", "Start afresh")
		code := w.find(eve.ask("let me in", "only talk to people"), codePattern)
		card := ana.expect("asks to use the bot")
		eve.say("!admit " + code)
		eve.ask("!pair "+code, "code is wrong")
		w.dm(w.ben).ask("!admit "+code, "Only an owner")
		eve.said("only talk to people", 1)
		if calls := len(w.model.Requests()); calls != 0 {
			w.Fatalf("a stranger caused %d model calls", calls)
		}

		ana.click(card, "Admit")
		if done := ana.expect("Admitted Eve"); done.ID != card.ID || len(done.Buttons) > 0 {
			w.Fatalf("the card was not replaced: %+v", done)
		}
		eve.expect("has admitted you")
		eve.ask("hello", "heard: hello")

		w.cli("people", "revoke", w.app.Name()+":"+eve.user.ID)
		eve.ask("still there?", "only talk to people")
	})
}

func TestTheFirstOwnerPairsWithThePrintedCode(t *testing.T) {
	onEachApp(t, func(w *world) {
		delete(w.settings, "owners")
		w.cli("chat", "-m", "/remember I set this up")
		ana, eve := w.start().dm(w.ana), w.dm(w.NewUser("Eve"))
		pairing := w.find(w.log.String(), `(!pair \w+)`)
		ana.ask(pairing, "You are an owner")
		ana.ask("!memory", "I set this up")
		eve.ask(pairing, "code is wrong")

		eve.ask(w.cli("people", "invite"), "You are admitted")
		eve.ask("!remember team x", "Only an owner")
	})
}

func TestAdmittingFromTheCommandLine(t *testing.T) {
	w := newWorld(t, "telegram").start()
	eve := w.dm(w.NewUser("Eve"))
	code := w.find(eve.ask("hi", "only talk to people"), codePattern)
	w.has(w.cli("people"), "Eve", "waiting: "+code, "owner", "telegram:"+w.ana.ID)
	w.cli("people", "admit", code)
	eve.expect("has admitted you")
	w.fails("neither a waiting code nor an account", "people", "admit", code)
	w.fails("The config admits", "people", "revoke", "telegram:"+w.ben.ID)
}

func TestLeavingTheConfigEndsAccess(t *testing.T) {
	w := newWorld(t, "telegram").start()
	ben := w.dm(w.ben)
	ben.ask("hi", "heard: hi")
	w.stop()
	delete(w.settings, "allow")
	w.start()
	ben.ask("hi", "only talk to people")
}

func TestLinkJoinsAccountsAcrossApps(t *testing.T) {
	w := newWorld(t, "telegram", "discord").start()
	here, there := w.dm(w.ben), w.apps[1].dm(w.apps[1].ben)
	here.ask("/remember I like tea", "Remembered")
	there.ask("!remember I like cake", "Remembered")
	there.ask("the password hint is zebra", "heard:")
	w.in(w.NewGroup("ops", false, w.ben), w.ben).ask("/link", "direct chat")

	command := w.find(here.ask("/link", "other app"), `(!link \w+)`)
	there.ask(command, "If that account is your own")
	w.lacks(there.ask("!memory", "cake"), "tea")
	there.ask(command+" confirm", "Linked with Ben")
	here.expect("Linked with Ben")
	w.has(there.ask("!memory", "tea"), "cake")
	here.ask(`call sessions_search {"query":"hint"}`, "zebra")
	w.apps[1].dm(w.apps[1].ana).ask(command+" confirm", "code is wrong")
}

func TestTheTerminalStaysWithTheFirstOwnerAndItsHistoryWithThem(t *testing.T) {
	w := newWorld(t, "telegram")
	delete(w.settings, "owners")
	ana, ben := w.start().dm(w.ana), w.dm(w.ben)
	ben.ask("/remember Ben likes figs", "Remembered")
	ana.ask(w.find(w.log.String(), `(!pair \w+)`), "You are an owner")
	w.cli("chat", "-m", "the word is quince")
	w.cli("people", "admit", "telegram:"+w.ben.ID, "--owner")
	w.lacks(w.cli("chat", "-m", "/memory"), "figs")

	w.cli("people", "revoke", "telegram:"+w.ana.ID)
	w.cli("chat", "-m", "hello")
	w.lacks(w.prompt(), "quince")
	ben.ask(`call sessions_search {"query":"word"}`, "result:")
	w.lacks(w.prompt(), "quince")
}
