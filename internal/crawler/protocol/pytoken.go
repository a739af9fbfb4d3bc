package protocol

import (
	"errors"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
)

// token is a Python name, number, string or single punctuation mark.
type token struct {
	text  string // for a string, what stands between its quotes
	line  int
	depth int // brackets open around it

	quoted bool
	prefix string // a string's r, b or f, in lower case
}

func (t token) is(text string) bool { return !t.quoted && t.text == text }

// logicalLine is one line as Python sees it, continuations joined.
type logicalLine struct {
	tokens   []token
	indented bool
}

// lexer knows just enough Python to tell code from strings and comments. It
// never fails: syntax errors are the interpreter's to report.
type lexer struct {
	src string
	pos int
}

// maxNesting bounds the recursion into f-strings; Python's own bound is lower.
const maxNesting = 200

func logicalLines(src string) iter.Seq[logicalLine] {
	return func(yield func(logicalLine) bool) {
		l := lexer{src: src}
		var current logicalLine
		number, depth := 1, 0
		for l.pos < len(src) {
			start := l.pos
			switch c := src[start]; {
			case c == '\n':
				l.pos++
				if depth > 0 {
					break
				}
				if len(current.tokens) > 0 && !yield(current) {
					return
				}
				current = logicalLine{}
			case c == ' ' || c == '\t' || c == '\f':
				l.pos++
				if len(current.tokens) == 0 {
					current.indented = c != '\f'
				}
			case c == '#':
				l.skipComment()
			case l.ahead("\\\n"):
				l.pos += 2
			default:
				t := l.token(0)
				if t.closes() && depth > 0 {
					depth--
				}
				t.line, t.depth = number, depth
				if t.opens() {
					depth++
				}
				current.tokens = append(current.tokens, t)
			}
			number += strings.Count(src[start:l.pos], "\n")
		}
		if len(current.tokens) > 0 {
			yield(current)
		}
	}
}

func (t token) opens() bool  { return t.is("(") || t.is("[") || t.is("{") }
func (t token) closes() bool { return t.is(")") || t.is("]") || t.is("}") }

func (l *lexer) ahead(s string) bool { return strings.HasPrefix(l.src[l.pos:], s) }

func (l *lexer) skip(n int) { l.pos = min(l.pos+n, len(l.src)) }

func (l *lexer) skipComment() {
	for l.pos < len(l.src) && l.src[l.pos] != '\n' {
		l.pos++
	}
}

func (l *lexer) token(nesting int) token {
	start := l.pos
	for l.pos < len(l.src) && isWordByte(l.src[l.pos]) {
		l.pos++
	}
	word := l.src[start:l.pos]
	if l.ahead(`"`) || l.ahead(`'`) {
		if prefix := strings.ToLower(word); len(prefix) <= 2 && strings.Trim(prefix, "rbuft") == "" {
			return token{text: l.quoted(prefix, nesting), quoted: true, prefix: prefix}
		}
	}
	if word == "" {
		l.pos++
		if l.ahead("=") && strings.IndexByte("=!<>:", l.src[start]) >= 0 {
			l.pos++
		}
	}
	return token{text: l.src[start:l.pos]}
}

func isWordByte(c byte) bool {
	return c == '_' || c >= utf8.RuneSelf || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func (l *lexer) quoted(prefix string, nesting int) string {
	quote := l.src[l.pos : l.pos+1]
	if triple := strings.Repeat(quote, 3); l.ahead(triple) {
		quote = triple
	}
	l.pos += len(quote)
	start := l.pos
	formatted := strings.ContainsAny(prefix, "ft") && nesting < maxNesting
	for l.pos < len(l.src) && !l.ahead(quote) {
		switch {
		case len(quote) == 1 && l.ahead("\n"):
			return l.src[start:l.pos]
		case l.ahead(`\`) && !l.ahead(`\{`), l.ahead("{{"):
			l.skip(2)
		case formatted && l.ahead("{"):
			l.skipExpression(nesting + 1)
		default:
			l.pos++
		}
	}
	defer l.skip(len(quote))
	return l.src[start:l.pos]
}

// skipExpression passes an f-string's {expression, which may hold strings in
// the very quotes that enclose it, up to its format or its closing brace.
func (l *lexer) skipExpression(nesting int) {
	l.pos++
	for depth := 0; l.pos < len(l.src); {
		switch t := l.token(nesting); {
		case depth == 0 && (t.closes() || t.is(":") || t.is(":=")):
			return
		case t.opens():
			depth++
		case t.closes():
			depth--
		}
	}
}

// value is what a plain string literal stands for.
func (t token) value() (string, error) {
	if strings.Contains(t.prefix, "r") {
		return t.text, nil
	}
	var out strings.Builder
	for rest := t.text; ; {
		plain, escape, found := strings.Cut(rest, `\`)
		out.WriteString(plain)
		if !found || escape == "" {
			return out.String(), nil
		}
		r, _, tail, err := strconv.UnquoteChar(`\`+escape, '"')
		switch {
		case err == nil:
			out.WriteRune(r)
			rest = tail
		case escape[0] == '\n':
			rest = escape[1:]
		case escape[0] == '\'':
			rest = escape
		case strings.IndexByte("NxuU01234567", escape[0]) >= 0:
			return "", errors.New(`holds an escape, \` + escape[:1] + ", that cannot be read: write the character itself")
		default:
			out.WriteByte('\\')
			rest = escape
		}
	}
}
