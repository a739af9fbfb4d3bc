package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/reelin-dev/reelin/internal/text/textfile"
	"github.com/reelin-dev/reelin/internal/text/yamlfile"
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
	root, err := yamlfile.Parse(string(text))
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
		case isPrefix && (nested || yamlfile.IsNull(entry.Value)):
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
	if yamlfile.IsNull(entry.Value) {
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

func errorAt(node ast.Node, format string, args ...any) error {
	return &yamlfile.Mistake{Line: node.GetToken().Position.Line, Err: fmt.Errorf(format, args...)}
}

func mapping(node ast.Node) ([]*ast.MappingValueNode, error) {
	if m, ok := node.(*ast.MappingNode); ok {
		return m.Values, nil
	}
	if yamlfile.IsNull(node) {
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
