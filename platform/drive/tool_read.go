package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"errand/internal/files"
	"errand/internal/text"
	"errand/platform/google"
	"errand/skills"
)

const (
	maxText        = 10 << 20 // also the most that Drive exports
	exportTooLarge = "exportSizeLimitExceeded"
)

type downloadArgs struct {
	File       string `json:"file"`
	Format     string `json:"format,omitempty" jsonschema:"export as pdf, docx, md, xlsx, csv, pptx, ..."`
	HandleOnly bool   `json:"handle_only,omitempty" jsonschema:"for another tool, not for the chat"`
}

// An export says what a native file can become. Formats are media types by extension.
type export struct {
	usual   string
	asText  string
	formats map[string]string
}

func exportOf(f file) (export, error) {
	const office, open, pdf = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument.", "application/pdf"
	switch f.MimeType {
	case docType:
		return export{"pdf", "md", map[string]string{
			"pdf": pdf, "docx": office + "wordprocessingml.document", "odt": open + "text", "rtf": "application/rtf",
			"epub": "application/epub+zip", "html": "text/html", "md": "text/markdown", "txt": "text/plain",
		}}, nil
	case sheetType:
		return export{"xlsx", "csv", map[string]string{
			"pdf": pdf, "xlsx": office + "spreadsheetml.sheet", "ods": open + "spreadsheet", "csv": "text/csv", "tsv": "text/tab-separated-values",
		}}, nil
	case slidesType:
		return export{"pdf", "txt", map[string]string{
			"pdf": pdf, "pptx": office + "presentationml.presentation", "odp": open + "presentation", "txt": "text/plain",
		}}, nil
	case drawingType:
		return export{"png", "svg", map[string]string{"pdf": pdf, "png": "image/png", "jpg": "image/jpeg", "svg": "image/svg+xml"}}, nil
	case folderType:
		return export{}, &skills.Problem{What: fmt.Sprintf("That is %s.", f.title()), Fix: "List its files with drive_search."}
	}
	return export{}, &skills.Problem{What: fmt.Sprintf("Drive cannot export %s.", f.title()), Fix: "Give the person its link: " + f.WebViewLink}
}

func (s session) describe(ctx context.Context, in fileArgs) (skills.Result, error) {
	f, err := s.target(ctx, in.File)
	if err != nil {
		return skills.Result{}, err
	}
	lines := []string{fmt.Sprintf("%s %s\nid: %s\nlink: %s", f.kind(), quoted(f.Name), f.Id, f.WebViewLink)}
	if !f.isNative() {
		lines = append(lines, "type: "+text.Line(f.MimeType), "size: "+humanize.IBytes(uint64(f.Size)))
	}
	lines = append(lines, "owner: "+f.owner(), "created: "+s.local(f.CreatedTime, minutes), "changed: "+s.local(f.ModifiedTime, minutes))
	for _, id := range f.Parents {
		// A file can be shared without its folder.
		if parent, err := s.get(ctx, id, ""); err == nil {
			lines = append(lines, "in: "+parent.identity())
		} else if google.Status(err) != http.StatusNotFound {
			return skills.Result{}, err
		}
	}
	if f.Description != "" {
		lines = append(lines, "description: "+text.Line(f.Description))
	}
	if !f.Capabilities.CanEdit && !f.Capabilities.CanAddChildren {
		lines = append(lines, "This account cannot change it.")
	}
	if f.Trashed {
		lines = append(lines, "It is in the trash.")
	}
	return skills.Result{Text: strings.Join(lines, "\n")}, nil
}

// content is a file's bytes on their way from Drive.
type content struct {
	io.ReadCloser
	name, mime string
}

