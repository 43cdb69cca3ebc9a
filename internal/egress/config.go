package egress

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/idna"

	"errand/internal/config"
)

// Config is the block http.
type Config struct {
	// AllowPrivate lists hosts, host:port pairs and networks that may be reached though they are not public.
	AllowPrivate []string     `yaml:"allow_private"`
	Credentials  []Credential `yaml:"credentials"`
}

// A Credential is a header that the client adds for one host.
type Credential struct {
	Host   string   `yaml:"host"`   // without a port, only the scheme's usual one
	Header string   `yaml:"header"` // Authorization if empty
	Value  string   `yaml:"value" secret:"true"`
	Allow  []string `yaml:"allow"` // a skills.Allow; the owners if empty
}

// Validate names each key at fault.
func (c Config) Validate() error {
	var faults []error
	fault := func(key, what, fix string) { faults = append(faults, &config.KeyError{Key: key, What: what, Fix: fix}) }
	for i, entry := range c.AllowPrivate {
		if _, ok := parsePlace(entry); !ok {
			fault(fmt.Sprintf("allow_private[%d]", i), "is not a host or a network", "write it like wiki.internal, 10.0.0.5:8080 or 10.0.0.0/8")
		}
	}
	for i, credential := range c.Credentials {
		key := fmt.Sprintf("credentials[%d].", i)
		if at, ok := parsePlace(credential.Host); !ok || at.host == "" {
			fault(key+"host", "is not a host", "write it like api.example.com or api.example.com:8443")
		}
		if name := credential.Header; name != "" && (!httpguts.ValidHeaderFieldName(name) || reserved(name)) {
			fault(key+"header", "is not a header that can hold a credential", "write its name alone, such as X-Api-Key")
		}
		if value := strings.TrimSpace(credential.Value); value == "" || !httpguts.ValidHeaderFieldValue(value) {
			fault(key+"value", "is empty or not one line", "give the header's whole value, such as Bearer ${TOKEN}")
		}
	}
	return errors.Join(faults...)
}

// A place is a host or a network that the config names.
type place struct {
	host    string       // empty for a network
	network netip.Prefix // also set for a host that is an address
	port    uint16       // 0 if none is named
}

func parsePlace(entry string) (at place, ok bool) {
	if network, err := netip.ParsePrefix(entry); err == nil {
		return place{network: network}, true
	}
	if address, err := netip.ParseAddr(entry); err == nil && address.Is6() {
		entry = "[" + entry + "]"
	}
	parsed, err := url.Parse("//" + entry)
	if err != nil || parsed.Host != entry {
		return place{}, false
	}
	if at.host, at.port, ok = hostAndPort(parsed); !ok {
		return place{}, false
	}
	if address, err := netip.ParseAddr(at.host); err == nil {
		at.network = netip.PrefixFrom(address, address.BitLen())
	}
	return at, true
}

// hostAndPort gives a host its one spelling: lower case, and in ASCII as DNS knows it.
func hostAndPort(u *url.URL) (host string, port uint16, ok bool) {
	if u.Port() != "" {
		number, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil || number == 0 {
			return "", 0, false
		}
		port = uint16(number)
	}
	if address, err := netip.ParseAddr(u.Hostname()); err == nil {
		return address.String(), port, address.Zone() == ""
	}
	// The strict rules would refuse names that are in use, such as my_service and r3---cdn.
	host, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(u.Hostname())
	return host, port, err == nil && host != "" && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

func (p place) hasPort(port uint16) bool { return p.port == 0 || p.port == port }
