package htmltext

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"errand/skills"
)

func TestMarkdown(t *testing.T) {
	for name, c := range map[string]struct{ html, want string }{
		"nothing":    {"", ""},
		"plain text": {"Ana &lt;a_b@example.com&gt; pays 2*3 &amp; more", "Ana <a_b@example.com> pays 2*3 & more"},
		"lines":      {"<div>a</div><div><br></div><div>b<br>c</div><p>d\n  e</p>", "a\n\nb\nc\n\nd e"},
		"styles":     {"<h2>A<br>b</h2>x<B> y <b>z</b></B> <i></i><s>9</s> <code>a<b>b</b></code> 10<sup>3</sup>", "## A b\n\nx **y z** ~~9~~ `ab` 10^3"},
		"bold block": {"<b><p>a</p><p>b</p></b>", "a\n\nb"},
		"unseen":     {"<title>T</title><style>p{}</style><script>x()</script><!-- c --><img src=a.png alt=pic><svg><text>s</text></svg>ok", "ok"},
		"hidden": {`<p hidden>a</p><p style="DISPLAY : none !important">b</p><font style="visibility:hidden">c</font>` +
			`<p style="opacity:0">d</p><p style="max-height:0px;overflow:hidden">e</p><p style="opacity:0.5">ok</p>`, "ok"},
		"size zero": {`<div style="font-size:0">a<b>b</b><p style="font-size:14px">ok</p></div>`, "ok"},
		"invisible": {"a\u200bb\U000e0041 &zwnj;&nbsp;&zwnj;&nbsp;&#847; می\u200cروم", "ab می\u200cروم"},
		"noscript":  {"<noscript><p>shown</p></noscript>", "shown"},
		"link":      {`<a href=" https://example.com/a_(b)?q=a+b&amp;u=http://y/%7e#z ">go </a>on`, "[go](https://example.com/a_(b)?q=a+b&u=http://y/%7e#z) on"},
		"bare link": {`<a href="https://example.com/a_b">https://example.com/a_b</a> <a href="mailto:a@example.com">a@example.com</a>`, "https://example.com/a_b a@example.com"},
		"no link":   {`<a href="JavaScript:x()">a</a> <a href="#top">b</a> <a name=c>c</a><a href="https://example.com"><img src=x></a>`, "a b c"},
		"button":    {`<a href="https://example.com/ok"><div><img alt="Confirm"></div><p>now</p></a>next`, "[Confirm now](https://example.com/ok)\nnext"},
		"lists":     {"<ol start=9><li>a<ul><li>b<li></ul><li>c<br>d</ol>", "9. a\n   - b\n10. c\n    d"},
		"quotes":    {"yes<blockquote><p>a</p><blockquote>b</blockquote>c</blockquote>end", "yes\n\n> a\n>\n> > b\n>\n> c\n\nend"},
		"code":      {"<pre><code>if a {\n\t<b>b</b>()\n\n}\n</code></pre>", "```\nif a {\n\tb()\n\n}\n```"},
		"fence":     {"<pre>```</pre>", "``````\n```\n``````"},
		"layout":    {"<table><tr><td><table><tr><td>Hi</td><td>Ana</td></table><td></td><tr><td><p>Bye</table>", "Hi Ana\n\nBye"},
		"data": {"<table><caption>Bill</caption><tr><th>Item<th>Size<th>Cost<tr><td rowspan=2>a|b<td><td><p>1<tr><td>L<td>2<tr><td colspan=2>Sum<td>3</table>",
			"Bill\n\n| Item | Size | Cost |\n|---|---|---|\n| a\\|b | | 1 |\n| | L | 2 |\n| Sum | | 3 |"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := Markdown(c.html); err != nil || got != c.want {
				t.Errorf("got %q, %v\nwant %q", got, err, c.want)
			}
		})
	}
}

