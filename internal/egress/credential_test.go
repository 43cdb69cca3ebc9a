package egress

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"errand/skills"
)

const (
	secret = "s3cr3t/t0ken+x"
	token  = "Bearer " + secret
)

func TestWhoGetsACredentialAndWhere(t *testing.T) {
	config := Config{AllowPrivate: []string{"inner.test"}, Credentials: []Credential{
		{Host: "API.test", Value: token},
		{Host: "inner.test:81", Value: token},
		{Host: "team.test", Value: "for U2", Allow: []string{"slack:U2"}},
		{Host: "team.test", Value: "for all", Allow: []string{skills.Everyone}},
	}}
	for _, c := range []struct {
		call                *skills.Call
		url, sent, withheld string
	}{
		{owner, "https://api.test/", token, ""},
		{owner, "https://Api.test:443/", token, ""},
		{member, "https://api.test/", "", "does not serve the asker"},
		{owner, "http://api.test/", "", "only over https"},
		{owner, "https://api.test:8443/", "", ""},
		{owner, "https://sub.api.test/", "", ""},
		{owner, "https://api.test.other.test/", "", ""},
		{owner, "http://inner.test:81/", token, ""},
		{owner, "http://inner.test/", "", ""},
		{member, "https://team.test/", "for U2", ""},
		{owner, "https://team.test/", "for all", ""},
	} {
		t.Run(c.url, func(t *testing.T) {
			w := newWorld(t, config, redirecting)
			withheld := w.must(c.call, Request{URL: c.url}).Withheld
			want(t, w.headers("Authorization"), c.sent)
			if !strings.Contains(withheld, c.withheld) || c.withheld == "" && withheld != "" {
				t.Errorf("withheld: %q", withheld)
			}
		})
	}
	want(t, New(config).CredentialHosts(), "api.test", "inner.test:81", "team.test")
}

func TestACredentialCannotBeOverridden(t *testing.T) {
	w := newWorld(t, Config{Credentials: []Credential{{Host: "api.test", Header: "x-api-key", Value: secret}}}, redirecting)
	w.must(owner, Request{URL: "https://api.test/", Header: http.Header{"X-API-KEY": {"mine"}}})
	want(t, w.headers("X-Api-Key"), secret)
}

func TestHeadersStayWithTheFirstHost(t *testing.T) {
	config := Config{Credentials: []Credential{{Host: "api.test", Value: token}, {Host: "second.test", Value: "another secret"}}}
	for to, kept := range map[string][]string{
		"/next":                                 {"yes", "yes"},
		"https://second.test/":                  {"yes", ""},
		"https://sub.api.test/":                 {"yes", ""},
		"https://api.test:8443/":                {"yes", ""},
		"http://api.test/":                      {"yes", ""},
		"https://b.test/?to=https://api.test/x": {"yes", "", ""},
	} {
		w := newWorld(t, config, redirecting)
		w.must(owner, Request{URL: "https://api.test/?to=" + url.QueryEscape(to), Header: http.Header{"X-Mine": {"yes"}}})
		want(t, w.headers("X-Mine"), kept...)
		want(t, w.headers("Authorization"), strings.Split(strings.ReplaceAll(strings.Join(kept, ","), "yes", token), ",")...)
	}
}

func TestEchoesAreScrubbed(t *testing.T) {
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("ana:long password"))
	config := Config{Credentials: []Credential{{Host: "api.test", Value: token}, {Host: "api.test", Header: "X-Login", Value: basic}}}
	w := newWorld(t, config, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", secret)
		_, _ = fmt.Fprint(w, strings.Join([]string{
			token, secret, url.QueryEscape(secret), strings.ReplaceAll(secret, "/", `\/`), basic, "ana:long password", "long password",
		}, " "))
	})
	for _, call := range []*skills.Call{owner, member} {
		response := w.must(call, Request{URL: "https://api.test/"})
		want(t, []string{response.Header.Get("Link"), string(response.Body)}, "[secret]", strings.TrimSpace(strings.Repeat("[secret] ", 7)))
	}
	if got := w.must(owner, Request{URL: "https://b.test/"}).Header.Get("Link"); got != secret {
		t.Errorf("another host learns that its guess is right: %q", got)
	}
}

func TestARedirectCannotCarryTheCredentialAway(t *testing.T) {
	w := newWorld(t, Config{Credentials: []Credential{{Host: "api.test", Value: token}}}, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "https://b.test/?key="+url.QueryEscape(secret), http.StatusFound)
	})
	want(t, w.must(owner, Request{URL: "https://api.test/"}).Header["Location"], "https://b.test/?key=[secret]")
	want(t, w.lines(), "GET api.test/")
}

func TestErrorsAreScrubbed(t *testing.T) {
	w := newWorld(t, Config{Credentials: []Credential{{Host: "api.test", Value: token}}}, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = fmt.Fprint(conn, secret+"\r\n\r\n")
		_ = conn.Close()
	})
	_, err := w.get(owner, "https://api.test/")
	wantProblem(t, err, `malformed HTTP response "[secret]"`)
}
