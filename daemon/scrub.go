package daemon

import (
	"io"
	"regexp"
	"strings"
	"sync"

	"errand/internal/config"
	"errand/platform/google"
)

// minSecretLength spares the stand-in keys of local servers, such as "ollama", which are ordinary words.
const minSecretLength = 9

var signInCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bcode=[^&\s]+`) })

// A scrubber hides the config's secrets, and the code in a sign-in's final address,
// which can come round again as a quote or in a chat's history.
type scrubber struct{ secrets *strings.Replacer }

func (c Config) scrubber() scrubber {
	var pairs []string
	for _, secret := range config.Secrets(c) {
		if len(secret) >= minSecretLength {
			pairs = append(pairs, secret, "[secret]")
		}
	}
	return scrubber{strings.NewReplacer(pairs...)}
}

func (s scrubber) Replace(text string) string {
	if google.IsRedirect(text) {
		text = signInCode().ReplaceAllString(text, "code=[secret]")
	}
	return s.secrets.Replace(text)
}

// Scrubbed returns a writer that takes the config's secrets out of each write.
func (c Config) Scrubbed(w io.Writer) io.Writer { return scrubbed{w, c.scrubber()} }

type scrubbed struct {
	w     io.Writer
	scrub scrubber
}

func (s scrubbed) Write(data []byte) (int, error) {
	_, err := io.WriteString(s.w, s.scrub.Replace(string(data)))
	return len(data), err
}
