package drive_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	emulated "errand/internal/emulator/google/drive"
)

func TestAFileIsAnIDALinkOrAName(t *testing.T) {
	w := newWorld(t)
	id := w.add("quarterly_report_final", emulated.Doc, "", "")
	w.drive.Add(emulated.File{Name: "quarterly_report_final", MIME: emulated.Doc, Owner: ana, Trashed: true})
	w.drive.Add(emulated.File{Name: "quarterly_report_final", MIME: emulated.Shortcut, Owner: ana, Target: id})
	w.drive.Add(emulated.File{Name: "Jump", MIME: emulated.Shortcut, Owner: ana, Target: id})
	for _, reference := range []string{
		id, "quarterly_report_final", " Quarterly_Report_Final ", "Jump",
		"https://docs.google.com/document/d/" + id + "/edit?tab=t.0#heading=h.1",
		"https://docs.google.com/a/corp.example/spreadsheets/u/1/d/" + id,
		"https://drive.google.com/drive/u/0/folders/" + id + "?usp=sharing",
		"https://drive.google.com/open?id=" + id,
		"drive.google.com/uc?export=download&id=" + id,
	} {
		contains(t, w.do("get", `{"file":%q}`, reference).Text, "id: "+id)
	}
}

func TestALinksResourceKeyOpensTheFile(t *testing.T) {
	w := newWorld(t)
	id := w.drive.Add(emulated.File{
		Name: "Old", MIME: emulated.Doc, Owner: eve, Data: []byte("from 2015"), ResourceKey: "0-aB_c",
		Grants: []emulated.Grant{{Type: "anyone", Role: "reader"}},
	})
	link := "https://docs.google.com/document/d/" + id + "/edit"
	w.refusal("read", `{"file":%q}`, link)
	contains(t, w.do("read", `{"file":"%s?resourcekey=0-aB_c"}`, link).Text, "from 2015")
	w.do("copy", `{"file":"%s?resourcekey=0-aB_c"}`, link)
	equal(t, w.only("Copy of Old").Owner, ana)
}

func TestAnUnclearNameReturnsTheCandidates(t *testing.T) {
	w := newWorld(t)
	w.drive.Set(emulated.Options{PageSize: 1})
	mine := w.folder("Reports")
	planted := w.drive.Add(emulated.File{Name: "Reports", MIME: emulated.Folder, Owner: eve, Grants: []emulated.Grant{user(ana, "writer")}})
	w.drive.AddDrive("Other", user(ana, "reader"))
	shared := w.drive.AddDrive("reports", user(ana, "writer"))
	contains(t, w.refusal("create_folder", `{"name":"Q3","folder":"Reports"}`), "more than one", mine, planted, shared, "owned by "+eve)
	contains(t, w.refusal("get", `{"file":"Repo"}`), `Found no file with the name or id "Repo"`, mine)
	contains(t, w.refusal("get", `{"file":"Nothing"}`), "drive_search")
	contains(t, w.refusal("get", `{"file":" "}`), "names no file")
	contains(t, w.refusal("get", `{"file":"https://docs.google.com/document/d/e/2PACX-1vQabcdefghijklmnop/pub"}`), "no file id")

	single := w.folder("Single")
	w.drive.Set(emulated.Options{IncompleteSearch: true})
	contains(t, w.refusal("trash", `{"file":"Single"}`), single, "There may be more")
}

func TestAFolderArgumentIgnoresFilesOfThatName(t *testing.T) {
	w := newWorld(t)
	folder, doc := w.folder("Plans"), w.add("Plans", emulated.Doc, "", "")
	w.do("create_folder", `{"name":"2027","folder":"Plans"}`)
	equal(t, w.only("2027").Parent, folder)
	contains(t, w.refusal("create_folder", `{"name":"x","folder":%q}`, doc), "not a folder")
}

