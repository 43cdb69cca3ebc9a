package markdown

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestWhereALongReplyIsCut(t *testing.T) {
	many := strings.Repeat
	a, b, c := many("a", 900), many("b", 900), many("c", 900)
	const family = "👩‍👩‍👧" // 8 units
	for _, test := range []struct {
		name, source string
		want         []string
	}{
		{"not at the limit", many("a", 2000), []string{many("a", 2000)}},
		{"just past it", many("a", 2001), []string{many("a", 2000), "a"}},
		{"between blocks", a + "\n\n" + b + "\n" + c, []string{a, b + "\n" + c}},
		{"before a list that fits", a + "\n\n- " + b + "\n- " + c, []string{a, "- " + b + "\n- " + c}},
		{"before code that fits", a + "\n´´´\n" + b + "\n" + c + "\n´´´", []string{a, "´´´\n" + b + "\n" + c + "\n´´´"}},
		{"before a heading", a + "\n# T\n" + b + " " + c, []string{a, "# T\n\n" + b + " " + c}},
		{"between items", "1. " + a + "\n2. " + b + "\n   " + c, []string{"1. " + a, "2. " + b + "\n   " + c}},
		{"in a nested item", "- x\n  - y\n    - " + a + " " + b + " " + c, []string{"- x\n  - y\n    - " + a + " " + b, c}},
		{"between lines", a + "\n" + b + ". " + c, []string{a, b + ". " + c}},
		{"between sentences", a + ". " + b + " " + c, []string{a + ".", b + " " + c}},
		{"between sentences without spaces", a + "。" + b + c, []string{a + "。", b + c}},
		{"between words", a + " " + b + " " + c, []string{a + " " + b, c}},
		{"between graphemes", "a" + many(family, 250), []string{"a" + many(family, 249), family}},
		{"in an endless grapheme", "a" + many("\u0301", 2000), []string{"a" + many("\u0301", 1999), "\u0301"}},
		{"never in an escape", "a" + many("[", 1000), []string{"a" + many(`\[`, 999), `\[`}},
		{"a cut makes no list", a + b + many("c", 199) + " - x", []string{a + b + many("c", 199), `\- x`}},
		{"code reopens", "Run:\n´´´py\n" + a + "\n" + b + "\n  " + c + "\n´´´", []string{"Run:\n\n´´´py\n" + a + "\n" + b + "\n´´´", "´´´py\n  " + c + "\n´´´"}},
		{"styles go on", "> **" + a + " [" + b + " " + c + "](https://e.com)**",
			[]string{"> **" + a + " [" + b + "](<https://e.com>)**", "> **[" + c + "](<https://e.com>)**"}},
		{"a table repeats its header", "|head|\n|-|\n" + many("|cell|\n", 400),
			[]string{"´´´\nhead\n----\n" + many("cell\n", 396) + "´´´", "´´´\nhead\n----\n" + many("cell\n", 4) + "´´´"}},
		{"a header stays with a row", many("a", 1978) + "\n\n|head|\n|-|\n" + many("|cell|\n", 397),
			[]string{many("a", 1978), "´´´\nhead\n----\n" + many("cell\n", 396) + "´´´", "´´´\nhead\n----\ncell\n´´´"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := drawn(split(t, spelled(test.source), Discord))
			if !slices.EqualFunc(got, test.want, func(got, want string) bool { return got == spelled(want) }) {
				t.Errorf("\n got %q\nwant %q", got, test.want)
			}
		})
	}
}

func TestSpansAcrossACut(t *testing.T) {
	a, b := strings.Repeat("a", 3000), strings.Repeat("😀", 1500)
	for source, want := range map[string][]string{
		"> **" + a + " " + b + "**":         {"{blockquote {bold " + a + "}}", "{blockquote {bold " + b + "}}"},
		"```py\n" + a + "\n  " + b:          {"{pre=py " + a + "}", joiner + "{pre=py   " + b + "}"},
		strings.Repeat("*a* ", 101) + "end": {strings.Repeat("{italic a} ", 99) + "{italic a}", "{italic a} end"},
	} {
		if got := drawn(split(t, source, Telegram)); !slices.Equal(got, want) {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
	}
}

func TestAnOverlongLinkIsSpelledOut(t *testing.T) {
	url := "https://e.com/" + strings.Repeat("x", 13000)
	for _, d := range apps {
		var all strings.Builder
		for _, p := range split(t, "[a]("+url+")", d) {
			all.WriteString(seen(t, p, d))
		}
		if got := squeezed(all.String()); got != "a("+url+")" {
			t.Errorf("%s: got %d bytes, %.40q", appNames[d], len(got), got)
		}
	}
}

func TestLongRepliesArriveWhole(t *testing.T) {
	const last = "thelastword"
	for _, c := range []struct{ head, before, piece, after, tail string }{
		{before: "**Tip** ", piece: " is true when 4 < 5 & 6 > 5 (R&D, v2.0)!", after: " Try `y` or *that*.\n\n"},
		{before: "- ", piece: " edit read_time_out in the_file_name.toml", after: "\n"},
		{head: "```go\n", piece: ` = x<y || t["<b>"] > *a_b_c // &lt; \t`, after: "\n", tail: "```\n"},
		{head: "| k | value |\n|---|---|\n", before: "| 7 | ", piece: " 5 < 6 & 7", after: " |\n"},
		{piece: "🦊🌈👍🏽中文ü", after: " ", tail: "\n"},
		{piece: "qrstuvwxyz", tail: "\n"},
		{head: "A *stray [bracket and <i\n\n```\n", piece: " sits in an open fence", after: "\n"},
	} {
		var source strings.Builder
		var pieces []string
		for source.WriteString(c.head); source.Len() < 14000; {
			pieces = append(pieces, fmt.Sprintf("n%04dn", len(pieces))+c.piece)
			source.WriteString(c.before + pieces[len(pieces)-1] + c.after)
		}
		for _, d := range apps {
			parts, all := split(t, source.String()+c.tail+last, d), ""
			for _, p := range parts {
				all += squeezed(seen(t, p, d))
			}
			wantInOrderOnce(t, all, pieces)
			if end := parts[len(parts)-1].Plain; !strings.HasSuffix(end, last) {
				t.Errorf("%s: the reply ends with %q", appNames[d], end)
			}
		}
	}
}

func wantInOrderOnce(t *testing.T, text string, pieces []string) {
	t.Helper()
	rest := text
	for _, piece := range pieces {
		piece, found := squeezed(piece), false
		if _, rest, found = strings.Cut(rest, piece); !found || strings.Count(text, piece) != 1 {
			t.Fatalf("%.60q is missing, changed, repeated or out of order", piece)
		}
	}
}

func TestMarksPastTheBudgetStayAsText(t *testing.T) {
	parts := split(t, strings.Repeat("*a* ", 5000)+"\n\n*b*", Telegram)
	first, last := drawn(parts[:1])[0], drawn(parts[len(parts)-1:])[0]
	if !strings.HasPrefix(first, "{italic a} ") || !strings.HasSuffix(last, " *a*\n\n{italic b}") {
		t.Errorf("begins with %.20q and ends with %q", first, last[len(last)-20:])
	}
}

func TestListsPastTheBudgetKeepTheirText(t *testing.T) {
	source := strings.Repeat("+ ", maxNesting) + "a" + strings.Repeat("\n", lineBudget/maxNesting+2) + "1. b\n   - c\n2. d"
	if got, want := split(t, source, Slack)[0].Text, strings.Repeat("- ", maxNesting)+"a\n\n1. b\n\n- c\n\n2. d"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
