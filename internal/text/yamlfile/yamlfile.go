// Package yamlfile parses YAML that a person wrote, within limits, and says
// how to fix what does not parse.
package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// The limits of a document.
const (
	MaxNesting = 64
	MaxKeys    = 1000 // of one mapping
)

// A Mistake is something wrong on a line of a file.
type Mistake struct {
	Line int
	Err  error
}

func (m *Mistake) Error() string { return fmt.Sprintf("line %d: %v", m.Line, m.Err) }

func (m *Mistake) Unwrap() error { return m.Err }

// noBreakSpace finds one where YAML needs a space: in an indent, or after a key.
var noBreakSpace = regexp.MustCompile(`(?m)^[ -]*(\w+:)?\x{a0}`)

// Parse returns the body of the one document in text, or nil if it is empty.
func Parse(text string) (body ast.Node, err error) {
	if at := noBreakSpace.FindStringIndex(text); at != nil {
		line := strings.Count(text[:at[1]], "\n") + 1
		return nil, &Mistake{line, errors.New("it has a no-break space, as text copied from a web page may; type a plain one")}
	}
	tokens := lexer.Tokenize(text)
	if err := cmp.Or(checkNesting(tokens), checkWidth(tokens)); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		// The library's own text quotes the lines around, secrets and all.
		line := syntax.GetToken().Position.Line
		return nil, &Mistake{line, fmt.Errorf("not valid YAML: %s; %s", syntax.GetMessage(), advise(text, line))}
	} else if err != nil {
		return nil, fmt.Errorf("not valid YAML: %w", err)
	}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || IsNull(doc.Body) {
			continue
		}
		if body != nil {
			return nil, &Mistake{doc.Body.GetToken().Position.Line, errors.New("a second document begins; remove the --- before it")}
		}
		body = doc.Body
	}
	return body, nil
}

// IsNull reports whether node holds no value.
func IsNull(node ast.Node) bool {
	return node == nil || node.Type() == ast.NullType || node.Type() == ast.CommentType
}

func advise(text string, number int) string {
	lines := strings.Split(text, "\n")
	switch line := strings.TrimLeft(lines[min(max(number, 1), len(lines))-1], " "); {
	case strings.HasPrefix(line, "\t"):
		return "indent with spaces, not tabs"
	case strings.HasPrefix(line, "```"):
		return "remove the ``` lines, which are Markdown"
	case strings.HasPrefix(line, "//"):
		return "start a comment with #"
	}
	return `check the indentation, and put a value in 'single quotes' if it starts with punctuation or holds a backslash, ": " or " #"`
}

// checkNesting runs ahead of the parser, whose memory grows with the square of the depth.
func checkNesting(tokens token.Tokens) error {
	brackets, openers := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.SequenceEntryType, token.MappingKeyType:
			openers++
		default:
			openers = 0
		}
		if brackets+openers > MaxNesting {
			return &Mistake{t.Position.Line, ErrNesting}
		}
	}
	return nil
}

// checkWidth runs ahead of the parser, whose time grows with the square of the
// number of keys that stand one below another.
func checkWidth(tokens token.Tokens) error {
	type block struct{ column, keys int }
	var open []block
	for i, t := range tokens {
		isKey := t.Type == token.MappingKeyType || i+1 < len(tokens) && tokens[i+1].Type == token.MappingValueType
		if !isKey && t.Type != token.SequenceEntryType {
			continue
		}
		for len(open) > 0 && open[len(open)-1].column > t.Position.Column {
			open = open[:len(open)-1]
		}
		if len(open) == 0 || open[len(open)-1].column < t.Position.Column {
			open = append(open, block{column: t.Position.Column})
		}
		if last := &open[len(open)-1]; isKey {
			last.keys++
			if last.keys > MaxKeys {
				return &Mistake{t.Position.Line, ErrWidth}
			}
		}
	}
	return nil
}

var (
	// ErrNesting refuses a value that lies deeper than MaxNesting.
	ErrNesting = fmt.Errorf("values are nested more than %d deep", MaxNesting)
	// ErrWidth refuses a mapping with more than MaxKeys keys.
	ErrWidth = fmt.Errorf("a section has more than %d keys", MaxKeys)
)
