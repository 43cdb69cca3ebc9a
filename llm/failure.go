package llm

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"errand/skills"
)

// A failure is one attempt gone wrong. Only its err leaves the package.
type failure struct {
	err       error
	status    int    // 0 if no error came from the server
	said      string // the server's whole error in lower case, which may hold the key
	transient bool   // the same request may work later
	ofRequest bool   // the server is up, and refused this one request
	wait      time.Duration
}

func (f *failure) Error() string { return f.err.Error() }

func (f *failure) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(f.said, phrase) })
}

// public strips an error of what callers must not see.
func public(err error) error {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.err
	}
	return err
}

func (s server) title() string {
	if s.name == "" {
		return "The model server at " + s.host()
	}
	return "The model " + s.name + " at " + s.host()
}

func (s server) problem(what, fix string) error {
	return &skills.Problem{What: s.title() + " " + what, Fix: fix}
}

func (s server) silent() *failure {
	fix := "Try again."
	if strings.HasPrefix(s.modelBlock, "llm") {
		fix = "Try again, or raise " + setting(s.modelBlock, "timeout") + " if the model is that slow."
	}
	return &failure{transient: true, err: s.problem(fmt.Sprintf("sent nothing for %s.", s.timeout), fix)}
}

func (s server) foreign() *failure {
	return &failure{status: http.StatusOK, err: s.problem("gave an answer that is not in OpenAI's format.", s.checkAddress())}
}

func (s server) checkAddress() string {
	return "Check " + setting(s.block, "base_url") + ": it usually ends in /v1."
}

// unreachable keeps only the words of err: a dial timeout in the chain would pass for the context's.
func (s server) unreachable(err error) *failure {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return &failure{transient: true, err: s.problem("broke off its answer.", "Try again; if it goes on, see the server's log.")}
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return &failure{transient: !untrusted && !errors.Is(err, http.ErrSchemeMismatch), err: s.problem(
		"could not be reached: "+s.quote(err.Error()),
		"Check that the server is running, and "+setting(s.block, "base_url")+".")}
}

// errorIn finds the error in a body. Servers send an object, a string, or a list of either.
func errorIn(body []byte) gjson.Result {
	if !gjson.ValidBytes(body) {
		return gjson.Result{Type: gjson.String, Str: string(body)}
	}
	found := gjson.ParseBytes(body)
	for _, wrapper := range []string{"0", "response", "error"} {
		if inner := found.Get(wrapper); inner.Type != gjson.Null {
			found = inner
		}
	}
	return found
}

// refusedInStream reads an error that came under a 200, and gives it the status that it stands for.
func (s server) refusedInStream(event []byte) *failure {
	found := errorIn(event)
	status := http.StatusInternalServerError
	switch code := found.Get("code"); {
	case code.Int() >= http.StatusBadRequest && code.Int() < 600:
		status = int(code.Int())
	case code.Str == "rate_limit_exceeded":
		status = http.StatusTooManyRequests
	case strings.HasPrefix(code.Str, "invalid_") || strings.Contains(code.Str, "policy") || found.Get("type").Str == "invalid_request_error":
		status = http.StatusBadRequest
	}
	return s.refused(status, []byte(cmp.Or(found.Raw, found.Str)), 0)
}

