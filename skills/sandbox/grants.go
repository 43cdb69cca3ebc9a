package sandbox

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"errand/internal/text"
	"errand/skills"
)

// A grant is a name, an address or *.name, with or without a port.
type grant struct{ host, port string }

// ParseHost checks a host to be granted and returns its one spelling. It takes example.com,
// *.example.com and an address, each with or without a port.
func ParseHost(host string) (string, error) {
	g, err := parseGrant(host)
	return g.String(), err
}

func parseGrant(written string) (g grant, err error) {
	valid := true
	if g.host, g.port, err = net.SplitHostPort(written); err != nil {
		g.host = strings.Trim(written, "[]")
	} else {
		port, err := strconv.ParseUint(g.port, 10, 16)
		g.port, valid = strconv.FormatUint(port, 10), err == nil && port > 0
	}
	g.host = strings.TrimSuffix(strings.ToLower(g.host), ".")
	if address, err := netip.ParseAddr(g.host); err == nil {
		g.host, valid = address.Unmap().String(), valid && address.Zone() == ""
	} else {
		name := strings.TrimPrefix(g.host, "*.")
		valid = valid && name != "" && len(name) <= 253 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
	}
	if !valid {
		return grant{}, &skills.Problem{
			What: fmt.Sprintf("%q is not a host.", text.Clip(written, 80)),
			Fix:  "Write it like api.example.com, *.example.com or 10.0.0.5:8080, without a scheme or a path.",
		}
	}
	return g, nil
}

func (g grant) String() string {
	if g.port == "" {
		return g.host
	}
	return net.JoinHostPort(g.host, g.port)
}

func (g grant) wild() bool { return strings.HasPrefix(g.host, "*") }

func (g grant) covers(to grant) bool {
	return (g.port == "" || g.port == to.port) && (g.host == to.host || g.wild() && strings.HasSuffix(to.host, g.host[1:]))
}

// narrowest is the grant to ask for. A name with a port may be private, so the web's ports are left off names.
func (g grant) narrowest() string {
	if _, err := netip.ParseAddr(g.host); err != nil && (g.port == "80" || g.port == "443") {
		return g.host
	}
	return g.String()
}
