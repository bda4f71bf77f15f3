package tarball

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"
)

// ErrForbidden marks a connection that the proxy would not make.
var ErrForbidden = errors.New("lilygate may not connect there")

// reach says who an address belongs to.
type reach int

const (
	public reach = iota
	// private is this host or its own network.
	private
	// never is link-local, where clouds serve credentials, or is no host at all.
	never
)

var (
	privateRanges = prefixes("100.64.0.0/10", "198.18.0.0/15", "fec0::/10", "64:ff9b:1::/48")
	// The last three wrap an IPv4 address in ways that no upstream needs.
	neverRanges = prefixes("0.0.0.0/8", "192.0.0.0/24", "240.0.0.0/4", "::/96", "2001::/32", "2002::/16")
	nat64       = netip.MustParsePrefix("64:ff9b::/96")
)

func prefixes(texts ...string) []netip.Prefix {
	parsed := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		parsed[i] = netip.MustParsePrefix(text)
	}
	return parsed
}

func reachOf(address netip.Addr) reach {
	address = address.Unmap().WithZone("")
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	holds := func(prefix netip.Prefix) bool { return prefix.Contains(address) }
	switch {
	case address.IsLoopback(), address.IsPrivate(), slices.ContainsFunc(privateRanges, holds):
		return private
	case !address.IsGlobalUnicast(), slices.ContainsFunc(neverRanges, holds):
		return never
	}
	return public
}

// guard decides where a watch file, or a redirection, may send the host.
type guard struct {
	allowPrivate bool
}

func (g guard) check(target netip.AddrPort) error {
	const firstUnprivileged = 1024
	switch kind, port := reachOf(target.Addr()), target.Port(); {
	case kind == never:
		return fmt.Errorf("%w: %s is a link-local or reserved address; check debian/watch", ErrForbidden, target.Addr())
	case !g.allowPrivate && (kind == private || isOwn(target.Addr())):
		return fmt.Errorf("%w: %s is a loopback or private address; allow those only if this upstream is in-house", ErrForbidden, target.Addr())
	case port < firstUnprivileged && port != 80 && port != 443:
		return fmt.Errorf("%w: port %d is not for HTTP; check debian/watch", ErrForbidden, port)
	}
	return nil
}

// isOwn finds the host's own public addresses, which get past its firewall as
// loopback does.
func isOwn(address netip.Addr) bool {
	interfaces, _ := net.InterfaceAddrs() // A hardened unit may not ask; the ranges still hold.
	return slices.ContainsFunc(interfaces, func(own net.Addr) bool {
		network, ok := own.(*net.IPNet)
		return ok && network.IP.Equal(address.AsSlice())
	})
}

// dialer checks the very address that it connects to, so that a name cannot
// resolve one way for the check and another for the connection.
func (g guard) dialer() *net.Dialer {
	return &net.Dialer{Timeout: connectTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return g.check(target)
	}}
}

// checkName is for a connection that the host's own proxy will make.
func (g guard) checkName(ctx context.Context, host string, port uint16) error {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	switch {
	case err != nil && g.allowPrivate:
		return nil // Behind a proxy, often only the proxy can resolve names.
	case err != nil:
		return fmt.Errorf("%w: this host cannot resolve the name, so cannot tell that it is public; "+
			"fix its DNS, or allow private addresses and let its proxy decide", ErrForbidden)
	}
	for _, address := range addresses {
		if err := g.check(netip.AddrPortFrom(address.Unmap(), port)); err != nil {
			return err
		}
	}
	return nil
}
