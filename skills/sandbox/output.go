package sandbox

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// minSecret spares values such as "1" or "en", whose removal would garble any text.
const minSecret = 4

type scrubber struct {
	*strings.Replacer
	longest int
}

// newScrubber knows each secret in the spellings that a program prints by accident.
func newScrubber(secrets map[string]string) scrubber {
	var forms, pairs []string
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) < minSecret {
			continue
		}
		quoted, _ := json.Marshal(secret)
		forms = append(forms, secret, string(quoted[1:len(quoted)-1]), url.QueryEscape(secret), url.PathEscape(secret),
			base64.RawStdEncoding.EncodeToString([]byte(secret)))
	}
	// One secret may begin with another.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	longest := 0
	for _, form := range forms {
		pairs, longest = append(pairs, form, "[secret]"), max(longest, len(form))
	}
	return scrubber{strings.NewReplacer(pairs...), longest}
}

// An output keeps the first limit bytes of a stream, or the last.
type output struct {
	limit int
	tail  bool
	full  func() // called when the first bytes are all that is kept

	mu   sync.Mutex
	data []byte
	cut  bool
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.data = append(o.data, data...)
	if over := len(o.data) - o.limit; over > 0 {
		if o.cut = true; o.tail {
			o.data = o.data[over:]
		} else {
			o.data = o.data[:o.limit]
			o.full()
		}
	}
	return len(data), nil
}

func (o *output) text(secrets scrubber) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	text := secrets.Replace(string(o.data))
	// The cut may have left a piece of a secret.
	if edge := min(secrets.longest, len(text)); o.cut && o.tail {
		text = text[edge:]
	} else if o.cut {
		text = text[:len(text)-edge]
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
