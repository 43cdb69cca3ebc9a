package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"reflect"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"errand/internal/egress"
	"errand/skills"
)

const secret = "s3cr3t-t0ken"

// TestMain cuts off DNS, so that a client which ignored the injected resolver would reach nothing.
func TestMain(m *testing.M) {
	net.DefaultResolver.PreferGo = true
	net.DefaultResolver.Dial = func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported }
	m.Run()
}

// A site answers for every host: the client's connections all lead to one loopback server.
type site struct {
	t       *testing.T
	client  *egress.Client
	offline bool
	call    *skills.Call
	saved   string
	port    string // the server's, which stands for :PORT in arguments and results
	touched atomic.Bool
}

func newSite(t *testing.T, handler http.HandlerFunc) *site {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	s := &site{t: t}
	s.port = ":" + strconv.Itoa(server.Listener.Addr().(*net.TCPAddr).Port)
	s.call = &skills.Call{Asker: skills.Person{Owner: true}, Files: s}
	s.client = egress.New(
		egress.Config{AllowPrivate: []string{"a.test", "api.test"}, Credentials: []egress.Credential{{Host: "api.test" + s.port, Value: "Bearer " + secret}}},
		egress.WithResolver(func(context.Context, string, string) ([]netip.Addr, error) {
			s.touched.Store(true)
			return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
		}),
		egress.WithDialer(func(ctx context.Context, _, _ string) (net.Conn, error) {
			s.touched.Store(true)
			return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
		}))
	return s
}

func (s *site) Save(_ context.Context, name, mime string, content io.Reader) (skills.File, error) {
	data, err := io.ReadAll(content)
	s.saved = string(data)
	return skills.File{Handle: "f1", Name: name, MIME: mime, Size: int64(len(data))}, err
}

func (*site) Open(context.Context, string) (skills.File, io.Reader, error) {
	return skills.File{}, nil, errors.ErrUnsupported
}

func (s *site) bind(skill func(*egress.Client, bool) skills.Skill, args string) skills.Bound {
	s.t.Helper()
	bound, err := skill(s.client, s.offline).Tools[0].Bind(s.call, json.RawMessage(strings.ReplaceAll(args, ":PORT", s.port)))
	if err != nil {
		s.t.Fatal(err)
	}
	return bound
}

func (s *site) run(skill func(*egress.Client, bool) skills.Skill, args string) (string, error) {
	s.t.Helper()
	result, err := s.bind(skill, args).Run(s.t.Context())
	if len(result.Files) > 0 {
		s.t.Error("a file went to the chat")
	}
	return strings.ReplaceAll(result.Text, s.port, ":PORT"), err
}

func fetchOnly(client *egress.Client, offline bool) skills.Skill { return Fetch(client, offline) }

func serving(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		_, _ = io.WriteString(w, body)
	}
}

func TestFetch(t *testing.T) {
	late := `{"a":"` + strings.Repeat("x", 100_000) + `é"}`
	for name, c := range map[string]struct{ contentType, body, want string }{
		"page":           {"text/html", `<title>Tides</title><h1>High</h1><a href="low">Low</a>`, "Title: Tides\nURL: http://api.test:PORT/d/r.pdf\n\n# High\n\n[Low](http://api.test:PORT/d/low)"},
		"meta charset":   {"text/html", "<meta charset=koi8-r>\xc4\xc1", "URL: http://api.test:PORT/d/r.pdf\n\nда"},
		"untyped page":   {"", "<html><p>hi", "URL: http://api.test:PORT/d/r.pdf\n\nhi"},
		"scripts only":   {"text/html", "<script>x()</script>", "URL: http://api.test:PORT/d/r.pdf\n\nThe page has no text. It may need a browser to run its scripts."},
		"secret in tags": {"text/html", "s3cr3t&#45;<span>t0ken</span>", "URL: http://api.test:PORT/d/r.pdf\n\n[secret]"},
		"header charset": {"text/plain; charset=iso-8859-1", "caf\xe9 <b>", "café <b>"},
		"UTF-16 secret":  {"text/plain", "\xff\xfe" + strings.Join(strings.Split(secret, ""), "\x00") + "\x00", "[secret]"},
		"whole JSON":     {"application/vnd.api+json", late, late},
		"empty":          {"image/png", "", "The answer is empty."},
		"file":           {"application/pdf", "%PDF\x00", "Saved r.pdf (application/pdf, 5 bytes) as the file with handle f1."},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, serving(c.contentType, c.body))
			if got, err := s.run(fetchOnly, `{"url":"http://api.test:PORT/d/r.pdf"}`); err != nil || got != c.want {
				t.Errorf("got %.200q, %v\nwant %.200q", got, err, c.want)
			}
			if name == "file" && s.saved != c.body {
				t.Errorf("saved %q", s.saved)
			}
		})
	}
}

