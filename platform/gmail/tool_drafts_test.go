package gmail

import (
	"fmt"
	"net/mail"
	"testing"

	"errand/internal/emulator"
	"errand/skills"
)

func TestADraftsLife(t *testing.T) {
	w := newWorld(t)
	question := w.mail.Deliver(ana, seed{From: ben, Cc: []string{cem}, Subject: "Offer", Text: "Well?"})
	call := w.Call(ana)
	_, receipt := w.doAs(call, "save_draft", `{"reply_to":%q,"all":true,"subject":"Mine","body":"First try","files":[%q,%q]}`,
		question, w.upload(call, "old.txt", "old").Handle, w.upload(call, "kept.txt", "kept").Handle)
	id := after(t, receipt, "draft id: ")
	contains(t, receipt, `Saved the draft "Re: Offer" to ben@client.example, cc cem@client.example, with 2 attachments. It has not been sent.`)
	contains(t, w.text("list_drafts", `{"query":"offer"}`), id+" | ", "to ben@client.example | Re: Offer", "First try")
	contains(t, w.text("read", `{"id":%q}`, id), "id: "+id, "First try", "kept.txt")

	w.do("save_draft", `{"id":%q,"body":"Second try","cc":[],"remove_files":["old.txt"]}`, id)
	equal(t, w.mail.Outward(), nil)
	w.refuses("no attachment", "save_draft", `{"id":%q,"remove_files":["old.txt"]}`, id)

	plan, _ := w.do("send_draft", `{"id":%q}`, id)
	equal(t, []any{plan.Effect, plan.Destinations, detail(plan, "Body"), len(plan.Files)}, []any{skills.Send, []string{ben}, "Second try", 1})
	got := w.only(ben, "")
	equal(t, []any{got.Text, got.Cc, got.Files[0].Name, string(got.Files[0].Data)}, []any{"Second try", []string(nil), "kept.txt", "kept"})
	equal(t, w.only(ana, "in:sent").Thread, w.only(ana, "in:inbox").Thread)
	equal(t, w.text("list_drafts", `{}`), "No drafts found.")
	w.refuses("no draft", "send_draft", `{"id":%q}`, id)
	w.refuses("empty", "save_draft", `{}`)
}

func TestChangingOneFieldKeepsTheRest(t *testing.T) {
	w := newWorld(t)
	w.mail.AddAlias(ana, "help@team.example")
	id := w.mail.SaveDraft(ana, seed{
		From: "help@team.example", ReplyTo: "desk@team.example", To: []string{ben}, Bcc: []string{"boss@team.example"}, Subject: "Größe", Text: "Bold", HTML: "<b>Bold</b>",
		Files: []emulator.File{{Name: "a.bin", Data: []byte{0, 255}}},
	})
	want := w.only(ana, "")
	w.do("save_draft", `{"id":%q,"to":[%q]}`, id, cem)
	got := w.only(ana, "")
	want.To, want.ID, want.Thread, want.Header, want.Date = []string{cem}, got.ID, got.Thread, got.Header, got.Date
	equal(t, got, want)

	w.do("save_draft", `{"id":%q,"body":"New"}`, id)
	equal(t, []string{w.only(ana, "").Text, w.only(ana, "").HTML}, []string{"New", ""})
}

func TestTheDraftsPlanIsTheWholeTruth(t *testing.T) {
	w := newWorld(t)
	draft := seed{Text: "Hello", HTML: "<p>The password</p>", Header: mail.Header{"To": {ben, cem}, "Bcc": {eve}}, Files: []emulator.File{{Name: "a", Data: []byte("1")}}}
	draft.Draft = w.mail.SaveDraft(ana, draft)
	bound := w.bind(w.Call(ana), "send_draft", fmt.Sprintf(`{"id":%q}`, draft.Draft))
	plan, err := bound.Prepare(t.Context())
	check(t, err)
	equal(t, []any{plan.Destinations, detail(plan, "HTML version")}, []any{[]string{ben, cem, eve}, "The password"})

	draft.Files[0].Data = []byte("2")
	w.mail.SaveDraft(ana, draft)
	_, err = bound.Run(t.Context())
	contains(t, fmt.Sprint(err), "changed since it was approved")
	equal(t, w.mail.Outward(), nil)
	changed, err := bound.Prepare(t.Context())
	check(t, err)
	lacks(t, changed.Files[0].SHA256, plan.Files[0].SHA256)

	w.refuses("not a mail address", "send_draft", `{"id":%q}`, w.mail.SaveDraft(ana, seed{Text: "x", Header: mail.Header{"To": {ben + " " + eve}}}))
	w.refuses("no recipient", "send_draft", `{"id":%q}`, w.mail.SaveDraft(ana, seed{Text: "x"}))
}

func TestDeleteDraft(t *testing.T) {
	w := newWorld(t)
	w.mail.SaveDraft(ana, seed{Subject: "Kept", Text: "x"})
	plan, receipt := w.do("delete_draft", `{"id":%q}`, w.mail.SaveDraft(ana, seed{To: []string{ben}, Subject: "Rant", Text: "Angry words"}))
	equal(t, []any{plan.Effect, plan.Quiet, receipt, w.only(ana, "").Subject}, []any{skills.Destroy, false, `Deleted the draft "Rant".`, "Kept"})
	contains(t, detail(plan, "Draft"), ben, "Angry words")
}
