package google

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2/jws" //nolint:staticcheck // deprecated, but it is what signs the client's assertions
)

const serviceAddress = "errand@emulated.iam.gserviceaccount.com"

type serviceAccount struct {
	key    *rsa.PublicKey
	domain string
	scopes []string
}

// ServiceAccountKey makes the key file of a service account that may act as anyone at domain, with
// these scopes or else those of all three skills. An earlier key stops working.
func (s *Server) ServiceAccountKey(domain string, scopes ...string) []byte {
	if len(scopes) == 0 {
		scopes = skillScopes()
	}
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	s.change(func() { s.serviceAccount = &serviceAccount{&key.PublicKey, domain, scopes} })
	return must(json.Marshal(map[string]string{
		"type":           "service_account",
		"client_email":   serviceAddress,
		"client_id":      "100000000000000000001",
		"private_key_id": rand.Text(),
		"private_key":    string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})),
		"token_uri":      s.URL + tokenPath,
	}))
}

func (s *Server) delegate(assertion string) reply {
	account := s.serviceAccount
	claims, err := jws.Decode(assertion)
	if err != nil || account == nil || claims.Iss != serviceAddress || jws.Verify(assertion, account.key) != nil {
		return oauthError(http.StatusBadRequest, "invalid_grant", "Invalid JWT Signature.")
	}
	scopes := strings.Fields(claims.Scope)
	switch {
	case claims.Aud != s.URL+tokenPath || claims.Exp < time.Now().Unix() || claims.Exp-claims.Iat > 3600:
		return oauthError(http.StatusBadRequest, "invalid_grant", "Invalid JWT: check its audience and its lifetime.")
	case len(scopes) == 0:
		return oauthError(http.StatusBadRequest, "invalid_scope", "Empty or missing scope not allowed.")
	case claims.Sub == "":
	case !strings.HasSuffix(claims.Sub, "@"+account.domain):
		return oauthError(http.StatusBadRequest, "invalid_grant", "Invalid email or User ID")
	case slices.ContainsFunc(scopes, func(scope string) bool { return !slices.Contains(account.scopes, scope) }):
		return oauthError(http.StatusUnauthorized, "unauthorized_client", "Client is not authorized for the scopes requested.")
	}
	return s.issue(grant{cmp.Or(claims.Sub, serviceAddress), scopes}, "")
}