func TestRequestSendsWhatThePlanShows(t *testing.T) {
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, "%s|%s|%s", r.Method, r.Header.Get("Content-Type"), body)
	})
	for args, want := range map[string]string{
		`"body":null`:               "GET||",
		`"body":""`:                 "GET||",
		`"method":"delete"`:         "DELETE||",
		`"method":"PUT","body":0`:   "PUT|application/json|0",
		`"method":"PUT","body":"a"`: `PUT|application/json|"a"`,
		`"method":"POST","body":{"z":12345678901234567890,"a":"<&>"}`:            `POST|application/json|{"z":12345678901234567890,"a":"<&>"}`,
		`"method":"PATCH","body":"{\"a\":1}"`:                                    `PATCH|application/json|{"a":1}`,
		`"method":"POST","body":"a,b","headers":{"content-type":"text/x-table"}`: "POST|text/x-table|a,b",
	} {
		args = `{"url":"http://a.test:PORT/",` + args + `}`
		if got, err := s.run(HTTP, args); err != nil || got != "HTTP 200 OK\n\n"+want {
			t.Errorf("%s: got %q, %v", args, got, err)
		}
		plan, _ := s.bind(HTTP, args).Prepare(t.Context())
		if body := strings.Split(want, "|")[2]; body != "" && plan.Details[len(plan.Details)-1] != (skills.Detail{Label: "Body", Value: body}) {
			t.Errorf("%s: the plan shows %v", args, plan.Details)
		}
	}
}

func TestPlans(t *testing.T) {
	s := newSite(t, serving("", ""))
	url := "http://API.test" + s.port + "/x?a=b c"
	got, err := s.bind(HTTP, `{"url":"`+url+`","method":"post","headers":{"x-b":"2","authorization":"mine"},"body":[1]}`).Prepare(t.Context())
	want := skills.Plan{
		Effect: skills.Send, Summary: "Send a POST request to api.test", Destinations: []string{"api.test"}, URLs: []string{url}, Headers: true,
		Details: []skills.Detail{
			{Label: "Method", Value: "POST"}, {Label: "URL", Value: url},
			{Label: "Header", Value: "Content-Type: application/json"}, {Label: "Header", Value: "X-B: 2"},
			{Label: "Credential", Value: "The bot adds this host's Authorization."}, {Label: "Body", Value: "[1]"},
		},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	got, err = s.bind(fetchOnly, `{"url":"https://B.test"}`).Prepare(t.Context())
	want = skills.Plan{
		Effect: skills.Read, Summary: "Read from b.test", Destinations: []string{"b.test"}, URLs: []string{"https://B.test"},
		Details: []skills.Detail{{Label: "Method", Value: "GET"}, {Label: "URL", Value: "https://B.test"}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for args, effect := range map[string]skills.Effect{
		`"method":"get"`: skills.Read, `"body":{}`: skills.Send, `"method":"PUT"`: skills.Send, `"method":"DELETE"`: skills.Destroy,
	} {
		if got, err := s.bind(HTTP, `{"url":"https://b.test",`+args+`}`).Prepare(t.Context()); err != nil || got.Effect != effect || got.Headers {
			t.Errorf("%s: got %+v, %v", args, got, err)
		}
	}
	for args, words := range map[string]string{`"method":"TRACE"`: "Use GET", `"headers":{"a":"1","A":"2"}`: "twice", `"headers":{"host":"x"}`: "cannot be set"} {
		if _, err := s.bind(HTTP, `{"url":"https://b.test",`+args+`}`).Prepare(t.Context()); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v", args, err)
		}
	}
	if s.touched.Load() {
		t.Error("Prepare touched the network")
	}
}

func TestStatuses(t *testing.T) {
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		if status/100 == 3 {
			w.Header().Set("Location", "http://b.test/")
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "<html><p>Why.")
	})
	s.call.Asker.Owner = false
	for _, c := range []struct {
		method, status, words string
		fails, unclear        bool
	}{
		{"DELETE", "204", "HTTP 204 No Content", false, false},
		{"POST", "303", "Location: http://b.test/", false, false},
		{"POST", "307", "The redirect was not followed.", true, false},
		{"POST", "422", "HTTP 422 Unprocessable Entity\n\nWhy.", true, false},
		{"GET", "401", "does not serve the asker", true, false},
		{"GET", "503", "Try later.", true, false},
		{"POST", "503", "may have taken effect", true, true},
	} {
		got, err := s.run(HTTP, fmt.Sprintf(`{"url":"http://api.test:PORT/%s","method":%q}`, c.status, c.method))
		if (err != nil) != c.fails || errors.Is(err, skills.ErrUnclear) != c.unclear || !strings.Contains(fmt.Sprint(got, err), c.words) {
			t.Errorf("%s %s: got %q, %v", c.method, c.status, got, err)
		}
	}
}

func TestOffline(t *testing.T) {
	s := newSite(t, serving("text/plain", "here"))
	s.offline = true
	for _, skill := range []func(*egress.Client, bool) skills.Skill{fetchOnly, HTTP} {
		if empty := egress.New(egress.Config{}); skill(empty, true).Off == "" || skill(empty, false).Off != "" || skill(s.client, true).Off != "" {
			t.Error("it must be off just when it is offline with no host named")
		}
		if got, err := s.run(skill, `{"url":"http://a.test:PORT/"}`); err != nil || !strings.HasSuffix(got, "here") {
			t.Errorf("got %q, %v", got, err)
		}
		if _, err := s.run(skill, `{"url":"http://b.test:PORT/"}`); err == nil || !strings.Contains(err.Error(), "offline") {
			t.Errorf("got %v", err)
		}
	}
}

func TestInstructionsNameHostsAndNoSecret(t *testing.T) {
	s := newSite(t, serving("", ""))
	if got := HTTP(s.client, false).Instructions; !strings.HasSuffix(got, ": api.test"+s.port+".") || strings.Contains(got, secret) {
		t.Errorf("got %q", got)
	}
}
