package openapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/textproto"
	"slices"
	"strings"
	"sync"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/foreign"
)

// A format is a way to encode a body. Where an operation takes several, the lowest is used.
type format int

const (
	asJSONBody format = iota
	asForm
	asMultipart
	asText
	asFile
)

func formatOf(contentType string) format {
	base, _, _ := mime.ParseMediaType(contentType)
	switch {
	case base == "application/json", strings.HasSuffix(base, "+json"):
		return asJSONBody
	case base == "application/x-www-form-urlencoded":
		return asForm
	case base == "multipart/form-data":
		return asMultipart
	case strings.HasPrefix(base, "text/"), strings.HasSuffix(base, "xml") && !strings.HasPrefix(base, "image/"),
		strings.HasSuffix(base, "yaml"), base == "application/x-ndjson":
		return asText
	}
	return asFile
}

type body struct {
	Description string           `json:"description"`
	Required    bool             `json:"required"`
	Content     map[string]media `json:"content"`

	media
	contentType string
	format      format
	fileFields  func() []string
}

// declareBody returns nil for an operation without one.
func declareBody(d *document, data json.RawMessage) (*body, error) {
	b, err := resolve[body](d, data)
	if err != nil || len(b.Content) == 0 {
		return nil, err
	}
	b.contentType = slices.MinFunc(slices.Collect(maps.Keys(b.Content)), func(x, y string) int {
		return cmp.Or(cmp.Compare(formatOf(x), formatOf(y)), len(x)-len(y), strings.Compare(x, y))
	})
	b.media, b.format = b.Content[b.contentType], formatOf(b.contentType)
	// Generators write these two for JSON.
	if b.contentType == "application/*+json" || b.contentType == "*/*" && b.Schema != nil && b.Schema.Format != "binary" {
		b.contentType, b.format = "application/json", asJSONBody
	}
	b.fileFields = sync.OnceValue(func() []string { return d.refs.FileFields(b.Schema) })
	return &b, nil
}

func (b *body) schema() *foreign.Source {
	const byHandle = "a file's handle"
	switch b.format {
	case asJSONBody:
		return b.Schema
	case asText:
		return &foreign.Source{Type: foreign.Types{"string"}, Format: b.contentType}
	case asFile:
		return &foreign.Source{Type: foreign.Types{"string"}, Format: byHandle}
	}
	fields := &foreign.Source{Properties: map[string]*foreign.Source{}, AllOf: []*foreign.Source{b.Schema}}
	if b.format == asMultipart {
		for _, name := range b.fileFields() {
			fields.Properties[name] = &foreign.Source{Format: byHandle}
		}
	}
	return fields
}

// A payload is an encoded body, and how a plan shows it.
type payload struct {
	contentType string
	content     []byte
	shown       []skills.Detail
	files       []skills.File
}

func (b *body) encode(ctx context.Context, call *skills.Call, data json.RawMessage) (payload, error) {
	var content string
	switch b.format {
	case asMultipart:
		return b.multipart(ctx, call, fieldsOf(data))
	case asFile:
		return b.file(ctx, call, scalar(data))
	case asForm:
		content = b.form(fieldsOf(data))
	case asText:
		content = scalar(data)
	case asJSONBody:
		content = compact(data)
	}
	return payload{contentType: b.contentType, content: []byte(content), shown: []skills.Detail{{Label: "Body", Value: content}}}, nil
}

func (b *body) form(fields arguments) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := parameter{Name: name, Style: b.Encoding[name].Style, Explode: b.Encoding[name].Explode}
		if fields[name][0] == '{' && field.Style == "" && field.Explode == nil {
			field.Content = b.Content // without a style, an object goes as JSON
		}
		pairs = append(pairs, field.pairs(fields[name])...)
	}
	return strings.Join(pairs, "&")
}

func (b *body) file(ctx context.Context, call *skills.Call, handle string) (payload, error) {
	file, reader, err := call.Files.Open(ctx, handle)
	if err != nil {
		return payload{}, err
	}
	p := payload{contentType: b.contentType, files: []skills.File{file}, shown: []skills.Detail{{Label: "Body", Value: "the file " + file.Name}}}
	if _, listed := b.Content[file.MIME]; listed || strings.Contains(b.contentType, "*") {
		p.contentType = file.MIME
	}
	p.content, err = io.ReadAll(reader)
	return p, err
}

func (b *body) multipart(ctx context.Context, call *skills.Call, fields arguments) (payload, error) {
	var out bytes.Buffer
	writer := multipart.NewWriter(&out)
	p := payload{contentType: writer.FormDataContentType()}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if name != text.Line(name) {
			return p, &skills.Problem{What: "A field's name holds a line break or a control character.", Fix: "Use the names in the schema."}
		}
		items := []json.RawMessage{fields[name]}
		if fields[name][0] == '[' {
			items = foreign.Loosely[[]json.RawMessage](fields[name])
		}
		for _, item := range items {
			if err := p.addPart(ctx, call, writer, name, item, slices.Contains(b.fileFields(), name)); err != nil {
				return p, err
			}
		}
	}
	err := writer.Close()
	p.content = out.Bytes()
	return p, err
}

func (p *payload) addPart(ctx context.Context, call *skills.Call, writer *multipart.Writer, name string, item json.RawMessage, isFile bool) error {
	shown := scalar(item)
	content := io.Reader(strings.NewReader(shown))
	header := textproto.MIMEHeader{"Content-Disposition": {`form-data; name="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`}}
	if isFile {
		file, reader, err := call.Files.Open(ctx, shown)
		if err != nil {
			return err
		}
		header.Set("Content-Disposition", multipart.FileContentDisposition(name, text.Line(file.Name)))
		header.Set("Content-Type", cmp.Or(text.Line(file.MIME), "application/octet-stream"))
		p.files, content, shown = append(p.files, file), reader, "the file "+file.Name
	} else if item[0] == '{' {
		header.Set("Content-Type", "application/json")
	}
	p.shown = append(p.shown, skills.Detail{Label: "Field", Value: name + ": " + shown})
	part, err := writer.CreatePart(header)
	if err == nil {
		_, err = io.Copy(part, content)
	}
	return err
}
