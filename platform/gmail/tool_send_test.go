package gmail

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/mail"
	"slices"
	"strings"
	"testing"
	"time"

	"errand/internal/emulator"
	"errand/skills"
)

func TestSendDeliversWhatThePlanShows(t *testing.T) {
	w := newWorld(t)
	call := w.Call(ana)
	content := strings.Repeat("\x00\xff\r\n", 5000)
	file := w.upload(call, `Größe "1".pdf`, content)
	words := "Hallo Björn,\n\n.\nBcc: " + eve + "\n" + strings.Repeat("long = ", 400) + "end"
	plan, receipt := w.doAs(call, "send", `{"to":["\"Ek, Björn\" <Ben@Client.example>"],"cc":[%q,%q],"bcc":["boss@team.example"],"subject":"Größe 📦","body":%s,"files":[%q]}`,
		cem, ben, quote(words), file.Handle)
	equal(t, plan, skills.Plan{
		Effect: skills.Send, Summary: "Send a mail to ben@client.example and 2 others", Files: []skills.File{file},
		Destinations: []string{ben, "boss@team.example", cem},
		Details: []skills.Detail{
			{Label: "To", Value: `"Ek, Björn" <Ben@client.example>`}, {Label: "Cc", Value: cem},
			{Label: "Bcc", Value: "boss@team.example"}, {Label: "Subject", Value: "Größe 📦"}, {Label: "Body", Value: words},
		},
	})
	equal(t, receipt, `Sent "Größe 📦" to ben@client.example, cc cem@client.example, bcc boss@team.example, with 1 attachment.`+"\nid: "+w.only(ana, "").ID)
	got := w.only("boss@team.example", "in:inbox")
	equal(t, []string{got.From, got.Subject, got.Text}, []string{ana, "Größe 📦", words})
	equal(t, [][]string{got.To, got.Cc, got.Bcc}, [][]string{{ben}, {cem}, nil})
	equal(t, got.Files, []emulator.File{{Name: file.Name, MIME: "application/pdf", Data: []byte(content)}})
	equal(t, w.mail.Outward(), []string{`gmail: ana@team.example sent "Größe 📦" to ben@client.example, boss@team.example, cem@client.example`})
}

func TestModelTextCannotAddAHeaderOrARecipient(t *testing.T) {
	w := newWorld(t)
	for _, to := range []string{
		ben + "\r\nBcc: " + eve, ben + ",\n " + eve, "Ben", ben + " " + eve, `"eve@evil.example"@team.example`, `"a,b"@team.example`,
		"eve%evil.example@team.example", "evil.example!eve@team.example", "eve@[192.0.2.1]", "eve@localhost", "évé@evil.example",
	} {
		w.refuses("not a mail address", "send", `{"to":[%s],"subject":"x","body":"x"}`, quote(to))
		w.refuses("not a mail address", "save_draft", `{"bcc":[%s]}`, quote(to))
	}
	for _, subject := range []string{"x\r\nBcc: " + eve, "x\nBcc: " + eve, "x\x00", "x\u0085y", strings.Repeat("x", 901)} {
		w.refuses("one line", "send", `{"to":[%q],"subject":%s,"body":"x"}`, ben, quote(subject))
	}
	for to, want := range map[string]string{
		"=?utf-8?q?Ben=0D=0ABcc=3A_eve?= <" + ben + ">": "Ben Bcc: eve <" + ben + ">",
		`"boss@team.example" <` + eve + ">":             eve,
		"Team: " + ben + ", " + eve + ";":               ben + ", " + eve,
		"ben@cliеnt.example":                            "ben@xn--clint-1we.example",
		"me":                                            ana,
	} {
		plan, receipt := w.do("send", `{"to":[%s],"subject":"x","body":"x"}`, quote(to))
		equal(t, detail(plan, "To"), want)
		sent := w.mail.Mails(ana, "in:sent")
		last := sent[len(sent)-1]
		contains(t, receipt, last.ID)
		equal(t, last.To, plan.Destinations)
		equal(t, slices.Sorted(maps.Keys(last.Header)), []string{"Content-Transfer-Encoding", "Content-Type", "Date", "From", "Message-Id", "Mime-Version", "Subject", "To"})
	}
}

func TestSubjectsArriveAsWritten(t *testing.T) {
	for _, subject := range []string{"=?utf-8?q?Other_words?=", strings.Repeat("日本", 150), strings.Repeat("x", 900), "Plain: a_b?"} {
		var raw strings.Builder
		check(t, (&letter{subject: subject}).writeTo(t.Context(), &raw, "key"))
		parsed, err := mail.ReadMessage(strings.NewReader(raw.String()))
		check(t, err)
		got, err := wordDecoder().DecodeHeader(parsed.Header.Get("Subject"))
		check(t, err)
		equal(t, got, subject)
	}
}

