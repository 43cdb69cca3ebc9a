package drive_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	emulated "errand/internal/emulator/google/drive"
	"errand/internal/files"
)

func TestGet(t *testing.T) {
	w := newWorld(t)
	team := w.drive.AddDrive("Team", user(ana, "reader"))
	id := w.drive.Add(emulated.File{Name: "logo.png", MIME: "image/png", Parent: team, Data: make([]byte, 2048), Modified: time.Date(2026, 1, 5, 9, 30, 0, 0, time.UTC)})
	equal(t, w.do("get", `{"file":"logo.png"}`).Text, fmt.Sprintf(`file "logo.png"
id: %[1]s
link: https://drive.google.com/file/d/%[1]s/view?usp=drivesdk
type: image/png
size: 2.0 KiB
owner: a shared drive
created: Mon 5 Jan 2026 10:30 CET
changed: Mon 5 Jan 2026 10:30 CET
in: the shared drive "Team" (id %[2]s)
This account cannot change it.`, id, team))
}

func TestReadGivesTextAndNoFile(t *testing.T) {
	w := newWorld(t)
	team := w.drive.AddDrive("Team", user(ana, "reader"))
	picture := "\n[image1]: <data:image/png;base64,"
	for name, test := range map[string]struct{ mime, data, want string }{
		"doc":      {emulated.Doc, "# Plan\n![][image1]" + picture + "AAAA>", "\n\n# Plan\n![][image1]\n"},
		"huge doc": {emulated.Doc, "Photos" + picture + strings.Repeat("A", 10<<20) + ">", "\n\nPhotos\n"},
		"sheet":    {emulated.Sheet, "a,b\n1,2", "first tab only. An xlsx export has them all.\n\na,b\n1,2"},
		"slides":   {emulated.Slides, "Welcome", "\n\nWelcome"},
		"json":     {"application/json", `{"ü":1}`, "\n\n" + `{"ü":1}`},
		"blank":    {"text/plain", "", "\n\n(empty)"},
	} {
		w.add(name, test.mime, team, test.data)
		if result := w.do("read", `{"file":%q}`, name); !strings.HasSuffix(result.Text, test.want) || len(result.Files) > 0 {
			t.Errorf("%s: got %.200q and %d files, want the ending %q", name, result.Text, len(result.Files), test.want)
		}
	}
	contains(t, w.refusal("read", `{"file":%q}`, w.add("scan.pdf", "application/pdf", "", "%PDF-1.7")), "drive_download")
	contains(t, w.refusal("read", `{"file":%q}`, w.add("big.log", "text/plain", "", strings.Repeat("x", 10<<20+1))), "limit of 10 MB")
	contains(t, w.refusal("read", `{"file":"Team"}`), "drive_search")
	contains(t, w.refusal("read", `{"file":%q}`, w.add("Poll", emulated.Form, "", "")), "cannot export the form")
}

func TestDownloadAndExport(t *testing.T) {
	w := newWorld(t)
	const office = "application/vnd.openxmlformats-officedocument."
	team := w.drive.AddDrive("Team", user(ana, "reader"))
	for _, test := range []struct{ name, mime, format, wantName, wantMIME string }{
		{"a.zip", "application/zip", "", "a.zip", "application/zip"},
		{"b.PDF", "application/pdf", "pdf", "b.PDF", "application/pdf"},
		{"Q1/Q2", emulated.Doc, "", "Q1-Q2.pdf", "application/pdf"},
		{"Memo", emulated.Doc, ".DOCX", "Memo.docx", office + "wordprocessingml.document"},
		{"Costs", emulated.Sheet, "", "Costs.xlsx", office + "spreadsheetml.sheet"},
		{"Rows", emulated.Sheet, "csv", "Rows.csv", "text/csv"},
		{"Pitch", emulated.Slides, "pptx", "Pitch.pptx", office + "presentationml.presentation"},
		{"Sketch", emulated.Drawing, "", "Sketch.png", "image/png"},
	} {
		w.add(test.name, test.mime, team, "all of "+test.name)
		got := w.do("download", `{"file":%q,"format":%q}`, test.name, test.format).Files[0]
		equal(t, []string{got.Name, got.MIME}, []string{test.wantName, test.wantMIME})
		contains(t, w.content(got.Handle), "all of "+test.name)
	}

	kept := w.do("download", `{"file":"Memo","format":"md","handle_only":true}`)
	equal(t, len(kept.Files), 0)
	equal(t, w.content(regexp.MustCompile(`handle (\w+)`).FindStringSubmatch(kept.Text)[1]), "all of Memo")

	contains(t, w.refusal("download", `{"file":"Costs","format":"docx"}`), "csv, ods, pdf, tsv, xlsx")
	contains(t, w.refusal("download", `{"file":"a.zip","format":"pdf"}`), "Leave out format")
	contains(t, w.refusal("download", `{"file":%q}`, w.add("Tome", emulated.Doc, "", strings.Repeat("x", 10<<20))), "export limit of 10 MB", "https://docs")
	w.drive.Add(emulated.File{Name: "Locked", MIME: emulated.Doc, Parent: team, ReadersCannotGet: true})
	contains(t, w.refusal("download", `{"file":"Locked"}`), "may not download")
}

func TestEveryOfferedFormatIsOneThatDriveExports(t *testing.T) {
	w := newWorld(t)
	for _, mime := range []string{emulated.Doc, emulated.Sheet, emulated.Slides, emulated.Drawing} {
		id := w.add("x", mime, "", "text")
		_, offered, _ := strings.Cut(w.refusal("download", `{"file":%q,"format":"exe"}`, id), "one of: ")
		for format := range strings.SplitSeq(strings.TrimSuffix(offered, "."), ", ") {
			equal(t, w.do("download", `{"file":%q,"format":%q}`, id, format).Files[0].Name, "x."+format)
		}
	}
}

func TestTheLargestFilePassesBothWays(t *testing.T) {
	w := newWorld(t)
	sent := w.chatFile("film.bin", "application/octet-stream", io.LimitReader(rand.NewChaCha8([32]byte{}), files.MaxSize))
	w.do("upload", `{"file":%q}`, sent.Handle)
	stored := w.only("film.bin")
	equal(t, fmt.Sprintf("%x", sha256.Sum256(stored.Data)), sent.SHA256)
	equal(t, w.do("download", `{"file":"film.bin"}`).Files[0].SHA256, sent.SHA256)

	w.drive.Change(stored.ID, func(file *emulated.File) { file.Data = bytes.Repeat([]byte{1}, files.MaxSize+1) })
	contains(t, w.refusal("download", `{"file":"film.bin"}`), "over the limit of 50 MB", "https://drive.google.com/file/d/"+stored.ID)
}

// BenchmarkLargestFile counts the emulator's memory too. A memory profile tells the two apart.
func BenchmarkLargestFile(b *testing.B) {
	w := newWorld(b)
	handle := w.chatFile("film.bin", "application/octet-stream", io.LimitReader(rand.NewChaCha8([32]byte{}), files.MaxSize)).Handle
	b.SetBytes(2 * files.MaxSize)
	for b.Loop() {
		_, id, _ := strings.Cut(w.do("upload", `{"file":%q}`, handle).Text, "\nid ")
		w.do("download", `{"file":%q}`, id)
	}
}
