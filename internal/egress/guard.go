package egress

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"errand/skills"
)

const (
	connectTimeout = 20 * time.Second
	// attemptTimeout is how long a silent address holds up the host's next one.
	attemptTimeout = 4 * time.Second
)

// listed reports whether allow_private names the host as it is written, without asking DNS.
func (c *Client) listed(host string, port uint16) bool {
	address, _ := netip.ParseAddr(host) // a name is in no network
	return slices.ContainsFunc(c.private, func(p place) bool {
		return p.hasPort(port) && (p.host == host || p.network.Contains(address))
	})
}

func (c *Client) mayDial(host string, to netip.AddrPort) bool {
	return c.public.SafeAddr(to.Addr()) == nil || c.listed(host, to.Port()) || c.listed(to.Addr().String(), to.Port())
}

func notPublic(host string) error {
	return &skills.Problem{
		What: fmt.Sprintf("Refused: %s is a private or local address.", host),
		Fix:  "An owner can list it under http.allow_private in the config.",
	}
}

// admit refuses what can be refused without the network.
func (c *Client) admit(to endpoint) error {
	if c.offline && !c.listed(to.host, to.port) && len(c.boundTo(to)) == 0 {
		return &skills.Problem{
			What: fmt.Sprintf("The bot is offline, and its config does not name %s.", to.url.Host),
			Fix:  "An owner can list it under http.allow_private, or switch offline off.",
		}
	}
	if address, err := netip.ParseAddr(to.host); err == nil && !c.mayDial(to.host, netip.AddrPortFrom(address, to.port)) {
		return notPublic(to.host)
	}
	return nil
}

// connect resolves the host once and dials the very address that it checked,
// so that DNS cannot answer the check one way and the dial another.
func (c *Client) connect(ctx context.Context, _, hostPort string) (conn net.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	targets, err := c.targets(ctx, hostPort)
	for i, to := range targets {
		limit := attemptTimeout
		if i == len(targets)-1 {
			limit = connectTimeout
		}
		attempt, cancel := context.WithTimeout(ctx, limit)
		conn, err = c.dial(attempt, "tcp", to.String())
		cancel()
		if err == nil {
			break
		}
	}
	return conn, err
}

// targets returns at least one address that may be dialled, or an error.
func (c *Client) targets(ctx context.Context, hostPort string) (targets []netip.AddrPort, err error) {
	host, digits, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return nil, err
	}
	addresses, err := c.addresses(ctx, host)
	if err != nil {
		return nil, err
	}
	for _, address := range addresses {
		if to := netip.AddrPortFrom(address, uint16(port)); c.mayDial(host, to) {
			targets = append(targets, to)
		}
	}
	if len(targets) == 0 {
		return nil, notPublic(host)
	}
	return targets, nil
}

func (c *Client) addresses(ctx context.Context, host string) (addresses []netip.Addr, err error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	found, err := c.resolve(ctx, "ip", host)
	if err != nil {
		return nil, &skills.Problem{What: fmt.Sprintf("The host %s was not found.", host), Fix: "Check its spelling.", Cause: err}
	}
	for _, address := range found {
		addresses = append(addresses, address.Unmap()) // resolvers give IPv4 in either form
	}
	return addresses, nil
}