func (s server) refused(status int, body []byte, wait time.Duration) *failure {
	found := errorIn(body)
	message := cmp.Or(found.Get("message").String(), found.Get("detail").String(), found.Str)
	if message == "" || strings.HasPrefix(strings.TrimSpace(message), "<") {
		message = http.StatusText(status)
	}
	reason := fmt.Sprintf(" (%d): %s", status, s.quote(message))
	key, model := setting(s.block, "api_key"), setting(s.modelBlock, "model")

	f := &failure{status: status, said: strings.ToLower(message + " " + found.Raw), wait: wait}
	switch toolsFix := s.toolsFix(f); {
	case status == http.StatusUnauthorized && s.key == "":
		f.err = s.problem("needs an API key.", "Set "+key+".")
	case status == http.StatusUnauthorized || f.says("api key not valid", "incorrect api key"): // some send these as a 400
		f.err = s.problem("rejected the API key.", "Check "+key+".")
	case status == http.StatusPaymentRequired || f.says("insufficient_quota"):
		f.err = s.problem("has no credit left.", "Add credit with the provider, or change "+key+".")
	case toolsFix != "":
		f.err = s.problem("cannot call tools"+reason, toolsFix)
	case status == http.StatusForbidden:
		f.err = s.problem("denied access"+reason, "Check that "+key+" may use this model.")
	case status == http.StatusNotFound && f.says("model"):
		f.err = s.problem("was not found"+reason, "Set "+model+" to a model that the server has.")
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented:
		f.err = s.problem("does not serve this API"+reason, s.checkAddress())
	case status == http.StatusTooManyRequests:
		f.err, f.transient = s.problem("is over its rate limit"+reason, "Try again in a while."), true
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusConflict:
		f.err, f.transient = s.problem("failed"+reason, "Try again in a while."), true
	default:
		fix := "If it goes on, try /new, or check " + model + " and the settings beside it."
		f.err, f.ofRequest = &skills.Problem{What: s.title() + " refused the request" + reason, Fix: fix, Cause: ErrRefused}, true
	}
	return f
}

const llamaToolsFix = "Start llama-server with --jinja, and use a model whose chat template knows tools."

// toolsFix is empty unless the server says that it is not set up for tool calls.
func (s server) toolsFix(f *failure) string {
	switch {
	case f.says("--jinja"):
		return llamaToolsFix
	case f.says("--enable-auto-tool-choice"):
		return "Start vLLM with --enable-auto-tool-choice and the model's --tool-call-parser."
	case f.says("function tools with reasoning_effort"):
		return "Set " + setting(s.modelBlock, "api") + " to responses."
	case f.says("does not support tools", "support tool use"):
		return s.chooseToolModel()
	}
	return ""
}

func (s server) chooseToolModel() string {
	return "Set " + setting(s.modelBlock, "model") + " to a model that supports tools."
}

var (
	overflowWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`context_length_exceeded|exceeds the context window|maximum (context|prompt) length is|prompt is too long|` +
			`input token count.*exceeds the maximum|exceed_context_size_error|reduce the length of the messages|context length of only|request too large for`)
	})
	overflowLimit = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:length is |length of only |tokens > |tokens allowed \(?|"n_ctx": ?|\(tpm\): limit )(\d+)`)
	})
)

// overflow returns nil unless the server said that the request is too large for it.
func (f *failure) overflow() *OverflowError {
	if f.status != http.StatusRequestEntityTooLarge && !overflowWords().MatchString(f.said) {
		return nil
	}
	overflow := &OverflowError{}
	if match := overflowLimit().FindStringSubmatch(f.said); match != nil {
		if limit, err := strconv.Atoi(match[1]); err == nil {
			overflow.Limit = limit
		}
	}
	return overflow
}

func retryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return wait
	}
	if wait, err := time.ParseDuration(header.Get("Retry-After") + "s"); err == nil {
		return wait
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(at)
	}
	return 0
}

// quote makes a server's words into one short sentence without the key, whole, cut or starred.
func (e endpoint) quote(message string) string {
	const (
		enough   = 8 // characters of a secret that give it away
		maxQuote = 300
	)
	marks := []string{"***"}
	password, _ := e.url.User.Password()
	for _, secret := range []string{e.key, password} {
		if size := min(len(secret), enough); size > 0 {
			marks = append(marks, secret[:size], secret[len(secret)-size:])
		}
	}
	var quote strings.Builder
	for word := range strings.FieldsSeq(strings.ToValidUTF8(message, "")) {
		if slices.ContainsFunc(marks, func(mark string) bool { return reveals(word, mark) }) {
			word = "[key]"
		}
		if quote.Len()+len(word) > maxQuote {
			return quote.String() + "…"
		}
		quote.WriteString(word + " ")
	}
	return strings.TrimRight(quote.String(), " .") + "."
}

// reveals spares the words that merely contain a placeholder key such as "x".
func reveals(word, mark string) bool {
	return len(mark) > 2 && strings.Contains(word, mark) || word == mark
}
