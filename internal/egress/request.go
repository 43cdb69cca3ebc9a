package egress

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"errand/internal/text"
	"errand/skills"
)

const (
	maxURL     = 8 << 10
	maxHeaders = 16 << 10
	maxBody    = 1 << 20
)

// A Request is what the model chose.
type Request struct {
	Method string // GET if empty
	URL    string
	Header http.Header
	Body   []byte
}

// Reads reports whether the request is a GET without a body. Any other may change something.
func (r Request) Reads() bool {
	return (r.Method == "" || r.Method == http.MethodGet) && len(r.Body) == 0
}

// A Route says where a request goes and what the client adds to it.
type Route struct {
	Host string // in lower case, without a port
	// Credentials are the names of the headers that the client adds, in place of any that the request has.
	Credentials []string
	// Withheld says why the host's credential is not added, if it has one.
	Withheld string

	first   endpoint
	secrets http.Header
}

// Route checks a request as far as that is possible without the network.
func (c *Client) Route(call *skills.Call, request Request) (Route, error) {
	first, err := parseEndpoint(strings.TrimSpace(request.URL))
	if err != nil {
		return Route{}, err
	}
	if err := c.admit(first); err != nil {
		return Route{}, err
	}
	if len(request.Body) > maxBody {
		return Route{}, &skills.Problem{What: fmt.Sprintf("The body is over the limit of %d MB.", maxBody>>20), Fix: "Send less at once."}
	}
	route := Route{Host: first.host, first: first}
	route.secrets, route.Withheld = c.secretsFor(call, first)
	route.Credentials = slices.Sorted(maps.Keys(route.secrets))
	return route, checkHeader(request.Header, len(c.boundTo(first)) > 0)
}

// reserved headers could change where a request goes or what it does, or hide a response from the limits.
func reserved(name string) bool {
	switch strings.ToLower(name) {
	case "host", "connection", "keep-alive", "upgrade", "te", "trailer", "transfer-encoding", "content-length", "expect",
		"accept-encoding", "proxy-authorization", "proxy-connection", "x-http-method-override", "x-http-method", "x-method-override":
		return true
	}
	return false
}

func checkHeader(header http.Header, hostHasCredential bool) error {
	size := 0
	for name, values := range header {
		value := strings.Join(values, ", ")
		size += len(name) + len(value)
		// In pieces, an echoed credential would not be recognised.
		inPieces := hostHasCredential && strings.HasSuffix(strings.ToLower(name), "range")
		switch {
		case size > maxHeaders:
			return &skills.Problem{What: fmt.Sprintf("The headers are over the limit of %d KB.", maxHeaders>>10), Fix: "Send fewer."}
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return &skills.Problem{What: fmt.Sprintf("The header %q is not valid.", text.Clip(name, 80)), Fix: "Give a plain name and a value of one line."}
		case reserved(name) || inPieces:
			return &skills.Problem{What: fmt.Sprintf("The header %s cannot be set.", name), Fix: "Leave it out."}
		}
	}
	return nil
}

// An endpoint is a checked URL.
type endpoint struct {
	url  *url.URL
	host string
	port uint16
}

func parseEndpoint(raw string) (endpoint, error) {
	if len(raw) > maxURL {
		return endpoint{}, &skills.Problem{What: fmt.Sprintf("The URL is over the limit of %d KB.", maxURL>>10), Fix: "Use a shorter one."}
	}
	invalid := &skills.Problem{What: "That is not a valid http or https URL.", Fix: "Give a whole one, such as https://example.com/page."}
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return endpoint{}, invalid
	}
	if u.User != nil {
		return endpoint{}, &skills.Problem{What: "A URL cannot hold a user name or password.", Fix: "An owner can bind them to the host under http.credentials."}
	}
	host, port, ok := hostAndPort(u)
	if !ok {
		return endpoint{}, invalid
	}
	to := endpoint{url: u, host: host, port: cmp.Or(port, usualPort(u.Scheme))}
	// The transport must get the spelling that was checked.
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, strconv.Itoa(int(to.port))), ":"+strconv.Itoa(int(usualPort(u.Scheme))))
	// Left to net/url, one stray character would have the whole path encoded anew, and %2F would become a slash.
	u.RawPath, u.RawQuery = escape(u.RawPath, " \"<>\\^`{|}"), escape(u.RawQuery, " ")
	return to, nil
}

func usualPort(scheme string) uint16 {
	if scheme == "https" {
		return 443
	}
	return 80
}

// escape encodes the stray characters and all but ASCII. The rest stays, since it may be signed.
func escape(part, stray string) string {
	var escaped []byte
	for _, b := range []byte(part) {
		if strings.IndexByte(stray, b) >= 0 || b >= utf8.RuneSelf {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

func (e endpoint) sameOrigin(other endpoint) bool {
	return e.url.Scheme == other.url.Scheme && e.url.Host == other.url.Host
}
