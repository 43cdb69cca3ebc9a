package mcp

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"errand/skills"
	"errand/skills/foreign"
	"errand/skills/foreign/foreigntest"
	"errand/skills/sandbox"
)

// A remote is the SDK's server behind a bearer token.
type remote struct {
	*httptest.Server
	handler         atomic.Pointer[sdk.StreamableHTTPHandler]
	fault           atomic.Pointer[http.HandlerFunc] // answers tool calls
	requests, calls atomic.Int32
}

func (r *remote) restart(stateless bool) {
	server := newServer()
	r.handler.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: stateless}))
}

func newRemote(t *testing.T, stateless bool) *remote {
	r := &remote{}
	r.restart(stateless)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		isCall := bytes.Contains(body, []byte(`"tools/call"`))
		if isCall {
			r.calls.Add(1)
		}
		switch fault := r.fault.Load(); {
		case request.Header.Get("Authorization") != "Bearer "+secret:
			w.WriteHeader(http.StatusUnauthorized)
		case isCall && fault != nil:
			(*fault)(w, request)
		default:
			r.handler.Load().ServeHTTP(w, request)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *remote) user(t *testing.T, c Config) foreigntest.User {
	c.URL, c.Headers = r.URL, map[string]string{"Authorization": "Bearer " + secret}
	return use(t, c, sandbox.Config{})
}

func TestToolsAndTheirEffects(t *testing.T) {
	r := newRemote(t, false)
	u := r.user(t, Config{})
	equal(t, r.requests.Load(), 0)
	equal(t, effects(u.Tools()), []string{"s_instructions read", "s_crash send", "s_echo_args send", "s_fetch send",
		"s_freeze send", "s_grow send", "s_media send", "s_pid send", "s_slow send"})
	equal(t, u.Run("s_instructions", "").Text, "Echo first.")

	u = r.user(t, Config{TrustHints: true, Entry: foreign.Entry{Effects: map[string]string{"pid": "destroy", "s_grow": "write", "gorw": "read"}}})
	equal(t, effects(u.Tools())[2:], []string{"s_echo_args read", "s_fetch send", "s_freeze send", "s_grow write", "s_media send", "s_pid destroy", "s_slow send"})
	contains(t, u.Skill.Check(t.Context()), `has 9 tools. } {1 s has no tool "gorw"`)
}

func TestThePlanShowsWhatGoesOut(t *testing.T) {
	r := newRemote(t, false)
	u := r.user(t, Config{})
	const args, sent = `{"v": null, "clear": null, "n": 9007199254740993}`, `{"clear":null,"n":9007199254740993}`
	host := r.Listener.Addr().String()
	equal(t, u.Plan("s_echo_args", args), skills.Plan{
		Effect: skills.Send, Summary: "Call echo.args at " + host, Destinations: []string{host}, Details: []skills.Detail{{Label: "Arguments", Value: sent}},
	})
	u.Fails("s_echo_args", `{"v":1}`, "Invalid arguments", false)
	equal(t, r.calls.Load(), 0)
	equal(t, u.Run("s_echo_args", args).Text, sent)
	equal(t, u.Run("s_echo_args", `{"v":"`+secret+`"}`).Text, `{"v":"[secret]"}`)
}

func TestEveryKindOfContent(t *testing.T) {
	u := newRemote(t, false).user(t, Config{}).WithFiles()
	result := u.Run("s_media", "")
	var files []string
	for _, file := range result.Files {
		_, reader, err := u.Call.Files.Open(t.Context(), file.Handle)
		foreigntest.Must(t, err)
		content, _ := io.ReadAll(reader)
		files = append(files, fmt.Sprint(file.Name, " ", file.MIME, " ", string(content)))
		contains(t, result.Text, file.Handle)
	}
	equal(t, files, []string{"image.png image/png " + png, "audio.mp3 audio/mpeg sound", "report.pdf application/pdf %PDF"})
	equal(t, result.Pictures, result.Files[:1])
	contains(t, result.Text, "note://1:\nA note.\n\nLink: note://2 Next\n\n{\"count\":3}")
}

func TestAChangedListIsNoticed(t *testing.T) {
	for name, u := range map[string]foreigntest.User{
		"session":   newRemote(t, false).user(t, Config{}),
		"stateless": newRemote(t, true).user(t, Config{}),
		"stdio":     use(t, Config{Command: self(t), Execution: sandbox.Host}, sandbox.Config{}),
	} {
		u.Run("s_grow", "")
		for start := time.Now(); !slices.Contains(effects(u.Tools()), "s_grown send"); runtime.Gosched() {
			if time.Since(start) > 10*time.Second {
				t.Fatal(name, "never listed the new tool")
			}
		}
		equal(t, u.Run("s_grown", "").Text, "new")
	}
}

func TestAFailedCallIsSentOnce(t *testing.T) {
	other := newRemote(t, false)
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", other.URL)
			w.WriteHeader(code)
		}
	}
	for _, c := range []struct {
		fault   http.HandlerFunc
		words   string
		unclear bool
	}{
		{status(http.StatusBadGateway), "Bad Gateway", true},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "EOF", true},
		{func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "did not answer within 1s", true},
		{status(http.StatusTemporaryRedirect), "Redirect", true},
		{status(http.StatusTooManyRequests), "Try later", false},
		{status(http.StatusUnauthorized), "check its headers", false},
	} {
		r := newRemote(t, false)
		u := r.user(t, Config{Entry: foreign.Entry{Timeout: time.Second}})
		r.fault.Store(&c.fault)
		u.Fails("s_echo_args", "", c.words, c.unclear)
		equal(t, r.calls.Load(), 1)
		r.fault.Store(nil)
		equal(t, u.Run("s_echo_args", "").Text, "{}")
	}
	equal(t, other.requests.Load(), 0)
}

func TestAForgottenSessionIsOpenedAgain(t *testing.T) {
	r := newRemote(t, false)
	u := r.user(t, Config{})
	u.Run("s_pid", "")
	r.restart(false)
	equal(t, u.Run("s_echo_args", "").Text, "{}")
}

func TestAServerThatRefusesOrIsDown(t *testing.T) {
	r := newRemote(t, false)
	u := use(t, Config{URL: r.URL + "/" + secret}, sandbox.Config{})
	contains(t, u.Skill.Check(t.Context()), "Unauthorized")
	before := r.requests.Load()
	_, err := u.Skill.Discover(t.Context())
	contains(t, err, "It can be tried again in 1s.")
	equal(t, r.requests.Load(), before)

	r.Close()
	_, err = use(t, Config{URL: r.URL + "/" + secret}, sandbox.Config{}).Skill.Discover(t.Context())
	contains(t, err, "connection refused")
	equal(t, strings.Contains(err.Error(), secret), false)
}
