package gmail

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"errand/internal/emulator"
	"errand/internal/emulator/google"
	"errand/skills"
)

const (
	createDraft = "gmail.users.drafts.create"
	sendDraft   = "gmail.users.drafts.send"
	hello       = `{"to":["ben@client.example"],"bcc":["cem@client.example"],"subject":"Größe","body":"Hello"}`
)

var faults = []emulator.Fault{emulator.ServerError, emulator.DropRequest, emulator.DropResponse}

// ways returns each tool that sends, with what gives its arguments. Each sends one mail to ben.
func ways() map[string]func(*world, *skills.Call) string {
	original := seed{From: ben, Subject: "Größe", HTML: "<p>Hi</p>", Files: []emulator.File{{Name: "a", Data: []byte("A")}}}
	return map[string]func(*world, *skills.Call) string{
		"send": func(*world, *skills.Call) string { return hello },
		"reply": func(w *world, call *skills.Call) string {
			return fmt.Sprintf(`{"id":%q,"body":"x","files":[%q]}`, w.mail.Deliver(ana, original), w.upload(call, "b.txt", "B").Handle)
		},
		"forward": func(w *world, _ *skills.Call) string {
			return fmt.Sprintf(`{"id":%q,"to":[%q]}`, w.mail.Deliver(ana, original), ben)
		},
		"send_draft": func(w *world, _ *skills.Call) string {
			return fmt.Sprintf(`{"id":%q}`, w.mail.SaveDraft(ana, seed{To: []string{ben}, HTML: "<p>Hi</p>"}))
		},
	}
}

// settle does what the gate does after an unclear outcome. It returns "" where that stays unknown.
func (w *world) settle(name string, bound skills.Bound) string {
	if w.tool(name).Repeatable {
		if result, err := bound.Run(w.t.Context()); err == nil {
			return result.Text
		}
	}
	if result, done, err := bound.Lookup(w.t.Context()); done && err == nil {
		return result.Text
	}
	return ""
}

// interrupted runs a call that must end without a clear outcome.
func (w *world) interrupted(call *skills.Call, name, args string) skills.Bound {
	w.t.Helper()
	bound := w.bind(call, name, args)
	_, err := bound.Prepare(w.t.Context())
	check(w.t, err)
	if _, err := bound.Run(w.t.Context()); !errors.Is(err, skills.ErrUnclear) {
		w.t.Fatalf("got %v, want an unclear outcome", err)
	}
	return bound
}

func (w *world) wantSentOnce(receipt string) {
	w.t.Helper()
	w.only(ben, "")
	contains(w.t, receipt, "Sent ", w.only(ana, "in:sent").ID)
	equal(w.t, w.mail.Mails(ana, "in:drafts"), nil)
}

func TestAFaultAtAnyStepGivesOneMail(t *testing.T) {
	for name, arguments := range ways() {
		for _, method := range []string{createDraft, sendDraft} {
			if name == "send_draft" && method == createDraft {
				continue
			}
			for _, fault := range faults {
				t.Run(fmt.Sprint(name, " ", method, " ", fault), func(t *testing.T) {
					w := newWorld(t)
					call := w.Call(ana)
					w.Server.Fail(method, fault)
					w.wantSentOnce(w.settle(name, w.interrupted(call, name, arguments(w, call))))
				})
			}
		}
	}
}

// A dying checkpoint counts a step before and after each save, and stores nothing once the run is dead.
type dying struct {
	skills.Checkpoint
	ctx  context.Context
	step func()
}

func (d dying) Save(note string) error {
	if d.step(); d.ctx.Err() != nil {
		return d.ctx.Err()
	}
	defer d.step()
	return d.Checkpoint.Save(note)
}

func TestACrashAtAnyStepGivesOneMail(t *testing.T) {
	for name, arguments := range ways() {
		t.Run(name, func(t *testing.T) {
			for crashAt := int32(1); ; crashAt++ {
				w := newWorld(t)
				call := w.Call(ana)
				args := arguments(w, call)
				ctx, die := context.WithCancel(t.Context())
				var steps atomic.Int32
				step := func() {
					if steps.Add(1) == crashAt {
						die()
					}
				}
				doomed := *call
				doomed.Checkpoint = dying{call.Checkpoint, ctx, step}
				bound := w.bind(&doomed, name, args)
				_, err := bound.Prepare(ctx)
				check(t, err)
				w.Server.Intercept(func(_ string, after bool) {
					if after {
						step()
					}
				})
				_, _ = bound.Run(ctx)
				crashed := ctx.Err() != nil
				die()
				w.wantSentOnce(w.settle(name, w.bind(call, name, args)))
				if !crashed {
					equal(t, crashAt > 4, true)
					return
				}
			}
		})
	}
}

