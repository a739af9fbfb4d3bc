package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// reach says where a value is hidden. Each includes those before it.
type reach int

const (
	// nowhere is for what is too short to be a secret, such as 3 or "en".
	nowhere reach = iota
	// inMessages is for what hardly is one, such as a cookie "theme=light".
	inMessages
	// inQueries adds the values in a link's query: "birds", 1000.
	inQueries
	// inPaths adds the parts of a link's path: "hunter2", "north-sea-birds", 48151623.
	inPaths
	// everywhere is for what does not read like words: "s3cret", "9f86d081".
	everywhere
)

// Lengths in bytes.
const (
	// shortestValue is a PIN's. Shorter values match all over any text.
	shortestValue = 4
	// shortestPassword keeps "1080p" and "mp4a" from counting as passwords.
	shortestPassword = 6
	// shortestPhrase is more than most names of a site's sections have.
	shortestPhrase = 12
	// shortestToken tells a key in a URL's path from the id of a page.
	shortestToken = 16
	// shortestBase64 keeps a piece of base64 from matching by chance.
	shortestBase64 = 6
)

const (
	// A word has letters in their usual case and perhaps a small number, as in
	// "birds", "BirdWatch", "BBC", "top100" and "720p".
	word = `((\p{Lu}?\p{Ll}{1,14}|\p{Lu}{1,5})(\p{Lu}\p{Ll}{2,14})*\d{0,4}|[\p{Lo}\p{M}]+|\d{1,4}\p{Ll}{0,2})`
	// wordGap is what stands between words in a title, a name or a path.
	wordGap = `([-_./']|\p{P}? (\p{P} ?)?)`
)

var (
	words  = regexp.MustCompile(`^` + word + `(` + wordGap + word + `)*[.?)]?$`)
	host   = regexp.MustCompile(`^(localhost|(\d+\.){3}\d+|([a-z\d-]+\.)+[a-z]{2,12})(:\d+)?$`)
	number = regexp.MustCompile(`^-?[\d.]+$`)
)

// reachOf judges a value by its spelling.
func reachOf(value string) reach {
	switch {
	case len(value) < shortestValue:
		return nowhere
	case len(value) < shortestPassword, host.MatchString(value):
		return inQueries
	case number.MatchString(value):
		// Hidden everywhere, a number would spoil the JSON that holds it.
		return inPaths
	case !words.MatchString(value):
		return everywhere
	case len(value) >= shortestPhrase, strings.ContainsAny(value, "0123456789"):
		return inPaths
	}
	return inQueries
}

// values holds the texts to hide.
type values map[string]reach

func (v values) add(text string, r reach) {
	if len(text) >= shortestValue && r > v[text] {
		v[text] = r
	}
}

// addJSON adds a document's strings and numbers, but not its keys.
func (v values) addJSON(document []byte) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var root any
	if decoder.Decode(&root) == nil {
		v.addDecoded(root)
	}
}

func (v values) addDecoded(node any) {
	switch node := node.(type) {
	case string:
		v.addValue(node)
	case json.Number:
		v.addValue(strings.TrimPrefix(node.String(), "-"))
	case []any:
		for _, element := range node {
			v.addDecoded(element)
		}
	case map[string]any:
		for _, member := range node {
			v.addDecoded(member)
		}
	}
}

// addValue adds a value, and the parts of it that a program may use by themselves.
func (v values) addValue(value string) {
	value = strings.TrimSpace(value)
	if u, err := url.Parse(value); err == nil && (u.Host != "" || strings.HasPrefix(value, "/")) {
		v.addURL(u)
		return
	}
	v.add(value, reachOf(value))
	if host.MatchString(value) {
		return
	}
	// Such as the token of "Bearer TOKEN", a cookie of several, or a line of a key file.
	for _, part := range strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" \t\r\n;,:=&#\"", r) }) {
		if r := reachOf(part); r >= inPaths {
			v.add(part, r)
		}
	}
	if _, password, isLogin := strings.Cut(value, ":"); isLogin && !strings.Contains(value, " ") {
		v.add(password, reachOf(password))
	}
}

// addURL leaves the host and the ordinary words of the path readable. Most
// configs name their site, and every link of the crawl shares those.
func (v values) addURL(u *url.URL) {
	user := u.User.Username()
	if password, _ := u.User.Password(); password != "" {
		v.add(password, reachOf(password))
		login := base64.RawStdEncoding.EncodeToString([]byte(user + ":" + password))
		v.add(login, everywhere) // as Basic authentication sends it
	}
	if reachOf(user) == everywhere {
		v.add(user, everywhere)
	}
	for segment := range strings.SplitSeq(u.Path, "/") {
		switch r := reachOf(segment); {
		case r == everywhere && len(segment) >= shortestToken:
			v.add(segment, everywhere)
		case r >= inPaths:
			v.add(segment, inMessages)
		}
	}
	for pair := range strings.SplitSeq(u.RawQuery+"&"+u.Fragment, "&") {
		value := pair[strings.IndexByte(pair, '=')+1:]
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		v.add(value, reachOf(value))
	}
}

// addCookie takes only a value that looks like a credential by itself, since a
// browser's cookies also hold many such as "true" and "English".
func (v values) addCookie(cookie string) {
	_, value, _ := strings.Cut(cookie, "=")
	value = strings.Trim(value, `"`)
	if r := reachOf(value); r >= inPaths {
		v.add(value, r)
	} else if r > nowhere {
		v.add(cookie, inMessages)
	}
}

// A needle is one spelling of a value. Escapes are not spelled out, but undone
// as text is searched.
type needle struct {
	text  string
	reach reach
	// wholeWord means that it does not count inside a longer word or number.
	wholeWord bool
	base64    bool
}

// needles returns the values' spellings, sorted.
func (v values) needles() []needle {
	var all []needle
	for value, r := range v {
		spellings := []string{value}
		// Python's requests sends a login so, and ascii() escapes it so.
		if latin1, err := charmap.ISO8859_1.NewEncoder().String(value); err == nil && latin1 != value {
			spellings = append(spellings, latin1)
		}
		// An id that is made from a link has dashes between its words.
		if r == everywhere && strings.Contains(value, "_") {
			spellings = append(spellings, strings.ReplaceAll(value, "_", "-"))
		}
		for _, text := range spellings {
			all = append(all, needle{text: text, reach: r, wholeWord: r < inPaths || number.MatchString(text)})
			all = append(all, base64Needles(text, r)...)
		}
	}
	slices.SortFunc(all, func(a, b needle) int { return strings.Compare(a.text, b.text) })
	return slices.Compact(all)
}

// base64Needles returns the characters that depend on text alone, for each of
// the three places that it can have in a group of bytes that is encoded.
func base64Needles(text string, r reach) []needle {
	if r >= inPaths {
		r = everywhere
	}
	var all []needle
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for before := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, before), text...))
			const bitsInByte, bitsInCharacter = 8, 6
			first := (before*bitsInByte + bitsInCharacter - 1) / bitsInCharacter
			end := (before + len(text)) * bitsInByte / bitsInCharacter
			if end-first >= shortestBase64 {
				all = append(all, needle{text: encoded[first:end], reach: r, base64: true})
			}
		}
	}
	return all
}