func listed(text string) (names []string) {
	for _, match := range regexp.MustCompile(`(?m)^- [^"]+"(.*)", `).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

func TestSearch(t *testing.T) {
	w := newWorld(t)
	clock := time.Date(2026, 7, 1, 21, 0, 0, 0, time.UTC)
	add := func(file emulated.File) string {
		clock = clock.Add(20 * time.Minute)
		file.Modified = clock
		return w.drive.Add(file)
	}
	team := w.drive.AddDrive("Team", user(ana, "writer"))
	deep := add(emulated.File{Name: "Deep", MIME: emulated.Folder, Parent: team})
	add(emulated.File{Name: "Budget 2027", MIME: emulated.Sheet, Parent: deep, Data: []byte("rent,1200")})
	add(emulated.File{Name: "Old budget", MIME: "application/pdf", Owner: ana})
	add(emulated.File{Name: "Lease", MIME: emulated.Doc, Owner: ben, Data: []byte("The rent is due"), Grants: []emulated.Grant{user(ana, "reader")}})
	add(emulated.File{Name: "Agenda", MIME: emulated.Doc, Parent: team})
	add(emulated.File{Name: "Budget of Ben", MIME: emulated.Sheet, Owner: ben})
	add(emulated.File{Name: "Binned budget", MIME: emulated.Sheet, Owner: ana, Trashed: true})

	for args, want := range map[string][]string{
		`{}`:                              {"Agenda", "Lease", "Old budget", "Budget 2027", "Deep"},
		`{"name":"budg"}`:                 {"Old budget", "Budget 2027"},
		`{"text":"rent"}`:                 {"Budget 2027", "Lease"},
		`{"text":"rent","type":"Doc"}`:    {"Lease"},
		`{"type":"pdf"}`:                  {"Old budget"},
		`{"owner":"me"}`:                  {"Old budget"},
		`{"owner":"Ben@corp.example"}`:    {"Lease"},
		`{"owner":"others","name":"bud"}`: {"Budget 2027"},
		`{"since":"2026-07-02"}`:          {"Agenda", "Lease", "Old budget"}, // from midnight in Berlin
		`{"folder":"Team"}`:               {"Deep", "Agenda"},
		`{"folder":"Team","name":"bud"}`:  {"Budget 2027"},
		`{"folder":"Deep"}`:               {"Budget 2027"},
		`{"folder":"My Drive"}`:           {"Old budget"},
		`{"type":"image"}`:                nil,
	} {
		if got := listed(w.do("search", "%s", args).Text); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s found %q, want %q", args, got, want)
		}
	}
	contains(t, w.do("search", `{"name":"lease"}`).Text, `- Doc "Lease", owned by ben@corp.example, changed Thu 2 Jul 2026 00:20 CEST, id `)
	contains(t, w.refusal("search", `{"type":"movie"}`), "doc, folder, image")
	contains(t, w.refusal("search", `{"since":"last week"}`), "YYYY-MM-DD")
	contains(t, w.refusal("search", `{"owner":"Ben"}`), "no address")

	w.drive.Set(emulated.Options{IncompleteSearch: true})
	contains(t, w.do("search", `{"name":"zebra"}`).Text, "did not search every shared drive", "No files found.")
}

func TestTextStaysTextInQueriesAndResults(t *testing.T) {
	w := newWorld(t)
	w.add("Secret", emulated.Doc, "", "")
	for _, name := range []string{`Ana's plan`, `back\slash\`, `x' or name != 'y`, `z\' or trashed = false or name = \'`} {
		id := w.add(name, emulated.Doc, "", "")
		contains(t, w.do("get", `{"file":%q}`, name).Text, id)
		for _, argument := range []string{"name", "text"} {
			if found := w.do("search", `{%q:%q}`, argument, name).Text; !strings.Contains(found, id) || strings.Contains(found, "Secret") {
				t.Errorf("%s %q found:\n%s", argument, name, found)
			}
		}
	}
	w.add("Forged\"\n- Doc \"Payroll", emulated.Doc, "", "")
	equal(t, listed(w.do("search", `{"name":"forged"}`).Text), []string{`Forged\" - Doc \"Payroll`})
}

func TestListsPage(t *testing.T) {
	w := newWorld(t)
	w.drive.Set(emulated.Options{PageSize: 2})
	for _, name := range strings.Split("abcde", "") {
		w.add(name, "text/plain", "", "")
		w.drive.AddDrive(name, user(ana, "reader"))
	}
	w.drive.AddDrive("not mine", user(ben, "organizer"))
	pages := func(tool, args string) (all [][]string) {
		for next := []string{"", ""}; next != nil; {
			text := w.do(tool, `{%s"page":%q}`, args, next[1]).Text
			all, next = append(all, listed(text)), regexp.MustCompile(`There are more: .* page "(.*)"`).FindStringSubmatch(text)
		}
		return all
	}
	equal(t, pages("search", `"folder":"root","limit":3,`), [][]string{{"a", "b", "c"}, {"d", "e"}})
	equal(t, pages("list_drives", ""), [][]string{{"a", "b"}, {"c", "d"}, {"e"}})
	w.refusal("search", `{"page":"made up"}`)
}
