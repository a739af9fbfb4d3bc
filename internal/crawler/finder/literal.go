package finder

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxLiteralDepth = 64
	maxLiterals     = 1_000_000 // in one script
	// maxJoinedBytes bounds a text that a script puts together.
	maxJoinedBytes = 8 << 10
	// maxChainBytes bounds the name of a chain of calls.
	maxChainBytes = 200
)

// A literal is a value that is written out in JavaScript or JSON: a text, or an
// object, an array or the arguments of a call, with what they hold.
type literal struct {
	// key is its property, the variable that it is assigned to, or the function
	// that is called with it, such as "jwplayer.setup".
	key string
	// bracket is '{', '[' or '(', and 0 for a text or a number.
	bracket byte
	text    string
	items   []*literal
	// partial marks a text that the script joins to something unknown.
	partial bool
	// isPlayerCall marks the arguments of a call that sets up a player.
	isPlayerCall bool
	// subject is the first text in a chain of calls: "box" in jwplayer("box").setup(…).
	subject string
}

// get returns the text of the first of the keys that an object has.
func (l *literal) get(keys ...string) string {
	for _, key := range keys {
		for _, item := range l.items {
			if item.text != "" && !item.partial && strings.EqualFold(item.key, key) {
				return item.text
			}
		}
	}
	return ""
}

// queryOf returns a URL's query, or Flash's variables, as an object.
func queryOf(query string) *literal {
	object := &literal{bracket: '{'}
	for pair := range strings.SplitSeq(query, "&") {
		key, value, _ := strings.Cut(pair, "=")
		if plain, err := url.PathUnescape(value); err == nil {
			object.items = append(object.items, &literal{key: key, text: plain})
		}
	}
	return object
}

// A scanner picks the literals out of a script without running or checking it.
// It skips what it does not know, so any text gives a result.
type scanner struct {
	rest  string
	open  []openLiteral
	count int
	// tooDeep counts the open brackets beyond maxLiteralDepth.
	tooDeep int
	// last is the last mark before this token, or 'a' after a word or a value.
	last byte
	// key waits for its value.
	key string
	// joinTo is the text before a plus sign; afterUnknown says that it was a variable.
	joinTo       *literal
	afterUnknown bool
	variables    map[string]*literal
	// spareBytes is how much more text may be copied out of variables.
	spareBytes int
}

type openLiteral struct {
	*literal
	// assignedTo is the key that a call's result gets.
	assignedTo string
}

// parseLiterals returns a script's literals, as the items of one block.
func parseLiterals(script string) *literal {
	root := &literal{bracket: '{'}
	s := &scanner{rest: script, open: []openLiteral{{literal: root}}, last: ';', variables: map[string]*literal{}}
	s.spareBytes = len(script) + maxJoinedBytes
	for s.count < maxLiterals {
		if s.rest = strings.TrimLeft(s.rest, " \t\r\n"); s.rest == "" {
			break
		}
		s.scanToken()
	}
	return root
}

func (s *scanner) scanToken() {
	switch c := s.rest[0]; {
	case strings.HasPrefix(s.rest, "//"):
		_, s.rest, _ = strings.Cut(s.rest, "\n")
	case strings.HasPrefix(s.rest, "/*"):
		_, s.rest, _ = strings.Cut(s.rest[2:], "*/")
	case c == '/' && strings.IndexByte("(,=:[!&|?;{", s.last) >= 0:
		s.quoted() // a regular expression
		s.last = 'a'
	case c == '"', c == '\'', c == '`':
		text := unescape(s.quoted())
		if !s.takeKey(text) {
			s.addText(text, c == '`' && strings.Contains(text, "${"))
		}
	case isWordByte(c):
		s.scanWord()
	default:
		s.rest = s.rest[1:]
		s.mark(c)
	}
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c == '.' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || c >= utf8.RuneSelf
}

// quoted consumes a string, which ends with its line at the latest.
func (s *scanner) quoted() string {
	quote, end := s.rest[0], 1
	for end < len(s.rest) && s.rest[end] != quote && (s.rest[end] != '\n' || quote == '`') {
		if s.rest[end] == '\\' {
			end++
		}
		end++
	}
	text := s.rest[1:min(end, len(s.rest))]
	s.rest = s.rest[min(end+1, len(s.rest)):]
	return text
}

func (s *scanner) scanWord() {
	end := 1
	for end < len(s.rest) && isWordByte(s.rest[end]) {
		end++
	}
	word := s.rest[:end]
	s.rest = strings.TrimLeft(s.rest[end:], " \t\r\n")
	subject := ""
	if items := s.top().items; word[0] == '.' && s.last == ')' && len(items) > 0 {
		call := items[len(items)-1]
		subject = call.subject
		if len(call.key) < maxChainBytes {
			word = call.key + word
		}
	}
	switch {
	case strings.HasPrefix(s.rest, "("):
		s.rest = s.rest[1:]
		s.push(&literal{bracket: '(', key: word, subject: subject, isPlayerCall: playerCall.MatchString(word)})
	case strings.HasPrefix(s.rest, "=") && !strings.HasPrefix(s.rest, "==") && !strings.HasPrefix(s.rest, "=>"):
		s.rest, s.key, s.last = s.rest[1:], word, '='
	case s.takeKey(word):
	case '0' <= word[0] && word[0] <= '9', word == "true", word == "false":
		s.addText(word, false)
	case word == "new":
	default:
		s.useVariable(word)
	}
}

