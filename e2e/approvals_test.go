package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	api "google.golang.org/api/calendar/v3"

	"errand/internal/emulator"
	"errand/internal/emulator/google/calendar"
	"errand/internal/store"
)

const sendLunch = `call gmail_send {"to":["kim@else.example"],"subject":"Lunch","body":"At noon?\nYours, *Ana*"}`

func (w *world) wantSent(count int) {
	w.Helper()
	if sent := w.google.mail.Mails(anaMail, "in:sent"); len(sent) != count {
		w.Fatalf("%d mails were sent, want %d: %v", len(sent), count, w.google.outward())
	}
}

func TestACardOutlastsACrashAndWorksOnce(t *testing.T) {
	onEachApp(t, func(w *world) {
		w.withAnasGoogle()
		ana := w.start().dm(w.ana)
		card := ana.request(sendLunch)
		w.has(ana.transcript(), "kim@else.example", "Lunch", "At noon?\nYours, *Ana*", anaMail)
		w.kill()
		w.start()
		w.wantSent(0)

		ana.click(card, "Approve")
		ana.Click(card, w.ana, "Approve")
		ana.expect("✅ Done")
		ana.expect("resumed: [Outcome of request #1")
		ana.expect("#1 is no longer waiting")
		ana.retired(card, "approved")
		w.wantSent(1)
	})
}

func TestDenyChangeAndAlwaysAllow(t *testing.T) {
	onEachApp(t, func(w *world) {
		w.withAnasGoogle()
		ana := w.start().dm(w.ana)
		ana.click(ana.request(sendLunch), "Deny")
		ana.expect("resumed: [Outcome of request #1")
		ana.said("🚫 Denied", 1)

		first := ana.request(sendLunch)
		second := ana.request(strings.Replace(sendLunch, "noon", "one", 1))
		ana.retired(first, "replaced")
		w.wantSent(0)
		ana.click(second, "Always allow")
		ana.expect("resumed:")
		w.has(w.google.mail.Mails(anaMail, "in:sent")[0].Text, "At one?")

		ana.ask(sendLunch, "result:")
		w.wantSent(2)
		ana.ask("!rules", "kim@else.example")
		ana.ask("!rules revoke 1", "Revoked")
		ana.click(ana.request(sendLunch+"\n"+strings.Replace(sendLunch, "kim", "lee", 1)), "Approve all")
		ana.expect("resumed:")
		w.wantSent(4)
	})
}

func TestOnlyTheAskerDecides(t *testing.T) {
	onEachApp(t, func(w *world) {
		group, other := w.NewGroup("ops", false, w.ana, w.ben), w.NewGroup("news", false, w.ana, w.ben)
		ana, ben, news := w.start().in(group, w.ana), w.in(group, w.ben), w.in(other, w.ben)
		news.ask("!skills", "calc")
		card := ben.request(postTo(w, other.Chat, "we ship today"))
		ana.click(card, "Approve")
		ana.expect("Only the person who asked")
		ana.ask("!approve", "Nothing is waiting")
		news.said("we ship today", 0)
		ben.ask("!approve", "✅ Done")
		news.expect("we ship today")
	})
}

func postTo(w *world, chat, text string) string {
	key := "to"
	if w.app.Name() == "telegram" {
		key = "chat"
	}
	return fmt.Sprintf(`call %s_send {%q:%q,"text":%q}`, w.app.Name(), key, chat, text)
}

func TestATeamFactNeedsAnOwner(t *testing.T) {
	onEachApp(t, func(w *world) {
		ana, ben := w.start().dm(w.ana), w.dm(w.ben)
		ana.ask("!help", "Start afresh")
		ben.ask(`call memory_write {"fact":"Fridays are free","team":true}`, "awaits approval")
		card := ana.card()
		w.has(seen(card), "Ben", "Fridays are free")
		ben.ask("!approve 1", "Only an owner")
		ana.click(card, "Approve")
		ben.expect("✅ Done")
		ana.ask("!memory", "(team) Fridays are free")
	})
}

func TestTheAuditLogKeepsOtherPeoplesArgumentsPrivate(t *testing.T) {
	w := newWorld(t, "telegram")
	w.withAnasGoogle()
	ana, ben := w.start().dm(w.ana), w.dm(w.ben)
	ben.connect(benMail)
	for _, c := range []*chat{ana, ben} {
		c.click(c.request(sendLunch), "Approve")
		c.expect("resumed:")
	}
	type entry struct {
		Asker                       string `json:"asked_by"`
		Approver                    string `json:"approved_by"`
		Account, Outcome, Arguments string
	}
	var got []entry
	w.must(json.Unmarshal([]byte(w.cli("audit", "--json", "--tool", "gmail")), &got))
	want := []entry{{"Ana", "Ana", anaMail, "done", strings.TrimPrefix(sendLunch, "call gmail_send ")}, {"Ben", "Ben", benMail, "done", ""}}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got %v", got)
	}
	w.has(w.cli("audit"), "gmail_send", "(private)")
}

// An outwardCall is one that must never happen twice, with the number of times that it has.
type outwardCall struct {
	call  string
	count func(*workspace) int
}

var outwardCalls = map[string]outwardCall{
	"mail": {sendLunch, func(g *workspace) int { return len(g.mail.Mails(anaMail, "in:sent")) }},
	"event": {`call calendar_create_event {"title":"Lunch","start":"2040-03-01T12:00","guests":["kim@else.example"]}`,
		func(g *workspace) int { return max(len(g.calendar.Events(anaMail)), len(g.calendar.Notifications())) }},
}

