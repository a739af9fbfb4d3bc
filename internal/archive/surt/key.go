// Package surt writes URLs with their host reversed, so that a site's pages
// sort together. It makes the keys of a CDXJ index, matches URLs against prefix
// rules, and follows the scope and seed files of a running crawl.
package surt

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

// Key returns the index key of a URL as Webrecorder's tools write it, such as
// "com,example)/a?x=1&y=2". It drops the scheme, a leading "www", letter case
// and the order of the query, so different URLs may share a key. Anything but
// an HTTP URL is its own key. A key holds no white space.
func Key(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return escape(rawURL)
	}
	host := asciiHost(u.Hostname())
	if first, rest, ok := strings.Cut(host, "."); ok && strings.TrimRight(first, "0123456789") == "www" {
		host = rest
	}
	key := reverse(host) + port(u) + ")" + strings.ToLower(path(u))
	if u.RawQuery != "" {
		args := strings.Split(strings.ToLower(escape(u.RawQuery)), "&")
		slices.Sort(args)
		key += "?" + strings.Join(args, "&")
	}
	return escape(key)
}

// asciiHost folds the spellings of one host name into one.
func asciiHost(host string) string {
	if strings.ContainsFunc(host, func(r rune) bool { return r > '~' }) {
		if ascii, err := idna.Lookup.ToASCII(host); err == nil {
			host = ascii
		}
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

func reverse(host string) string {
	if strings.Contains(host, ":") {
		return "[" + host + "]"
	}
	labels := strings.Split(host, ".")
	slices.Reverse(labels)
	return strings.Join(labels, ",")
}

// port returns ":8080", or nothing for the scheme's default.
func port(u *url.URL) string {
	p := u.Port()
	if p == "" || p == "80" && u.Scheme == "http" || p == "443" && u.Scheme == "https" {
		return ""
	}
	return ":" + p
}

func path(u *url.URL) string {
	if p := u.EscapedPath(); p != "" {
		return p
	}
	return "/"
}

// escape percent-encodes white space, controls and bytes outside ASCII.
func escape(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return s
	}
	const hex = "0123456789abcdef"
	var b strings.Builder
	for _, c := range []byte(s) {
		if c <= ' ' || c > '~' {
			b.Write([]byte{'%', hex[c>>4], hex[c&15]})
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}