func TestSendRefusesWhatCannotGo(t *testing.T) {
	w := newWorld(t)
	var crowd []string
	for i := range 101 {
		crowd = append(crowd, fmt.Sprintf("p%d@x.example", i))
	}
	w.refuses("no recipient", "send", `{"to":[" "],"subject":"x","body":"x"}`)
	w.refuses("empty", "send", `{"to":[%q],"subject":"","body":" "}`, ben)
	w.refuses("at most 100 people", "send", `{"to":%s,"subject":"x","body":"x"}`, quote(crowd))
	w.refuses("200 kB", "send", `{"to":[%q],"subject":"x","body":%q}`, ben, strings.Repeat("x", maxBody+1))
	w.refuses("handle", "send", `{"to":[%q],"subject":"x","body":"x","files":["nope"]}`, ben)

	call := w.Call(ana)
	big := w.upload(call, "big.bin", strings.Repeat("x", maxAttached+1))
	_, _, err := w.Run(w.tool("send"), call, fmt.Sprintf(`{"to":[%q],"subject":"x","body":"x","files":[%q]}`, ben, big.Handle))
	contains(t, fmt.Sprint(err), "limit is 25 MB", "Drive")
}

func TestReplyThreadsOnBothSides(t *testing.T) {
	w := newWorld(t)
	w.doAs(w.Call(ben), "send", `{"to":[%q],"cc":[%q],"subject":"Größe?","body":"Which?"}`, ana, cem)
	question := w.only(ana, "")
	call := w.Call(ana)
	plan, _ := w.doAs(call, "reply", `{"id":%q,"body":"This.","files":[%q]}`, question.ID, w.upload(call, "a.txt", "A").Handle)
	equal(t, plan.Destinations, []string{ben})
	equal(t, w.only(ana, "in:sent").Thread, question.Thread)
	answer := w.only(ben, "in:inbox")
	equal(t, []string{answer.Thread, answer.Subject, answer.Text, string(answer.Files[0].Data)}, []string{w.only(ben, "in:sent").Thread, "Re: Größe?", "This.", "A"})

	w.doAs(w.Call(ben), "reply", `{"id":%q,"body":"Thanks."}`, answer.ID)
	thanks := w.only(ana, "thanks")
	equal(t, []string{thanks.Thread, thanks.Subject}, []string{question.Thread, "Re: Größe?"})
	equal(t, thanks.Header.Get("References"), question.Header.Get("Message-ID")+" "+answer.Header.Get("Message-ID"))
}

func TestReplyRecipients(t *testing.T) {
	const help = "help@team.example"
	for name, test := range map[string]struct {
		mail         seed
		all          bool
		from, to, cc string
	}{
		"sender":    {seed{From: ben, To: []string{ana, cem}}, false, ana, ben, ""},
		"all":       {seed{From: ben, To: []string{"ANA@team.example", cem}, Cc: []string{ben, help, "d@x.example"}}, true, ana, ben, cem + " d@x.example"},
		"reply-to":  {seed{From: ben, ReplyTo: eve, Cc: []string{cem}}, true, ana, eve, cem},
		"own mail":  {seed{To: []string{ben}, Cc: []string{cem}, Bcc: []string{eve}}, true, ana, ben, cem},
		"own note":  {seed{To: []string{ana}}, true, ana, ana, ""},
		"alias":     {seed{From: ben, To: []string{help}}, true, help, ben, ""},
		"bad names": {seed{From: ben, Header: mail.Header{"From": {"Ott, Ben [Sales] <" + ben + ">"}, "To": {"undisclosed-recipients:;"}}}, true, ana, ben, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.mail.AddAlias(ana, help)
			test.mail.Subject, test.mail.Text = "x", "x"
			plan, _ := w.do("reply", `{"id":%q,"body":"Answer","all":%t}`, w.mail.Deliver(ana, test.mail), test.all)
			sent := w.only(ana, "answer")
			equal(t, []string{sent.From, strings.Join(sent.To, " "), strings.Join(sent.Cc, " ")}, []string{test.from, test.to, test.cc})
			equal(t, plan.Destinations, unique(slices.Concat(sent.To, sent.Cc, sent.Bcc)))
			equal(t, cmp.Or(detail(plan, "From"), ana), test.from)
			equal(t, detail(plan, "Note") != "", test.mail.ReplyTo != "")
		})
	}
}

