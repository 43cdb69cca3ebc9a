package markdown

import (
	"strings"
	"testing"
)

var awkward = []string{
	"plain", "**a** _b_ ~~c~~ `d` ||e||", "[a](https://e.com) ![b](c) <https://e.com>", "https://e.com/_a_",
	"<!channel> <@U1> <@123> @everyone", "&amp; &#32; & <b>", `C:\dir\ \* \`, "# a #", "- a", "+ a", "1. a", "2)", "> a",
	"---", "===", ":-:", "```", "````go", "~~~", "a | b", "    a  b ", "\ta", "hi!", "(a)", "``\x01`", "é😀 日本", "[x] a",
}

func TestLiteralShowsTextAsItIs(t *testing.T) {
	for _, text := range awkward {
		wantLiteral(t, text)
	}
}

func wantLiteral(t *testing.T, text string) {
	t.Helper()
	want := strings.ReplaceAll(clean(text), "\n", " ")
	if got := Split("a "+Literal(text)+" z", Terminal)[0].Text; got != "a "+want+" z" {
		t.Errorf("terminal shows %q as %q", text, got)
	}
	for _, d := range apps {
		for source, want := range map[string]string{
			"a " + Literal(text) + " z":       "a " + want + " z",
			"a\n" + Literal(text) + "\nz":     "a\n" + want + "\nz",
			"a\n\n" + Literal(text) + "\n\nz": "a" + want + "z",
		} {
			p := split(t, source, d)[0]
			got := seen(t, p, d)
			if strings.Contains(source, "\n") { // white space at a line's ends does not show
				got, want = squeezed(got), squeezed(want)
			}
			if got != strings.ReplaceAll(want, joiner, "") {
				t.Errorf("%s shows %q as %q, from %q", appNames[d], want, got, p.Text)
			}
			for _, span := range p.Spans {
				if span.Type != "code" {
					t.Errorf("%q comes alive as %s", text, span.Type)
				}
			}
			if page := asHTML(t, p.Text); d != Telegram && strings.Count(page, "<") != 2*strings.Count(page, "<p>") {
				t.Errorf("%s: %q comes alive as %s", appNames[d], text, page)
			}
		}
	}
}

func TestLiteralDisarmsWhatTelegramWouldLink(t *testing.T) {
	source := "To: " + Literal("ana@e.com, (@bob) /stop and/or 2/day https://e.com v1.5.")
	want := "To: {code ana@e.com}, ({code @bob}) {code /stop} and/or 2/day {code https://e.com} v1.5."
	if got := drawn(split(t, source, Telegram))[0]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBlockShowsTextAsItIs(t *testing.T) {
	for _, text := range append(awkward, strings.Join(awkward, "\n"), "\n  a\n\n\n\tb\r\n```\n c") {
		wantBlock(t, text)
	}
}

func wantBlock(t *testing.T, text string) {
	t.Helper()
	source, want := "a\n"+Block(text)+"\nz", strings.TrimSpace(clean(text))
	if got := Split(source, Terminal)[0].Text; got != source {
		t.Errorf("terminal shows %q as %q", source, got)
	}
	if want == "" {
		return
	}
	want = strings.ReplaceAll(clean(text)[:strings.Index(clean(text), want)]+want, joiner, "")
	for _, d := range apps {
		p := split(t, source, d)[0]
		got := seen(t, p, d)
		if !strings.Contains(got, "\n"+want) || squeezed(got) != squeezed("a"+want+"z") {
			t.Errorf("%s shows %q as %q", appNames[d], want, got)
		}
		if d == Discord && strings.Count(p.Text, "```") != 2 || d == Telegram && (len(p.Spans) != 1 || p.Spans[0].Type != "pre") {
			t.Errorf("%s: %q is not one block: %v", appNames[d], text, p)
		}
	}
}
