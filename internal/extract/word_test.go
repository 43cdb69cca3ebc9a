package extract

import (
	"archive/zip"
	"io"
	"maps"
	"strings"
	"testing"
)

func docx(t *testing.T, body string, more map[string]string) string {
	t.Helper()
	parts := map[string]string{
		"_rels/.rels":        `<Relationships><Relationship Type="x/officeDocument" Target="/word/document2.xml"/></Relationships>`,
		"word/document2.xml": "<document><body>" + body + "</body></document>",
	}
	maps.Copy(parts, more)
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		part, err := archive.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(part, content)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func swollenZip(t *testing.T) string {
	t.Helper()
	var file strings.Builder
	archive := zip.NewWriter(&file)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "word/document.xml", Method: zip.Deflate, UncompressedSize64: maxText + 1}); err != nil {
		t.Fatal(err)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestWordFromLibreOffice(t *testing.T) {
	got, err := New("").Text(t.Context(), "download", "", strings.NewReader(sample(t, "handbook.docx")))
	const want = `# Travel

Book every journey through the office in Zürich.

# Travel > Trains

First class is allowed on trips of more than four hours. Use the claim form (https://example.com/claim).

- Keep the ticket

- Claim within a month

# Meals

| City | Allowance |
| Porto | 42 € |

Breakfast is covered`
	if err != nil || !strings.HasPrefix(got, want) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWordReadsAsWithChangesAccepted(t *testing.T) {
	const box = `<txbxContent><p><r><t>Boxed</t></r></p></txbxContent>`
	content := docx(t, `<p><pPr><pStyle val="Eigene"/></pPr><r><t>Fees</t></r></p>`+
		`<p><pPr><tabs><tab/></tabs><pPrChange><pPr><pStyle val="Eigene"/></pPr></pPrChange></pPr><r><t>Pay</t><tab/></r>`+
		`<del><r><delText>5</delText><tab/></r></del><moveFrom><r><t>6</t></r></moveFrom><ins><r><t>7</t></r></ins>`+
		`<r><instrText>PAGE</instrText><footnoteReference id="2"/><Choice>`+box+`</Choice><Fallback>`+box+`</Fallback></r></p>`,
		map[string]string{
			"word/_rels/document2.xml.rels": `<Relationships><Relationship Type="x/styles" Target="styles.xml"/><Relationship Type="x/footnotes" Target="footnotes.xml"/></Relationships>`,
			"word/styles.xml":               `<styles><style styleId="berschrift1"><name val="heading 1"/></style><style styleId="Eigene"><basedOn val="berschrift1"/></style></styles>`,
			"word/footnotes.xml":            `<footnotes><footnote type="separator" id="0"><p/></footnote><footnote id="2"><p><r><t>In euros.</t></r></p></footnote></footnotes>`,
		})
	wantSections(t, "a.docx", content, Section{Heading: "Fees", Text: "Pay\t7[^2] Boxed"}, Section{Heading: "Footnotes", Text: "[^2]: In euros."})
}