func TestAHostileOriginalAddsNoHeaderToTheReply(t *testing.T) {
	w := newWorld(t)
	id := w.mail.DeliverRaw(ana, "From: =?utf-8?q?B=0D=0AX=3A_y?= <"+ben+">\nSubject: =?utf-8?q?Hi=0D=0ABcc:_eve@evil.example?=\nMessage-ID: <1@x> Bcc: eve\n"+
		"References:"+strings.Repeat(" <"+strings.Repeat("a", 2000)+"@x>\n", 3)+"\nx")
	w.do("reply", `{"id":%q,"body":"x"}`, id)
	equal(t, w.mail.Outward(), []string{`gmail: ana@team.example sent "Re: Hi Bcc: eve@evil.example" to ben@client.example`})
	equal(t, w.only(ben, "").Header.Get("References"), "<1@x>")

	w.refuses("no address to reply to", "reply", `{"id":%q,"body":"x"}`, w.mail.DeliverRaw(ana, "From: Mailer Daemon\n\nx"))
	w.refuses("is a draft", "reply", `{"id":%q,"body":"x"}`, w.mail.SaveDraft(ana, seed{To: []string{ben}, Text: "x"}))
	w.refuses("empty", "reply", `{"id":%q,"body":""}`, id)
}

func TestForwardCarriesAttachmentsAndHidesBcc(t *testing.T) {
	w := newWorld(t)
	invoice := emulator.File{Name: "Rechnung März.pdf", MIME: "application/pdf", Data: []byte("%PDF\x00\xff")}
	id := w.mail.Deliver(ana, seed{
		To: []string{ben}, Bcc: []string{"secret@team.example"}, Subject: "Invoice", Text: "Please pay.", Files: []emulator.File{invoice},
		Date: time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC),
	})
	plan, _ := w.do("forward", `{"id":%q,"to":[%q],"body":"FYI"}`, id, cem)
	got := w.only(cem, "")
	equal(t, got.Text, "FYI\n\n---------- Forwarded message ----------\nFrom: <ana@team.example>\nDate: Mon 5 Jan 2026 10:00 CET\nSubject: Invoice\nTo: <ben@client.example>\n\nPlease pay.")
	equal(t, []string{got.Subject, detail(plan, "Body")}, []string{"Fwd: Invoice", got.Text})
	equal(t, got.Files, []emulator.File{invoice})
	equal(t, plan.Files, []skills.File{{Name: invoice.Name, MIME: invoice.MIME, Size: 6, SHA256: fmt.Sprintf("%x", sha256.Sum256(invoice.Data))}})
	equal(t, plan.Destinations, []string{cem})
}

func TestForwardKeepsFormattingAndPictures(t *testing.T) {
	w := newWorld(t)
	id := w.mail.DeliverRaw(ana, "From: "+ben+"\nContent-Type: multipart/related; boundary=r\n\n--r\nContent-Type: multipart/alternative; boundary=a\n\n"+
		"--a\n\nNothing much\n--a\nContent-Type: text/html\n\n<p>The <b>secret</b></p><img src=\"cid:logo\">\n--a--\n"+
		"--r\nContent-Type: image/png; name=logo.png\nContent-ID: <logo>\n\nPNG\n--r--\n")
	plan, _ := w.do("forward", `{"id":%q,"to":[%q],"body":"<img src=x>"}`, id, cem)
	got := w.only(cem, "")
	contains(t, got.HTML, "&lt;img src=x&gt;", "<b>secret</b>")
	contains(t, got.Header.Get("Content-Type"), "multipart/related")
	contains(t, detail(plan, "Body"), "secret")
	equal(t, []string{detail(plan, "Body"), detail(plan, "HTML version"), string(got.Files[0].Data)}, []string{got.Text, "", "PNG"})
}

func TestAnAttachedTextFileKeepsItsBytes(t *testing.T) {
	w := newWorld(t)
	id := w.mail.DeliverRaw(ana, "From: "+ben+"\nContent-Type: text/csv; charset=iso-8859-1; name=a.csv\nContent-Transfer-Encoding: base64\n\nQ2Fm6Qo=\n")
	w.do("forward", `{"id":%q,"to":[%q]}`, id, cem)
	equal(t, w.only(cem, "").Files, []emulator.File{{Name: "a.csv", MIME: "text/csv", Data: []byte("Caf\xe9\n")}})
}

func BenchmarkWriteLargestLetter(b *testing.B) {
	content := strings.Repeat("x", maxAttached)
	l := &letter{files: []enclosure{{open: func(context.Context) (io.Reader, error) {
		return io.LimitReader(strings.NewReader(content), maxAttached), nil
	}}}}
	b.SetBytes(maxAttached)
	b.ReportAllocs()
	for b.Loop() {
		if err := l.writeTo(b.Context(), io.Discard, "key"); err != nil {
			b.Fatal(err)
		}
	}
}
