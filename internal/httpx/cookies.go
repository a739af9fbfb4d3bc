package httpx

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/publicsuffix"

	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// MaxCookieBytes is the largest cookie file that ParseCookies accepts.
const MaxCookieBytes = 8 << 20

// cookieLine matches domain, subdomains, path, secure, expiry, name and value.
// Spaces are accepted for tabs, since editors and chat windows convert them.
var cookieLine = regexp.MustCompile(
	`(?i)^(\S+)\s+(true|false)\s+(/[^\t]*?)?\s*(true|false)(?:\t|\s+)(-?[\d.]*)(?:\t|\s+)([^\s;]*)\s*(.*)$`)

// ParseCookies reads a Netscape cookies.txt, as browser extensions, curl and
// yt-dlp write it. A cookie's Domain starts with a dot if it also covers
// subdomains. Errors give the line's number and never its content.
func ParseCookies(file []byte) ([]*http.Cookie, error) {
	if len(file) > MaxCookieBytes {
		return nil, fmt.Errorf("the cookie file is larger than %d MiB; export only the site's cookies", MaxCookieBytes>>20)
	}
	text, err := textfile.Decode(file)
	if err != nil {
		return nil, fmt.Errorf("the cookie file: %w", err)
	}
	var cookies []*http.Cookie
	for i, line := range strings.Split(string(text), "\n") {
		line = strings.TrimSpace(line)
		const httpOnly = "#HttpOnly_"
		if len(line) > len(httpOnly) && strings.EqualFold(line[:len(httpOnly)], httpOnly) {
			line = line[len(httpOnly):]
		}
		if line == "" || line[0] == '#' {
			continue
		}
		if line[0] == '[' && !cookieLine.MatchString(line) || line[0] == '{' {
			return nil, errors.New("the cookie file is JSON; export it in the Netscape cookies.txt format")
		}
		cookie, ok := parseCookie(line)
		if !ok {
			return nil, fmt.Errorf("line %d of the cookie file is not in the Netscape cookies.txt format: "+
				"domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and value, separated by tabs", i+1)
		}
		cookies = append(cookies, cookie)
	}
	return cookies, nil
}

func parseCookie(line string) (*http.Cookie, bool) {
	m := cookieLine.FindStringSubmatch(line)
	if fields := strings.Split(line, "\t"); m != nil && len(fields) == 7 { // the tabs are intact, so a name may hold spaces
		m[6], m[7] = strings.TrimSpace(fields[5]), strings.TrimSpace(fields[6])
	}
	if m == nil || !httpguts.ValidHeaderFieldValue(m[6]+m[7]) {
		return nil, false
	}
	c := &http.Cookie{Domain: strings.ToLower(m[1]), Path: m[3], Secure: strings.EqualFold(m[4], "true"), Name: m[6], Value: m[7]}
	if strings.EqualFold(m[2], "true") && !strings.HasPrefix(c.Domain, ".") {
		c.Domain = "." + c.Domain
	}
	// Zero marks a session cookie. Some exporters write milliseconds or
	// microseconds, which are read as never expiring.
	const year9999 = 253402300799
	if expiry, _ := strconv.ParseFloat(m[5], 64); expiry > 0 && expiry < year9999 {
		c.Expires = time.Unix(int64(expiry), 0)
	}
	return c, true
}

func newJar() http.CookieJar {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // never fails
	return jar
}

func seededJar(file []byte) (http.CookieJar, error) {
	cookies, err := ParseCookies(file)
	if err != nil {
		return nil, err
	}
	jar := newJar()
	for _, c := range cookies {
		host, subdomains := strings.CutPrefix(c.Domain, ".")
		origin := &url.URL{Scheme: "https", Host: host, Path: "/"}
		if c.Domain = ""; subdomains {
			c.Domain = origin.Hostname()
		}
		jar.SetCookies(origin, []*http.Cookie{c})
	}
	return jar, nil
}

// mergeCookies rewrites header's Cookie. Where names clash, a cookie that the
// session received beats the header's own, which beats the shared jar's.
// Values go out untouched; net/http would strip quotes and backslashes.
func mergeCookies(header http.Header, session, shared []*http.Cookie) {
	if len(session) == 0 && len(shared) == 0 {
		return
	}
	given := strings.Split(strings.Join(header.Values("Cookie"), ";"), ";")
	var merged []string
	rankOf := map[string]int{}
	for rank, pairs := range [][]string{cookiePairs(session), given, cookiePairs(shared)} {
		for _, pair := range pairs {
			pair = strings.TrimSpace(pair)
			name, _, _ := strings.Cut(pair, "=")
			if best, seen := rankOf[name]; pair != "" && (!seen || best == rank) {
				rankOf[name] = rank
				merged = append(merged, pair)
			}
		}
	}
	header.Set("Cookie", strings.Join(merged, "; "))
}

func cookiePairs(cookies []*http.Cookie) []string {
	pairs := make([]string, len(cookies))
	for i, c := range cookies {
		if pairs[i] = c.Name + "=" + c.Value; c.Quoted {
			pairs[i] = c.Name + `="` + c.Value + `"`
		}
	}
	return pairs
}
