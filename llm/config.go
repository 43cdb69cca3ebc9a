package llm

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode"

	"errand/internal/config"
)

// The two APIs that Config.API can name.
const (
	Chat      = "chat"
	Responses = "responses"
)

// DefaultModel answers at OpenAI when the config names none.
const DefaultModel = "gpt-5.6-terra"

const (
	openAIURL       = "https://api.openai.com/v1"
	hostedTimeout   = 3 * time.Minute
	localTimeout    = 10 * time.Minute // to load a model and read a long prompt on a CPU
	defaultRetryFor = time.Minute
)

// Config is the llm block. A fallback with neither a base URL nor a key is on the main server.
type Config struct {
	Model           string        `yaml:"model" env:"BOT_MODEL"`
	APIKey          string        `yaml:"api_key" env:"OPENAI_API_KEY" secret:"true"`
	BaseURL         string        `yaml:"base_url" env:"OPENAI_BASE_URL"`
	API             string        `yaml:"api"`
	ContextTokens   int           `yaml:"context_tokens"`
	MaxOutputTokens int           `yaml:"max_output_tokens"`
	ReasoningEffort string        `yaml:"reasoning_effort"`
	Timeout         time.Duration `yaml:"timeout"`   // the longest silence of a stream
	RetryFor        time.Duration `yaml:"retry_for"` // counted from a call's first failure
	Fallbacks       []Config      `yaml:"fallbacks"`
}

// Enabled says whether the config names a server or a key.
func (c Config) Enabled() bool { return c.APIKey != "" || c.BaseURL != "" }

// IsOpenAI says whether the model is at OpenAI itself.
func (c Config) IsOpenAI() bool { return c.Enabled() && c.endpoint().isOpenAI() }

// Validate checks this block. It accepts an empty one, since most commands need no model.
func (c Config) Validate() error {
	if err := validateAccess(c.BaseURL, c.APIKey); err != nil {
		return err
	}
	switch {
	case c.Model == "" && c.Enabled() && !c.IsOpenAI():
		return mistake("model", "is not set", "set it, or BOT_MODEL, to one of the models at "+c.endpoint().host())
	case c.API != "" && c.API != Chat && c.API != Responses:
		return mistake("api", "is not known", "set it to chat or responses")
	case c.ContextTokens != 0 && c.ContextTokens < minContext:
		return mistake("context_tokens", fmt.Sprintf("is below %d", minContext), "give the whole number, such as 128000")
	case c.MaxOutputTokens < 0 || c.ContextTokens > 0 && c.MaxOutputTokens >= c.ContextTokens:
		return mistake("max_output_tokens", "is out of range", "keep it above 0 and well below context_tokens")
	case c.Timeout < 0:
		return mistake("timeout", "is negative", "leave it out for the default")
	case c.RetryFor < 0:
		return mistake("retry_for", "is negative", "leave it out for the default")
	}
	for i, fallback := range c.Fallbacks {
		key := fmt.Sprintf("fallbacks[%d]", i)
		switch {
		case len(fallback.Fallbacks) > 0:
			return mistake(key, "has fallbacks of its own", "put them all in one list")
		case fallback.Model == "" && !fallback.Enabled():
			return mistake(key, "names no model", "set its model")
		}
	}
	return nil
}

func mistake(key, what, fix string) error { return &config.KeyError{Key: key, What: what, Fix: fix} }

// validateAccess never quotes a value: a key may have been pasted into the wrong field.
func validateAccess(baseURL, key string) error {
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return mistake("api_key", "holds a space or another character that no key has", "paste the key alone")
	}
	if baseURL == "" {
		return nil
	}
	if u, err := url.Parse(baseURL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.RawQuery != "" {
		return mistake("base_url", "is not an http or https address without a query", "write it like http://127.0.0.1:11434/v1")
	}
	return nil
}

// An endpoint is a server, its key, and the config block that names them.
type endpoint struct {
	block string
	url   url.URL
	key   string
}

func newEndpoint(block, baseURL, key string) endpoint {
	e := endpoint{block: block, key: key}
	// Validate reports a bad address. Here it only makes every call fail.
	if u, err := url.Parse(strings.TrimRight(cmp.Or(baseURL, openAIURL), "/")); err == nil {
		e.url = *u
	}
	return e
}

func (c Config) endpoint() endpoint { return newEndpoint("llm", c.BaseURL, c.APIKey) }

// beside resolves another block. It shares e's key only if it is on e's very address.
func (e endpoint) beside(block, baseURL, key string) endpoint {
	other := newEndpoint(block, baseURL, key)
	if key == "" && (baseURL == "" || other.url.String() == e.url.String()) {
		return e
	}
	return other
}

func (e endpoint) host() string { return e.url.Host }

func (e endpoint) isOpenAI() bool {
	name := strings.ToLower(e.url.Hostname())
	return name == "api.openai.com" || strings.HasSuffix(name, ".api.openai.com")
}

// isLocal goes by the address as written, without a look-up. A name without a dot is a container or a neighbour.
func (e endpoint) isLocal() bool {
	name := strings.ToLower(e.url.Hostname())
	if ip, err := netip.ParseAddr(name); err == nil {
		vpn := netip.MustParsePrefix("100.64.0.0/10")
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified() || vpn.Contains(ip)
	}
	dot := strings.LastIndexByte(name, '.')
	switch name[dot+1:] {
	case "localhost", "local", "internal", "lan", "arpa", "svc":
		return true
	}
	return dot < 0
}

func (e endpoint) defaultTimeout() time.Duration {
	if e.isLocal() {
		return localTimeout
	}
	return hostedTimeout
}

// setting names a key of a block as users know it.
func setting(block, key string) string {
	name := block + "." + key
	switch name {
	case "llm.model":
		return name + " (BOT_MODEL)"
	case "llm.api_key":
		return name + " (OPENAI_API_KEY)"
	case "llm.base_url":
		return name + " (OPENAI_BASE_URL)"
	}
	return name
}
