package egress

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"errand/skills"
)

// A binding is a Credential with its defaults applied.
type binding struct {
	place
	name, header, value string
	allow               skills.Allow
}

func bind(credential Credential, at place) binding {
	b := binding{
		place: at, name: strings.ToLower(credential.Host), allow: credential.Allow,
		header: cmp.Or(credential.Header, "Authorization"), value: strings.TrimSpace(credential.Value),
	}
	if len(b.allow) == 0 {
		b.allow = skills.Allow{skills.Owners}
	}
	return b
}

// CredentialHosts lists the hosts that have a credential.
func (c *Client) CredentialHosts() (hosts []string) {
	for _, b := range c.bindings {
		hosts = append(hosts, b.name)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func (c *Client) boundTo(to endpoint) []binding {
	return slices.DeleteFunc(slices.Clone(c.bindings), func(b binding) bool {
		return b.host != to.host || cmp.Or(b.port, usualPort(to.url.Scheme)) != to.port
	})
}

// secretsFor takes, for each header, the first credential that serves the asker.
func (c *Client) secretsFor(call *skills.Call, to endpoint) (secrets http.Header, withheld string) {
	bound := c.boundTo(to)
	if len(bound) == 0 {
		return nil, ""
	}
	if to.url.Scheme != "https" && !c.listed(to.host, to.port) {
		return nil, "This host's credential is sent only over https."
	}
	secrets = http.Header{}
	for _, b := range bound {
		if b.allow.Permits(call) && secrets.Get(b.header) == "" {
			secrets.Set(b.header, b.value)
		}
	}
	if len(secrets) == 0 {
		return nil, "This host's credential does not serve the asker. An owner can add them to its allow under http.credentials."
	}
	return secrets, ""
}

// A scrubber is the spellings of the secrets that a response may echo.
type scrubber []string

// learn adds a host's secrets, whoever asks: the host may repeat what an earlier request sent.
// Those of other hosts stay out, or any page could test guesses at them.
func (s *scrubber) learn(bound []binding) {
	for _, b := range bound {
		for _, secret := range partsOf(b.value) {
			quoted, _ := json.Marshal(secret) // a string never fails
			inJSON := string(quoted[1 : len(quoted)-1])
			*s = append(*s, secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), html.EscapeString(secret),
				url.QueryEscape(secret), url.PathEscape(secret), base64.RawStdEncoding.EncodeToString([]byte(secret)))
		}
	}
	// The longest first, so that no end of one is left standing.
	slices.SortFunc(*s, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	*s = slices.Compact(*s)
}

// partsOf returns a header's value, and the token or the login within it.
func partsOf(value string) []string {
	const shortest = 8 // less is likely to be an ordinary word too
	scheme, token, _ := strings.Cut(value, " ")
	token = strings.TrimSpace(token)
	parts := []string{token}
	if login, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "Basic") {
		user, password, _ := strings.Cut(string(login), ":")
		parts = append(parts, string(login), cmp.Or(password, user))
	}
	return append(slices.DeleteFunc(parts, func(part string) bool { return len(part) < shortest }), value)
}

func (s scrubber) scrub(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, "[secret]")
	}
	return text
}
