package recipe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/config"
)

// Placeholders for the config are replaced as the recipe is read, and those
// for fields as each row is made.
var (
	configPlaceholder = regexp.MustCompile(`\$\{config\.([\w-]+)\}`)
	fieldPlaceholder  = regexp.MustCompile(`\$\{([\pL\pN_-]+)\}`)
)

// settings stands for the config section, which applyConfig has read already.
type settings struct{}

func (*settings) decode(*node) error { return nil }

// applyConfig replaces each ${config.NAME} below root. Every name needs a
// default, so that a recipe can be checked before it has a config.
func applyConfig(root *node, given json.RawMessage) error {
	defaults := cmp.Or(root.get("config"), &node{})
	if defaults.shape != null && defaults.shape != mapping {
		return defaults.errorf(`expected indented lines of the form "name: default"`)
	}
	var own map[string]json.RawMessage
	if len(given) > 0 {
		if err := json.Unmarshal(given, &own); err != nil {
			return fmt.Errorf("the crawler's config is not a JSON object: %w", err)
		}
	}
	values := map[string]*node{}
	for i, name := range defaults.keys {
		values[name.text] = defaults.values[i]
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if values[name] == nil {
			advice := cmp.Or(config.Suggest(name, slices.Sorted(maps.Keys(values))), "; add it there, or give a --config without it")
			return fmt.Errorf("the crawler's config has %.60q, which the recipe's config section lacks%s", name, advice)
		}
		values[name] = fromJSON(own[name])
	}
	s := substitution{values: values}
	for _, section := range root.values {
		if section != defaults {
			s.apply(section)
		}
	}
	return s.err
}

// fromJSON reads a value of the crawler's config: plain, or a list of such.
func fromJSON(raw json.RawMessage) *node {
	var entries []json.RawMessage
	n := &node{shape: scalar}
	switch {
	case string(raw) == "null":
		n.shape = null
	case json.Unmarshal(raw, &entries) == nil:
		n.shape = list
		for _, entry := range entries {
			n.values = append(n.values, fromJSON(entry))
		}
	case json.Unmarshal(raw, &n.text) != nil:
		n.text, n.literal = string(raw), true
	}
	return n
}

type substitution struct {
	values map[string]*node
	grown  int
	err    error // the first
}

func (s *substitution) apply(n *node) {
	for _, value := range n.values {
		s.apply(value)
	}
	whole := n.text
	text := configPlaceholder.ReplaceAllStringFunc(whole, func(placeholder string) string {
		name := configPlaceholder.FindStringSubmatch(placeholder)[1]
		switch value := s.values[name]; {
		case s.err != nil:
		case value == nil:
			advice := config.Suggest(name, slices.Sorted(maps.Keys(s.values)))
			s.err = n.errorf("%s has no default%s", placeholder, cmp.Or(advice, `; add "`+name+`: …" under config`))
		case s.grow(value):
			s.err = n.errorf("the config adds more than %d MiB to the recipe", 8*MaxBytes>>20)
		case placeholder == whole:
			*n = *value.onLine(n.line) // A number stays a number, and a list a list.
			return n.text
		case value.shape == list || value.shape == mapping:
			s.err = n.errorf("%s is not one plain value, so it cannot be part of a text", placeholder)
		default:
			return value.text
		}
		return ""
	})
	n.text = text
}

func (s *substitution) grow(value *node) (tooMuch bool) {
	s.grown += len(value.json())
	return s.grown > 8*MaxBytes
}

// onLine returns a copy of n whose mistakes are reported on another line.
func (n *node) onLine(line int) *node {
	moved := *n
	moved.line, moved.values = line, make([]*node, len(n.values))
	for i, value := range n.values {
		moved.values[i] = value.onLine(line)
	}
	return &moved
}

// fill replaces each ${NAME} in a template. escape is told what comes before.
func fill(template string, values map[string]any, escape func(before, value string) string) string {
	var out strings.Builder
	end := 0
	for _, m := range fieldPlaceholder.FindAllStringSubmatchIndex(template, -1) {
		out.WriteString(template[end:m[0]])
		out.WriteString(escape(out.String(), Text(values[template[m[2]:m[3]]])))
		end = m[1]
	}
	return out.String() + template[end:]
}

func verbatim(_, value string) string { return value }

// checkTemplate makes sure that each placeholder is among names.
func checkTemplate(template string, names []string) error {
	for _, m := range fieldPlaceholder.FindAllStringSubmatch(template, -1) {
		if len(names) == 0 {
			return fmt.Errorf("%s stands for nothing here; write ${config.%s} for a setting, or add pages for ${page}", m[0], m[1])
		}
		if !slices.Contains(names, m[1]) {
			return unknown("placeholder", m[1], names)
		}
	}
	return nil
}

// Text returns a row's value as text: a list or an object as JSON.
func Text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	}
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // Rows hold only what JSON can.
	return strings.TrimSpace(text.String())
}
