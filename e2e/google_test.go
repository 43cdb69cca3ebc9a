package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"errand/internal/emulator"
	"errand/internal/emulator/google/calendar"
	"errand/internal/emulator/google/gmail"
	"errand/internal/emulator/model"
	"errand/internal/emulator/telegram"
)

const readInbox = "call gmail_read {}"

func (g *workspace) deliverSecret(to string) string {
	return g.mail.Deliver(to, gmail.Mail{From: "Kim Ito <kim@acme.example>", Subject: "Salary review of " + to, Text: "The figure is 98765."})
}

func (w *world) stored() []byte {
	w.Helper()
	paths, _ := filepath.Glob(filepath.Join(w.dir, "data", "errand.db*"))
	var all []byte
	for _, path := range paths {
		data, err := os.ReadFile(path)
		w.must(err)
		all = append(all, data...)
	}
	return all
}

func TestEachPersonConnectsTheirOwnAccount(t *testing.T) {
	onEachApp(t, func(w *world) {
		g := w.withAnasGoogle()
		g.deliverSecret(anaMail)
		g.deliverSecret(benMail)
		ben := w.start().dm(w.ben)
		ben.ask(readInbox+"\ncall calendar_list_events {}", "result: Error")
		ben.wantLinks(1)
		redirect := g.Consent(ben.link(), benMail, "drive")
		ben.ask("here: "+redirect, benMail)
		w.lacks(ben.ask(readInbox, "review of "+benMail), anaMail)
		w.lacks(ben.ask(`call gmail_read {"account":"`+anaMail+`"}`, "result: Error"), "Salary")
		ben.ask(`call drive_search {}`, "result: Error")
		ben.link()

		address, err := url.Parse(redirect)
		w.must(err)
		w.lacks(w.prompt(), address.Query().Get("state"), url.QueryEscape(address.Query().Get("code")))
		for _, token := range g.Tokens() {
			if bytes.Contains(w.stored(), []byte(token)) {
				w.Fatal("a token is stored in the clear")
			}
		}
		ben.ask("!disconnect "+benMail, "Disconnected")
		ben.ask(readInbox, "result: Error")
	})
}

func TestAskingAboutMailInAChannelPutsNoMailThere(t *testing.T) {
	onEachApp(t, func(w *world) {
		w.withAnasGoogle().deliverSecret(anaMail)
		group := w.NewGroup("ops", false, w.ana, w.ben)
		room, direct := w.start().in(group, w.ana), w.dm(w.ana)
		room.post(emulator.Post{Mention: true, Text: "about the budget\n" + readInbox, Files: []emulator.File{{Name: "plan.txt", MIME: "text/plain", Data: []byte("the plan")}}})
		room.expect("answering in our direct chat")
		answer := direct.expectThat("the answer", func(m emulator.Message) bool { return len(m.Buttons) > 0 })
		w.has(seen(answer), "Salary review")
		direct.ask(`call files_read {"file":"`+w.find(w.prompt(), `File (f\w+)`)+`"}`, "the plan")

		room.room = room.replies()[0].Room
		room.ask("and?", "heard: and?")
		w.lacks(w.prompt()+strings.Join(w.Board().Glimpses(group), "\n"), "Salary", "98765", "Kim")
		direct.click(answer, "Share in the group")
		room.expect("Salary review")
	})
}

func TestARoomIsToldWhenTheDirectChatIsClosed(t *testing.T) {
	w := newWorld(t, "telegram")
	w.withAnasGoogle().deliverSecret(anaMail)
	w.Service.(*telegram.Server).NeverStarted(w.ana)
	room := w.start().in(w.NewGroup("ops", false, w.ana), w.ana)
	w.lacks(room.ask(readInbox, "Please message me directly"), "Salary")
}

