package gmail

import (
	"fmt"
	"strings"
	"testing"

	"errand/internal/emulator"
	"errand/skills"
)

func TestLabelArchiveAndMark(t *testing.T) {
	w := newWorld(t)
	id := w.mail.Deliver(ana, seed{From: ben, Subject: "Bill", Text: "x", Labels: []string{"INBOX", "UNREAD", "To do"}})
	for _, step := range []struct{ args, receipt, labels string }{
		{`"add_labels":["Geld/März","geld/märz","starred"]`, `new label "Geld/März" added, label "starred" added`, "INBOX,UNREAD,To do,Geld/März,STARRED"},
		{`"remove_labels":["to-do"],"mark":"read"`, `label "To do" removed, marked read`, "INBOX,Geld/März,STARRED"},
		{`"archive":true`, "archived", "Geld/März,STARRED"},
		{`"add_labels":["inbox","TO DO"],"mark":"unread"`, `moved to the inbox, label "To do" added, marked unread`, "Geld/März,STARRED,INBOX,To do,UNREAD"},
	} {
		equal(t, w.text("modify", `{"ids":[%q],%s}`, id, step.args), `Changed "Bill": `+step.receipt+".")
		equal(t, strings.Join(w.only(ana, "").Labels, ","), step.labels)
	}
	contains(t, w.text("list_labels", `{}`), "Own labels: Geld/März, To do\n", "starred")
	equal(t, w.mail.Outward(), nil)
}

func TestWritesAreQuietUnlessTheAccountIsShared(t *testing.T) {
	w := newWorld(t)
	id, draft := w.mail.Deliver(ana, seed{From: ben, Text: "x"}), w.mail.SaveDraft(ana, seed{Text: "x"})
	for _, shared := range []bool{false, true} {
		for _, test := range [][2]string{
			{"modify", fmt.Sprintf(`{"ids":[%q],"add_labels":["New"]}`, id)},
			{"save_draft", fmt.Sprintf(`{"to":[%q],"body":"x"}`, ben)},
			{"save_draft", fmt.Sprintf(`{"id":%q,"body":"y"}`, draft)},
		} {
			call, before := w.Call(ana), w.mail.Mails(ana, "")
			call.Account.Shared = shared
			plan, err := w.bind(call, test[0], test[1]).Prepare(t.Context())
			check(t, err)
			equal(t, []any{plan.Effect, plan.Quiet}, []any{skills.Write, !shared})
			equal(t, w.mail.Mails(ana, ""), before)
		}
	}
	equal(t, w.Server.Calls("gmail.users.labels.create"), 0)
}

func TestALabelCannotTrash(t *testing.T) {
	w := newWorld(t)
	id := w.mail.Deliver(ana, seed{From: ben, Text: "x"})
	for args, want := range map[string]string{
		`"add_labels":["New","TRASH"]`: "gmail_trash", `"add_labels":[" trash\n"]`: "gmail_trash", `"add_labels":["Spam"]`: "30 days",
		`"add_labels":["sent"]`: "Only Gmail", `"remove_labels":["draft"]`: "Only Gmail", `"add_labels":[""]`: "1 to 225",
		`"remove_labels":["Nope"]`: `no label "Nope"`, `"add_labels":["inbox"],"archive":true`: "both", `"mark":"trash"`: "unread", `"archive":false`: "Give add_labels",
	} {
		w.refuses(want, "modify", `{"ids":[%q],%s}`, id, args)
	}
	w.refuses(`no mail with the id "abc"`, "modify", `{"ids":[%q,"abc"],"archive":true}`, id)
	w.refuses("1 to 50", "trash", `{"ids":[]}`)
	equal(t, w.Server.Calls("gmail.users.labels.create"), 0)
}

func TestTrashListsEveryMailOfAThreadAndCanBeUndone(t *testing.T) {
	w := newWorld(t)
	first := w.mail.Deliver(ana, seed{From: ben, Subject: "Plan", Text: "x"})
	second := w.mail.Deliver(ana, seed{From: cem, Subject: "Re: Plan", Text: "x", Answers: first})
	w.mail.SaveDraft(ana, seed{Subject: "Re: Plan", Text: "x", Answers: second})
	w.mail.Deliver(ana, seed{From: eve, Subject: "Other", Text: "x"})
	plan, receipt := w.do("trash", `{"ids":[%q,%q],"threads":true}`, second, second)
	equal(t, []any{plan.Effect, plan.Summary, len(plan.Details)}, []any{skills.Destroy, "Move 2 mails to the trash", 2})
	contains(t, detail(plan, "Mail"), ben, cem)
	contains(t, receipt, "Moved 2 mails to the trash")
	equal(t, len(w.mail.Mails(ana, "in:trash")), 2)

	w.do("modify", `{"ids":[%q],"remove_labels":["trash"],"add_labels":["inbox"]}`, first)
	equal(t, w.only(ana, "in:trash").ID, second)
}

func TestTrashSaysHowFarItCame(t *testing.T) {
	w := newWorld(t)
	ids := []string{w.mail.Deliver(ana, seed{From: ben, Text: "x"}), w.mail.Deliver(ana, seed{From: cem, Text: "x"})}
	w.Server.Fail("gmail.users.messages.trash", emulator.ServerError)
	_, _, err := w.Run(w.tool("trash"), w.Call(ana), `{"ids":`+quote(ids)+`}`)
	contains(t, fmt.Sprint(err), "Moved 1 of 2 mails", w.only(ana, "in:inbox").ID)
}
