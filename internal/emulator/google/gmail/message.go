package gmail

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"html"
	"io"
	"maps"
	"mime/quotedprintable"
	"net/mail"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jhillyerd/enmime/v2"
	"golang.org/x/net/html/charset"
	api "google.golang.org/api/gmail/v1"

	"errand/internal/text"
)

// inlineLimit is the size past which even a text body needs a fetch of its own.
const inlineLimit = 256 << 10

type message struct {
	id, thread string
	draft      string // the id of the draft that holds it
	labels     []string
	historyID  uint64 // of its last change
	date       time.Time
	raw        []byte
	root       *enmime.Part // with each part's bytes in their own charset
}

func parse(raw []byte) (*message, error) {
	// Left to decode the parts, the parser would also convert the charset of attached text files.
	root, err := enmime.NewParser(enmime.RawContent(true)).ReadParts(bytes.NewReader(raw))
	if err != nil {
		return nil, invalid("Invalid message: %v", err)
	}
	m := &message{raw: raw, root: root}
	for _, p := range m.leaves() {
		switch content := bytes.NewReader(p.Content); strings.ToLower(p.Header.Get("Content-Transfer-Encoding")) {
		case "base64":
			p.Content, err = io.ReadAll(base64.NewDecoder(base64.StdEncoding, content))
		case "quoted-printable":
			p.Content, err = io.ReadAll(quotedprintable.NewReader(content))
		}
		if err != nil {
			return nil, invalid("Invalid message: %v", err)
		}
	}
	return m, nil
}

func (m *message) has(label string) bool { return slices.Contains(m.labels, label) }

func (m *message) header(name string) string {
	return enmime.DecodeRFC2047(strings.Join(m.root.Header.Values(name), ", "))
}

func (m *message) addresses(name string) (list []string, err error) {
	for _, value := range m.root.Header.Values(name) {
		if strings.TrimSpace(value) == "" {
			continue
		}
		parsed, err := mail.ParseAddressList(value)
		if err != nil {
			return nil, invalid("Invalid %s header", name)
		}
		for _, address := range parsed {
			list = append(list, strings.ToLower(address.Address))
		}
	}
	return list, nil
}

func (m *message) leaves() []*enmime.Part {
	return m.root.DepthMatchAll(func(p *enmime.Part) bool { return !strings.HasPrefix(p.ContentType, "multipart/") })
}

func mediaType(p *enmime.Part) string { return cmp.Or(p.ContentType, "text/plain") }

func isBody(p *enmime.Part) bool { return p.FileName == "" && strings.HasPrefix(mediaType(p), "text/") }

func (m *message) files() []*enmime.Part { return slices.DeleteFunc(m.leaves(), isBody) }

// body joins the parts of one type that are not attachments.
func (m *message) body(kind string) (body string) {
	for _, p := range m.leaves() {
		if isBody(p) && mediaType(p) == kind {
			body += string(asUTF8(p))
		}
	}
	return strings.ReplaceAll(body, "\r\n", "\n")
}

func asUTF8(p *enmime.Part) []byte {
	if encoding, _ := charset.Lookup(p.Charset); encoding != nil {
		if converted, err := encoding.NewDecoder().Bytes(p.Content); err == nil {
			return converted
		}
	}
	return p.Content
}

// words is the text that search and snippets use.
func (m *message) words() string {
	if plain := m.body("text/plain"); plain != "" {
		return plain
	}
	var words strings.Builder
	for piece := range strings.SplitSeq(m.body("text/html"), "<") {
		_, after, _ := strings.Cut(piece, ">")
		words.WriteString(after + " ")
	}
	return html.UnescapeString(words.String())
}

// stub is all that a change returns.
func (m *message) stub() *api.Message {
	return &api.Message{Id: m.id, ThreadId: m.thread, LabelIds: slices.Clone(m.labels)}
}

func (m *message) render(format string, metadataHeaders []string) *api.Message {
	out := m.stub()
	out.HistoryId, out.InternalDate, out.SizeEstimate = m.historyID, m.date.UnixMilli(), int64(len(m.raw))
	out.Snippet = html.EscapeString(text.Head(text.Line(text.Head(m.words(), 2000)), 200))
	switch format {
	case "minimal":
	case "raw":
		out.Raw = base64.URLEncoding.EncodeToString(m.raw)
	case "metadata":
		out.Payload = &api.MessagePart{MimeType: mediaType(m.root), Headers: headers(m.root, metadataHeaders)}
	default:
		out.Payload = m.payload(m.root, "")
	}
	return out
}

func headers(p *enmime.Part, only []string) (list []*api.MessagePartHeader) {
	for _, name := range slices.Sorted(maps.Keys(p.Header)) {
		if len(only) == 0 || slices.ContainsFunc(only, func(wanted string) bool { return strings.EqualFold(wanted, name) }) {
			for _, value := range p.Header[name] {
				list = append(list, &api.MessagePartHeader{Name: name, Value: value})
			}
		}
	}
	return list
}

// payload gives a body as UTF-8 under a header that keeps the old charset, as Gmail does.
func (m *message) payload(p *enmime.Part, id string) *api.MessagePart {
	out := &api.MessagePart{PartId: id, MimeType: mediaType(p), Filename: p.FileName, Headers: headers(p, nil), Body: &api.MessagePartBody{}}
	switch {
	case strings.HasPrefix(p.ContentType, "multipart/"):
		for child := p.FirstChild; child != nil; child = child.NextSibling {
			out.Parts = append(out.Parts, m.payload(child, strings.TrimPrefix(id+"."+strconv.Itoa(len(out.Parts)), ".")))
		}
	case len(p.Content) == 0:
	case isBody(p) && len(p.Content) <= inlineLimit:
		out.Body = partBody(asUTF8(p))
	default:
		out.Body = &api.MessagePartBody{AttachmentId: m.attachmentID(p), Size: int64(len(p.Content))}
	}
	return out
}

func (m *message) attachmentID(p *enmime.Part) string {
	return "ANGjdJ" + base64.RawURLEncoding.EncodeToString([]byte(m.id+"/"+p.PartID))
}

func partBody(data []byte) *api.MessagePartBody {
	return &api.MessagePartBody{Data: base64.URLEncoding.EncodeToString(data), Size: int64(len(data))}
}