// fetch opens a file of at most limit bytes. A native one is exported in the format, or else in its usual one.
func (s session) fetch(ctx context.Context, f file, format string, limit int64) (c content, err error) {
	c = content{name: strings.NewReplacer("/", "-", `\`, "-").Replace(f.Name), mime: f.MimeType}
	format = strings.ToLower(strings.Trim(format, ". "))
	download := withKey(s.Files.Get(f.Id), f.Id, f.ResourceKey).SupportsAllDrives(true).Context(ctx).Download
	switch {
	case f.isNative():
		export, err := exportOf(f)
		if err != nil {
			return c, err
		}
		format = cmp.Or(format, export.usual)
		if c.mime, err = pick("format", format, export.formats); err != nil {
			return c, err
		}
		c.name += "." + format
		download = withKey(s.Files.Export(f.Id, c.mime), f.Id, f.ResourceKey).Context(ctx).Download
	case format != "" && !strings.EqualFold(path.Ext(f.Name), "."+format):
		return c, &skills.Problem{What: fmt.Sprintf("Drive converts only its own formats, and not %s.", f.title()), Fix: "Leave out format."}
	case f.Size > limit:
		return c, &skills.Problem{
			What: fmt.Sprintf("At %s, %s is over the limit of %d MB.", humanize.IBytes(uint64(f.Size)), f.title(), limit>>20),
			Fix:  "Give the person its link: " + f.WebViewLink,
		}
	}
	if !f.Capabilities.CanDownload {
		return c, notAllowed("download", f)
	}
	response, err := download()
	if refusedFor(err, exportTooLarge) {
		return c, &skills.Problem{
			What:  fmt.Sprintf("As %s, %s is over Drive's export limit of 10 MB.", format, f.title()),
			Fix:   "Try a plainer format, or give the person its link: " + f.WebViewLink,
			Cause: err,
		}
	} else if err != nil {
		return c, err
	}
	c.ReadCloser = response.Body
	return c, nil
}

// inlineImage is how a Doc's Markdown carries each picture, whole.
var inlineImage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\[image\d+\]: <data:.*\n?`) })

func (s session) read(ctx context.Context, in fileArgs) (skills.Result, error) {
	f, err := s.target(ctx, in.File)
	if err != nil {
		return skills.Result{}, err
	}
	export, _ := exportOf(f) // fetch refuses a native file that has none
	c, err := s.fetch(ctx, f, export.asText, maxText)
	if f.MimeType == docType && refusedFor(err, exportTooLarge) {
		c, err = s.fetch(ctx, f, "txt", maxText) // without the pictures
	}
	if err != nil {
		return skills.Result{}, err
	}
	defer c.Close()
	body, err := files.Text(skills.File{MIME: c.mime}, io.LimitReader(c, maxText))
	if errors.Is(err, files.ErrNotText) {
		err = &skills.Problem{What: fmt.Sprintf("There is no UTF-8 text in %s.", f.title()), Fix: "Fetch it with drive_download."}
	}
	if err != nil {
		return skills.Result{}, err
	}
	if f.MimeType == docType {
		body = inlineImage().ReplaceAllString(body, "")
	}
	return skills.Text("Text of %s, %s%s\n\n%s", f.title(), f.WebViewLink, firstTabNote(f, c), cmp.Or(body, "(empty)")), nil
}

func firstTabNote(f file, c content) string {
	if f.MimeType == sheetType && slices.Contains([]string{"text/csv", "text/tab-separated-values"}, c.mime) {
		return "\nThis is its first tab only. An xlsx export has them all."
	}
	return ""
}

func (s session) download(ctx context.Context, in downloadArgs) (skills.Result, error) {
	f, err := s.target(ctx, in.File)
	if err != nil {
		return skills.Result{}, err
	}
	c, err := s.fetch(ctx, f, in.Format, files.MaxSize)
	if err != nil {
		return skills.Result{}, err
	}
	defer c.Close()
	saved, err := s.call.Files.Save(ctx, c.name, c.mime, c)
	if err != nil {
		return skills.Result{}, err
	}
	result := skills.Text("Fetched %s (%s), handle %s.%s", quoted(saved.Name), humanize.IBytes(uint64(saved.Size)), saved.Handle, firstTabNote(f, c))
	if !in.HandleOnly {
		result.Text += " It goes to the chat."
		result.Files = []skills.File{saved}
	}
	return result, nil
}
