package gmail

import (
	"bytes"
	"cmp"
	"fmt"
	"mime"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/jhillyerd/enmime/v2"

	"errand/internal/emulator"
)

// A Mail is a message in plain form, for seeding a mailbox and for reading one.
type Mail struct {
	ID, Thread, Draft string // set by the server
	Header            mail.Header

	From        string   // "Ana <ana@example.com>" will do; read back, it is the bare address
	To, Cc, Bcc []string // the same
	ReplyTo     string
	Subject     string
	Text, HTML  string
	Files       []emulator.File
	Labels      []string // names
	Date        time.Time
	Answers     string // for seeding: the ID of the mail that this one replies to
}

// Deliver puts a mail into a mailbox and returns its id. By default it is to that address, dated now,
// and unread in the inbox; one without a From is the mailbox's own sent mail. It panics on a malformed mail.
func (s *Server) Deliver(address string, in Mail) (id string) {
	s.core.Locked(func() {
		box := s.mailbox(address)
		if in.From == "" {
			in.Labels = slices.Concat([]string{"SENT"}, in.Labels)
		} else if in.To == nil {
			in.To = []string{address}
		}
		id = s.receive(box, s.compose(box, in), in.Date, in.Labels)
	})
	return id
}

// DeliverRaw puts a mail into an inbox byte for byte, and returns its id.
func (s *Server) DeliverRaw(address, raw string) (id string) {
	s.core.Locked(func() { id = s.receive(s.mailbox(address), []byte(raw), time.Time{}, nil) })
	return id
}

// SaveDraft saves a draft as its owner would in Gmail, over in.Draft if that is set, and returns the draft's id.
func (s *Server) SaveDraft(address string, in Mail) (id string) {
	s.core.Locked(func() {
		box := s.mailbox(address)
		if old, err := box.draft(in.Draft); err == nil {
			box.remove(old)
		}
		m := must(parse(s.compose(box, in)))
		m.thread = box.threadOf(m)
		id = s.fileDraft(box, m, in.Draft).Id
	})
	return id
}

// DiscardDraft deletes a draft as its owner would in Gmail.
func (s *Server) DiscardDraft(address, id string) {
	s.core.Locked(func() { s.mailbox(address).remove(must(s.mailbox(address).draft(id))) })
}

// AddAlias lets a mailbox send as another address.
func (s *Server) AddAlias(address, alias string) {
	s.core.Locked(func() { s.mailbox(address).aliases = append(s.mailbox(address).aliases, strings.ToLower(alias)) })
}

// Mails returns what a search such as "in:sent" or "in:drafts" finds in a mailbox, trash included, oldest first.
func (s *Server) Mails(address, query string) (found []Mail) {
	s.core.Locked(func() {
		box := s.mailbox(address)
		for _, m := range box.where(box.search(query)) {
			found = append(found, box.plain(m))
		}
	})
	return found
}

// Outward returns a line for each mail sent, each mail moved to trash or spam, and each draft deleted.
func (s *Server) Outward() (lines []string) {
	s.core.Locked(func() { lines = slices.Clone(s.outward) })
	return lines
}

func (s *Server) receive(box *mailbox, raw []byte, date time.Time, names []string) string {
	if names == nil {
		names = []string{"INBOX", "UNREAD"}
	}
	var labels []string
	for _, name := range names {
		label := box.named(name)
		if label == nil {
			label = box.addLabel(name)
		}
		labels = append(labels, label.Id)
	}
	m := must(parse(raw))
	m.thread, m.date = box.threadOf(m), date
	return s.file(box, m, labels...).id
}

func (s *Server) compose(box *mailbox, in Mail) []byte {
	from := must(mail.ParseAddress(cmp.Or(in.From, box.owner)))
	// The builder insists on a recipient and leaves Bcc out, so the address headers are set afterwards.
	builder := enmime.Builder().From(from.Name, from.Address).BCC("", from.Address).Date(cmp.Or(in.Date, time.Now())).
		Header("Message-ID", fmt.Sprintf("<%d@seed.example>", s.next()))
	if in.Text != "" {
		builder = builder.Text([]byte(in.Text))
	}
	if in.HTML != "" {
		builder = builder.HTML([]byte(in.HTML))
	}
	for _, file := range in.Files {
		builder = builder.AddAttachment(file.Data, cmp.Or(file.MIME, "application/octet-stream"), file.Name)
	}
	if in.Answers != "" {
		parent := must(box.message(in.Answers))
		builder = builder.Header("In-Reply-To", parent.header("Message-ID")).
			Header("References", strings.TrimSpace(parent.header("References")+" "+parent.header("Message-ID")))
	}
	root := must(builder.Build())
	root.Header.Set("Subject", mime.QEncoding.Encode("utf-8", in.Subject))
	for name, list := range map[string][]string{"To": in.To, "Cc": in.Cc, "Bcc": in.Bcc, "Reply-To": {in.ReplyTo}} {
		if joined := strings.Join(list, ", "); joined != "" {
			var written []string
			for _, address := range must(mail.ParseAddressList(joined)) {
				written = append(written, address.String())
			}
			root.Header.Set(name, strings.Join(written, ", "))
		}
	}
	for name, values := range in.Header {
		root.Header[name] = values
	}
	var raw bytes.Buffer
	return must(&raw, root.Encode(&raw)).Bytes()
}

func (b *mailbox) plain(m *message) Mail {
	addresses := func(name string) []string {
		list, _ := m.addresses(name) // a seeded mail may be malformed on purpose
		return list
	}
	out := Mail{
		ID: m.id, Thread: m.thread, Draft: m.draft, Header: mail.Header(m.root.Header), Date: m.date,
		From: strings.Join(addresses("From"), ", "), ReplyTo: strings.Join(addresses("Reply-To"), ", "),
		To: addresses("To"), Cc: addresses("Cc"), Bcc: addresses("Bcc"),
		Subject: m.header("Subject"), Text: m.body("text/plain"), HTML: m.body("text/html"),
	}
	for _, p := range m.files() {
		out.Files = append(out.Files, emulator.File{Name: p.FileName, MIME: p.ContentType, Data: p.Content})
	}
	for _, id := range m.labels {
		out.Labels = append(out.Labels, b.label(id).Name)
	}
	return out
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
