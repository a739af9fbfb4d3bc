package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/reelin-dev/reelin/internal/textfile"
)

const maxFileBytes = 256 << 10

// readFile applies c.File to the settings that no flag or variable has set.
// It checks the others too: a mistake should not lie in wait behind a flag.
func (c *Config) readFile() error {
	name, err := absolute(".", c.File)
	if err != nil {
		return err
	}
	c.File = name
	text, err := readText(name)
	if err != nil {
		if path, ok := errors.AsType[*fs.PathError](err); ok {
			err = path.Err
		}
		return fmt.Errorf("config file %s: %w", name, err)
	}
	root, err := parseYAML(text)
	if err == nil {
		err = (&fileReader{config: c, seen: map[string]bool{}}).read("", root)
	}
	if err != nil {
		return fmt.Errorf("config file %s, %w", name, err)
	}
	return nil
}

func readText(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("larger than the limit of %s", FormatSize(maxFileBytes))
	}
	return textfile.Decode(data)
}

type fileReader struct {
	config *Config
	seen   map[string]bool
}

// read applies a mapping of settings. A nested key is joined to its parent's,
// so "temporal: {address: …}" is temporal_address.
func (r *fileReader) read(prefix string, node ast.Node) error {
	entries, err := mapping(node)
	if err != nil {
		return err
	}
	settings := r.config.Settings()
	keys := make([]string, len(settings))
	for i, s := range settings {
		keys[i] = s.Key()
	}
	for _, entry := range entries {
		key := prefix + keyOf(entry)
		_, nested := entry.Value.(*ast.MappingNode)
		isPrefix := slices.ContainsFunc(keys, func(k string) bool { return strings.HasPrefix(k, key+"_") })
		switch i := slices.Index(keys, key); {
		case isPrefix && (nested || isNull(entry.Value)):
			err = r.read(key+"_", entry.Value)
		case i < 0:
			err = errorAt(entry.Key, "unknown setting %q%s", key, Suggest(key, keys))
		case r.seen[key]:
			err = errorAt(entry.Key, "%s is set twice", key)
		default:
			r.seen[key] = true
			err = r.apply(i, entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// apply gives the table's i-th setting the entry's value.
func (r *fileReader) apply(i int, entry *ast.MappingValueNode) (err error) {
	if isNull(entry.Value) {
		return nil
	}
	c, dir := r.config, filepath.Dir(r.config.File)
	if c.Origin(c.Settings()[i].Name) != FromDefault {
		overridden := defaults()
		c = &overridden
	}
	s := c.Settings()[i]
	c.origins[s.Name] = FromFile
	if s.Name == "stores" {
		c.Stores, err = readStores(dir, entry.Value)
		return err
	}
	text, err := scalar(entry.Value)
	if list, ok := entry.Value.(*ast.SequenceNode); ok && s.value.Type() == "strings" {
		text, err = commaSeparated(list)
	}
	if err == nil {
		err = s.value.setFrom(dir, text)
	}
	if err != nil {
		return errorAt(entry.Key, "%s: %w", s.Key(), err)
	}
	return nil
}

// parseYAML returns the body of the one document in text; nil if it is empty.
func parseYAML(text []byte) (ast.Node, error) {
	file, err := parser.ParseBytes(text, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		// The library's own message quotes the lines around, secrets and all.
		line := syntax.GetToken().Position.Line
		return nil, fmt.Errorf("line %d: not valid YAML: %s", line, cmp.Or(unseenMistake(text, line), syntax.GetMessage()))
	}
	if err != nil {
		return nil, fmt.Errorf("not valid YAML: %w", err)
	}
	var body ast.Node
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || isNull(doc.Body) {
			continue
		}
		if body != nil {
			return nil, errorAt(doc.Body, "a second document begins; remove the --- before it")
		}
		body = doc.Body
	}
	return body, nil
}

// unseenMistake names white space on a line that an editor does not show.
func unseenMistake(text []byte, number int) string {
	lines := strings.Split(string(text), "\n")
	switch line := lines[min(max(number, 1), len(lines))-1]; {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "it is indented with a tab; use spaces"
	case strings.Contains(line, "\u00a0"):
		return "it has a no-break space, as text copied from a web page may; type a plain one"
	}
	return ""
}

func errorAt(node ast.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", node.GetToken().Position.Line, fmt.Errorf(format, args...))
}

func isNull(node ast.Node) bool {
	return node == nil || node.Type() == ast.NullType || node.Type() == ast.CommentType
}

func mapping(node ast.Node) ([]*ast.MappingValueNode, error) {
	if m, ok := node.(*ast.MappingNode); ok {
		return m.Values, nil
	}
	if isNull(node) {
		return nil, nil
	}
	return nil, errorAt(node, `expected lines of the form "key: value"`)
}

// keyOf accepts any letter case, and a flag's dashes for underscores.
func keyOf(entry *ast.MappingValueNode) string {
	return strings.ReplaceAll(strings.ToLower(entry.Key.GetToken().Value), "-", "_")
}

// scalar returns a value as it was written, so that a password of 007 does
// not become the number 7.
func scalar(node ast.Node) (string, error) {
	switch n := node.(type) {
	case *ast.LiteralNode:
		return strings.TrimSpace(n.Value.Value), nil
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		return n.GetToken().Value, nil
	}
	return "", errors.New("expected one plain value; put it in quotes if it starts with punctuation")
}

func commaSeparated(list *ast.SequenceNode) (text string, err error) {
	words := make([]string, len(list.Values))
	for i, node := range list.Values {
		if words[i], err = scalar(node); err != nil {
			return "", err
		}
	}
	return strings.Join(words, ","), nil
}
