package protocol

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// The protocols that a script may declare.
const (
	V1 = "crawler.v1"
	V2 = "crawler.v2"
	V3 = "crawler.v3"
)

// Limits of a script's size, and of the characters in its name.
const (
	MaxScriptBytes = 2 << 20
	MaxNameLength  = 80
)

const (
	nameConstant     = "CRAWLER_NAME"
	protocolConstant = "CRAWLER_PROTOCOL"
)

// ErrNoName is wrapped by Inspect's error when the source declares no name,
// and so is probably no crawler script at all.
var ErrNoName = errors.New("no module-level " + nameConstant)

// Manifest is what a script declares about itself.
type Manifest struct {
	Name     string
	Protocol string
	Feeds    Feeds
}

// Inspect reads a script's constants without running it.
func Inspect(source []byte) (Manifest, error) {
	text, err := DecodeScript(source)
	if err != nil {
		return Manifest{}, err
	}
	m := Manifest{Protocol: V1}
	misplaced := 0
	var feeds []token
	for line := range logicalLines(string(text)) {
		if line.indented || opensBlock(line.tokens[0]) {
			if misplaced == 0 && assignment(line.tokens, nameConstant) != nil {
				misplaced = line.tokens[0].line
			}
			continue
		}
		for _, statement := range splitTokens(line.tokens, ";") {
			if err := m.read(statement); err != nil {
				return Manifest{}, fmt.Errorf("line %d: %w", statement[0].line, err)
			}
			if value := assignment(statement, feedsConstant); value != nil {
				feeds = value
			}
		}
	}
	// Under the other protocols, the name is the script's own to use.
	if feeds != nil && m.Protocol == V3 {
		if m.Feeds, err = readFeeds(feeds); err != nil {
			return Manifest{}, fmt.Errorf("line %d: %w", feeds[0].line, err)
		}
	}
	switch {
	case m.Name != "":
		return m, nil
	case misplaced > 0:
		return Manifest{}, fmt.Errorf("%w: the one on line %d is inside a block; move it to the top level, unindented", ErrNoName, misplaced)
	}
	return Manifest{}, fmt.Errorf(`%w: a crawler script needs a line such as %s = "My site"`, ErrNoName, nameConstant)
}

func (m *Manifest) read(statement []token) error {
	if value := assignment(statement, nameConstant); value != nil {
		name, err := literal(value, nameConstant, "My site")
		if err != nil {
			return err
		}
		m.Name = strings.TrimSpace(name)
		if n := utf8.RuneCountInString(m.Name); n < 1 || n > MaxNameLength {
			return fmt.Errorf("%s has %d characters: it must have 1 to %d", nameConstant, n, MaxNameLength)
		}
		if strings.ContainsFunc(m.Name, unicode.IsControl) {
			return fmt.Errorf("%s holds a line break or a control character: remove it", nameConstant)
		}
	}
	if value := assignment(statement, protocolConstant); value != nil {
		var err error
		if m.Protocol, err = literal(value, protocolConstant, V2); err != nil {
			return err
		}
		if !slices.Contains([]string{V1, V2, V3}, m.Protocol) {
			return fmt.Errorf("%s %q is not supported: use %q, %q or %q", protocolConstant, excerpt(m.Protocol), V1, V2, V3)
		}
	}
	return nil
}

// assignment returns the expression that a statement gives to name, or nil.
// For += and unpacking that is the whole statement, which is no literal.
func assignment(statement []token, name string) []token {
	sides := splitTokens(statement, "=")
	last := len(sides) - 1
	for _, target := range sides[:last] {
		for i, t := range target {
			if !t.is(name) || t.depth > 0 || i > 0 && !target[i-1].is(",") {
				continue
			}
			if i == 0 && (len(target) == 1 || target[1].is(":")) && len(sides[last]) > 0 {
				return sides[last]
			}
			return statement
		}
	}
	return nil
}

func literal(value []token, name, example string) (string, error) {
	for len(value) > 2 && value[0].is("(") && value[len(value)-1].is(")") {
		value = value[1 : len(value)-1]
	}
	var kind string
	switch first := value[0]; {
	case !first.quoted:
		kind = "a computed value"
	case strings.ContainsAny(first.prefix, "ft"):
		kind = "an f-string"
	case strings.Contains(first.prefix, "b"):
		kind = "a bytes literal"
	case len(value) == 1:
		text, err := first.value()
		if err != nil {
			return "", fmt.Errorf("%s %w", name, err)
		}
		return text, nil
	case value[1].quoted || value[1].is("+"):
		kind = "a concatenation"
	default:
		kind = "a computed value"
	}
	return "", fmt.Errorf("%s must be one plain string literal, not %s, because it is read without running the script: write %s = %q",
		name, kind, name, example)
}

// splitTokens splits at each separator that is outside all brackets.
func splitTokens(tokens []token, separator string) [][]token {
	var parts [][]token
	start := 0
	for i, t := range tokens {
		if t.depth == 0 && t.is(separator) {
			parts = append(parts, tokens[start:i])
			start = i + 1
		}
	}
	return append(parts, tokens[start:])
}

func opensBlock(t token) bool {
	return slices.ContainsFunc([]string{
		"async", "class", "def", "elif", "else", "except", "finally", "for", "if", "try", "while", "with",
	}, t.is)
}

// codingComment is Python's declaration of a source encoding, on line 1 or 2.
var codingComment = regexp.MustCompile(`\A(?:[ \t]*(?:#.*)?\n)??[ \t]*#.*?coding[:=][ \t]*([-\w.]+)`)

// DecodeScript returns a script as UTF-8 with LF line ends, its coding comment
// brought in line. The result means the same to Python and decodes to itself.
func DecodeScript(source []byte) ([]byte, error) {
	if len(source) > MaxScriptBytes {
		return nil, fmt.Errorf("the script is larger than the limit of %d MiB", MaxScriptBytes>>20)
	}
	text := textfile.Normalize(source)
	if enc, name := declaredEncoding(source); enc != nil {
		text, _ = enc.NewDecoder().Bytes(text) // it never fails, but writes U+FFFD
		if before, _, bad := bytes.Cut(text, []byte("\uFFFD")); bad {
			line := bytes.Count(before, []byte("\n")) + 1
			return nil, fmt.Errorf("line %d is not in %s, as the script's coding comment says: save the file as UTF-8, and remove the comment", line, name)
		}
	}
	if err := textfile.Check(text); err != nil {
		return nil, err
	}
	if at := codingComment.FindSubmatchIndex(text); at != nil {
		text = slices.Concat(text[:at[2]], []byte("utf-8"), text[at[3]:])
	}
	return text, nil
}

// pythonCodecs turns Python's names for encodings into the web's.
var pythonCodecs = strings.NewReplacer("latin-", "latin", "latin_", "latin", "cp936", "gbk", "cp932", "sjis",
	"cp949", "euc-kr", "cp950", "big5", "_", "-")

// declaredEncoding returns the legacy encoding that a script's coding comment
// names, or nil. Behind a byte order mark, the comment does not match.
func declaredEncoding(source []byte) (enc encoding.Encoding, name string) {
	match := codingComment.FindSubmatch(bytes.ReplaceAll(source, []byte("\r"), nil))
	if match == nil {
		return nil, ""
	}
	name = strings.ToLower(string(match[1]))
	enc, err := htmlindex.Get(pythonCodecs.Replace(name))
	if err != nil || strings.HasPrefix(name, "utf") || strings.HasSuffix(name, "ascii") {
		return nil, ""
	}
	return enc, name
}
