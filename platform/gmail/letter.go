package gmail

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/dustin/go-humanize"
	api "google.golang.org/api/gmail/v1"

	"errand/internal/htmltext"
	"errand/skills"
)

const (
	maxSubject    = 900
	maxBody       = 200_000
	maxAttached   = 25_000_000
	maxFiles      = 100
	maxReferences = 20
)

var messageIDs = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[!-;=?-~]{1,900}>`) })

// A letter is a mail that is to be sent or saved.
type letter struct {
	from, replyTo people // both empty for the account's own address
	to, cc, bcc   people
	subject       string
	body
	files []enclosure

	thread     string
	references []string // Message-IDs; the last is the mail that this one answers
}

// An enclosure is an attachment of a letter. One from another mail has no handle.
type enclosure struct {
	skills.File
	contentID string // for a picture that the HTML shows
	open      func(context.Context) (io.Reader, error)
}

// An edit is what the model adds to a letter.
type edit struct {
	to, cc, bcc   []string
	subject, text string
	files         []string
}

// apply adds an edit to a letter and checks the whole.
func (box *mailbox) apply(ctx context.Context, l *letter, e edit) error {
	switch {
	case strings.ContainsFunc(e.subject, unicode.IsControl) || len(e.subject) > maxSubject:
		return &skills.Problem{What: fmt.Sprintf("A subject must be one line of at most %d bytes.", maxSubject), Fix: "Put the rest in the body."}
	case len(e.text) > maxBody:
		return &skills.Problem{What: "The body is over " + humanize.Bytes(maxBody) + ".", Fix: "Attach long text as a file."}
	case len(e.files)+len(l.files) > maxFiles:
		return &skills.Problem{What: fmt.Sprintf("A mail takes at most %d files.", maxFiles), Fix: "Share them through Drive."}
	}
	if subject := strings.TrimSpace(e.subject); subject != "" {
		l.subject = subject
	}
	if e.text != "" {
		l.body = body{text: unixLines(e.text)}
	}
	if err := box.address(l, e); err != nil {
		return err
	}
	for _, handle := range e.files {
		file, _, err := box.call.Files.Open(ctx, handle)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(l.files, func(had enclosure) bool { return had.Name == file.Name && had.SHA256 == file.SHA256 }) {
			continue
		}
		l.files = append(l.files, enclosure{File: file, open: func(ctx context.Context) (io.Reader, error) {
			_, content, err := box.call.Files.Open(ctx, handle)
			return content, err
		}})
	}
	return checkSize(l.files, func(file enclosure) int64 { return file.Size })
}

// address adds the edit's recipients, and leaves each person in the first field that names them.
func (box *mailbox) address(l *letter, e edit) error {
	var seen people
	for _, field := range []struct {
		list  *people
		added []string
	}{{&l.to, e.to}, {&l.cc, e.cc}, {&l.bcc, e.bcc}} {
		added, err := box.recipients(field.added)
		if err != nil {
			return err
		}
		all := slices.Concat(*field.list, added)
		*field.list = nil
		for _, person := range all {
			if person, err = tidy(person); err != nil {
				return err
			}
			if !seen.has(person) {
				seen, *field.list = append(seen, person), append(*field.list, person)
			}
			if len(seen) > maxRecipients {
				return &skills.Problem{What: fmt.Sprintf("A mail goes to at most %d people.", maxRecipients), Fix: "Write to fewer, or to a group's address."}
			}
		}
	}
	return nil
}

func checkSize[T any](files []T, size func(T) int64) error {
	var total uint64
	for _, file := range files {
		total += uint64(size(file))
	}
	if total > maxAttached {
		return &skills.Problem{
			What: fmt.Sprintf("The attachments come to %s, and Gmail's limit is %s.", humanize.Bytes(total), humanize.Bytes(maxAttached)),
			Fix:  "Share them through Drive and send the link.",
		}
	}
	return nil
}

// enclosures fetches a mail's attachments.
func (box *mailbox) enclosures(ctx context.Context, m message) ([]enclosure, error) {
	parts := attachments(m.Payload)
	if err := checkSize(parts, size); err != nil {
		return nil, err
	}
	return each(ctx, parts, func(ctx context.Context, part *api.MessagePart) (enclosure, error) {
		data, err := box.data(ctx, m, part)
		hash := sha256.Sum256(data)
		return enclosure{
			File:      skills.File{Name: fileName(part), MIME: part.MimeType, Size: int64(len(data)), SHA256: hex.EncodeToString(hash[:])},
			contentID: messageIDs().FindString(strings.Join(values(part, "Content-ID"), "")),
			open:      func(context.Context) (io.Reader, error) { return bytes.NewReader(data), nil },
		}, err
	})
}

// follow puts a letter into the thread of m, after the mails that these headers name.
func (l *letter) follow(m message, headers ...string) {
	l.thread = m.ThreadId
	for _, header := range headers {
		for _, id := range messageIDs().FindAllString(strings.Join(m.values(header), " "), -1) {
			// Only the root and the latest matter.
			if len(l.references) == maxReferences {
				l.references = slices.Delete(l.references, 1, 2)
			}
			l.references = append(slices.DeleteFunc(l.references, func(had string) bool { return had == id }), id)
		}
	}
}

func (l *letter) everyone() people { return slices.Concat(l.to, l.cc, l.bcc) }

// label names a letter in a receipt, with every recipient.
func (l *letter) label() string {
	label := `"` + titled(l.subject) + `"`
	for i, list := range []people{l.to, l.cc, l.bcc} {
		if len(list) > 0 {
			label += []string{" to ", ", cc ", ", bcc "}[i] + strings.Join(list.addresses(), ", ")
		}
	}
	if len(l.files) > 0 {
		label += ", with " + count(len(l.files), "attachment")
	}
	return label
}

// plan shows all that a letter holds. The gate names the account.
func (l *letter) plan(summary string, notes ...skills.Detail) skills.Plan {
	details := slices.Concat([]skills.Detail{
		{Label: "From", Value: l.from.String()}, {Label: "Reply-To", Value: l.replyTo.String()},
		{Label: "To", Value: l.to.String()}, {Label: "Cc", Value: l.cc.String()}, {Label: "Bcc", Value: l.bcc.String()},
	}, notes, []skills.Detail{
		{Label: "Subject", Value: l.subject}, {Label: "Body", Value: l.text}, {Label: "HTML version", Value: l.otherWords()},
	})
	plan := skills.Plan{Summary: summary, Details: filled(details)}
	for _, file := range l.files {
		plan.Files = append(plan.Files, file.File)
	}
	return plan
}

func filled(details []skills.Detail) []skills.Detail {
	return slices.DeleteFunc(details, func(detail skills.Detail) bool { return detail.Value == "" })
}

// shown is what a reader of the HTML sees, or the text if there is no HTML.
func (b body) shown() string {
	if b.html == "" {
		return b.text
	}
	markdown, err := htmltext.Markdown(b.html)
	if err != nil {
		return b.html
	}
	return markdown
}

// otherWords is what the HTML says, if the text does not say the same.
func (b body) otherWords() string {
	if shown := b.shown(); letters(shown) != letters(b.text) {
		return shown
	}
	return ""
}

// letters keeps what survives formatting and re-wrapping.
func letters(s string) string { return strings.Join(strings.FieldsFunc(s, separates), "") }

func separates(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func asHTML(plain string) string {
	return "<div>" + strings.ReplaceAll(html.EscapeString(plain), "\n", "<br>\n") + "</div>"
}
