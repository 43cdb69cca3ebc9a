package extract

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"errand/skills"
)

// engineCache is shared by the tests, so that the PDF engine is compiled once.
var engineCache string

func TestMain(m *testing.M) {
	var err error
	if engineCache, err = os.MkdirTemp("", "extract"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(engineCache)
	m.Run()
}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func collect(t testing.TB, name string, content io.Reader) (all []Section, err error) {
	for section, err := range New(engineCache).Sections(t.Context(), name, "", content) {
		if err != nil {
			return all, err
		}
		all = append(all, section)
	}
	return all, nil
}

func wantSections(t *testing.T, name, content string, want ...Section) {
	t.Helper()
	got, err := collect(t, name, iotest.OneByteReader(strings.NewReader(content)))
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%.200q:\n got %#v, %v\nwant %#v", content, got, err, want)
	}
}

func wantProblem(t *testing.T, err error, start string) {
	t.Helper()
	if problem, ok := errors.AsType[*skills.Problem](err); !ok || !strings.HasPrefix(problem.What, start) || problem.Fix == "" {
		t.Errorf("got %v, want %q", err, start)
	}
}

func TestMarkdownSplitsAtHeadings(t *testing.T) {
	const source = "---\ntitle: x\n---\nIntro\n# Travel #\n## C#\n```sh\n# comment\n```\n#hashtag\n\nTrains\n------\n- a\n---\n## Soon\n\nMeals\n=====\nLast"
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		wantSections(t, "a.MD", "\ufeff"+strings.ReplaceAll(source, "\n", lineEnd),
			Section{Text: "---\ntitle: x\n---\nIntro"},
			Section{Heading: "Travel > C#", Text: "```sh\n# comment\n```\n#hashtag"},
			Section{Heading: "Travel > Trains", Text: "- a\n---"},
			Section{Heading: "Travel", Text: "Soon"},
			Section{Heading: "Meals", Text: "Last"})
	}
}

func TestTextAndHTML(t *testing.T) {
	wantSections(t, "a.txt", "# café\n\nb\n", Section{Text: "# café\n\nb"})
	wantSections(t, "a.txt", "\xff\xfeh\x00\xe9\x00", Section{Text: "hé"})
	wantSections(t, "a.html", "<meta charset=koi8-r><title>Tides</title><h2>High</h2>\xc4\xc1", Section{Heading: "Tides > High", Text: "да"})
}

func TestRowsKeepTheirColumnNames(t *testing.T) {
	for _, content := range []string{
		"name,fee,note\nJosé,\"1,5\",\"a\nb\"\n\nBo,2,\n",
		"\ufeffname;fee;note\r\nJosé;1,5;a b\r\n;;\r\nBo;2;",
		"sep=;\rname;fee;note\rJosé;1,5;a b\rBo;2",
		"name\tfee\tnote\nJosé\t1,5\ta b\nBo\t2\t\n",
		"name, fee, note\nJosé, \"1,5\", a b\nBo, 2, \n",
	} {
		wantSections(t, "a.csv", content, Section{Text: "name: José; fee: 1,5; note: a b"}, Section{Text: "name: Bo; fee: 2"})
	}
	wantSections(t, "a.csv", "Fees,\nname,fee\nBo,2,late\nAl,3", Section{Heading: "Fees", Text: "name: Bo; fee: 2; late"}, Section{Heading: "Fees", Text: "name: Al; fee: 3"})
	wantSections(t, "a.csv", ",fee\nBo,2\n", Section{Text: "Bo; fee: 2"})
	wantSections(t, "a.csv", "size\n5\" nail\n", Section{Text: `size: 5" nail`})
	wantSections(t, "a.csv", "name,fee\n", Section{Text: "name; fee"})
}

// endless repeats its text for ever, and counts what was taken.
type endless struct {
	text  string
	taken int
}

func (r *endless) Read(p []byte) (int, error) {
	n := copy(p, r.text[r.taken%len(r.text):])
	r.taken += n
	return n, nil
}

