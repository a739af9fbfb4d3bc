package httpx

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
)

// ErrPrivateAddress marks a request refused by the private-address rule.
var ErrPrivateAddress = errors.New("private address")

// Ranges that netip counts as global unicast although the Internet does not
// route them.
var unrouted = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),      // this network
	netip.MustParsePrefix("100.64.0.0/10"),  // carrier-grade NAT, overlay networks
	netip.MustParsePrefix("192.0.0.0/24"),   // protocol assignments
	netip.MustParsePrefix("198.18.0.0/15"),  // benchmarking
	netip.MustParsePrefix("240.0.0.0/4"),    // reserved
	netip.MustParsePrefix("::/96"),          // IPv4-compatible
	netip.MustParsePrefix("64:ff9b:1::/48"), // local NAT64
	netip.MustParsePrefix("2001::/32"),      // Teredo
	netip.MustParsePrefix("fec0::/10"),      // site-local
}

// IPv6 ranges that stand for an IPv4 address.
var (
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

// IsPrivate reports whether addr is off the public Internet: loopback,
// private, link-local, multicast or reserved, in any IPv6 disguise.
func IsPrivate(addr netip.Addr) bool {
	addr = addr.WithZone("").Unmap()
	switch b := addr.As16(); {
	case nat64.Contains(addr):
		addr = netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(addr):
		addr = netip.AddrFrom4([4]byte(b[2:6]))
	}
	return !addr.IsGlobalUnicast() || addr.IsPrivate() ||
		slices.ContainsFunc(unrouted, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// NewDialer returns a dialer that applies the private-address rule to the
// address it is about to connect to, so that no DNS answer gets round it.
// A nil resolver is the system's.
func NewDialer(allowPrivate bool, resolver *net.Resolver) *net.Dialer {
	d := &net.Dialer{Timeout: DefaultStallTimeout, Resolver: resolver}
	if allowPrivate {
		return d
	}
	d.Control = func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		if IsPrivate(target.Addr()) {
			return privateAddress(target.Addr().String())
		}
		return nil
	}
	return d
}

// checkName applies the rule to a host that a proxy will resolve. Looking the
// name up here would leak what the proxy is there to hide.
func checkName(host string) error {
	if u, err := Resolve("", "http://"+host); err == nil {
		host = u.Hostname() // spells 0x7f.1 and 2130706433 as 127.0.0.1
	}
	name := strings.TrimSuffix(host, ".")
	addr, err := netip.ParseAddr(name)
	if err == nil && IsPrivate(addr) || name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return privateAddress(host)
	}
	return nil
}

func privateAddress(host string) error {
	return fmt.Errorf("%s is a %w; pass --allow-private to fetch from it", host, ErrPrivateAddress)
}
