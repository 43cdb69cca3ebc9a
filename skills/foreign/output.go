package foreign

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"errand/skills"
)

const (
	maxPicture = 10 << 20
	// minSecret spares values that are likely to be ordinary words too.
	minSecret = 8
)

// Scrubber hides secrets, as they are and as a server may spell them when it echoes a request.
func Scrubber(secrets []string) *strings.Replacer {
	var spellings []string
	for _, whole := range secrets {
		_, token, _ := strings.Cut(whole, " ") // as in "Bearer token"
		for _, secret := range []string{whole, token} {
			if len(secret) >= minSecret {
				quoted, _ := json.Marshal(secret) // a string never fails
				inJSON := string(quoted[1 : len(quoted)-1])
				spellings = append(spellings, secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), url.QueryEscape(secret), url.PathEscape(secret))
			}
		}
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, spelling := range slices.Compact(spellings) {
		pairs = append(pairs, spelling, "[secret]")
	}
	return strings.NewReplacer(pairs...)
}

// Attach stores a file for the chat, shows it to the model if it is a picture, and returns a line about it.
// It never fails, since the call has succeeded and an error would invite a second one.
func Attach(ctx context.Context, call *skills.Call, result *skills.Result, name, mime string, content []byte) string {
	// Providers refuse an image whose bytes are not of the type that is claimed.
	sniffed := http.DetectContentType(content)
	isPicture := slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, sniffed)
	if isPicture {
		mime = sniffed
	}
	if !strings.Contains(name, ".") {
		name += extension(mime)
	}
	file, err := call.Files.Save(ctx, name, mime, bytes.NewReader(content))
	if err != nil {
		return fmt.Sprintf("The file %s could not be kept: %s", name, skills.Failed(err).What)
	}
	result.Files = append(result.Files, file)
	if isPicture && len(content) <= maxPicture {
		result.Pictures = append(result.Pictures, file)
	}
	return fmt.Sprintf("Attached %s (%s, %d bytes) as the file with handle %s.", file.Name, file.MIME, file.Size, file.Handle)
}

// extension does without the mime package, whose first answer for image/jpeg is .jfif.
func extension(mime string) string {
	if mime == "audio/mpeg" {
		return ".mp3"
	}
	_, subtype, _ := strings.Cut(mime, "/")
	if subtype, _, _ = strings.Cut(subtype, "+"); subtype == "" || keep(subtype, "") != subtype {
		return ""
	}
	return "." + subtype
}

// Failure words an error. It wraps skills.ErrUnclear if a change may have happened all the same.
func Failure(what, fix string, unclear bool) error {
	if unclear {
		return &skills.Problem{What: what, Fix: "It may have taken effect, so check before repeating it.", Cause: skills.ErrUnclear}
	}
	return &skills.Problem{What: what, Fix: fix}
}
