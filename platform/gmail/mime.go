package gmail

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/textproto"
	"slices"
	"strings"

	"errand/internal/text"
)

// keyHeader holds the key of the call that saved a draft, so that the draft can be found after a crash.
const keyHeader = "X-Errand-Key"

// An entity is a node of the MIME tree, written only when it is needed.
type entity struct {
	header textproto.MIMEHeader
	write  func(io.Writer) error
}

// writeTo writes the letter as RFC 5322. Gmail adds Date and Message-ID, and From where there is none.
func (l *letter) writeTo(ctx context.Context, out io.Writer, key string) error {
	root := l.tree(ctx)
	for name, list := range map[string]people{"From": l.from, "Reply-To": l.replyTo, "To": l.to, "Cc": l.cc, "Bcc": l.bcc} {
		var written []string
		for _, person := range list {
			if person.Name == "" {
				written = append(written, strings.Trim(person.String(), "<>"))
			} else {
				written = append(written, person.String())
			}
		}
		root.header.Set(name, strings.Join(written, ",\r\n "))
	}
	if len(l.references) > 0 {
		root.header.Set("In-Reply-To", l.references[len(l.references)-1])
		root.header.Set("References", strings.Join(l.references, "\r\n "))
	}
	root.header.Set("Subject", encodeSubject(l.subject))
	root.header.Set(keyHeader, key)

	buffered := bufio.NewWriterSize(out, 32<<10)
	fmt.Fprint(buffered, "MIME-Version: 1.0\r\n")
	for _, name := range slices.Sorted(maps.Keys(root.header)) {
		if value := root.header.Get(name); value != "" {
			fmt.Fprintf(buffered, "%s: %s\r\n", name, value)
		}
	}
	fmt.Fprint(buffered, "\r\n")
	if err := root.write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// encodeSubject also encodes ASCII that looks encoded, which would else reach the recipient as other words.
func encodeSubject(subject string) string {
	if len(subject) <= maxSubject && !strings.Contains(subject, "=?") && !strings.ContainsFunc(subject, func(r rune) bool { return r < ' ' || r > '~' }) {
		return subject
	}
	var words []string
	for subject != "" {
		piece := text.Head(subject, 39)
		words, subject = append(words, "=?utf-8?b?"+base64.StdEncoding.EncodeToString([]byte(piece))+"?="), subject[len(piece):]
	}
	return strings.Join(words, "\r\n ")
}

func (l *letter) tree(ctx context.Context) entity {
	words := []entity{textEntity(plainType, l.text)}
	if l.html != "" {
		words = append(words, textEntity(htmlType, l.html))
	}
	related, attached := []entity{group("alternative", words)}, []entity{}
	for _, file := range l.files {
		if file.contentID != "" && strings.Contains(l.html, "cid:"+strings.Trim(file.contentID, "<>")) {
			picture := fileEntity(ctx, file, "inline")
			picture.header.Set("Content-ID", file.contentID)
			related = append(related, picture)
		} else {
			attached = append(attached, fileEntity(ctx, file, "attachment"))
		}
	}
	return group("mixed", slices.Insert(attached, 0, group("related", related)))
}

func textEntity(mediaType, content string) entity {
	return entity{
		header: textproto.MIMEHeader{"Content-Type": {mediaType + "; charset=utf-8"}, "Content-Transfer-Encoding": {"quoted-printable"}},
		write: func(out io.Writer) error {
			return encode(quotedprintable.NewWriter(out), strings.NewReader(content))
		},
	}
}

func fileEntity(ctx context.Context, file enclosure, disposition string) entity {
	mediaType, _, _ := mime.ParseMediaType(text.Head(file.MIME, 200))
	// Types that contain other parts may not be sent as base64.
	if kind, _, whole := strings.Cut(mediaType, "/"); !whole || kind == "multipart" || kind == "message" {
		mediaType = "application/octet-stream"
	}
	return entity{
		header: textproto.MIMEHeader{
			"Content-Type":              {mediaType},
			"Content-Disposition":       {mime.FormatMediaType(disposition, map[string]string{"filename": file.Name})},
			"Content-Transfer-Encoding": {"base64"},
		},
		write: func(out io.Writer) error {
			content, err := file.open(ctx)
			if err != nil {
				return err
			}
			return encode(base64.NewEncoder(base64.StdEncoding, &lineBreaker{out: out}), content)
		},
	}
}

func encode(encoder io.WriteCloser, content io.Reader) error {
	if _, err := io.Copy(encoder, content); err != nil {
		return err
	}
	return encoder.Close()
}

// group wraps entities in a multipart, unless there is only one.
func group(kind string, children []entity) entity {
	if len(children) == 1 {
		return children[0]
	}
	boundary := text.RandomHex(32)
	return entity{
		header: textproto.MIMEHeader{"Content-Type": {"multipart/" + kind + "; boundary=" + boundary}},
		write: func(out io.Writer) error {
			parts := multipart.NewWriter(out)
			if err := parts.SetBoundary(boundary); err != nil {
				return err
			}
			for _, child := range children {
				part, err := parts.CreatePart(child.header)
				if err != nil {
					return err
				}
				if err := child.write(part); err != nil {
					return err
				}
			}
			return parts.Close()
		},
	}
}

// A lineBreaker ends a line after every 76 bytes.
type lineBreaker struct {
	out    io.Writer
	column int
	buffer bytes.Buffer
}

func (b *lineBreaker) Write(data []byte) (int, error) {
	const width = 76
	for rest := data; len(rest) > 0; {
		if b.column == width {
			b.buffer.WriteString("\r\n")
			b.column = 0
		}
		n := min(len(rest), width-b.column)
		b.buffer.Write(rest[:n])
		b.column, rest = b.column+n, rest[n:]
	}
	_, err := b.buffer.WriteTo(b.out)
	return len(data), err
}
