package protocol

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// MaxSourceIDBytes is the longest id that is kept as printed. It leaves room
// for the other columns of a Postgres index entry.
const MaxSourceIDBytes = 2000

// SourceID returns the form in which an id is stored. That is the id itself,
// unless it is too long or could not be one line of the seen file; such an id
// gets a stand-in that no other id shares.
func SourceID(id string) string {
	if len(id) <= MaxSourceIDBytes && utf8.ValidString(id) && !strings.ContainsFunc(id, breaksLine) {
		return id
	}
	return standIn(id, id)
}

// breaksLine covers U+0000 and all that Python's splitlines splits at.
func breaksLine(r rune) bool {
	return r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp)
}

func standIn(id, identity string) string {
	readable := strings.Map(func(r rune) rune {
		if breaksLine(r) || r == utf8.RuneError {
			return '_'
		}
		return r
	}, textfile.Cut(id, 64))
	return readable + "~" + digest(identity)
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:12])
}

// printedID reads a source_id field. A number keeps its digits, however many.
func printedID(raw json.RawMessage) (id string, verbatim bool, err error) {
	printed, err := scalar(raw)
	if err != nil || strings.TrimSpace(printed) == "" {
		return "", true, err
	}
	// Decoding turns every lone surrogate and stray byte into U+FFFD, which
	// would make different ids equal.
	meant := bytes.Count(raw, []byte("\uFFFD")) + bytes.Count(bytes.ToLower(raw), []byte(`\ufffd`))
	if strings.Count(printed, "\uFFFD") > meant {
		return standIn(printed, string(raw)), false, nil
	}
	id = SourceID(printed)
	return id, id == printed, nil
}

// guessID names an item that came without an id, or returns "". Seen lists hold
// these ids, so the way they are made must not change.
func guessID(item Item) string {
	switch {
	case item.DetailURL != "":
		return "url-" + digest(item.DetailURL)
	case item.MediaURL != "":
		return "url-" + digest(unsigned(item.MediaURL))
	case item.MediaLocalFile != "":
		return "file-" + digest(path.Base(item.MediaLocalFile)+"\n"+item.Title)
	}
	return ""
}

var (
	expiryParameter    = regexp.MustCompile(`(?i)^(x-(amz|goog)-)?exp(ires?|iry)?$`)
	signatureParameter = regexp.MustCompile(`(?i)^(sig|sign|signature|token|md5|policy|key-pair-id|x-(amz|goog)-.*)$`)
	mediaExtension     = regexp.MustCompile(`(?i)\.(mp4|m4v|mov|mkv|webm|avi|flv|ts|m3u8|mpd)$`)
)

// unsigned drops the parts of a signed link that change from run to run.
func unsigned(link string) string {
	u, err := url.Parse(link)
	if err != nil || !mediaExtension.MatchString(u.Path) {
		return link
	}
	expires := false
	kept := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		expiry := expiryParameter.MatchString(name)
		expires = expires || expiry
		return expiry || signatureParameter.MatchString(name)
	})
	if !expires {
		return link
	}
	u.RawQuery = strings.Join(kept, "&")
	return u.String()
}

// ParseSeen reads a user's seen list: one id a line, in any encoding that
// [textfile.Decode] reads, or a JSON array of ids. It returns the ids in their
// stored form and first order, without blank lines and repeats. Spaces around
// an id are an editor's doing, and are kept only in JSON.
func ParseSeen(file []byte) ([]string, error) {
	text, err := textfile.Decode(file)
	if err != nil {
		return nil, err
	}
	var listed []string
	var array []json.RawMessage
	if json.Unmarshal(text, &array) == nil && array != nil {
		for i, raw := range array {
			id, _, err := printedID(raw)
			if err != nil {
				return nil, fmt.Errorf("entry %d of the JSON array %w", i+1, err)
			}
			listed = append(listed, id)
		}
	} else {
		for line := range strings.Lines(string(text)) {
			listed = append(listed, strings.TrimSpace(line))
		}
	}

	ids := make([]string, 0, len(listed))
	known := make(map[string]bool, len(listed))
	for _, id := range listed {
		if id == "" || known[id] {
			continue
		}
		known[id] = true
		ids = append(ids, SourceID(id))
	}
	return ids, nil
}
