package markdown

import (
	"cmp"
	"strings"
	"testing"
)

// Tests write ´ for a backtick, and ° for the invisible joiner.
var spelled = strings.NewReplacer("´", "`", "°", joiner).Replace

func TestEachAppsMarkup(t *testing.T) {
	// An empty column is the same as the one before it. Telegram's spans are drawn as {type text}.
	for _, c := range []struct{ name, source, slack, discord, telegram string }{
		{name: "plain", source: "Hello, world! (AT&T, v1.5)"},
		{name: "line break", source: "one\ntwo\n\nthree"},
		{name: "hard breaks", source: "one  \ntwo\\\nthree", slack: "one\ntwo\nthree"},
		{name: "line ends and controls", source: "a\r\nb\rc\x00\x1b", slack: "a\nb\nc"},
		{name: "invalid UTF-8", source: "a\xff\xfeb", slack: "a\uFFFDb"},
		{name: "snake case and spaced product", source: "max_retry_count is 2 * 3 * 4"},
		{name: "operators", source: "2*3*4, x**2 + y**2, 5~6 or 7~8", slack: `2\*3\*4, x\*\*2 + y\*\*2, 5\~6 or 7\~8`,
			telegram: "2*3*4, x**2 + y**2, 5~6 or 7~8"},
		{name: "tilde and pipe", source: "in ~5 | ~6 days"},
		{name: "link after a bang", source: `Go\![a](https://e.com)`, discord: `Go\![a](<https://e.com>)`, telegram: "Go!{text_link=https://e.com a}"},
		{name: "address before a reference", source: "&lt;https://e.com&gt;", slack: "&lt;[https://e.com](https://e.com)&gt;",
			discord: `\<<https://e.com>>`, telegram: "<https://e.com>"},
		{name: "dunder", source: "__init__.py __is bold__", slack: `\_\_init\_\_.py **is bold**`, telegram: "__init__.py {bold is bold}"},
		{name: "styles", source: "**a** *b* ~~c~~ ´d´", telegram: "{bold a} {italic b} {strikethrough c} {code d}"},
		{name: "nested styles", source: "**a *b* c**", telegram: "{bold a {italic b} c}"},
		{name: "style after emoji", source: "😀 **é😀**", telegram: "😀 {bold é😀}"},
		{name: "style without spaces", source: "请**「注意」**这是", slack: "请**°「注意」°**这是", discord: "请**「注意」**这是",
			telegram: "请{bold 「注意」}这是"},
		{name: "style over lines", source: "**a\nb**", slack: "**a**\n**b**", telegram: "{bold a\nb}"},
		{name: "code in a style", source: "**run ´ls´ now** *´x´*", telegram: "{bold run }{code ls}{bold  now} {code x}"},
		{name: "backticks in code", source: "´´´ ´a´´b ´´´", discord: "´´ ´a´°´b ´´", telegram: "{code ´a´´b}"},
		{name: "unbalanced", source: "An **open [mark and ´tick", slack: `An \*\*open \[mark and \´tick`, telegram: "An **open [mark and ´tick"},
		{name: "HTML", source: "<div>\n<!-- x --> 1 < 2", slack: "&lt;div&gt;\n&lt;!-- x --&gt; 1 &lt; 2",
			discord: "\\<div>\n\\<!-- x --> 1 < 2", telegram: "<div>\n<!-- x --> 1 < 2"},
		{name: "references", source: `&copy; &#65;&#27; &amp;lt; &notit; \&amp;`, slack: "© A &amp;lt; &notit; &amp;amp;",
			discord: `© A \&lt; &notit; \&amp;`, telegram: "© A &lt; &notit; &amp;"},
		{name: "escaped openers", source: "\\# a\n1\\. b\n\\- c", telegram: "# a\n1. b\n- c"},
		{name: "marks alone", source: "#", slack: `\#`, telegram: "#"},
		{name: "number alone", source: "42.", slack: `42\.`, telegram: "42."},
		{name: "spoiler", source: "a || b || c", discord: `a \|\| b \|\| c`, telegram: "a || b || c"},

		{name: "headings", source: "# One\n##### Five *x*", slack: "# One\n\n##### Five *x*", discord: "# One\n\n### Five *x*",
			telegram: "{bold One}\n\n{bold Five {italic x}}"},
		{name: "rule", source: "a\n\n---\nb", slack: "a\n\n──────────\n\nb"},
		{name: "lists", source: "Do:\n- a\n  more\n  - b\n    1. c\n- d", telegram: "Do:\n• a\n   more\n   ◦ b\n      1. c\n• d"},
		{name: "loose list", source: "1. a\n\n   b\n\n2. c", telegram: "1. a\n\n   b\n\n2. c"},
		{name: "numbers as written", source: "2019. a\n2024. b"},
		{name: "numbers that count up", source: "1. a\n1. b", slack: "1. a\n2. b"},
		{name: "tasks", source: "- [ ] a\n- [x] b\n- [X](https://x.com)", slack: "- ☐ a\n- ☑ b\n- [X](https://x.com)",
			discord: "- ☐ a\n- ☑ b\n- [X](<https://x.com>)", telegram: "☐ a\n☑ b\n• {text_link=https://x.com X}"},
		{name: "quotes", source: "> a\n>\n> > **b**\n\nc", slack: "> a\n> \n> **b**\n\nc", telegram: "{blockquote a\n\n{bold b}}\n\nc"},
		{name: "nesting limit", source: strings.Repeat("> ", maxNesting+2) + "a", slack: "> &gt; &gt; a", discord: `> \> > a`, telegram: "{blockquote > > a}"},

		{name: "code", source: "´´´go\nif a<b && *p {\n\n\tx_y_()\n}\n´´´", telegram: "{pre=go if a<b && *p {\n\n\tx_y_()\n}}"},
		{name: "unclosed code", source: "´´´sh\nls", slack: "´´´sh\nls\n´´´", telegram: "{pre=sh ls}"},
		{name: "indented first line", source: "´´´\n  x\n´´´", telegram: "°{pre   x}"},
		{name: "words after a fence", source: "´´´go main.go\nx\n´´´", slack: "go main.go\n\n´´´go\nx\n´´´", telegram: "go main.go\n\n{pre=go x}"},
		{name: "fence in code", source: "´´´´\n´´´go\n´´´´", discord: "´´´\n´´°´go\n´´´", telegram: "{pre ´´´go}"},
		{name: "code in a list", source: "1. a\n   ´´´\n   x\n   ´´´\n2. ´´´\n   y\n   ´´´", discord: "1. a\n´´´\nx\n´´´\n2. \n´´´\ny\n´´´",
			telegram: "1. a\n{pre x}\n2. \n{pre y}"},
		{name: "code in a quote", source: "> ´´´\n> x\n> ´´´", telegram: "{blockquote {pre x}}"},

		{name: "link", source: "[**a** ´b´](https://e.com/x_(y)?a=1&b=2)", discord: "[**a** ´b´](<https://e.com/x_(y)?a=1&b=2>)",
			telegram: "{text_link=https://e.com/x_(y)?a=1&b=2 {bold a} b}"},
		{name: "image with a title", source: `![cat](https://e.com/c.png "Tom")`, slack: "[cat](https://e.com/c.png) (Tom)",
			discord: "[cat](<https://e.com/c.png>) (Tom)", telegram: "{text_link=https://e.com/c.png cat} (Tom)"},
		{name: "links that cannot hide", source: "[a](docs/x.md) [b](tg://user?id=1) [c](http://localhost:80) [d]()",
			slack:    "a (docs/x.md) b (tg://user?id=1) c (http://localhost:80) d",
			discord:  "a (docs/x.md) b (tg://user?id=1) c (<http://localhost:80>) d",
			telegram: "a (docs/x.md) b (tg://user?id=1) c (http://localhost:80) d"},
		{name: "label that poses as an address", source: "[https://a.com](https://b.com)", slack: `https\://a.com (https://b.com)`,
			discord: `https\://a.com (<https://b.com>)`, telegram: "https://a.com (https://b.com)"},
		{name: "bare address", source: "See https://e.com/a_b?c=1&d.", discord: "See <https://e.com/a_b?c=1&d>.", telegram: "See https://e.com/a_b?c=1&d."},
		{name: "marks in an address", source: "**https://e.com/_a_/b**", slack: `**[https://e.com/\_a\_/b](https://e.com/_a_/b)**`,
			discord: "**<https://e.com/_a_/b>**", telegram: "{bold https://e.com/_a_/b}"},
		{name: "angle brackets", source: "<https://e.com> <std::string>", slack: "https://e.com &lt;std::string&gt;",
			discord: `<https://e.com> \<std::string>`, telegram: "https://e.com <std::string>"},
		{name: "link definition", source: "[1]: /a", slack: `\[1\]: /a`, telegram: "[1]: /a"},

		{name: "mentions", source: "<!channel> &lt;@U1> @here", slack: "&lt;!channel&gt; &lt;@U1&gt; @°here",
			discord: `\<!channel> \<@U1> @°here`, telegram: "<!channel> <@U1> @here"},
		{name: "mentions in code", source: "´<!here> <!subteam^S1> <@U1> <!DOCTYPE a> <b>´", slack: "´<°!here> <°!subteam^S1> <°@U1> <!DOCTYPE a> <b>´",
			discord: "´<!here> <!subteam^S1> <@U1> <!DOCTYPE a> <b>´", telegram: "{code <!here> <!subteam^S1> <@U1> <!DOCTYPE a> <b>}"},
		{name: "mention in a link", source: `[a](https://e.com/\<!here>)`, slack: "[a](https://e.com/%3C!here%3E)",
			discord: "[a](<https://e.com/%3C!here%3E>)", telegram: "{text_link=https://e.com/%3C!here%3E a}"},

		{name: "grid", source: "Stock:\n| Item | Qty | On |\n|---|--:|:-:|\n| 日本 | 5 | yes😀 |\n| **tea** | 1200 |\nThat is all.",
			slack:    "Stock:\n\n´´´\nItem   Qty   On\n----  ----  -----\n日本     5  yes😀\ntea   1200\n´´´\n\nThat is all.",
			telegram: "Stock:\n\n{pre Item   Qty   On\n----  ----  -----\n日本     5  yes😀\ntea   1200}\n\nThat is all."},
		{name: "extra cells and pipes", source: "a|b\n-|-\n1|2|3\n´x|y´|4\n´p\\|q´|r\\|s",
			slack: "´´´\na    b\n---  ---  -\n1    2    3\nx|y  4\np|q  r|s\n´´´", telegram: "{pre a    b\n---  ---  -\n1    2    3\nx|y  4\np|q  r|s}"},
		{name: "records", source: "|Name|Note:|\n|-|-|\n|a|far too long for the narrow screen of a phone|extra|\n|b|",
			slack:    "**Name**: a\n**Note:** far too long for the narrow screen of a phone\nextra\n\n**Name**: b\n**Note:**",
			telegram: "{bold Name}: a\n{bold Note:} far too long for the narrow screen of a phone\nextra\n\n{bold Name}: b\n{bold Note:}"},
		{name: "link in a table", source: "|a|\n|-|\n|[b](https://e.com)|", slack: "**a**: [b](https://e.com)",
			discord: "**a**: [b](<https://e.com>)", telegram: "{bold a}: {text_link=https://e.com b}"},
		{name: "wide header alone", source: "|a|far too long for the narrow screen of a phone|\n|-|-|",
			slack: "a | far too long for the narrow screen of a phone"},
		{name: "rule under a table", source: "x\n|a|\n|-|\n---", slack: "x\n\n´´´\na\n-\n´´´\n\n──────────", telegram: "x\n\n{pre a\n-}\n\n──────────"},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := c.source
			for _, app := range []struct {
				Dialect
				want string
			}{{Slack, c.slack}, {Discord, c.discord}, {Telegram, c.telegram}} {
				want = spelled(cmp.Or(app.want, want))
				if got := drawn(split(t, spelled(c.source), app.Dialect)); len(got) != 1 || got[0] != want {
					t.Errorf("%s:\n got %q\nwant %q", appNames[app.Dialect], got, want)
				}
			}
		})
	}
}