func TestSectionsComeBeforeTheFileEnds(t *testing.T) {
	for _, name := range []string{"a.txt", "a.md", "a.csv"} {
		content, first := &endless{text: "a,b\n"}, ""
		for section, err := range New("").Sections(t.Context(), name, "", content) {
			if err != nil {
				t.Fatal(err)
			}
			first = section.Text
			break
		}
		if !strings.HasPrefix(first, "a") || content.taken > 1<<20 {
			t.Errorf("%s: got %.20q after %d bytes", name, first, content.taken)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"a.pdf", sample(t, "scanned.pdf"), "has no text: its pages are scanned"},
		{"a.pdf", sample(t, "encrypted.pdf"), "is encrypted"},
		{"a.pdf", sample(t, "tex.pdf")[:9000], "is corrupt"},
		{"a.pdf", "", "is empty"},
		{"a.pdf", blankPDF(maxPages + 1), "has more than 5,000 pages"},
		{"a.doc", sample(t, "handbook.doc"), "is in Word's old .doc format"},
		{"a.docx", oleMagic + "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00", "is encrypted"},
		{"a.docx", sample(t, "handbook.docx")[:3000], "is corrupt"},
		{"a.docx", docx(t, "<p><r>", nil), "is corrupt"},
		{"a.docx", docx(t, strings.Repeat("<p>", 300)+strings.Repeat("</p>", 300), nil), "is corrupt"},
		{"a.docx", swollenZip(t), "expands to more than 200 MB"},
		{"a.csv", "name,city\nJos\xe9,Porto\n", "is not UTF-8"},
		{"a.csv", "a,b\n1,\"" + strings.Repeat("x,y\n", maxRow/2), "has a row of more than 1 MB at line 2"},
		{"a.txt", "a\x00b", "is not UTF-8"},
		{"a.md", " \n", "is empty"},
		{"a.xlsx", "data", "is in a format that cannot be read"},
		{"a.txt", strings.Repeat("a", MaxBytes+1), "is larger than 50 MB"},
	} {
		_, err := collect(t, c.name, strings.NewReader(c.content))
		wantProblem(t, err, c.name+" "+c.want)
	}
	for _, name := range []string{"a.pdf", "a.txt"} {
		_, err := collect(t, name, &endless{text: strings.Repeat("a", 1<<16)})
		wantProblem(t, err, name+" is larger than 50 MB")
	}
}

func TestAFailedOrCancelledReadIsNoFaultOfTheFile(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"a.txt", "a.csv", "a.docx", "a.pdf"} {
		broken := io.MultiReader(strings.NewReader(strings.Repeat("a,b\n", 5000)), iotest.ErrReader(io.ErrClosedPipe))
		if _, err := collect(t, name, broken); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for _, name := range []string{"handbook.html", "handbook.docx", "tex.pdf"} {
		if _, err := New(engineCache).Text(cancelled, name, "", strings.NewReader(sample(t, name))); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFormatsAreRecognised(t *testing.T) {
	for _, c := range []struct {
		head, name, mime  string
		reads, isDocument bool
	}{
		{"%PDF-1.7", "download", "", false, true},
		{"\n%PDF-1.7", "a.PDF", "", true, true},
		{"It starts with %PDF-", "a.txt", "", true, false},
		{"<html>", "a.pdf", "", true, false},
		{sample(t, "handbook.docx"), "download", "", false, true},
		{zipMagic, "a.docx", "", true, true},
		{zipMagic, "a.xlsx", "application/zip", false, false},
		{oleMagic, "a.xls", "", false, false},
		{"a", "notes", "Text/Plain; charset=utf-8", true, false},
	} {
		if Reads(c.name, c.mime) != c.reads || IsDocument([]byte(c.head), c.name) != c.isDocument {
			t.Errorf("%.20q as %s: want Reads %v, IsDocument %v", c.head, c.name, c.reads, c.isDocument)
		}
	}
}

func FuzzTextFormats(f *testing.F) {
	f.Add("\ufeff# É\r\n```\né\n---\n")
	f.Add("sep=;\na;\"b\n1;2")
	f.Add("<title>T</title><h2>é</h2>")
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{"a.md", "a.csv", "a.html"} {
			sections, err := collect(t, name, strings.NewReader(content))
			if err != nil {
				wantProblem(t, err, "")
			}
			for _, section := range sections {
				if section.Text == "" || !utf8.ValidString(section.Heading+section.Text) {
					t.Errorf("%s: got %#v", name, section)
				}
			}
		}
	})
}
