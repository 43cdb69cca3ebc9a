package gmail

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	api "google.golang.org/api/gmail/v1"

	"errand/internal/emulator/google"
)

const (
	maxUpload     = 35 << 20
	maxLine       = 998
	maxRecipients = 500
)

var subjectPrefixes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(\s*(re|fwd?|aw|wg):)*\s*`) })

// decodeBeside reads the JSON of a request that may hold an upload alone.
func decodeBeside(r *google.Request, into any) error {
	if len(r.Body) == 0 {
		return nil
	}
	return r.Decode(into)
}

// submitted reads the mail in a request, from its upload or from raw.
func (s *Server) submitted(box *mailbox, r *google.Request, in *api.Message) (*message, error) {
	if in == nil {
		in = &api.Message{}
	}
	raw := r.Media
	if len(raw) == 0 {
		var err error
		if raw, err = base64.RawURLEncoding.DecodeString(strings.TrimRight(in.Raw, "=")); err != nil || len(raw) == 0 {
			return nil, invalid("'raw' RFC822 payload message string or uploading message via /upload/* URL required")
		}
	} else if !strings.HasPrefix(r.MediaType, "message/") {
		return nil, invalid("Media type '%s' is not supported.", r.MediaType)
	}
	if len(raw) > maxUpload {
		return nil, &google.Error{Status: http.StatusRequestEntityTooLarge, Reason: "uploadTooLarge", Message: "Request Entity Too Large"}
	}
	s.checkForm(raw)
	m, err := parse(raw)
	if err != nil {
		return nil, err
	}
	if _, err := m.recipients(); err != nil {
		return nil, err
	}
	if in.ThreadId == "" {
		return m, nil
	}
	if _, err := box.one(func(other *message) bool { return other.thread == in.ThreadId }); err != nil {
		return nil, err
	}
	if m.header("In-Reply-To") != "" && m.header("References") != "" && box.threadOf(m) == in.ThreadId {
		m.thread = in.ThreadId
	}
	return m, nil
}

// checkForm reports what Gmail would take but a recipient's program may garble.
func (s *Server) checkForm(raw []byte) {
	head, _, _ := bytes.Cut(raw, []byte("\r\n\r\n"))
	if bytes.ContainsFunc(head, func(r rune) bool { return r > '~' }) {
		s.core.Violate("gmail: a header is not ASCII")
	}
	for line := range bytes.SplitSeq(raw, []byte("\r\n")) {
		if len(line) > maxLine || bytes.ContainsAny(line, "\r\n\x00") {
			s.core.Violate("gmail: a line is over %d bytes or holds a bare CR, LF or NUL: %.60q", maxLine, line)
			return
		}
	}
}

// threadOf finds the thread of a message that m refers to and whose subject it shares.
func (b *mailbox) threadOf(m *message) string {
	subject := func(m *message) string {
		return subjectPrefixes().ReplaceAllString(strings.TrimSpace(m.header("Subject")), "")
	}
	references := strings.Fields(m.header("In-Reply-To") + " " + m.header("References"))
	parent, err := b.one(func(other *message) bool {
		return slices.Contains(references, other.header("Message-ID")) && subject(other) == subject(m)
	})
	if err != nil {
		return ""
	}
	return parent.thread
}

func (m *message) recipients() (all []string, err error) {
	for _, name := range []string{"To", "Cc", "Bcc"} {
		list, err := m.addresses(name)
		if err != nil {
			return nil, err
		}
		all = append(all, list...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func (s *Server) sendMessage(box *mailbox, r *google.Request) (any, error) {
	var in api.Message
	if err := decodeBeside(r, &in); err != nil {
		return nil, err
	}
	m, err := s.submitted(box, r, &in)
	if err != nil {
		return nil, err
	}
	return s.send(box, m)
}

// send replaces the Message-ID and drops X- headers, as Gmail may, and allows only the account's own From.
func (s *Server) send(box *mailbox, m *message) (*api.Message, error) {
	recipients, err := m.recipients()
	switch {
	case err != nil:
		return nil, err
	case len(recipients) == 0:
		return nil, invalid("Recipient address required")
	case len(recipients) > maxRecipients:
		return nil, invalid("Too many recipients")
	}
	from := box.owner
	if claimed, _ := m.addresses("From"); len(claimed) == 1 && (claimed[0] == from || slices.Contains(box.aliases, claimed[0])) {
		from = m.root.Header.Get("From")
	}
	stamp := fmt.Sprintf("From: %s\r\nDate: %s\r\nMessage-ID: <CA%d@mail.gmail.com>\r\n", from, time.Now().Format(time.RFC1123Z), s.next())
	sent, err := parse(slices.Concat([]byte(stamp), without(m.raw, "from:", "date:", "message-id:", "x-")))
	if err != nil {
		return nil, err
	}
	sent.thread = m.thread
	s.file(box, sent, "SENT")
	s.record("%s sent %q to %s", box.owner, sent.header("Subject"), strings.Join(recipients, ", "))
	received, err := parse(without(sent.raw, "bcc:"))
	if err != nil {
		return nil, err
	}
	for _, address := range recipients {
		if address == box.owner {
			sent.labels = append(sent.labels, "INBOX", "UNREAD")
			continue
		}
		theirs, arrived := s.mailbox(address), *received
		arrived.thread = theirs.threadOf(&arrived)
		s.file(theirs, &arrived, "INBOX", "UNREAD")
	}
	return sent.stub(), nil
}

// without removes the headers that start with one of these lower-case prefixes.
func without(raw []byte, prefixes ...string) []byte {
	var kept []byte
	dropping, rest := false, raw
	for line := range bytes.Lines(raw) {
		if len(bytes.TrimRight(line, "\r\n")) == 0 {
			break
		}
		if line[0] != ' ' && line[0] != '\t' {
			dropping = slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToLower(string(line)), prefix) })
		}
		if rest = rest[len(line):]; !dropping {
			kept = append(kept, line...)
		}
	}
	return append(kept, rest...)
}