// takeKey reports whether the token just read is the name of a property.
func (s *scanner) takeKey(name string) bool {
	rest, isKey := strings.CutPrefix(strings.TrimLeft(s.rest, " \t\r\n"), ":")
	if !isKey || s.last != '{' && s.last != ',' {
		return false
	}
	s.rest, s.key, s.last = rest, name, ':'
	return true
}

// useVariable puts a variable's value where it is joined to a text, decoded or
// handed to a player.
func (s *scanner) useVariable(name string) {
	value := s.variables[name]
	joined := s.last == '+' || strings.HasPrefix(s.rest, "+")
	inPlayerCall := func(o openLiteral) bool { return o.isPlayerCall }
	forPlayer := value != nil && slices.ContainsFunc(s.open, inPlayerCall) && placeOfKey(name) == inContent
	switch {
	case value != nil && value.bracket == 0 && (joined || forPlayer || decoders[s.top().key]) && len(value.text) <= s.spareBytes:
		s.spareBytes -= len(value.text)
		s.addText(value.text, value.partial)
		return
	case forPlayer && value.bracket != 0 && !slices.ContainsFunc(s.open, func(o openLiteral) bool { return o.literal == value }):
		// It is moved, since copies of copies could grow without bounds.
		s.add(&literal{key: s.key, bracket: value.bracket, items: value.items})
		value.items = nil
	case s.last == '+' && s.joinTo != nil:
		s.joinTo.partial = true
	}
	s.key, s.joinTo, s.afterUnknown, s.last = "", nil, true, 'a'
}

func (s *scanner) addText(text string, partial bool) {
	if s.last == '+' && s.joinTo != nil && len(s.joinTo.text)+len(text) <= maxJoinedBytes {
		s.joinTo.text += text
		s.joinTo.partial = s.joinTo.partial || partial
	} else {
		s.joinTo = &literal{key: s.key, text: text, partial: partial || s.last == '+' && s.afterUnknown}
		s.add(s.joinTo)
	}
	s.key, s.afterUnknown, s.last = "", false, 'a'
}

func (s *scanner) top() *literal { return s.open[len(s.open)-1].literal }

func (s *scanner) add(l *literal) {
	top := s.top()
	top.items = append(top.items, l)
	s.count++
	if top.bracket == '(' && top.subject == "" {
		top.subject = l.text
	}
	if s.last == '=' && l.bracket != '(' {
		s.variables[l.key] = l
	}
}

func (s *scanner) mark(c byte) {
	switch c {
	case '{', '[':
		if c == '{' && (s.last == ')' || s.last == '>') {
			s.key = "function" // Its statements are no options of the call around it.
		}
		s.push(&literal{bracket: c, key: s.key})
	case '(':
		s.push(&literal{bracket: c})
	case '}', ']', ')':
		s.pop()
	case ',', ';':
		s.key = ""
	}
	s.last = c
}

func (s *scanner) push(l *literal) {
	if len(s.open) < maxLiteralDepth {
		s.add(l)
		s.open = append(s.open, openLiteral{l, s.key})
	} else {
		s.tooDeep++
	}
	s.key, s.joinTo, s.last = "", nil, l.bracket
}

// decoders are the functions that only unwrap their argument.
var decoders = setOf(`atob window.atob decodeURIComponent decodeURI unescape JSON.parse`)

func (s *scanner) pop() {
	s.key, s.joinTo, s.afterUnknown = "", nil, true
	if s.tooDeep > 0 {
		s.tooDeep--
		return
	}
	if len(s.open) == 1 {
		return
	}
	closed := s.open[len(s.open)-1]
	s.open = s.open[:len(s.open)-1]
	if closed.bracket == '(' && decoders[closed.key] && len(closed.items) == 1 {
		if plain, ok := fromBase64(closed.items[0].text); ok && lastName(closed.key) == "atob" {
			closed.items[0].text = plain
		}
		*closed.literal = *closed.items[0]
		closed.key = closed.assignedTo
		s.variables[closed.key] = closed.literal
	}
}

// unescape returns what a string in JavaScript stands for.
func unescape(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted
	}
	var plain strings.Builder
	for {
		text, escape, _ := strings.Cut(quoted, `\`)
		plain.WriteString(text)
		if escape == "" {
			return plain.String()
		}
		r, width := escaped(escape)
		quoted = escape[width:]
		if second, paired := strings.CutPrefix(quoted, `\`); paired && second != "" && utf16.IsSurrogate(r) {
			low, width := escaped(second)
			r, quoted = utf16.DecodeRune(r, low), second[width:]
		}
		plain.WriteRune(r)
	}
}

// escaped reads what comes after a backslash.
func escaped(escape string) (r rune, width int) {
	switch escape[0] {
	case 'n', 'r', 't':
		return ' ', 1
	case 'x':
		width = len("xFF")
	case 'u':
		width = len("uFFFF")
	}
	if width > 0 && width <= len(escape) {
		if code, err := strconv.ParseUint(escape[1:width], 16, 16); err == nil {
			return rune(code), width
		}
	}
	return utf8.DecodeRuneInString(escape)
}
