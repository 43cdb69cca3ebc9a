package egress

import (
	"context"
	"net/http"
	"net/netip"
	"strings"
	"testing"
)

// Route opens no connection, so these addresses are only ever compared.
func TestAddressesThatAreNotPublic(t *testing.T) {
	w := newWorld(t, Config{}, redirecting)
	for _, host := range []string{
		"127.0.0.1", "127.9.9.9", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.7.7", "100.64.0.1", "0.0.0.0", "224.0.0.1", "255.255.255.255",
		"[::1]", "[::]", "[fe80::1]", "[fd00::1]", "[ff02::1]", "[::ffff:127.0.0.1]", "[::ffff:" + publicIP + "]", "[::7f00:1]",
		"[64:ff9b::7f00:1]", "[2002:7f00:1::]", "[2001::1]",
	} {
		_, err := w.Route(owner, Request{URL: "http://" + host + "/"})
		wantProblem(t, err, "http.allow_private")
	}
	for _, host := range []string{publicIP, "[2a00::1]"} {
		if _, err := w.Route(owner, Request{URL: "http://" + host}); err != nil {
			t.Errorf("%s: %v", host, err)
		}
	}
	if w.lookups > 0 || w.dialled != nil {
		t.Error("Route touched the network")
	}
}

func TestNamesAreCheckedWhenDialled(t *testing.T) {
	for _, c := range []struct {
		name, allow, url string
		answers, dialled []string
	}{
		{"private", "other.test", "http://a.test", []string{"10.0.0.5", "::1", "::ffff:127.0.0.1"}, nil},
		{"only the public answer", "other.test", "http://a.test", []string{"10.0.0.5", "::ffff:" + publicIP}, []string{publicIP + ":80"}},
		{"the next answer", "other.test", "http://a.test", []string{"11.0.0.1", publicIP}, []string{"11.0.0.1:80", publicIP + ":80"}},
		{"listed host", "A.test", "http://a.TEST:81", []string{"10.0.0.5"}, []string{"10.0.0.5:81"}},
		{"listed port", "a.test:81", "http://a.test:81", []string{"10.0.0.5"}, []string{"10.0.0.5:81"}},
		{"other port", "a.test:81", "http://a.test", []string{"10.0.0.5"}, nil},
		{"listed network", "10.0.0.0/24", "http://a.test", []string{"10.0.1.5", "10.0.0.5"}, []string{"10.0.0.5:80"}},
		{"listed address", "fd00::5", "http://a.test", []string{"fd00::6", "fd00::5"}, []string{"[fd00::5]:80"}},
		{"address on another port", "10.0.0.5:81", "http://a.test", []string{"10.0.0.5"}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, Config{AllowPrivate: []string{c.allow}}, redirecting)
			w.dns["a.test"] = c.answers
			_, err := w.get(owner, c.url)
			if c.dialled == nil {
				wantProblem(t, err, "a.test is a private or local address")
			} else if err != nil {
				t.Error(err)
			}
			want(t, w.dialled, c.dialled...)
		})
	}
}

func TestANameThatTurnsPrivateIsRefused(t *testing.T) {
	w := newWorld(t, Config{}, redirecting)
	answers := []string{publicIP, "127.0.0.1"}
	w.resolve = func(context.Context, string, string) ([]netip.Addr, error) {
		answer := netip.MustParseAddr(answers[0])
		answers = answers[1:]
		return []netip.Addr{answer}, nil
	}
	_, err := w.get(owner, "http://a.test/?to=/next")
	wantProblem(t, err, "private or local")
	want(t, w.dialled, publicIP+":80")
}

func TestRedirectsAreChecked(t *testing.T) {
	for to, words := range map[string]string{
		"http://inner.test/":  "inner.test is a private",
		"ftp://b.test/":       "not a valid http or https URL",
		"http://u:p@b.test/":  "user name",
		"http://nobody.test/": "was not found",
	} {
		w := newWorld(t, Config{}, redirecting)
		w.dns["inner.test"], w.dns["nobody.test"] = []string{"127.0.0.1"}, nil
		_, err := w.get(owner, "http://a.test/?to="+to)
		wantProblem(t, err, words)
		want(t, w.dialled, publicIP+":80")
	}
}

