// Package secret takes known values out of text that is stored or shown.
//
// It goes by value, never by a key's name, since any part of a crawler's config
// may be a credential. But a config also holds values such as "birds" and 1000,
// which stand in titles and links for good reasons. So a value's spelling
// decides where it is hidden (see [reach]), and there are two ways to mask:
// [Mask.Message] for logs and errors, and [Mask.Content] for what a crawl keeps.
package secret

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// Hidden stands where a secret stood.
const Hidden = "***"

// Sources are the secrets to hide. Each may be empty.
type Sources struct {
	// Config is a JSON document. Every string and number in it counts, at any depth.
	Config []byte
	// Proxy is a URL, whose login counts.
	Proxy string
	// Cookies holds a "name=value" for each cookie.
	Cookies []string
	// Others are values of any other kind.
	Others []string
}

// Mask hides a set of secrets. It is safe for concurrent use, and a nil one
// knows no secret.
type Mask struct {
	// needles is sorted by text, so those with one prefix are neighbours.
	needles []needle
	// starting holds the needles that start with each byte.
	starting [256][]needle
}

// NewMask returns the mask of some secrets.
func NewMask(from Sources) *Mask {
	found := values{}
	found.addJSON(from.Config)
	found.addValue(from.Proxy)
	for _, cookie := range from.Cookies {
		found.addCookie(cookie)
	}
	for _, other := range from.Others {
		found.addValue(other)
	}
	return maskOf(found.needles())
}

func maskOf(needles []needle) *Mask {
	m := &Mask{needles: needles}
	for b := range m.starting {
		m.starting[b] = narrow(m.needles, 0, byte(b))
	}
	return m
}

// Empty reports whether the mask knows no secret.
func (m *Mask) Empty() bool { return m == nil || len(m.needles) == 0 }

// Message hides every secret in a log line, an error or other text for a person.
func (m *Mask) Message(text string) string { return hidePasswords(m.hide(text, inMessages)) }

// Content hides secrets in a title, a page or other data. A value that reads
// like ordinary words is hidden only where a link would carry a credential.
func (m *Mask) Content(text string) string { return m.hide(text, everywhere) }

// Link is Content for a URL, whose password goes whether it is known or not.
func (m *Mask) Link(url string) string { return hidePasswords(m.Content(url)) }

var urlPassword = regexp.MustCompile(`(://[^\s/?#@:"'<>]*:)[^\s/?#"'<>]+@`)

func hidePasswords(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return urlPassword.ReplaceAllString(text, "${1}"+Hidden+"@")
}

// hide masks the values whose reach is at least least, or the reach that their
// place in a link asks for.
func (m *Mask) hide(text string, least reach) string {
	if m.Empty() {
		return text
	}
	var out strings.Builder
	done := 0 // text before this is written or hidden
	for at := range len(text) {
		start, end := m.match(text, at, least)
		if end <= done {
			continue
		}
		// Secrets that overlap are hidden as one.
		if start >= done {
			out.WriteString(text[done:start])
			out.WriteString(Hidden)
		}
		done = end
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}

// Error returns err with a masked text, or err itself if that has no secret.
// [errors.Is] and [errors.As] see through the result, but it cannot be
// unwrapped, so whoever prints a chain of causes gets no secret either.
func (m *Mask) Error(err error) error {
	if err == nil {
		return nil
	}
	text := m.Message(err.Error())
	if text == err.Error() {
		return err
	}
	return maskedError{text: text, cause: err}
}

type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string        { return e.text }
func (e maskedError) Is(target error) bool { return errors.Is(e.cause, target) }
func (e maskedError) As(target any) bool   { return errors.As(e.cause, target) }

// Except returns a mask that leaves these very values alone.
func (m *Mask) Except(public ...string) *Mask {
	isPublic := func(n needle) bool { return slices.Contains(public, n.text) }
	if m.Empty() || !slices.ContainsFunc(public, m.knows) {
		return m
	}
	return maskOf(slices.DeleteFunc(slices.Clone(m.needles), isPublic))
}

func (m *Mask) knows(value string) bool {
	_, found := slices.BinarySearchFunc(m.needles, value, func(n needle, value string) int { return strings.Compare(n.text, value) })
	return found
}

// Matches reports whether masked could be what a mask made of text. It needs no
// secret, so it still works when the secret has changed or is gone.
func Matches(masked, text string) bool {
	parts := strings.Split(masked, Hidden)
	rest, ok := strings.CutPrefix(text, parts[0])
	if !ok || len(parts) == 1 {
		return ok && rest == ""
	}
	last := len(parts) - 1
	for _, part := range parts[1:last] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[last])
}
