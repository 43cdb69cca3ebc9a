package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"errand/skills"
)

// publicIP is only ever a name's answer. The world's dialer leads it to the test's own server.
const publicIP = "11.22.33.44"

var (
	owner  = &skills.Call{Asker: skills.Person{Owner: true, Accounts: map[string]string{"slack": "U1"}}}
	member = &skills.Call{Asker: skills.Person{Accounts: map[string]string{"slack": "U2"}}}
)

// TestMain cuts off DNS, so that a client which ignored the injected resolver would reach nothing.
func TestMain(m *testing.M) {
	net.DefaultResolver.PreferGo = true
	net.DefaultResolver.Dial = func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported }
	m.Run()
}

// A world stands in for the network. Whatever address is dialled, the connection goes to one of its
// two loopback servers. Requests name only .test hosts, which no real resolver knows.
type world struct {
	*Client
	t *testing.T

	mu      sync.Mutex
	dns     map[string][]string // publicIP for any other name
	lookups int
	dialled []string
	got     []arrival
}

type arrival struct {
	line   string // "POST a.test/path body"
	header http.Header
}

func newWorld(t *testing.T, config Config, handler http.HandlerFunc) *world {
	t.Helper()
	if err := config.Validate(); err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, dns: map[string][]string{}}
	record := http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/probe" {
			return
		}
		body, _ := io.ReadAll(r.Body)
		w.mu.Lock()
		w.got = append(w.got, arrival{strings.TrimSpace(r.Method + " " + r.Host + r.RequestURI + " " + string(body)), r.Header})
		w.mu.Unlock()
		handler(rw, r)
	})
	plain, secure := httptest.NewServer(record), httptest.NewTLSServer(record)
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	w.Client = New(config, WithResolver(w.lookUp), WithDialer(func(ctx context.Context, _, address string) (net.Conn, error) {
		w.mu.Lock()
		w.dialled = append(w.dialled, address)
		w.mu.Unlock()
		server := plain
		if strings.HasSuffix(address, "443") {
			server = secure
		} else if strings.HasSuffix(address, ":1") || strings.HasPrefix(address, "11.0.0.1:") {
			return nil, errors.New("connection refused")
		}
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}))
	w.transport.TLSClientConfig = secure.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	w.transport.TLSClientConfig.ServerName = "example.com" // the name in the test certificate
	w.proveDialerIsUsed(plain.Listener.Addr().String())
	return w
}

// proveDialerIsUsed stops a test, before any other address is in play, if the client dials by itself.
func (w *world) proveDialerIsUsed(ownServer string) {
	configured := w.private
	at, _ := parsePlace(ownServer)
	w.private = []place{at}
	_, err := w.get(owner, "http://"+ownServer+"/probe")
	if err != nil || !slices.Equal(w.dialled, []string{ownServer}) {
		w.t.Fatalf("the client does not use the injected dialer: %v", err)
	}
	w.private, w.dialled = configured, nil
}

func (w *world) lookUp(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lookups++
	answers, set := w.dns[host]
	if !set {
		answers = []string{publicIP}
	}
	for _, answer := range answers {
		addresses = append(addresses, netip.MustParseAddr(answer))
	}
	if addresses == nil {
		return nil, errors.New("no such host")
	}
	return addresses, nil
}

func (w *world) get(call *skills.Call, url string) (*Response, error) {
	return w.Do(w.t.Context(), call, Request{URL: url})
}

func (w *world) must(call *skills.Call, request Request) *Response {
	w.t.Helper()
	response, err := w.Do(w.t.Context(), call, request)
	if err != nil {
		w.t.Fatal(err)
	}
	return response
}

func (w *world) each(of func(arrival) string) (all []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, a := range w.got {
		all = append(all, of(a))
	}
	return all
}

func (w *world) lines() []string { return w.each(func(a arrival) string { return a.line }) }

func (w *world) headers(name string) []string {
	return w.each(func(a arrival) string { return strings.Join(a.header.Values(name), ",") })
}

// redirecting sends a request with ?to=URL there, with the status in ?status or else 302.
func redirecting(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		status := map[string]int{"": 302, "301": 301, "302": 302, "303": 303, "307": 307, "308": 308}[r.URL.Query().Get("status")]
		http.Redirect(w, r, to, status)
	}
}

func want(t *testing.T, got []string, wanted ...string) {
	t.Helper()
	if !slices.Equal(got, wanted) {
		t.Errorf("got %q, want %q", got, wanted)
	}
}

func wantProblem(t *testing.T, err error, words string) {
	t.Helper()
	if problem, ok := errors.AsType[*skills.Problem](err); !ok || !strings.Contains(problem.Error(), words) {
		t.Errorf("got %v, want a problem with %q", err, words)
	}
}