func TestPlainHasNoMarkupAndKeepsLinks(t *testing.T) {
	source := spelled("# T\n- **a** <!here> [b](https://e.com) 2*3\n´´´go\nx\n´´´")
	for _, d := range apps {
		if got, want := split(t, source, d)[0].Plain, "T\n\n• a <!here> b (https://e.com) 2*3\n\nx"; got != want {
			t.Errorf("%s: got %q, want %q", appNames[d], got, want)
		}
	}
}

func TestTerminal(t *testing.T) {
	for source, want := range map[string]string{
		"# A\n\n- **b** [c](d)\n":             "# A\n\n- **b** [c](d)",
		"\x1b[2Ja\x07\u009bb\r\n\tc\x7f":      "[2Jab\n\tc",
		"a &#27;[2J &#13;b":                   "a [2J \nb",
		`a\_b C:\dir ´\*´`:                    `a_b C:\dir ´\*´`,
		"´´´\n\\* &amp;\n´´´\n\\* &amp;":      "´´´\n\\* &amp;\n´´´\n* &",
		strings.Repeat("long ", 9000) + "end": strings.Repeat("long ", 9000) + "end",
	} {
		want = spelled(want)
		if got := Split(spelled(source), Terminal); len(got) != 1 || got[0].Text != want || got[0].Plain != want {
			t.Errorf("%.40q: got %.80v, want %.80q", source, got, want)
		}
	}
}

func TestBlankGivesNoParts(t *testing.T) {
	for d, name := range appNames {
		for _, source := range []string{"", " \n\t\r\n", "\u00a0\u3000", "\x00\x1b"} {
			if got := Split(source, Dialect(d)); got != nil {
				t.Errorf("%s, %q: got %v", name, source, got)
			}
		}
	}
}

func TestOnlyPublicAddressesHideBehindLabels(t *testing.T) {
	for href, want := range map[string]bool{
		"https://e.com": true, "HTTP://e.com:8080/a#b": true, "https://münchen.de/é": true, "http://192.0.2.1/": true,
		"http://intranet/a.b": false, "https://": false, "https://e.com:0": false, "https://e.com:70000": false,
		"https://a.com@e.com": false, "https://e$.com": false, "//e.com": false, "javascript:a.b": false, "mailto:a@e.com": false,
	} {
		if got := isPublic(href); got != want {
			t.Errorf("%s: got %v", href, got)
		}
	}
}
