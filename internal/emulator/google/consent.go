package google

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const (
	authPath    = "/o/oauth2/auth"
	scopePrefix = "https://www.googleapis.com/auth/"
	emailScope  = scopePrefix + "userinfo.email"

	consentForm = `<!doctype html><title>Emulated Google sign-in</title>
<form method="post"><label>Address <input name="email" type="email"></label>
<button>Allow</button> <button name="refuse" value="yes">Cancel</button></form>`
)

// A consent is what an authorization code stands for.
type consent struct {
	grant
	redirect  string
	challenge string
	offline   bool
}

// AllowRedirect registers an address that is not on loopback, as for a client of the web type.
func (s *Server) AllowRedirect(address string) {
	s.change(func() { s.redirects = append(s.redirects, address) })
}

// Consent opens a sign-in link as a user, allows all but the unticked scopes, and returns where the
// browser is sent. A scope may be given by a part of its name, such as "drive".
func (s *Server) Consent(link, email string, untick ...string) (redirectURL string) {
	query, ok := s.open(link)
	if !ok {
		return ""
	}
	scopes := slices.DeleteFunc(strings.Fields(query.Get("scope")), func(scope string) bool {
		return slices.ContainsFunc(untick, func(name string) bool { return strings.Contains(scope, name) })
	})
	code := "4/0A-" + rand.Text() + "_x"
	s.change(func() {
		s.codes[code] = consent{grant{email, scopes}, query.Get("redirect_uri"), query.Get("code_challenge"), query.Get("access_type") == "offline"}
	})
	return sendBack(query, url.Values{"code": {code}, "scope": {strings.Join(scopes, " ")}})
}

// Refuse opens a sign-in link, presses Cancel, and returns where the browser is sent.
func (s *Server) Refuse(link string) (redirectURL string) {
	query, ok := s.open(link)
	if !ok {
		return ""
	}
	return sendBack(query, url.Values{"error": {"access_denied"}})
}

func sendBack(query, answer url.Values) string {
	answer.Set("state", query.Get("state"))
	return query.Get("redirect_uri") + "?" + answer.Encode()
}

// consentPage lets a browser do what Consent and Refuse do.
func (s *Server) consentPage(r *http.Request) reply {
	link := s.URL + r.URL.RequestURI()
	if _, ok := s.open(link); !ok {
		return typedReply(http.StatusBadRequest, "text/plain", []byte("Access blocked: this request is invalid."))
	}
	var back string
	switch email := r.PostFormValue("email"); {
	case r.PostFormValue("refuse") != "":
		back = s.Refuse(link)
	case email != "":
		back = s.Consent(link, email)
	default:
		return typedReply(http.StatusOK, "text/html; charset=utf-8", []byte(consentForm))
	}
	return reply{status: http.StatusFound, header: http.Header{"Location": {back}}}
}

func (s *Server) open(link string) (query url.Values, ok bool) {
	rawQuery, ok := strings.CutPrefix(link, s.URL+authPath+"?")
	query, err := url.ParseQuery(rawQuery)
	if !ok || err != nil {
		err = errors.New("it does not lead to the consent page")
	} else {
		err = s.checkLink(query)
	}
	if err != nil {
		s.Violate("the sign-in link %q: %v", link, err)
	}
	return query, err == nil
}

func (s *Server) checkLink(query url.Values) error {
	redirect, registered := query.Get("redirect_uri"), false
	s.change(func() { registered = slices.Contains(s.redirects, redirect) })
	if to, err := url.Parse(redirect); err == nil && to.Scheme == "http" && slices.Contains([]string{"127.0.0.1", "::1", "localhost"}, to.Hostname()) {
		registered = true
	}
	switch {
	case query.Get("client_id") != clientID:
		return errors.New("invalid_client")
	case !registered:
		return errors.New("redirect_uri_mismatch")
	case query.Get("response_type") != "code":
		return errors.New("unsupported_response_type")
	case query.Has("code_challenge") && query.Get("code_challenge_method") != "S256":
		return errors.New("the code challenge is not S256")
	}
	for scope := range strings.SplitSeq(query.Get("scope"), " ") {
		if !slices.ContainsFunc(methods(), func(m *method) bool { return slices.Contains(m.Scopes, scope) }) {
			return fmt.Errorf("invalid_scope %q", scope)
		}
	}
	return nil
}
