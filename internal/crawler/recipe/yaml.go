package recipe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/reelin-dev/reelin/internal/text/yamlfile"
)

// maxValues limits the YAML, with its aliases expanded.
const maxValues = 200_000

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

func (n *node) errorf(format string, args ...any) error {
	return &yamlfile.Mistake{Line: n.line, Err: fmt.Errorf(format, args...)}
}

// blame gives err the line of n, unless it has one.
func (n *node) blame(err error) error {
	if _, placed := errors.AsType[*yamlfile.Mistake](err); placed || err == nil {
		return err
	}
	return &yamlfile.Mistake{Line: n.line, Err: err}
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

// parseYAML returns the one document in text.
func parseYAML(text string) (*node, error) {
	body, err := yamlfile.Parse(text)
	if err != nil {
		return nil, err
	}
	return (&translation{anchors: map[string]ast.Node{}}).node(body, 0)
}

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
	} else if depth > yamlfile.MaxNesting {
		return nil, n.blame(yamlfile.ErrNesting)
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
	if len(n.keys) > yamlfile.MaxKeys {
		return n.blame(yamlfile.ErrWidth)
	}
	return nil
}
