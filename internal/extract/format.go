package extract

import (
	"bytes"
	"path"
	"strings"
)

type format int

const (
	formatUnknown format = iota
	formatPDF
	formatWord
	formatHTML
	formatMarkdown
	formatText
	formatTable
)

const (
	headBytes = 4 << 10
	pdfMagic  = "%PDF-"
	pdfLeeway = 1 << 10 // how far in readers look for it
	zipMagic  = "PK\x03\x04"
	// oleMagic starts both a .doc and an encrypted .docx.
	oleMagic = "\xd0\xcf\x11\xe0"
)

// Reads reports whether a file of this name or type is one for Sections.
// That includes .doc, so that whoever adds one is told how to convert it.
func Reads(name, mime string) bool { return declared(name, mime) != formatUnknown }

// IsDocument reports whether a file that starts with head is a PDF or a Word file.
// The name settles what the first bytes leave open, since other formats use Word's containers.
func IsDocument(head []byte, name string) bool { return sniff(head, byName(name)) != formatUnknown }

func formatOf(head []byte, name, mime string) format {
	claimed := declared(name, mime)
	if found := sniff(head, claimed); found != formatUnknown {
		return found
	}
	return claimed
}

func sniff(head []byte, claimed format) format {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	holds := func(s string) bool { return bytes.Contains(head, []byte(s)) }
	switch {
	case starts(pdfMagic), claimed == formatPDF && bytes.Contains(head[:min(len(head), pdfLeeway)], []byte(pdfMagic)):
		return formatPDF
	case starts(zipMagic) && (claimed == formatWord || holds("word/document") || holds("word/_rels/")),
		starts(oleMagic) && claimed == formatWord:
		return formatWord
	}
	return formatUnknown
}

// declared trusts the name first, since chat apps call Markdown text/plain and CSV an Excel file.
// A page's address may end in anything, so HTML is the exception.
func declared(name, mime string) format {
	named, typed := byName(name), byType(mime)
	if named == formatUnknown || typed == formatHTML {
		return typed
	}
	return named
}

func byName(name string) format {
	switch strings.ToLower(path.Ext(name)) {
	case ".pdf":
		return formatPDF
	case ".docx", ".docm", ".dotx", ".doc":
		return formatWord
	case ".html", ".htm", ".xhtml":
		return formatHTML
	case ".md", ".markdown", ".mdx":
		return formatMarkdown
	case ".txt", ".text", ".rst":
		return formatText
	case ".csv", ".tsv":
		return formatTable
	}
	return formatUnknown
}

func byType(mime string) format {
	base, _, _ := strings.Cut(strings.ToLower(mime), ";")
	switch strings.TrimSpace(base) {
	case "application/pdf":
		return formatPDF
	case "application/vnd.openxmlformats-officedocument.wordprocessingml.document", "application/msword":
		return formatWord
	case "text/html", "application/xhtml+xml":
		return formatHTML
	case "text/markdown", "text/x-markdown":
		return formatMarkdown
	case "text/plain":
		return formatText
	case "text/csv", "text/tab-separated-values":
		return formatTable
	}
	return formatUnknown
}
