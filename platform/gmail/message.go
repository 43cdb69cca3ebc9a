package gmail

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	api "google.golang.org/api/gmail/v1"

	"errand/internal/htmltext"
	"errand/internal/text"
)

const (
	plainType = "text/plain"
	htmlType  = "text/html"
)

// A message is a mail, or the content of a draft.
type message struct {
	*api.Message
	draft string // the draft's id
}

func (m message) has(label string) bool { return slices.Contains(m.LabelIds, label) }

// values returns each occurrence of a header, undecoded.
func values(part *api.MessagePart, name string) (found []string) {
	if part == nil {
		return nil
	}
	for _, header := range part.Headers {
		if strings.EqualFold(header.Name, name) {
			found = append(found, header.Value)
		}
	}
	return found
}

func (m message) values(name string) []string { return values(m.Payload, name) }

func wordDecoder() *mime.WordDecoder { return &mime.WordDecoder{CharsetReader: charset.NewReaderLabel} }

// header returns a header as one line of text.
func (m message) header(name string) string {
	raw := strings.Join(m.values(name), ", ")
	decoded, _ := wordDecoder().DecodeHeader(raw) // empty if the charset is unknown
	return text.Line(cmp.Or(decoded, raw))
}

func titled(subject string) string { return cmp.Or(text.Clip(subject, 200), "(no subject)") }

func (m message) title() string { return titled(m.header("Subject")) }

func isBody(part *api.MessagePart) bool {
	disposition := strings.ToLower(strings.Join(values(part, "Content-Disposition"), ""))
	return (strings.EqualFold(part.MimeType, plainType) || strings.EqualFold(part.MimeType, htmlType)) &&
		part.Filename == "" && !strings.HasPrefix(disposition, "attachment")
}

func size(part *api.MessagePart) int64 { return cmp.Or(part.Body, &api.MessagePartBody{}).Size }

// attachments returns every part that is not the mail's own text.
func attachments(part *api.MessagePart) (found []*api.MessagePart) {
	switch {
	case part == nil || isBody(part):
		return nil
	case part.Filename != "" || len(part.Parts) == 0 && size(part) > 0:
		return []*api.MessagePart{part}
	}
	for _, child := range part.Parts {
		children := attachments(child)
		if strings.EqualFold(part.MimeType, "multipart/alternative") && len(child.Parts) == 0 && child.Filename == "" {
			continue // the same words in a third form, such as AMP or a calendar entry
		}
		found = append(found, children...)
	}
	return found
}

func fileName(part *api.MessagePart) string {
	return cmp.Or(text.Clip(text.Line(part.Filename), 200), strings.TrimSuffix("attachment-"+part.PartId, "-"))
}

// data returns a part's bytes, fetching them where Gmail has left them out.
func (box *mailbox) data(ctx context.Context, m message, part *api.MessagePart) (data []byte, err error) {
	body := cmp.Or(part.Body, &api.MessagePartBody{})
	if body.AttachmentId != "" {
		if body, err = box.users.Messages.Attachments.Get(me, m.Id, body.AttachmentId).Context(ctx).Do(); err != nil {
			return nil, err
		}
	}
	return base64.RawURLEncoding.DecodeString(strings.TrimRight(body.Data, "="))
}

// A body is a mail's words. html is empty unless some part of the mail is HTML.
type body struct{ text, html string }

// body reads the text parts in order. Of alternatives it takes the plain one as text, if that says anything.
func (box *mailbox) body(ctx context.Context, m message) (body, error) {
	return box.bodyOf(ctx, m, cmp.Or(m.Payload, &api.MessagePart{}))
}

func (box *mailbox) bodyOf(ctx context.Context, m message, part *api.MessagePart) (whole body, err error) {
	if isBody(part) {
		return box.leaf(ctx, m, part)
	}
	if part.Filename != "" {
		return body{}, nil
	}
	var texts, pages []string
	var hasHTML bool
	for _, child := range part.Parts {
		piece, err := box.bodyOf(ctx, m, child)
		if err != nil {
			return body{}, err
		}
		if piece == (body{}) {
			continue
		}
		whole = body{text: cmp.Or(whole.text, piece.text), html: cmp.Or(piece.html, whole.html)}
		texts, pages, hasHTML = append(texts, piece.text), append(pages, cmp.Or(piece.html, asHTML(piece.text))), hasHTML || piece.html != ""
	}
	if strings.EqualFold(part.MimeType, "multipart/alternative") {
		return whole, nil
	}
	if whole.text = strings.Join(texts, "\n\n"); hasHTML {
		whole.html = strings.Join(pages, "\n")
	}
	return whole, nil
}

func (box *mailbox) leaf(ctx context.Context, m message, part *api.MessagePart) (body, error) {
	data, err := box.data(ctx, m, part)
	if err != nil {
		return body{}, err
	}
	// Gmail converts most text to UTF-8 but leaves the old charset in the header.
	if !utf8.Valid(data) {
		encoding, _, _ := charset.DetermineEncoding(data, strings.Join(values(part, "Content-Type"), ""))
		if data, err = encoding.NewDecoder().Bytes(data); err != nil {
			return body{}, fmt.Errorf("decode the mail's text: %w", err)
		}
	}
	content := unixLines(string(data))
	if strings.TrimSpace(content) == "" {
		return body{}, nil
	}
	if !strings.EqualFold(part.MimeType, htmlType) {
		return body{text: strings.TrimRight(content, " \t\n")}, nil
	}
	// HTML that cannot be converted must not hide the rest of the mail or its thread.
	markdown, err := htmltext.Markdown(content)
	if err != nil {
		markdown = fmt.Sprintf("[The HTML of this mail cannot be shown: %v]", err)
	}
	return body{text: markdown, html: content}, nil
}

func unixLines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}
