package drive_test

import (
	"testing"

	emulated "errand/internal/emulator/google/drive"
	"errand/skills"
)

func TestMove(t *testing.T) {
	w := newWorld(t)
	old, private := w.folder("Old", user(ben, "reader")), w.folder("Private")
	w.drive.AddDrive("Solo", user(ana, "organizer"))
	id := w.add("Notes", emulated.Doc, old, "")

	plan := w.plan("move", `{"file":"Notes","folder":"Private"}`)
	equal(t, []any{plan.Effect, plan.Quiet}, []any{skills.Write, false}) // Ben loses it
	contains(t, w.do("move", `{"file":"Notes","folder":"Private"}`).Text, `Moved the Doc "Notes" to the folder "Private"`)
	equal(t, []string{w.drive.File(id).Parent, w.drive.Role(id, ben)}, []string{private, ""})
	contains(t, w.refusal("move", `{"file":"Notes","folder":"Private"}`), "already in")

	plan = w.plan("move", `{"file":"Notes","folder":"Solo"}`)
	equal(t, plan.Quiet, false)
	contains(t, details(plan), "Ownership: changes")
	w.do("move", `{"file":"Notes","folder":"Solo"}`)
	equal(t, w.drive.File(id).Owner, "")
	w.do("move", `{"file":"Notes","folder":"My Drive"}`)
	equal(t, []string{w.drive.File(id).Parent, w.drive.File(id).Owner}, []string{w.drive.Home(ana), ana})

	contains(t, details(w.plan("move", `{"file":"Private","folder":"Old"}`)), "and everything in it")
	contains(t, w.refusal("move", `{"file":"Private","folder":"Solo"}`), "Moving folders into shared drives is not supported")
	contains(t, w.refusal("move", `{"file":"Solo","folder":"Old"}`), "whole drive")
}

func TestTrash(t *testing.T) {
	w := newWorld(t)
	team := w.drive.AddDrive("Team", user(ana, "fileOrganizer"))
	folder := w.add("Drafts", emulated.Folder, team, "")
	inside := w.add("Draft", emulated.Doc, folder, "")
	shortcut := w.drive.Add(emulated.File{Name: "Jump", MIME: emulated.Shortcut, Owner: ana, Target: inside})

	w.do("trash", `{"file":"Jump"}`)
	equal(t, []bool{w.drive.File(shortcut).Trashed, w.drive.File(inside).Trashed}, []bool{true, false})

	equal(t, w.plan("trash", `{"file":"Drafts"}`), skills.Plan{
		Effect: skills.Destroy, Summary: `Move the folder "Drafts" to the trash`,
		Details: []skills.Detail{{Label: "Trashes", Value: `the folder "Drafts" (id ` + folder + `) and everything in it`}},
	})
	contains(t, w.do("trash", `{"file":"Drafts"}`).Text, `Moved the folder "Drafts" to the trash`)
	equal(t, w.drive.File(folder).Trashed, true)
	contains(t, w.do("get", `{"file":%q}`, inside).Text, "It is in the trash.")
	contains(t, w.refusal("trash", `{"file":%q}`, inside), "in the trash")

	w.drive.Add(emulated.File{Name: "Ben's", MIME: emulated.Doc, Owner: ben, Grants: []emulated.Grant{user(ana, "writer")}})
	contains(t, w.refusal("trash", `{"file":"Ben's"}`), "may not trash")
	contains(t, w.refusal("trash", `{"file":"My Drive"}`), "whole drive")
}