func TestAnOwnerSharesAMailbox(t *testing.T) {
	w := newWorld(t, "slack")
	const support = "support@acme.example"
	w.withAnasGoogle().deliverSecret(support)
	group := w.NewGroup("support", false, w.ana, w.ben)
	ana, ben := w.start().dm(w.ana), w.dm(w.ben)
	ana.ask("!accounts", anaMail)
	ana.connect(support)
	ben.connect(benMail)
	w.lacks(ben.ask("!accounts share "+benMail+" Ana", "wner"), "now shared")
	w.lacks(ana.ask("!accounts share "+benMail+" Ana", "@"), "now shared")

	w.in(group, w.ana).ask("!accounts share "+support, "now shared")
	w.in(group, w.ben).ask(readInbox, "Salary review")
	named := `call gmail_read {"account":"` + support + `"}`
	ben.ask(named, "result: Error")
	ana.ask("!accounts share "+support+" ben", "now shared with Ben")
	ben.ask(named, "Salary review")
	w.has(ben.ask("!accounts", support), benMail)
	ana.ask("!accounts unshare "+support+" Ben", "no longer shared")
	ben.ask(named, "result: Error")
}

func TestADeadGrantSendsOneMessage(t *testing.T) {
	w := newWorld(t, "discord")
	g := w.withGoogle()
	ben := w.start().dm(w.ben)
	ben.connect(benMail)
	g.Revoke(benMail)
	ben.ask(readInbox+"\ncall calendar_list_events {}\ncall drive_search {}", "result: Error")
	link := ben.link()
	ben.wantLinks(2) // that of /connect, and this one
	ben.ask(g.Consent(link, benMail), benMail)
	g.deliverSecret(benMail)
	ben.ask(readInbox, "Salary review")
}

func TestConnectingFromTheCommandLineWorksInTheRunningDaemon(t *testing.T) {
	w := newWorld(t, "telegram")
	g := w.withGoogle()
	g.deliverSecret(anaMail)
	w.start()
	connect, printed := w.command("connect", "google"), &output{}
	connect.Stdout, connect.Stderr = printed, printed
	typed, err := connect.StdinPipe()
	w.must(err)
	w.must(connect.Start())
	printed.wait(t, "the question", func(text string) bool { return strings.Contains(text, "The address:") })
	_, err = fmt.Fprintln(typed, g.Consent(w.find(printed.String(), linkPattern), anaMail))
	w.must(err)
	w.must(connect.Wait())
	w.dm(w.ana).ask(readInbox, "Salary review")
}

func TestAPublicURLCompletesTheSignInByRedirect(t *testing.T) {
	w := newWorld(t, "telegram")
	g := w.withGoogle()
	address := w.freeAddress()
	w.config["public_url"], w.section("console")["listen"] = "http://"+address, address
	ben := w.start().dm(w.ben)
	w.logs("msg=listening")
	ben.say("/connect")
	response, err := http.Get(g.Consent(ben.link(), benMail))
	w.must(err)
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	w.has(string(page), "Ben")
	ben.expect(benMail)
}

func TestAServiceAccountActsOnlyAsAnAddressThatAnOwnerSet(t *testing.T) {
	w := newWorld(t, "telegram")
	g := w.withGoogle()
	g.deliverSecret(anaMail)
	g.deliverSecret(benMail)
	w.must(os.WriteFile(filepath.Join(w.dir, "key.json"), g.ServiceAccountKey("acme.example"), 0o600))
	w.section("platform")["google"].(block)["service_account_file"] = "key.json"
	w.config["people"] = []block{{"name": "Ben", "email": benMail, "accounts": "telegram:" + w.ben.ID}}
	ben := w.start().dm(w.ben)
	ben.ask(readInbox, "review of "+benMail)
	ben.ask(`call gmail_read {"account":"`+anaMail+`"}`, "result: Error")
	w.dm(w.ana).ask(readInbox, "result: Error")
}

// steps makes the model take one step after another. Each gets the text of the last message.
func (w *world) steps(steps ...func(last string) (tool string, arguments block)) {
	next := 0
	w.model.Respond(func(request model.Request) model.Reply {
		if next++; next > len(steps) {
			return obey(request)
		}
		tool, arguments := steps[next-1](request.Last().Text)
		encoded, _ := json.Marshal(arguments)
		return model.Reply{Calls: []model.Call{{Name: tool, Arguments: string(encoded)}}}
	})
}

