package extract

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strconv"
	"strings"
)

// maxIndexPart bounds the parts that are held whole: styles and relationships.
const maxIndexPart = 20 << 20

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

type wordValue struct {
	Value string `xml:"val,attr"`
}

type wordStyle struct {
	ID      string    `xml:"styleId,attr"`
	Name    wordValue `xml:"name"`
	BasedOn wordValue `xml:"basedOn"`
	Outline wordValue `xml:"pPr>outlineLvl"`
}

// A wordFile is a .docx: a zip of XML parts that point to each other.
type wordFile struct {
	*zip.Reader
	styles map[string]wordStyle
}

func readWord(ctx context.Context, data []byte, emit emitter) error {
	file, err := openWord(data)
	if err != nil {
		return err
	}
	roots, err := file.related("", "officeDocument")
	if err != nil {
		return err
	}
	if len(roots) == 0 {
		return errCorrupt
	}
	if err := file.loadStyles(roots[0]); err != nil {
		return err
	}
	out := &outline{emit: emit}
	if err := file.readPart(ctx, roots[0], out); err != nil {
		return err
	}
	for _, kind := range []string{"footnotes", "endnotes", "header", "footer"} {
		parts, err := file.related(roots[0], kind)
		if err != nil {
			return err
		}
		out.path = []heading{{title: strings.ToUpper(kind[:1]) + kind[1:]}}
		for _, part := range parts {
			if err := file.readPart(ctx, part, out); err != nil {
				return err
			}
		}
	}
	return nil
}

func openWord(data []byte) (*wordFile, error) {
	if bytes.HasPrefix(data, []byte(oleMagic)) {
		// The container names its streams in UTF-16.
		if bytes.Contains(data, []byte(strings.Join(strings.Split("EncryptedPackage", ""), "\x00"))) {
			return nil, errEncrypted
		}
		return nil, errOldWord
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errCorrupt.because(err)
	}
	// archive/zip fails on a part that is longer than it says.
	var expanded uint64
	for _, part := range archive.File {
		if expanded += min(part.UncompressedSize64, maxText+1); expanded > maxText {
			return nil, errExpands
		}
	}
	return &wordFile{Reader: archive, styles: map[string]wordStyle{}}, nil
}

// decode leaves into as it is where the part is absent.
func (f *wordFile) decode(name string, into any) error {
	part, err := f.Open(name)
	if err != nil {
		return nil
	}
	defer part.Close()
	if err := xml.NewDecoder(io.LimitReader(part, maxIndexPart)).Decode(into); err != nil {
		return errCorrupt.because(err)
	}
	return nil
}

func (f *wordFile) relationships(from string) ([]relationship, error) {
	var all struct {
		List []relationship `xml:"Relationship"`
	}
	folder, name := path.Split(from)
	err := f.decode(folder+"_rels/"+name+".rels", &all)
	return all.List, err
}

// related names the parts of this kind that a part points to, each once.
func (f *wordFile) related(from, kind string) (parts []string, err error) {
	all, err := f.relationships(from)
	seen := map[string]bool{}
	for _, link := range all {
		name, absolute := strings.CutPrefix(path.Clean(link.Target), "/")
		if !absolute {
			name = path.Join(path.Dir(from), name)
		}
		if path.Base(link.Type) == kind && !seen[name] {
			parts, seen[name] = append(parts, name), true
		}
	}
	return parts, err
}

func (f *wordFile) loadStyles(document string) error {
	parts, err := f.related(document, "styles")
	if len(parts) == 0 {
		return err
	}
	var all struct {
		List []wordStyle `xml:"style"`
	}
	err = f.decode(parts[0], &all)
	for _, style := range all.List {
		f.styles[style.ID] = style
	}
	return err
}

// level is a style's heading level, or 0. Ids differ by language, but built-in names do not.
func (f *wordFile) level(styleID string) int {
	for range 10 { // styles can be based on each other in a ring
		style := f.styles[styleID]
		if style.Outline.Value != "" {
			return outlineLevel(style.Outline.Value)
		}
		if digits, ok := strings.CutPrefix(strings.ToLower(style.Name.Value), "heading "); ok {
			level, _ := strconv.Atoi(digits)
			return level
		}
		styleID = style.BasedOn.Value
	}
	return 0
}

// outlineLevel reads Word's levels, where 0 is the top and 9 is body text.
func outlineLevel(value string) int {
	if level, err := strconv.Atoi(value); err == nil && level < 9 {
		return level + 1
	}
	return 0
}

func (f *wordFile) readPart(ctx context.Context, name string, out *outline) error {
	links, err := f.relationships(name)
	if err != nil {
		return err
	}
	part, err := f.Open(name)
	if err != nil {
		return errCorrupt.because(err)
	}
	defer part.Close()
	body := newWordBody(f, links, out)
	for tokens := xml.NewDecoder(part); ctx.Err() == nil; {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			return out.end()
		}
		if err != nil {
			return errCorrupt.because(err)
		}
		if err := body.take(token); err != nil {
			return err
		}
	}
	return ctx.Err()
}