func TestARequestThatArrivesAfterItsRepeatSendsNothingMore(t *testing.T) {
	for _, method := range []string{createDraft, sendDraft} {
		w := newWorld(t)
		call := w.Call(ana)
		ctx, giveUp := context.WithCancel(t.Context())
		var held, released atomic.Bool
		release, handled := make(chan struct{}), make(chan struct{})
		w.Server.Intercept(func(id string, after bool) {
			if id == method && !after && !held.Swap(true) {
				giveUp()
				<-release
			} else if id == method && released.Load() {
				close(handled)
			}
		})
		_, err := w.bind(call, "send", hello).Run(ctx)
		equal(t, err != nil, true)
		receipt := w.settle("send", w.bind(call, "send", hello))
		released.Store(true)
		close(release)
		<-handled
		contains(t, receipt, w.only(ana, "in:sent").ID)
		w.only(ben, "")
		giveUp()
	}
}

func TestOnlyTheSentMailCountsAsProof(t *testing.T) {
	w := newWorld(t)
	question := w.mail.Deliver(ana, seed{From: ben, Subject: "Q", Text: "x"})
	w.mail.Deliver(ana, seed{To: []string{ben}, Subject: "Re: Q", Text: "Yes", Answers: question, Date: time.Now().Add(-time.Minute)})
	w.Server.Fail(sendDraft, emulator.DropRequest)
	bound := w.interrupted(w.Call(ana), "reply", fmt.Sprintf(`{"id":%q,"body":"Yes"}`, question))

	// Meanwhile she deletes the draft and answers by hand.
	w.mail.DiscardDraft(ana, w.only(ana, "in:drafts").Draft)
	w.mail.Deliver(ana, seed{To: []string{ben}, Subject: "Re: Q", Text: "No", Answers: question})
	equal(t, w.settle("reply", bound), "")
	equal(t, w.mail.Outward(), nil)
}

func TestADraftEditedAfterTheCrashIsNotSent(t *testing.T) {
	w := newWorld(t)
	w.Server.Fail(sendDraft, emulator.DropRequest)
	bound := w.interrupted(w.Call(ana), "send", hello)
	w.do("save_draft", `{"id":%q,"bcc":[%q]}`, w.only(ana, "in:drafts").Draft, eve)
	equal(t, w.settle("send", bound), "")
	equal(t, w.mail.Outward(), nil)
}

func TestTwoLostAnswersAreSettledByLookup(t *testing.T) {
	w := newWorld(t)
	w.Server.Fail(sendDraft, emulator.DropRequest, emulator.DropResponse)
	w.wantSentOnce(w.settle("send", w.interrupted(w.Call(ana), "send", hello)))
}

func TestARefusedMailLeavesOnlyThePersonsOwnDraft(t *testing.T) {
	w := newWorld(t)
	w.Server.Serve(sendDraft, func(*google.Request) (any, error) {
		return nil, &google.Error{Status: http.StatusBadRequest, Reason: "failedPrecondition", Message: "Mail service not enabled"}
	})
	id := w.mail.SaveDraft(ana, seed{To: []string{ben}, Text: "Hers"})
	w.refuses("Mail service not enabled", "send", hello)
	w.refuses("Mail service not enabled", "send_draft", `{"id":%q}`, id)
}

func TestSweepingSparesOtherDrafts(t *testing.T) {
	w := newWorld(t)
	id := after(t, w.text("save_draft", hello), "draft id: ")
	w.Server.Fail(createDraft, emulator.DropResponse, emulator.DropResponse)
	equal(t, w.settle("send", w.interrupted(w.Call(ana), "send", hello)), "")
	equal(t, w.only(ana, "").Draft, id)
}

func TestOtherChangesHappenOnceThroughFaults(t *testing.T) {
	for _, test := range []struct{ tool, args, method, outcome string }{
		{"modify", `{"ids":["%[1]s"],"add_labels":["New"]}`, "labels.create", "label:new"},
		{"modify", `{"ids":["%[1]s"],"add_labels":["New"]}`, "messages.batchModify", "label:new"},
		{"trash", `{"ids":["%[1]s"]}`, "messages.trash", "in:trash"},
		{"delete_draft", `{"id":"%[2]s"}`, "drafts.delete", "subject:old"},
		{"save_draft", `{"subject":"Fresh%.0[1]s"}`, "drafts.create", "subject:fresh"},
		{"save_draft", `{"id":"%[2]s","subject":"Fresh"}`, "drafts.update", "subject:fresh"},
	} {
		for _, fault := range faults {
			t.Run(fmt.Sprint(test.method, " ", fault), func(t *testing.T) {
				w := newWorld(t)
				args := fmt.Sprintf(test.args, w.mail.Deliver(ana, seed{From: ben, Subject: "Old", Text: "x"}), w.mail.SaveDraft(ana, seed{Subject: "Old", Text: "x"}))
				w.Server.Fail("gmail.users."+test.method, fault)
				receipt := w.settle(test.tool, w.interrupted(w.Call(ana), test.tool, args))
				if test.tool == "save_draft" && fault != emulator.DropResponse {
					equal(t, []any{receipt, len(w.mail.Mails(ana, test.outcome))}, []any{"", 0})
					return
				}
				equal(t, receipt != "", true)
				w.only(ana, test.outcome)
			})
		}
	}
}
