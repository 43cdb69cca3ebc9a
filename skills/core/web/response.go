package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"

	"errand/internal/egress"
	"errand/internal/extract"
	"errand/internal/htmltext"
	"errand/internal/text"
	"errand/skills"
)

// maxFailure is how much of a failure's body explains it.
const maxFailure = 4 << 10

// exchange makes an error of every answer that does not mean success, so that no receipt calls it done.
func exchange(ctx context.Context, client *egress.Client, call *skills.Call, request egress.Request) (*egress.Response, error) {
	response, err := client.Do(ctx, call, request)
	if err != nil {
		return nil, err
	}
	status := response.Status
	pointsToResult := !request.Reads() && (status == http.StatusFound || status == http.StatusSeeOther)
	if status < 300 || status == http.StatusNotModified || pointsToResult {
		return response, nil
	}
	problem := &skills.Problem{What: strings.TrimSpace(head(response) + "\n\n" + excerpt(response))}
	switch {
	case status >= 500 && !request.Reads():
		return nil, egress.Unclear(problem.What)
	case status >= 500, status == http.StatusTooManyRequests:
		problem.Fix = "Try later."
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		problem.Fix = cmp.Or(response.Withheld, "If it needs a login, an owner can set the host's credential under http.credentials.")
	case status < 400:
		problem.Fix = "The redirect was not followed. If its address is right, make the request there."
	default:
		problem.Fix = cmp.Or(response.Withheld, "Check the URL and the request.")
	}
	return nil, problem
}

// head is the status, and the headers that say what to do next.
func head(response *egress.Response) string {
	lines := []string{strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.Status, http.StatusText(response.Status)))}
	for _, name := range []string{"Location", "Link", "ETag", "Retry-After", "X-Next-Page", "X-Total-Count"} {
		for _, value := range response.Header.Values(name) {
			lines = append(lines, name+": "+value)
		}
	}
	return strings.Join(lines, "\n")
}

func excerpt(response *egress.Response) string {
	if !isText(response) {
		return ""
	}
	body := decode(response)
	if isHTML(response) {
		body, _ = htmltext.Markdown(body) // the status says enough if the page cannot be read
	}
	return text.Clip(response.Scrub(body), maxFailure)
}

func page(response *egress.Response) (string, error) {
	base, _ := url.Parse(response.URL) // without one, links stay relative
	title, markdown, err := htmltext.Article(decode(response), base)
	if err != nil {
		return "", err
	}
	shown := "URL: " + response.URL + "\n\n" + cmp.Or(markdown, "The page has no text. It may need a browser to run its scripts.")
	if title != "" {
		shown = "Title: " + title + "\n" + shown
	}
	return response.Scrub(shown), nil
}

// content returns text as it is, and saves anything else.
func content(ctx context.Context, call *skills.Call, response *egress.Response) (string, error) {
	if isText(response) {
		return decode(response), nil
	}
	return save(ctx, call, response, mediaType(response))
}

// document gives a PDF's or Word file's text, and keeps the file for the tools that attach or upload one.
func document(ctx context.Context, documents *extract.Extractor, call *skills.Call, response *egress.Response) (string, error) {
	words, err := documents.Text(ctx, fileName(response), mediaType(response), bytes.NewReader(response.Body))
	if problem, ok := errors.AsType[*skills.Problem](err); ok {
		words = problem.What + " " + problem.Fix
	} else if err != nil {
		return "", err
	}
	media := mediaType(response)
	if isText(response) {
		media = "" // the server is wrong about it
	}
	saved, err := save(ctx, call, response, media)
	if err != nil {
		return "", err
	}
	return response.Scrub("URL: " + response.URL + "\n" + saved + "\n\n" + words), nil
}

func save(ctx context.Context, call *skills.Call, response *egress.Response, media string) (string, error) {
	file, err := call.Files.Save(ctx, fileName(response), media, bytes.NewReader(response.Body))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Saved %s (%s, %d bytes) as the file with handle %s.", file.Name, file.MIME, file.Size, file.Handle), nil
}

func decode(response *egress.Response) string {
	return response.Scrub(extract.Decode(response.Body, response.Header.Get("Content-Type")))
}

func fileName(response *egress.Response) string {
	_, disposition, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	name := disposition["filename"]
	if from, err := url.Parse(response.URL); err == nil && name == "" {
		_, name = path.Split(from.Path)
	}
	return response.Scrub(cmp.Or(name, "download"))
}

func baseType(contentType string) string {
	base, _, _ := mime.ParseMediaType(contentType)
	return base
}

func mediaType(response *egress.Response) string {
	return cmp.Or(baseType(response.Header.Get("Content-Type")), baseType(http.DetectContentType(response.Body)))
}

func isJSON(media string) bool {
	return media == "application/json" || strings.HasSuffix(media, "+json")
}

func isHTML(response *egress.Response) bool {
	media := mediaType(response)
	return media == "text/html" || media == "application/xhtml+xml"
}

func isText(response *egress.Response) bool {
	media := mediaType(response)
	switch strings.TrimPrefix(media, "application/") {
	case "xml", "javascript", "yaml", "x-yaml", "toml", "x-ndjson", "x-www-form-urlencoded":
		return true
	}
	return len(response.Body) == 0 || strings.HasPrefix(media, "text/") || isJSON(media) || strings.HasSuffix(media, "+xml")
}
