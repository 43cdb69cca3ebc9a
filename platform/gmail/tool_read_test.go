package gmail

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"errand/internal/emulator"
)

func TestInboxListsInTheAskersZone(t *testing.T) {
	w := newWorld(t)
	equal(t, w.text("read", `{}`), "No mails found.")
	id := w.mail.Deliver(ana, seed{
		From: "Björn Ek <" + ben + ">", Subject: "Größe", Text: "It's <big> \u200c \u034f & heavy", Labels: []string{"INBOX", "UNREAD", "Clients/Ek"},
		Date: time.Date(2026, 7, 1, 22, 30, 0, 0, time.UTC),
	})
	w.mail.Deliver(ana, seed{From: cem, Subject: "Archived", Text: "x", Labels: []string{}})
	equal(t, w.text("read", `{}`), "1 mail, newest first:\n"+id+
		" | Thu 2 Jul 2026 00:30 CEST | from Björn Ek <ben@client.example> | Größe [inbox, unread, Clients/Ek]\n  It's <big> & heavy")
	w.text("read", `{"id":%q}`, id)
	w.only(ana, "is:unread")
}

func TestListingFetchesItsMailsTogetherAndPages(t *testing.T) {
	w := newWorld(t)
	for i := range 30 {
		w.mail.Deliver(ana, seed{From: ben, Subject: fmt.Sprintf("Number %02d", i), Text: "x"})
	}
	// No fetch is answered before all of the page's have arrived.
	var arrived atomic.Int32
	together := make(chan struct{})
	w.Server.Intercept(func(method string, after bool) {
		if method != "gmail.users.messages.get" || after {
			return
		}
		if arrived.Add(1) == 25 {
			close(together)
		}
		select {
		case <-together:
		case <-time.After(10 * time.Second):
			t.Error("the fetches did not run together")
		}
	})
	first := w.text("read", `{}`)
	contains(t, first, "25 mails", "Number 29", "Number 05")
	lacks(t, first, "Number 04")
	equal(t, []int{w.Server.Calls("gmail.users.messages.list"), w.Server.Calls("gmail.users.messages.get")}, []int{1, 25})
	second := w.text("read", `{"page":%q}`, after(t, first, `page="`))
	contains(t, second, "5 mails", "Number 04", "Number 00")
	lacks(t, second, "more")
	contains(t, w.text("search", `{"query":"number","limit":2}`), "2 mails", "There are more")
}

func TestListingSurvivesADeletionMidway(t *testing.T) {
	w := newWorld(t)
	w.mail.SaveDraft(ana, seed{Subject: "Stays", Text: "x"})
	gone := w.mail.SaveDraft(ana, seed{Subject: "Goes", Text: "x"})
	w.Server.Intercept(func(method string, after bool) {
		if method == "gmail.users.drafts.list" && after {
			w.mail.DiscardDraft(ana, gone)
		}
	})
	contains(t, w.text("list_drafts", `{}`), "1 draft,", "Stays")
}

func TestSearch(t *testing.T) {
	w := newWorld(t)
	berlin := w.Call(ana).Asker.Zone
	w.mail.Deliver(ana, seed{From: ben, Subject: "Before midnight", Text: "x", Date: time.Date(2026, 3, 9, 23, 50, 0, 0, berlin)})
	w.mail.Deliver(ana, seed{From: ben, Subject: "Past midnight", Text: "see after:2026/03/10", Date: time.Date(2026, 3, 10, 0, 10, 0, 0, berlin)})
	w.mail.Deliver(ana, seed{From: cem, Subject: "Binned", Text: "x", Labels: []string{"TRASH"}})
	w.mail.Deliver(ben, seed{From: cem, Subject: "Not hers", Text: "x"})
	for query, want := range map[string]string{
		"after:2026/03/10": "Past midnight", "from:ben before:2026-3-10": "Before midnight", `"after:2026/03/10"`: "Past midnight", "in:trash": "Binned",
	} {
		contains(t, w.text("search", `{"query":%q}`, query), "1 mail,", want)
	}
	equal(t, w.text("search", `{"query":"from:cem"}`), "No mails found.")
	w.refuses("over 2000", "search", `{"query":%q}`, strings.Repeat("a", 2001))
}

