package openapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"errand/internal/text"
	"errand/skills"
	"errand/skills/foreign"
)

const (
	maxResponse = 25 << 20
	maxFailure  = 4 << 10
)

func (op *operation) result(ctx context.Context, call *skills.Call, response *http.Response) (result skills.Result, err error) {
	status, scrub := response.StatusCode, op.api.scrub
	pointsToResult := op.changes() && status == http.StatusSeeOther
	if status >= 300 && status != http.StatusNotModified && !pointsToResult {
		return result, op.refusal(response)
	}
	var shown string
	content, err := readAll(response.Body, maxResponse)
	switch contentType := response.Header.Get("Content-Type"); {
	case err != nil && !op.changes():
		return result, &skills.Problem{What: scrub.Replace("The answer cannot be read: " + reason(err) + "."), Fix: "Ask for less."}
	case err != nil:
		// The change was made, and an error would invite a second one.
		shown = "It succeeded, but the answer cannot be read: " + reason(err) + "."
	case isText(contentType, content):
		shown = string(content)
		if json.Valid(content) {
			shown = compact(content)
		}
	default:
		base, _, _ := mime.ParseMediaType(contentType)
		shown = foreign.Attach(ctx, call, &result, scrub.Replace(fileName(response)), base, []byte(scrub.Replace(string(content))))
	}
	result.Text = scrub.Replace(strings.TrimSpace(head(response) + "\n\n" + shown))
	return result, nil
}

func (op *operation) refusal(response *http.Response) error {
	status := response.StatusCode
	what := head(response)
	// More than is shown, so that no secret is cut in two before it is hidden. The status says enough if this fails.
	content, _ := io.ReadAll(io.LimitReader(response.Body, 16*maxFailure))
	if !bytes.Contains(content, []byte{0}) {
		what += "\n\n" + strings.ToValidUTF8(string(content), "")
	}
	fix := "Check the arguments."
	switch {
	case status >= 500, status == http.StatusTooManyRequests:
		fix = "Try later."
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		fix = fmt.Sprintf("An owner can check the credentials of %s under openapi in the config.", op.api.Name)
	case status < 400:
		fix = "The redirect was not followed."
	}
	// A 302 may point to the result, or to a sign-in page.
	unclear := op.changes() && (status >= 500 || status == http.StatusFound)
	return foreign.Failure(text.Clip(op.api.scrub.Replace(strings.TrimSpace(what)), maxFailure), fix, unclear)
}

// head is the status, and the headers that lead on.
func head(response *http.Response) string {
	var out strings.Builder
	fmt.Fprintf(&out, "HTTP %d", response.StatusCode)
	for _, name := range []string{"Location", "Link", "ETag", "Retry-After", "X-Next-Page", "X-Total-Count"} {
		if values := response.Header.Values(name); values != nil {
			fmt.Fprintf(&out, "\n%s: %s", name, strings.Join(values, ", "))
		}
	}
	return out.String()
}

func isText(contentType string, content []byte) bool {
	return len(content) == 0 || formatOf(cmp.Or(contentType, http.DetectContentType(content))) != asFile && utf8.Valid(content)
}

func fileName(response *http.Response) string {
	_, disposition, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	_, last := path.Split(response.Request.URL.Path)
	return cmp.Or(disposition["filename"], last, "download")
}
