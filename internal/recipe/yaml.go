package recipe

import (
	"cmp"
	"encoding/json"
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

// Limits of the YAML, with its aliases expanded.
const (
	maxNesting = 64
	maxValues  = 200_000
	maxKeys    = 1000 // of one mapping
)

// A node is a YAML value and the line that it is on.
type node struct {
	line  int
	shape shape
	text  string // a scalar as written, so that 007 does not become 7
	// literal marks a scalar that JSON takes without quotes: a number, a truth
	// value, or a placeholder that was written without them.
	literal bool
	keys    []*node // of a mapping
	values  []*node // of a mapping or a list
}

type shape int

const (
	null shape = iota
	scalar
	list
	mapping
)

// A Mistake is something wrong with a recipe.
type Mistake struct {
	Line int
	Err  error
}

func (m *Mistake) Error() string { return fmt.Sprintf("line %d: %v", m.Line, m.Err) }

func (m *Mistake) Unwrap() error { return m.Err }

func (n *node) errorf(format string, args ...any) error {
	return &Mistake{n.line, fmt.Errorf(format, args...)}
}

// blame gives err the line of n, unless it has one.
func (n *node) blame(err error) error {
	if _, placed := errors.AsType[*Mistake](err); placed || err == nil {
		return err
	}
	return &Mistake{n.line, err}
}

// spelling lets a key be written in any letter case, with or without "_" and "-".
func spelling(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(key, "_", ""), "-", ""))
}

// get returns the value of a mapping's key, or nil.
func (n *node) get(key string) *node {
	for i, k := range n.keys {
		if spelling(k.text) == spelling(key) {
			return n.values[i]
		}
	}
	return nil
}

// json returns the value as JSON, with its keys in their order.
func (n *node) json() string {
	parts := make([]string, len(n.values))
	for i, v := range n.values {
		if parts[i] = v.json(); n.shape == mapping {
			parts[i] = quote(n.keys[i].text) + ":" + parts[i]
		}
	}
	switch {
	case n.shape == null:
		return "null"
	case n.shape == list:
		return "[" + strings.Join(parts, ",") + "]"
	case n.shape == mapping:
		return "{" + strings.Join(parts, ",") + "}"
	case n.literal:
		return n.text
	}
	return quote(n.text)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // Any string will do.
	return string(quoted)
}

// noBreakSpace finds one where YAML needs a space: in an indent, or after a key.
var noBreakSpace = regexp.MustCompile(`(?m)^[ -]*(\w+:)?\x{a0}`)

// parseYAML returns the one document in text.
func parseYAML(text string) (*node, error) {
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
		line := syntax.GetToken().Position.Line
		return nil, &Mistake{line, fmt.Errorf("not valid YAML: %s; %s", syntax.GetMessage(), advise(text, line))}
	} else if err != nil {
		return nil, fmt.Errorf("not valid YAML: %w", err)
	}
	root, t := &node{line: 1}, translation{anchors: map[string]ast.Node{}}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || doc.Body == nil {
			continue
		}
		body, err := t.node(doc.Body, 0)
		switch {
		case err != nil:
			return nil, err
		case body.shape == null:
		case root.shape != null:
			return nil, body.errorf("a second document begins; remove the --- before it")
		default:
			root = body
		}
	}
	return root, nil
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
		if brackets+openers > maxNesting {
			return &Mistake{t.Position.Line, errNesting}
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
			if last.keys++; last.keys > maxKeys {
				return &Mistake{t.Position.Line, errWidth}
			}
		}
	}
	return nil
}

var (
	errNesting = fmt.Errorf("values are nested more than %d deep", maxNesting)
	errWidth   = fmt.Errorf("a section has more than %d keys", maxKeys)
)

// A translation turns the parser's tree into nodes.
type translation struct {
	anchors map[string]ast.Node
	values  int
}

func (t *translation) node(from ast.Node, depth int) (*node, error) {
	if from == nil || from.GetToken() == nil {
		return &node{line: 1}, nil
	}
	n := &node{line: from.GetToken().Position.Line}
	if t.values++; t.values > maxValues {
		return nil, n.errorf("the recipe has more than %d values", maxValues)
	} else if depth > maxNesting {
		return nil, n.blame(errNesting)
	}
	switch from := from.(type) {
	case *ast.NullNode, *ast.CommentGroupNode:
	case *ast.AnchorNode:
		t.anchors[from.Name.GetToken().Value] = from.Value
		return t.node(from.Value, depth)
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if t.anchors[name] == nil {
			return nil, n.errorf("a value that starts with * is an alias, and there is no anchor &%s; put it in quotes", name)
		}
		return t.node(t.anchors[name], depth+1)
	case *ast.TagNode:
		return t.node(from.Value, depth)
	case *ast.LiteralNode:
		n.shape, n.text = scalar, from.Value.Value
	case *ast.SequenceNode:
		n.shape = list
		for _, entry := range from.Values {
			value, err := t.node(entry, depth+1)
			if err != nil {
				return nil, err
			}
			n.values = append(n.values, value)
		}
	case *ast.MappingNode:
		n.shape = mapping
		return n, t.entries(n, from.Values, depth+1)
	default:
		_, isText := from.(*ast.StringNode)
		n.shape, n.text = scalar, from.GetToken().Value
		bare := from.GetToken().Type == token.StringType && n.text != "" && fieldPlaceholder.FindString(n.text) == n.text
		n.literal = bare || !isText && json.Valid([]byte(n.text))
	}
	return n, nil
}

func (t *translation) entries(n *node, entries []*ast.MappingValueNode, depth int) error {
	var merged []*node
	for _, entry := range entries {
		key, keyErr := t.node(entry.Key, depth)
		value, err := t.node(entry.Value, depth)
		switch {
		case keyErr != nil || err != nil:
			return cmp.Or(keyErr, err)
		case !entry.Key.IsMergeKey():
			n.keys, n.values = append(n.keys, key), append(n.values, value)
		case value.shape == list:
			merged = append(merged, value.values...)
		default:
			merged = append(merged, value)
		}
	}
	own := map[string]bool{}
	for _, key := range n.keys {
		own[spelling(key.text)] = true
	}
	for _, other := range merged {
		for i, key := range other.keys {
			if name := spelling(key.text); !own[name] {
				own[name], n.keys, n.values = true, append(n.keys, key), append(n.values, other.values[i])
			}
		}
	}
	if len(n.keys) > maxKeys {
		return n.blame(errWidth)
	}
	return nil
}