func fixed(tool string, arguments block) func(string) (string, block) {
	return func(string) (string, block) { return tool, arguments }
}

func TestFindHalfAnHourAndInviteThem(t *testing.T) {
	onEachApp(t, func(w *world) {
		g := w.withAnasGoogle()
		monday := time.Now().UTC().AddDate(0, 0, 7)
		monday = monday.AddDate(0, 0, (8-int(monday.Weekday()))%7)
		day := monday.Format(time.DateOnly)
		const kim, lee = "kim@acme.example", "lee@acme.example"
		for email, busy := range map[string][2]string{anaMail: {"09:00", "10:00"}, kim: {"10:00", "11:15"}, lee: {"11:30", "12:00"}} {
			g.calendar.AddPerson(email, "UTC")
			g.calendar.Add(email, calendar.Event{Title: "Busy", Start: day + "T" + busy[0] + ":00Z", End: day + "T" + busy[1] + ":00Z"})
		}
		g.deliverSecret(anaMail) // Kim is a correspondent, and Lee is in the config
		w.config["people"] = []block{{"name": "Lee Park", "email": lee}}

		var guests []string
		w.steps(
			fixed("people_find", block{"names": []string{"kim", "Lee"}}),
			func(found string) (string, block) {
				guests = regexp.MustCompile(`\w+@acme\.example`).FindAllString(found, -1)
				return "get_skill", block{"skill_id": "calendar"}
			},
			func(string) (string, block) {
				return "calendar_find_slots", block{"people": guests, "minutes": 30, "from": day, "to": monday.AddDate(0, 0, 4).Format(time.DateOnly)}
			},
			func(slots string) (string, block) {
				times := append(regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d[\d:+Z-]*`).FindAllString(slots, 2), "", "")
				return "calendar_create_event", block{"title": "Sync", "start": times[0], "end": times[1], "guests": guests, "meet": true}
			})
		ana := w.start().dm(w.ana)
		card := ana.request("find half an hour with Kim and Lee next week and invite them")
		w.has(seen(card), kim, lee, "12:00")
		ana.click(card, "Approve")
		ana.expect("✅ Done")
		events := g.calendar.Agenda(kim, day+"T12:00:00Z", day+"T12:30:00Z")
		if len(events) != 1 || events[0].Title != "Sync" || events[0].Meet == "" || len(g.calendar.Notifications()) != 2 {
			w.Fatalf("Kim has %+v; mails: %+v", events, g.calendar.Notifications())
		}
	})
}

func TestReplyToThatMailWithThisFile(t *testing.T) {
	onEachApp(t, func(w *world) {
		g := w.withAnasGoogle()
		id := g.deliverSecret(anaMail)
		design := []byte("8BPS\x00\xff binary")
		var handle string
		w.steps(
			func(message string) (string, block) {
				handle = regexp.MustCompile(`f[0-9a-f]{10}`).FindString(message)
				return "gmail_search", block{"query": "from:kim"}
			},
			func(list string) (string, block) {
				return "gmail_reply", block{"id": regexp.MustCompile(id).FindString(list), "body": "Here it is.", "files": []string{handle}}
			})
		ana := w.start().dm(w.ana)
		ana.post(emulator.Post{Text: "reply to Kim's mail with this file", Files: []emulator.File{{Name: "review.psd", MIME: "application/octet-stream", Data: design}}})
		card := ana.card()
		w.has(seen(card), "kim@acme.example", "review.psd")
		ana.click(card, "Approve")
		ana.expect("✅ Done")
		thread := g.mail.Mails(anaMail, "subject:salary")
		if len(thread) != 2 || thread[1].Thread != thread[0].Thread || len(thread[1].Files) != 1 || !bytes.Equal(thread[1].Files[0].Data, design) {
			w.Fatalf("the thread is %+v", thread)
		}
	})
}
