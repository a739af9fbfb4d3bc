// Package robots reads robots.txt as RFC 9309 defines it, with the common
// Crawl-delay and Sitemap lines, and the directives of robots meta tags.
package robots

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxBytes is how much of a file is read. The RFC asks for 500 KiB.
	MaxBytes = 1 << 20
	// MaxDelay caps Crawl-delay.
	MaxDelay = time.Hour
)

// Rules are what a robots.txt says to one crawler. The zero value allows all.
type Rules struct {
	Delay    time.Duration
	Sitemaps []string
	rules    []rule // the most specific first
}

type rule struct {
	allow    bool
	length   int
	parts    []string // the pattern, split at its stars
	anchored bool
}

// Parse reads the rules for the first of agents, in lower case, that the file
// names, or else those for "*".
func Parse(file []byte, agents []string) *Rules {
	text := string(file)
	if len(text) > MaxBytes {
		text = text[:strings.LastIndexAny(text[:MaxBytes], "\r\n")+1]
	}
	agents = append(slices.Clip(agents), "*")
	var (
		groups   = map[string]*Rules{}
		current  []*Rules
		inHeader bool
		sitemaps []string
	)
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		key, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		switch key = strings.ToLower(strings.TrimSpace(key)); key {
		case "user-agent":
			if !inHeader {
				current, inHeader = nil, true
			}
			name := Token(value)
			if slices.Contains(agents, name) && groups[name] == nil {
				groups[name] = new(Rules)
			}
			if g := groups[name]; g != nil && !slices.Contains(current, g) {
				current = append(current, g)
			}
		case "allow", "disallow", "crawl-delay":
			inHeader = false
			for _, g := range current {
				g.add(key, value)
			}
		case "sitemap":
			sitemaps = append(sitemaps, value)
		}
	}
	r := new(Rules)
	if i := slices.IndexFunc(agents, func(a string) bool { return groups[a] != nil }); i >= 0 {
		r = groups[agents[i]]
	}
	r.Sitemaps = sitemaps
	slices.SortFunc(r.rules, func(a, b rule) int { return b.rank() - a.rank() })
	return r
}

// Token returns the lower-case product name that a User-Agent begins with.
func Token(agent string) string {
	if end := strings.IndexAny(agent, "/ \t;("); end >= 0 {
		agent = agent[:end]
	}
	return strings.ToLower(agent)
}

func (r *Rules) add(key, value string) {
	if key == "crawl-delay" {
		if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
			r.Delay = time.Duration(min(seconds, MaxDelay.Seconds()) * float64(time.Second))
		}
		return
	}
	if value == "" {
		return
	}
	pattern, anchored := strings.CutSuffix(value, "$")
	added := rule{allow: key == "allow", anchored: anchored, parts: strings.Split(pattern, "*")}
	added.length = len(value) - len(pattern) + len(added.parts) - 1
	for i, part := range added.parts {
		added.parts[i] = normalize(part)
		added.length += len(added.parts[i])
	}
	r.rules = append(r.rules, added)
}

// rank puts the longest pattern first, and Allow first among equals.
func (r rule) rank() int {
	if r.allow {
		return 2*r.length + 1
	}
	return 2 * r.length
}

// Allow reports whether a path, with its query, may be fetched.
func (r *Rules) Allow(target string) bool {
	if len(r.rules) == 0 || target == "/robots.txt" {
		return true
	}
	target = normalize(target)
	for _, rule := range r.rules {
		if rule.match(target) {
			return rule.allow
		}
	}
	return true
}

func (r rule) match(target string) bool {
	rest, ok := strings.CutPrefix(target, r.parts[0])
	for i := 1; ok && i < len(r.parts); i++ {
		if r.anchored && i == len(r.parts)-1 {
			return strings.HasSuffix(rest, r.parts[i])
		}
		_, rest, ok = strings.Cut(rest, r.parts[i])
	}
	return ok && (!r.anchored || rest == "")
}

// normalize gives each octet one spelling: unreserved characters bare, escapes
// in upper case, and whatever a URL cannot hold bare escaped. A literal star or
// dollar is escaped too, since a pattern has no other way to write one.
func normalize(s string) string {
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c, escaped := s[i], false
		if c == '%' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, escaped, i = byte(n), true, i+2
			}
		}
		unreserved := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0
		if unreserved || !escaped && strings.IndexByte("/?:@!&()+,;=[]", c) >= 0 {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return string(out)
}

// Directives reads the values of robots meta tags and X-Robots-Tag headers.
// In a header, "name:" addresses what follows to one crawler.
func Directives(values, agents []string) (noindex, nofollow bool) {
	for _, value := range values {
		ours := true
		for word := range strings.SplitSeq(strings.ToLower(value), ",") {
			if name, rest, ok := strings.Cut(word, ":"); ok {
				if name = strings.TrimSpace(name); strings.HasPrefix(name, "max-") || name == "unavailable_after" {
					continue
				}
				ours, word = slices.Contains(agents, name), rest
			}
			for directive := range strings.FieldsSeq(word) {
				noindex = noindex || ours && (directive == "noindex" || directive == "none")
				nofollow = nofollow || ours && (directive == "nofollow" || directive == "none")
			}
		}
	}
	return noindex, nofollow
}
