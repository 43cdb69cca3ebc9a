package drive

import (
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"errand/internal/emulator/google"
)

const (
	maxExport = 10 << 20
	office    = "application/vnd.openxmlformats-officedocument."
	open      = "application/vnd.oasis.opendocument."
)

func (s *Server) get(r *google.Request) (any, error) {
	file, err := s.find(r, r.Path["fileId"])
	switch {
	case err != nil:
		return nil, err
	case r.Query.Get("alt") != "media":
		return s.wire(r, file), nil
	case strings.HasPrefix(file.MIME, native):
		return nil, forbidden("fileNotDownloadable", "Only files with binary content can be downloaded. Use Export with Docs Editors files.")
	case !s.canDownload(file, r.User):
		return nil, forbidden("cannotDownloadFile", "This file cannot be downloaded by the user.")
	}
	return google.Media{Type: file.MIME, Data: file.Data}, nil
}

func exportTypes(from string) []string {
	return map[string][]string{
		Doc:     {"application/pdf", office + "wordprocessingml.document", open + "text", "application/rtf", "application/epub+zip", "application/zip", "text/html", "text/plain", "text/markdown"},
		Sheet:   {"application/pdf", office + "spreadsheetml.sheet", open + "spreadsheet", "application/zip", "text/csv", "text/tab-separated-values"},
		Slides:  {"application/pdf", office + "presentationml.presentation", open + "presentation", "text/plain"},
		Drawing: {"application/pdf", "image/jpeg", "image/png", "image/svg+xml"},
	}[from]
}

// export converts nothing: a type that is not text gives its own name on a line, then the file's text.
func (s *Server) export(r *google.Request) (any, error) {
	file, err := s.findAnywhere(r, r.Path["fileId"]) // this method has no supportsAllDrives
	to := r.Query.Get("mimeType")
	switch {
	case err != nil:
		return nil, err
	case exportTypes(file.MIME) == nil:
		return nil, forbidden("fileNotExportable", "Export only supports Docs Editors files.")
	case !slices.Contains(exportTypes(file.MIME), to):
		return nil, refuse(http.StatusBadRequest, "badRequest", "The requested conversion is not supported.")
	case !s.canDownload(file, r.User):
		return nil, forbidden("cannotExportFile", "This file cannot be exported by the user.")
	}
	data := file.Data
	switch {
	case to == "text/plain":
		// Plain text has a byte order mark, and lacks the images that Markdown carries at its end.
		data = append([]byte("\uFEFF"), regexp.MustCompile(`(?m)^\[image\d+\]: <data:.*$`).ReplaceAll(data, nil)...)
	case !strings.HasPrefix(to, "text/"):
		data = append([]byte(to+"\n"), data...)
	}
	if len(data) > maxExport {
		return nil, forbidden("exportSizeLimitExceeded", "This file is too large to be exported.")
	}
	return google.Media{Type: to, Data: data}, nil
}

// convert checks an upload that is to become a Doc, a Sheet or Slides. Google fetches the images that a Doc names.
func (s *Server) convert(r *google.Request, to string) error {
	from, _, _ := mime.ParseMediaType(r.MediaType)
	if !slices.Contains(map[string][]string{
		Doc:    {"text/plain", "text/markdown", "text/html", "application/rtf", "application/pdf", office + "wordprocessingml.document", open + "text"},
		Sheet:  {"text/csv", "text/tab-separated-values", office + "spreadsheetml.sheet", open + "spreadsheet"},
		Slides: {office + "presentationml.presentation", open + "presentation"},
	}[to], from) {
		return refuse(http.StatusBadRequest, "badRequest", "Conversion of the uploaded content to the requested output type is not supported.")
	}
	if from == "text/markdown" || from == "text/html" {
		for _, image := range regexp.MustCompile(`(?:!\[[^\]]*\]\(|<img [^>]*src=")(https?://[^\s)"]+)`).FindAllSubmatch(r.Media, -1) {
			s.record(r, "had Google fetch %s", image[1])
		}
	}
	return nil
}