func TestProxyVariablesAreIgnored(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://proxy.test:3128")
	w := newWorld(t, Config{}, redirecting)
	w.must(owner, Request{URL: "http://a.test/"})
	want(t, w.dialled, publicIP+":80")
	if w.transport.Proxy != nil { // net/http reads the variables once, perhaps before this test
		t.Error("the transport has a proxy")
	}
}

func TestOfflineReachesOnlyNamedHosts(t *testing.T) {
	if _, reachesAny := New(Config{}).Offline(); reachesAny {
		t.Error("an empty config names a host")
	}
	w := newWorld(t, Config{AllowPrivate: []string{"wiki.test"}, Credentials: []Credential{{Host: "api.test", Value: token}}}, redirecting)
	online := w.Client
	w.Client, _ = w.Offline()
	w.must(owner, Request{URL: "http://wiki.test/"})
	w.must(owner, Request{URL: "https://api.test/"})
	for _, url := range []string{"http://b.test/", "https://api.test:8443/", "http://wiki.test/?to=http://b.test/"} {
		_, err := w.get(owner, url)
		wantProblem(t, err, "offline")
	}
	if w.lookups != 3 {
		t.Errorf("%d lookups, want those of the named hosts alone", w.lookups)
	}
	if _, err := online.Route(owner, Request{URL: "http://b.test/"}); err != nil {
		t.Error(err)
	}
}

func TestBadRequests(t *testing.T) {
	w := newWorld(t, Config{Credentials: []Credential{{Host: "a.test", Value: token}}}, redirecting)
	refuse := func(request Request, words string) {
		t.Helper()
		_, err := w.Route(owner, request)
		wantProblem(t, err, words)
	}
	for _, url := range []string{"", "a.test/x", "file:///x", "http://", "http:a.test", "http://a.test:0", "http://a.test:99999", "http://a.test/\r\nX: y", "http://[fe80::1%25lo]/"} {
		refuse(Request{URL: url}, "not a valid")
	}
	for _, name := range []string{"Host", "accept-encoding", "X-HTTP-Method-Override", "Range"} {
		refuse(Request{URL: "https://a.test", Header: http.Header{name: {"x"}}}, "cannot be set")
	}
	refuse(Request{URL: "https://a.test", Header: http.Header{"X": {"a\r\nB: c"}}}, "not valid")
	refuse(Request{URL: "https://a.test", Header: http.Header{"X": {strings.Repeat("x", maxHeaders)}}}, "16 KB")
	refuse(Request{URL: "https://a.test/" + strings.Repeat("x", maxURL)}, "8 KB")
	refuse(Request{URL: "https://a.test", Body: make([]byte, maxBody+1)}, "1 MB")
}

func TestURLsAreSentAsWritten(t *testing.T) {
	w := newWorld(t, Config{}, redirecting)
	w.must(owner, Request{URL: "HTTP://Bücher.test:80/a b|/%2F?z=1+2&a=%7e&q=é é#part"})
	w.must(owner, Request{URL: "http://r3---my_cdn.test:81"})
	want(t, w.lines(), "GET xn--bcher-kva.test/a%20b%7C/%2F?z=1+2&a=%7e&q=%C3%A9%20%C3%A9", "GET r3---my_cdn.test:81/")
}

func TestValidateNamesEachKey(t *testing.T) {
	err := Config{
		AllowPrivate: []string{"::1", "[::1]:80", "10.0.0.0/8", "http://a.test", "*.test", "10.0.0.0/40", "", "a.test:x"},
		Credentials:  []Credential{{Host: "a.test:8443", Value: token}, {Host: "10.0.0.0/8", Header: "X: y", Value: "a\nb"}, {Host: "a.test"}},
	}.Validate()
	var keys []string
	for line := range strings.Lines(err.Error()) {
		keys = append(keys, strings.Fields(line)[0])
	}
	want(t, keys, "allow_private[3]", "allow_private[4]", "allow_private[5]", "allow_private[6]", "allow_private[7]",
		"credentials[1].host", "credentials[1].header", "credentials[1].value", "credentials[2].value")
}
