package httpx

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/proxy"
)

// ParseProxy checks a proxy URL. A bare host:port means an HTTP proxy. Errors
// never quote the URL, which may hold a password.
func ParseProxy(raw string) (*url.URL, error) {
	const example = "such as http://user:password@host:3128 or socks5h://host:1080"
	raw = strings.TrimSpace(raw)
	bare := !strings.Contains(raw, "://")
	if bare {
		raw = "http://" + raw
	}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || bare && u.Port() == "" || strings.Trim(u.Path, "/") != "" {
		return nil, errors.New("the proxy is not a URL " + example + "; percent-encode special characters in a password")
	}
	if !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return nil, fmt.Errorf("the proxy's scheme is %q; use http, https, socks5 or socks5h", u.Scheme)
	}
	if _, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && err != nil {
		return nil, fmt.Errorf("the proxy's port %s is out of range", u.Port())
	}
	return u, nil
}

// useProxy routes t through the proxy, which dialer reaches.
func useProxy(t *http.Transport, dialer *net.Dialer, opts Options) error {
	u, err := ParseProxy(opts.Proxy)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(u.Scheme, "socks") {
		t.Proxy = http.ProxyURL(u)
		return nil
	}
	// net/http would treat socks5 as socks5h, and put no time limit on either.
	d, err := proxy.FromURL(u, dialer)
	if err != nil {
		return fmt.Errorf("set up the SOCKS proxy: %w", err)
	}
	socks := d.(proxy.ContextDialer)
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, dialer.Timeout)
		defer cancel()
		if u.Scheme == "socks5" {
			var err error
			if address, err = resolveHere(ctx, address, opts); err != nil {
				return nil, err
			}
		}
		return socks.DialContext(ctx, network, address)
	}
	return nil
}

// resolveHere turns host:port into an allowed ip:port, preferring IPv4, which
// every proxy can reach.
func resolveHere(ctx context.Context, address string, opts Options) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", err
	}
	addrs, err := opts.Resolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return "", err
	}
	addr := addrs[max(0, slices.IndexFunc(addrs, func(a netip.Addr) bool { return a.Unmap().Is4() }))].Unmap()
	if !opts.AllowPrivate && IsPrivate(addr) {
		return "", privateAddress(addr.String())
	}
	return net.JoinHostPort(addr.String(), port), nil
}