// approveThen sets up a bot whose card for the call has been posted, and returns the check of its outcome.
func approveThen(t *testing.T, call outwardCall) (w *world, approve, check func()) {
	w = newWorld(t, "telegram")
	w.withAnasGoogle().calendar.AddPerson(anaMail, "UTC")
	ana := w.start().dm(w.ana)
	card := ana.request(call.call)
	return w, func() { ana.click(card, "Approve") }, func() {
		w.Helper()
		ana.expect("resumed:")
		ana.ask("!help", "Start afresh")
		told := strings.Contains(ana.transcript(), "✅ Done")
		if count := call.count(w.google); count != 1 || !told {
			w.Fatalf("it happened %d times, and the person was told:\n%s", count, ana.transcript())
		}
	}
}

func TestAKillAtEachStepOfApproveThenSendGivesOneEffect(t *testing.T) {
	t.Parallel()
	// More than either call has: the last runs show that no step was left out.
	const moments = 14
	for name, call := range outwardCalls {
		for moment := range moments {
			t.Run(fmt.Sprint(name, moment), func(t *testing.T) {
				w, approve, check := approveThen(t, call)
				var mu sync.Mutex
				killed, passed, victim := make(chan struct{}), 0, w.daemon.Process
				w.google.Intercept(func(string, bool) {
					mu.Lock()
					defer mu.Unlock()
					if passed++; passed == moment {
						_ = victim.Kill()
						close(killed)
					}
				})
				finished := make(chan struct{})
				go func() {
					defer close(finished)
					_ = w.Board().Wait(t.Context(), func() bool { return strings.Contains(w.dm(w.ana).transcript(), "✅") })
				}()
				if approve(); moment > 0 {
					select {
					case <-killed:
						if moment == moments-1 {
							t.Error("the call has more steps than this test covers")
						}
					case <-finished:
					}
				}
				w.kill()
				w.start()
				check()
			})
		}
	}
}

func TestALostResponseAtEachStepGivesOneEffect(t *testing.T) {
	t.Parallel()
	for method, name := range map[string]string{"gmail.users.drafts.create": "mail", "gmail.users.drafts.send": "mail", "calendar.events.insert": "event"} {
		for _, fault := range []emulator.Fault{emulator.DropResponse, emulator.DropRequest, emulator.ServerError} {
			t.Run(fmt.Sprint(method, fault), func(t *testing.T) {
				w, approve, check := approveThen(t, outwardCalls[name])
				w.google.Fail(method, fault)
				approve()
				check()
				if w.google.Calls(method) == 0 {
					t.Fatal("the fault was never met")
				}
			})
		}
	}
}

func TestAnOutcomeThatStaysUnclearIsReported(t *testing.T) {
	w, approve, _ := approveThen(t, outwardCalls["mail"])
	w.google.Fail("gmail.users.drafts.send", emulator.ServerError, emulator.ServerError)
	approve()
	w.dm(w.ana).expect("I cannot tell whether")
	w.wantSent(0)
}

func TestACrashDoesNotWidenAnApprovedChange(t *testing.T) {
	w := newWorld(t, "telegram")
	g := w.withAnasGoogle()
	g.calendar.AddPerson(anaMail, "UTC")
	id := g.calendar.Add(anaMail, calendar.Event{Title: "Board", Start: "2040-01-01T10:00:00Z", End: "2040-01-01T11:00:00Z", Guests: []string{benMail}})
	ana := w.start().dm(w.ana)
	ana.click(ana.request(`call calendar_update_event {"id":"`+id+`","description":"98765"}`), "Deny")
	ana.expect("resumed:")
	w.stop()

	// The state that a kill leaves between the start of the call and its first request.
	db, err := store.Open(filepath.Join(w.dir, "data"))
	w.must(err)
	w.must(db.Exec(`UPDATE calls SET state = 'running'`))
	w.must(db.Exec(`UPDATE inbox SET state = 'waiting', key = 'again' WHERE kind = 'decision'`))
	w.must(db.Close())
	g.calendar.Edit(anaMail, id, func(e *api.Event) { e.Attendees = append(e.Attendees, &api.EventAttendee{Email: eveMail}) })
	w.start()
	ana.expect("I cannot tell whether")
	w.lacks(g.calendar.Events(anaMail)[0].Description, "98765")
}

func TestStopOvertakesAnApprovalThatStillWaits(t *testing.T) {
	w := newWorld(t, "telegram")
	w.withAnasGoogle()
	ana := w.start().dm(w.ana)
	card := ana.request(sendLunch)
	reached, _ := w.hold()
	ana.say("slow")
	w.await("the model", reached)
	ana.click(card, "Approve")
	ana.ask("/stop", "the card still waits")
	w.wantSent(0)
}

func TestAMovedRequestRepeatsNothingAndFollowsTheDirectChatsAgent(t *testing.T) {
	w := newWorld(t, "telegram")
	w.withAnasGoogle().deliverSecret(anaMail)
	group := w.NewGroup("ops", false, w.ana)
	w.config["agents"] = []block{{"name": "ops", "answers": "telegram:" + group.Chat}}
	room, direct := w.start().in(group, w.ana), w.dm(w.ana)
	room.say(`call memory_write {"fact":"we ship today"}` + "\n" + readInbox)
	answer := direct.card()
	w.has(seen(answer), "Not repeated", "Salary review")
	direct.click(answer, "Share in the group")
	room.expect("Salary review")
}
