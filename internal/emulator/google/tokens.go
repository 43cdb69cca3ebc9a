package google

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

const (
	clientID     = "emulated.apps.googleusercontent.com"
	clientSecret = "GOCSPX-emulated"
	tokenPath    = "/token"
	revokePath   = "/revoke"
	tokenSeconds = 3599
)

// A grant is what a token stands for.
type grant struct {
	user   string
	scopes []string
}

type logins struct {
	redirects      []string
	codes          map[string]consent
	refreshTokens  map[string]grant
	accessTokens   map[string]grant
	serviceAccount *serviceAccount
}

// RefreshToken returns a token as if the user had consented: to the scopes, or to all that the bot asks for.
func (s *Server) RefreshToken(email string, scopes ...string) (token string) {
	if len(scopes) == 0 {
		scopes = append(skillScopes(), "openid", emailScope)
	}
	s.change(func() { token = s.newRefreshToken(grant{email, scopes}) })
	return token
}

func skillScopes() []string {
	return []string{scopePrefix + "gmail.modify", scopePrefix + "calendar", scopePrefix + "drive"}
}

// Revoke ends all of a user's tokens, as when they remove the app from their account.
func (s *Server) Revoke(email string) { s.change(func() { s.forget(email) }) }

// ExpireAccessTokens ends every access token before its time. Refresh tokens stay good.
func (s *Server) ExpireAccessTokens() { s.change(func() { clear(s.accessTokens) }) }

// Tokens returns the refresh and access tokens that are good now, for tests that look for leaks.
func (s *Server) Tokens() (all []string) {
	s.change(func() {
		for _, tokens := range []map[string]grant{s.refreshTokens, s.accessTokens} {
			for token := range tokens {
				all = append(all, token)
			}
		}
	})
	return all
}

func (l *logins) forget(user string) {
	theirs := func(_ string, g grant) bool { return g.user == user }
	maps.DeleteFunc(l.refreshTokens, theirs)
	maps.DeleteFunc(l.accessTokens, theirs)
}

func (l *logins) newRefreshToken(g grant) string {
	token := "1//0g" + rand.Text()
	l.refreshTokens[token] = g
	return token
}

func (l *logins) issue(g grant, refreshToken string) reply {
	token := "ya29." + rand.Text()
	l.accessTokens[token] = g
	return jsonReply(http.StatusOK, struct {
		AccessToken  string `json:"access_token"`
		RefreshToken string `json:"refresh_token,omitempty"`
		TokenType    string `json:"token_type"`
		ExpiresIn    int    `json:"expires_in"`
		Scope        string `json:"scope"`
	}{token, refreshToken, "Bearer", tokenSeconds, strings.Join(g.scopes, " ")})
}

func oauthError(status int, code, description string) reply {
	return jsonReply(status, map[string]string{"error": code, "error_description": description})
}

// form serves an OAuth endpoint.
func (s *Server) form(methodID string, r *http.Request, serve func(url.Values) reply) reply {
	if err := r.ParseForm(); err != nil || r.Method != http.MethodPost {
		return s.invalid("%s takes a POST of a form", methodID)
	}
	return s.perform(methodID, func() (answer reply) {
		s.change(func() { answer = serve(r.Form) })
		return answer
	})
}

func (s *Server) token(form url.Values) reply {
	kind := form.Get("grant_type")
	switch {
	case kind == "urn:ietf:params:oauth:grant-type:jwt-bearer":
		return s.delegate(form.Get("assertion"))
	case form.Get("client_id") != clientID || form.Get("client_secret") != clientSecret:
		return oauthError(http.StatusUnauthorized, "invalid_client", "Unauthorized")
	case kind == "authorization_code":
		return s.exchange(form)
	case kind != "refresh_token":
		return oauthError(http.StatusBadRequest, "unsupported_grant_type", "Invalid grant_type: "+kind)
	}
	granted, ok := s.refreshTokens[form.Get("refresh_token")]
	if !ok {
		return oauthError(http.StatusBadRequest, "invalid_grant", "Token has been expired or revoked.")
	}
	return s.issue(granted, "")
}

func (l *logins) exchange(form url.Values) reply {
	given, ok := l.codes[form.Get("code")]
	delete(l.codes, form.Get("code"))
	hash := sha256.Sum256([]byte(form.Get("code_verifier")))
	switch {
	case !ok:
		return oauthError(http.StatusBadRequest, "invalid_grant", "Bad Request")
	case given.redirect != form.Get("redirect_uri"):
		return oauthError(http.StatusBadRequest, "redirect_uri_mismatch", "Bad Request")
	case given.challenge != "" && given.challenge != base64.RawURLEncoding.EncodeToString(hash[:]):
		return oauthError(http.StatusBadRequest, "invalid_grant", "Invalid code verifier.")
	case !given.offline:
		return l.issue(given.grant, "")
	}
	return l.issue(given.grant, l.newRefreshToken(given.grant))
}

// revoke takes back the user's whole consent, whichever of its tokens is shown.
func (l *logins) revoke(form url.Values) reply {
	for _, tokens := range []map[string]grant{l.refreshTokens, l.accessTokens} {
		if granted, ok := tokens[form.Get("token")]; ok {
			l.forget(granted.user)
			return jsonReply(http.StatusOK, struct{}{})
		}
	}
	return oauthError(http.StatusBadRequest, "invalid_token", "Token expired or revoked")
}

func userInfo(r *Request) (any, error) {
	return struct {
		Email    string `json:"email"`
		Verified bool   `json:"verified_email"`
	}{r.User, true}, nil
}