func TestRealMailReadsCleanly(t *testing.T) {
	w := newWorld(t)
	long := strings.Repeat("Caf\xe9 au lait.\n", 25_000)
	for name, test := range map[string]struct {
		raw         string
		want, avoid []string
	}{
		"latin-1 and encoded headers": {
			raw:  "From: =?iso-8859-1?Q?J=F6rg?= <j@x.example>\nSubject: =?koi8-r?B?8NLJ18XU?=\n =?utf-8?Q?_=E2=82=AC?=\nContent-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n\nSch=F6ne Gr=FC=\n=DFe\n",
			want: []string{"From: Jörg <j@x.example>", "Subject: Привет €", "\nSchöne Grüße"},
		},
		"shift_jis":                     {raw: "Content-Type: text/plain; charset=Shift_JIS\nContent-Transfer-Encoding: base64\n\nk/qWe4zq\n", want: []string{"日本語"}},
		"no charset":                    {raw: "Subject: Old\n\n\x93na\xefve\x94\n", want: []string{"“naïve”"}},
		"a body too long to come along": {raw: "Content-Type: text/plain; charset=windows-1252\n\n" + long + "End", want: []string{"Café au lait.\nEnd"}},
		"html only": {
			raw:  "Content-Type: text/html\n\n<html><style>p{color:red}</style><p>Pay <a href=\"https://x.example/i\">the invoice</a> &amp; relax</p>",
			want: []string{"Pay [the invoice](https://x.example/i) & relax"}, avoid: []string{"<p>", "color"},
		},
		"a blank plain alternative": {
			raw:  "Content-Type: multipart/alternative; boundary=a\n\n--a\nContent-Type: text/plain\n\n \n--a\nContent-Type: text/html\n\n<p>Only here</p>\n--a--\n",
			want: []string{"Only here"},
		},
		"nested": {
			raw: "Content-Type: multipart/mixed; boundary=m\n\n--m\nContent-Type: multipart/related; boundary=r\n\n--r\nContent-Type: multipart/alternative; boundary=a\n\n" +
				"--a\nContent-Type: text/plain\n\nPlain words\n--a\nContent-Type: text/x-amp-html\n\nAmp words\n--a\nContent-Type: text/html\n\n<p>Rich words</p>\n--a--\n" +
				"--r\nContent-Type: image/png\nContent-ID: <logo>\n\nPNG\n--r--\n" +
				"--m\nContent-Type: text/plain\nContent-Disposition: attachment; filename*=utf-8''%C3%9Cbersicht.txt\n\nFile words\n--m\nContent-Type: text/plain\n\nList footer\n--m--\n",
			want:  []string{"\nPlain words\n\nList footer", "Attachments: 1. attachment-0.1 (3 B); 2. Übersicht.txt (10 B)\n"},
			avoid: []string{"Rich", "Amp", "File words"},
		},
		"a header that tries to add a line": {raw: "Subject: =?utf-8?q?Hi=0AFrom:_boss?=\n\n", want: []string{"Subject: Hi From: boss\n", "(no text)"}},
		"an unknown charset in a header":    {raw: "Subject: =?x-none?q?Hi?=\n\nx", want: []string{"Subject: =?x-none?q?Hi?="}},
	} {
		t.Run(name, func(t *testing.T) {
			got := w.text("read", `{"id":%q}`, w.mail.DeliverRaw(ana, test.raw))
			contains(t, got, test.want...)
			lacks(t, got, test.avoid...)
		})
	}
}

func TestLongQuotesAreFolded(t *testing.T) {
	w := newWorld(t)
	old := strings.Repeat("an old line of some length\n", 20)
	marked := strings.Repeat("> an old line of some length\n>\n", 20)
	for name, test := range map[string]struct {
		mail seed
		want string // empty if nothing may be folded
	}{
		"marked":                   {seed{Subject: "Re: x", Text: "Yes.\n\nOn Monday Ana wrote:\n" + marked + "\nPS: soon"}, "Yes.\n\nOn Monday Ana wrote:\n[20 quoted lines folded; quoted=true shows them]\n\nPS: soon"},
		"inline":                   {seed{Subject: "Re: x", Text: "> When?\nFriday.\n" + marked}, "> When?\nFriday.\n[20 quoted"},
		"outlook":                  {seed{Subject: "AW: x", Text: "Ja.\n\n________\nVon: Ana\nGesendet: Montag\n\n" + old}, "Ja.\n\n[23 quoted"},
		"html":                     {seed{Subject: "Re: x", HTML: "<p>Yes.</p><blockquote>" + strings.ReplaceAll(old, "\n", "<br>") + "</blockquote>"}, "Yes.\n\n[20 quoted"},
		"a forward":                {mail: seed{Subject: "Fwd: x", Text: "See.\n" + marked}},
		"a forward within a reply": {mail: seed{Subject: "Re: x", Text: "See.\n---------- Forwarded message ---------\nFrom: Cem\nDate: Monday\n\n" + old}},
		"no reply":                 {mail: seed{Subject: "A poem", Text: marked}},
	} {
		t.Run(name, func(t *testing.T) {
			test.mail.From = ben
			id := w.mail.Deliver(ana, test.mail)
			folded, whole := w.text("read", `{"id":%q}`, id), w.text("read", `{"id":%q,"quoted":true}`, id)
			equal(t, strings.Count(whole, "an old line"), 20)
			contains(t, folded, test.want)
			equal(t, folded == whole, test.want == "")
		})
	}
}

