package drive_test

import (
	"errors"
	"testing"

	emulated "errand/internal/emulator/google/drive"
	"errand/skills"
)

func TestShareWithEachKindOfGrantee(t *testing.T) {
	w := newWorld(t)
	w.drive.AddGroup("sales@corp.example", "sam@corp.example")
	id := w.add("Offer", emulated.Doc, "", "")
	const args = `{"file":"Offer","with":["group:sales@corp.example"," Eve@Outside.example","domain:partner.example","eve@outside.example"],"role":"commenter","message":"Have a look & tell me"}`
	plan := w.plan("share", args)
	equal(t, []any{plan.Effect, plan.Public, plan.Destinations}, []any{skills.Send, false, []string{"domain:partner.example", eve, "sales@corp.example"}})
	equal(t, details(plan), `Applies to: the Doc "Offer" (id `+id+`)
Access: anyone at partner.example with the link: commenter (now none)
Access: eve@outside.example: commenter (now none)
Access: the group sales@corp.example: commenter (now none)
Mail to: eve@outside.example, the group sales@corp.example
Message: Have a look & tell me`)
	contains(t, w.do("share", args).Text, `Shared the Doc "Offer" with anyone at partner.example with the link, eve@outside.example, the group sales@corp.example as commenter: https://docs`)
	for _, reader := range []string{eve, "sam@corp.example", "pat@partner.example"} {
		equal(t, w.drive.Role(id, reader), "commenter")
	}
	equal(t, w.drive.Role(id, ben), "")
	equal(t, w.drive.Notices(), []emulated.Notice{
		{From: ana, To: eve, File: "Offer", Message: "Have a look & tell me"},
		{From: ana, To: "sales@corp.example", File: "Offer", Message: "Have a look & tell me"},
	})

	plan = w.plan("share", `{"file":"Offer","with":["anyone"]}`)
	equal(t, []any{plan.Effect, plan.Public, len(plan.Destinations)}, []any{skills.Send, true, 0})
	w.do("share", `{"file":"Offer","with":["anyone"]}`)
	equal(t, w.drive.File(id).Grants[3], emulated.Grant{Type: "anyone", Role: "reader"})
}

func TestShareQuietlyAndChangeRoles(t *testing.T) {
	w := newWorld(t)
	id := w.add("Offer", emulated.Doc, w.folder("Deals", user(ben, "commenter")), "")
	contains(t, details(w.plan("share", `{"file":"Offer","with":[%q],"notify":false}`, eve)), "Mail to: nobody")
	w.do("share", `{"file":"Offer","with":[%q],"role":"editor","notify":false}`, eve)
	equal(t, w.drive.Role(id, eve), "writer")
	contains(t, details(w.plan("share", `{"file":"Offer","with":[%q]}`, eve)), "viewer (now editor)", "Mail to: nobody")
	w.do("share", `{"file":"Offer","with":[%q]}`, eve)
	equal(t, w.drive.Role(id, eve), "reader")
	equal(t, w.drive.Notices(), nil)

	contains(t, w.refusal("share", `{"file":"Offer","with":[%q,%q]}`, eve, ana), "Nothing to do")
	contains(t, w.refusal("share", `{"file":"Offer","with":[%q]}`, ben), "commenter comes to "+ben+" from a folder")
	contains(t, w.do("share", `{"file":"Offer","with":[%q,%q],"role":"writer"}`, ben, ana).Text, "the others had that access already")
	equal(t, w.drive.Role(id, ben), "writer")
}

