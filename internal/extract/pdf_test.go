package extract

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"errand/internal/text"
)

// pdfOf has no cross-reference table, which readers rebuild. Object 4 is a page with text, and 3 one without.
func pdfOf(kids string, count int) string {
	const content = "BT /F 12 Tf 20 20 Td (Hello) Tj ET"
	return fmt.Sprintf(`%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/MediaBox[0 0 99 99]/Kids[%s]/Count %d>> endobj
3 0 obj <</Type/Page/Parent 2 0 R>> endobj
4 0 obj <</Type/Page/Parent 2 0 R/Contents 5 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
5 0 obj <</Length %d>> stream
%s
endstream endobj
trailer <</Root 1 0 R>>`, kids, count, len(content), content)
}

func blankPDF(pages int) string { return pdfOf(strings.Repeat("3 0 R ", pages), pages) }

func TestSentencesAreOnTheirPagesInReadingOrder(t *testing.T) {
	handbook := []string{
		"Book every journey through the office in Zürich. Trains First class is allowed on trips of more than four hours.",
		"Porto 42 € Breakfast is covered only when the hotel does not include it in the price of the room, and never on the day you leave home. Dinner with a customer needs the names of all the guests",
	}
	for name, want := range map[string][]string{
		"libreoffice.pdf": handbook,
		"chromium.pdf":    handbook,
		"tex.pdf": {
			"Tides The harbour office publishes a tide table on the first day of every month. Skippers of deep-keeled boats should consult it before they cross the bar, " +
				"since the channel silts up considerably after northwesterly storms and is dredged only in spring. 2 Berths Visiting yachts moor at the eastern pontoon and pay at the café.",
			"The diesel pump closes at half past five in winter.",
		},
	} {
		got, err := collect(t, name, strings.NewReader(sample(t, name)))
		if err != nil || len(got) != len(want) {
			t.Fatalf("%s: got %d pages, %v", name, len(got), err)
		}
		for i, page := range got {
			if page.Page != i+1 || !strings.Contains(text.Line(page.Text), want[i]) {
				t.Errorf("%s, page %d: %q", name, page.Page, page.Text)
			}
		}
	}
	if cached, _ := os.ReadDir(engineCache); len(cached) == 0 {
		t.Error("the compiled engine was not kept")
	}
}

func TestAPageWithoutTextKeepsItsNumber(t *testing.T) {
	content := pdfOf("3 0 R 4 0 R", 2)
	wantSections(t, "a.pdf", content, Section{Page: 2, Text: "Hello"})
	got, err := New(engineCache).Text(t.Context(), "a", "", strings.NewReader(content))
	if want := "[Page 1 has no text: it is blank or a picture]\n\n[Page 2]\nHello"; err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnEngineEndsWithItsReader(t *testing.T) {
	e := New(engineCache)
	for page, err := range e.Sections(t.Context(), "a.pdf", "", strings.NewReader(sample(t, "tex.pdf"))) {
		if err != nil || page.Page != 1 || len(e.pdf.slots) != 1 {
			t.Errorf("page %d, %d engines, %v", page.Page, len(e.pdf.slots), err)
		}
		break
	}
	e.pdf.timeLimit = time.Microsecond
	_, err := e.Text(t.Context(), "a.pdf", "", strings.NewReader(blankPDF(maxPages)))
	wantProblem(t, err, "a.pdf takes too long")
	if len(e.pdf.slots) != 0 {
		t.Errorf("%d engines remain", len(e.pdf.slots))
	}
}

func TestMorePDFsThanEnginesAllGetRead(t *testing.T) {
	e := New(engineCache)
	var readers sync.WaitGroup
	for range pdfsAtOnce + 1 {
		readers.Go(func() {
			if got, err := e.Text(t.Context(), "a.pdf", "", strings.NewReader(pdfOf("4 0 R", 1))); err != nil || got != "[Page 1]\nHello" {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	readers.Wait()
}

func TestMend(t *testing.T) {
	if got := mend("\uf0b7M¨uller, Garc´ıa, ˇSkoda, fa¸cade; it´s, don´t ´"); got != "Müller, García, Škoda, façade; it´s, don´t ´" {
		t.Errorf("got %q", got)
	}
}

func BenchmarkPDF(b *testing.B) {
	content := sample(b, "libreoffice.pdf")
	for b.Loop() {
		if _, err := collect(b, "a.pdf", strings.NewReader(content)); err != nil {
			b.Fatal(err)
		}
	}
}