func TestArticle(t *testing.T) {
	page, _ := url.Parse("https://example.com/blog/post")
	prose := strings.Repeat("The tide comes in twice a day, and the harbour fills. ", 12)
	story := `<nav><a href="/">Home</a></nav><article><p>` + prose + `</p><p>` + prose +
		`<a href="next?a=1+2">Next</a></p></article><footer>Imprint</footer>`
	for name, c := range map[string]struct{ html, want string }{
		"article":    {story, strings.TrimSpace(prose) + "\n\n" + prose + "[Next](https://example.com/blog/next?a=1+2)"},
		"no article": {`<nav><a href="/">Home</a></nav><p>Closed today`, "[Home](https://example.com/)\n\nClosed today"},
		"base":       {`<base href="/docs/"><a href="a">A</a>`, "[A](https://example.com/docs/a)"},
	} {
		t.Run(name, func(t *testing.T) {
			title, got, err := Article("<title> The <b>\n tag </title>"+c.html, page)
			if err != nil || title != "The <b> tag" || got != c.want {
				t.Errorf("got %q, %q, %v\nwant %q", title, got, err, c.want)
			}
		})
	}
}

func TestANoticeIsNotTakenForTheArticle(t *testing.T) {
	story := strings.Repeat("<p>The tide comes in twice a day, and the harbour fills. </p>", 200)
	notice := strings.Repeat("We use cookies, and so do our partners. ", 20)
	_, got, err := Article(`<div class="site_header">`+story+"</div><div><p>"+notice, nil)
	if err != nil || !strings.Contains(got, "The tide") {
		t.Errorf("got %.100q, %v", got, err)
	}
}

func TestRefusesWhatWouldTakeTooMuch(t *testing.T) {
	for name, source := range map[string]string{
		"deep":  strings.Repeat("<div>", 600),
		"long":  strings.Repeat("x", maxInput+1),
		"tags":  strings.Repeat("<p>", maxTags+1),
		"grows": `<base href="https://example.com/` + strings.Repeat("x", 100_000) + `/">` + strings.Repeat("<a href=a>b</a>", 300),
	} {
		_, err := Markdown(source)
		if _, ok := errors.AsType[*skills.Problem](err); !ok {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := parse("<p>late", time.Now().Add(-time.Second)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("past the deadline: got %v", err)
	}
}

func unclosedFormatting(paragraphs int) string {
	var source strings.Builder
	source.WriteString("<p>")
	for i := range 400 {
		fmt.Fprintf(&source, "<b id=%d>", i)
	}
	return source.String() + strings.Repeat("<p>x", paragraphs)
}

func TestUnclosedFormattingIsNotMultiplied(t *testing.T) {
	doc, err := parse(unclosedFormatting(100), time.Now().Add(time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	bold := 0
	for node := range doc.Descendants() {
		if is(node, "b") {
			bold++
		}
	}
	if bold != 400 {
		t.Errorf("400 tags became %d elements", bold)
	}
}

func BenchmarkHostilePages(b *testing.B) {
	repeat := strings.Repeat
	prose := "<p>" + repeat("Some words, and some more. ", 30) + "</p>"
	for name, source := range map[string]string{
		"formatting": unclosedFormatting(400_000),
		"quotes":     repeat("<blockquote>", 500) + repeat("x<br>", 400_000),
		"stray ends": repeat("<span>", 500) + repeat("some text</z>", 400_000),
		"deep":       prose + repeat("<div>x", 400) + repeat("<p>a, b</p>", 2000),
		"chains":     prose + repeat(repeat("<div>", 200)+"x"+repeat("</div>", 200), 100),
		"wide":       prose + repeat("<div>a, b</div>", 60_000),
		"breaks":     prose + "<div>" + repeat("x<br><br>", 40_000),
		"spans":      "<table><tr><td>a<td>b<tr><td>a<td>b" + repeat("<td colspan=99 rowspan=99>", 300_000),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _, _ = Article(source, nil)
			}
		})
	}
}