func TestShareRefusals(t *testing.T) {
	w := newWorld(t)
	w.add("Offer", emulated.Doc, "", "")
	w.drive.Add(emulated.File{Name: "Ben's", MIME: emulated.Doc, Owner: ben, Grants: []emulated.Grant{user(ana, "reader")}})
	for _, grantee := range []string{"Ben", "corp.example", ben + ", " + eve, ben + "\n" + eve, ben + " <" + eve + ">", "ben@cоrp.example", "domain:", "anyone else", ""} {
		contains(t, w.refusal("share", `{"file":"Offer","with":[%q]}`, grantee), "cannot share with")
	}
	for args, want := range map[string]string{
		`{"file":"Offer","with":[]}`:                                            "Name 1 to 50",
		`{"file":"Offer","with":["a@b.example"],"role":"owner"}`:                "commenter, editor, viewer",
		`{"file":"Offer","with":["a@b.example"],"role":"organizer"}`:            "commenter, editor, viewer",
		`{"file":"Offer","with":["a@b.example"],"notify":false,"message":"hi"}`: "Nobody would get the message",
		`{"file":"Offer","with":["anyone"],"message":"hi"}`:                     "Nobody would get the message",
		`{"file":"My Drive","with":["anyone"]}`:                                 "cannot be shared",
		`{"file":"Ben's","with":["anyone"]}`:                                    "may not change who has access",
	} {
		contains(t, w.refusal("share", "%s", args), want)
	}
	contains(t, w.refusal("list_permissions", `{"file":"Ben's"}`), "does not show")
}

func TestAShareThatStopsHalfwaySaysHowFarItCame(t *testing.T) {
	w := newWorld(t)
	w.drive.Set(emulated.Options{WithoutAccount: []string{eve}})
	id := w.add("Offer", emulated.Doc, "", "")
	_, _, err := w.Run(w.tool("share"), w.Call(ana), `{"file":"Offer","with":["`+eve+`","`+ben+`"],"notify":false}`)
	if err == nil || errors.Is(err, skills.ErrUnclear) {
		t.Fatalf("got %v, want a clear failure", err)
	}
	contains(t, err.Error(), "Access changed for "+ben+", then it stopped at "+eve, "no Google account")
	equal(t, w.drive.File(id).Grants, []emulated.Grant{user(ben, "reader")})
}

func TestSharedDriveMembers(t *testing.T) {
	w := newWorld(t)
	team := w.drive.AddDrive("Team", user(ana, "organizer"))
	id := w.add("Spec", emulated.Doc, team, "")
	contains(t, details(w.plan("share", `{"file":"Team","with":[%q]}`, ben)), `the shared drive "Team" (id `+team+") and everything in it")
	w.do("share", `{"file":"Team","with":[%q],"role":"content manager"}`, ben)
	w.do("share", `{"file":"Spec","with":["domain:corp.example"]}`)
	w.drive.Set(emulated.Options{PageSize: 1})
	equal(t, w.do("list_permissions", `{"file":"Spec"}`).Text, `Access to the Doc "Spec":
- ana@corp.example: manager, inherited
- ben@corp.example: content manager, inherited
- anyone at corp.example with the link: viewer`)
	contains(t, w.refusal("share", `{"file":"Team","with":["anyone"]}`), "people and groups")
	contains(t, w.refusal("unshare", `{"file":"Spec","with":[%q]}`, ben), "Change it there")
	w.do("unshare", `{"file":"Team","with":[%q]}`, ben)
	equal(t, w.drive.Role(id, ben), "reader")
}

func TestUnshare(t *testing.T) {
	w := newWorld(t)
	id := w.add("Offer", emulated.Doc, w.folder("Deals", user(ben, "reader")), "",
		user(ben, "writer"), user(eve, "reader"), emulated.Grant{Type: "anyone", Role: "reader", Discoverable: true})
	contains(t, w.refusal("unshare", `{"file":"Offer","with":[%q]}`, ana), "cannot lose access")
	contains(t, w.refusal("unshare", `{"file":"Offer","with":[%q,"sam@corp.example"]}`, eve), "no permission for sam@corp.example")

	args := `{"file":"Offer","with":["anyone","` + ben + `","` + eve + `"]}`
	plan := w.plan("unshare", "%s", args)
	equal(t, []any{plan.Effect, plan.Summary}, []any{skills.Destroy,
		`Stop sharing the Doc "Offer" with anyone who searches, ben@corp.example, eve@outside.example (ben@corp.example stays viewer through a folder above)`})
	w.do("unshare", "%s", args)
	equal(t, []string{w.drive.Role(id, eve), w.drive.Role(id, ben)}, []string{"", "reader"})
}