func TestThreadIsFoundByAnyOfItsMails(t *testing.T) {
	w := newWorld(t)
	earlier := strings.Repeat("> from before she was added\n", 20)
	first := w.mail.Deliver(ana, seed{From: ben, Subject: "Re: Plan", Text: "One\n" + earlier})
	second := w.mail.Deliver(ana, seed{To: []string{ben}, Subject: "Re: Plan", Text: "Two\n" + earlier, Answers: first})
	w.mail.Deliver(ana, seed{From: ben, Subject: "Other", Text: "Three"})
	got := w.text("get_thread", `{"id":%q}`, second)
	contains(t, got, "2 mails, oldest first:\n\nid: "+first, "One\n"+earlier, "Two\n[20 quoted")
	lacks(t, got, "Three")
}

func TestAttachmentsComeAsFiles(t *testing.T) {
	w := newWorld(t)
	id := w.mail.Deliver(ana, seed{From: ben, Text: "x", Files: []emulator.File{
		{Name: "a.pdf", MIME: "application/pdf", Data: []byte("%PDF\x00\xff")}, {Name: "scan.png", Data: []byte("one")}, {Name: "scan.png", Data: []byte("two")},
	}})
	for args, want := range map[string]string{`"name":"A.PDF"`: "%PDF\x00\xff", `"name":"3","to_chat":true`: "two"} {
		call := w.Call(ana)
		_, result, err := w.Run(w.tool("get_attachment"), call, fmt.Sprintf(`{"id":%q,%s}`, id, args))
		check(t, err)
		_, content, err := call.Files.Open(t.Context(), after(t, result.Text, "handle "))
		check(t, err)
		data, _ := io.ReadAll(content)
		equal(t, string(data), want)
		equal(t, len(result.Files), strings.Count(args, "to_chat"))
	}
	w.refuses("2. scan.png (3 B); 3. scan.png", "get_attachment", `{"id":%q,"name":"scan.png"}`, id)
	w.refuses("no attachments", "get_attachment", `{"id":%q}`, w.mail.Deliver(ana, seed{From: ben, Text: "x"}))
}

func TestUnknownIDsNameTheFix(t *testing.T) {
	w := newWorld(t)
	for _, id := range []string{"19affff", "..", "../drafts", "latest mail", w.mail.Deliver(ben, seed{From: cem, Text: "his"})} {
		w.refuses("gmail_search", "read", `{"id":%q}`, id)
		w.refuses("gmail_list_drafts", "send_draft", `{"id":%q}`, id)
	}
}

func TestCorrespondents(t *testing.T) {
	w := newWorld(t)
	for range 3 {
		w.mail.Deliver(ana, seed{From: "Ben Ott <ben.ott@evil.example>", Text: "x"})
	}
	w.mail.Deliver(ana, seed{From: "Ben Ott <" + ben + ">", Text: "x"})
	w.mail.Deliver(ana, seed{From: "Ben Spam <b@spam.example>", Text: "x", Labels: []string{"SPAM"}})
	w.mail.Deliver(ana, seed{To: []string{"Ben@client.example"}, Text: "x"})
	w.mail.Deliver(ana, seed{To: []string{ben, cem}, Cc: []string{"Ben Ulm <ulm@x.example>", ana}, Text: "x"})
	w.mail.SaveDraft(ana, seed{To: []string{"Ben Draft <d@x.example>"}, Text: "x"})
	for query, want := range map[string]string{
		"ben":      "Ben Ott <ben@client.example>, Ben Ulm <ulm@x.example>, Ben Ott <ben.ott@evil.example>",
		"Ulm, Ben": "Ben Ulm <ulm@x.example>", cem: cem, "ana": "", `zed" OR from:"ben`: "", `" "`: "",
	} {
		found, err := Correspondents(t.Context(), w.Client, w.Call(ana), query)
		check(t, err)
		equal(t, people(found).String(), want)
	}
}
