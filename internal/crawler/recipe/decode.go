package recipe

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/config"
)

// The structs of a recipe are its grammar. A field's "key" tag has its name,
// then the names that it also goes by; "doc" is for the JSON Schema; "max" and
// "oneof" narrow its values.

// maxCount stands for a "max" tag that is left out.
const maxCount = "1000000000"

// A decoder reads a value that can be written in more than one way.
type decoder interface{ decode(*node) error }

// A Size is a number of bytes.
type Size int64

// decode sets what to points at. An empty value leaves it as it is.
func decode(n *node, to any) error { return decodeValue(n, reflect.ValueOf(to).Elem(), "") }

func decodeValue(n *node, v reflect.Value, tag reflect.StructTag) error {
	if n.shape == null {
		return nil
	}
	switch to := v.Addr().Interface().(type) {
	case decoder:
		return n.blame(to.decode(n))
	case **regexp.Regexp:
		return decodeText(n, to, compile)
	case *time.Duration:
		return decodeText(n, to, config.ParseDuration)
	case *Size:
		return decodeText(n, (*int64)(to), config.ParseSize)
	case *bool:
		return decodeText(n, to, parseBool)
	case *int:
		most, _ := strconv.Atoi(cmp.Or(tag.Get("max"), maxCount))
		return decodeText(n, to, func(text string) (i int, err error) {
			err = config.Count(&i, 0, most).Set(text)
			return i, err
		})
	case *string:
		return decodeText(n, to, func(text string) (string, error) { return choose(text, strings.Fields(tag.Get("oneof"))) })
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decodeValue(n, v.Elem(), tag)
	case reflect.Slice:
		for _, entry := range n.each() {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			if err := decodeValue(entry, v.Index(v.Len()-1), tag); err != nil {
				return err
			}
		}
		return nil
	}
	return decodeKeys(n, v.Addr().Interface())
}

// each lets one value stand for a list of it.
func (n *node) each() []*node {
	entries := n.values
	if n.shape != list {
		entries = []*node{n}
	}
	return slices.DeleteFunc(slices.Clone(entries), func(n *node) bool { return n.shape == null })
}

func decodeText[T any](n *node, to *T, parse func(string) (T, error)) (err error) {
	if n.shape != scalar {
		return n.errorf("expected one plain value; put it in quotes if it starts with [ or {")
	}
	*to, err = parse(n.text)
	return n.blame(err)
}

func compile(expr string) (*regexp.Regexp, error) {
	re, err := regexp.Compile(expr)
	switch {
	case err == nil:
		return re, nil
	case strings.Contains(expr, "(?!"), strings.Contains(expr, "(?="), strings.Contains(expr, "(?<"):
		return nil, fmt.Errorf("%w; there is no look-ahead or look-behind, so use a group, or exclude", err)
	}
	return nil, fmt.Errorf(`%w; this is a regular expression, so write .* for any text and \ before any of ? * + ( [ that is meant as itself`, err)
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither true nor false", text)
}

func choose(text string, choices []string) (string, error) {
	if len(choices) == 0 {
		return text, nil
	}
	if !slices.Contains(choices, strings.ToLower(text)) {
		return "", unknown("choice", text, choices)
	}
	return strings.ToLower(text), nil
}

func unknown(what, name string, choices []string) error {
	return fmt.Errorf("unknown %s %.60q%s", what, name, cmp.Or(config.Suggest(name, choices), "; use one of "+strings.Join(choices, ", ")))
}

// A key is a field of a struct that a recipe can set.
type key struct {
	reflect.StructField
	names []string
}

func keysOf(t reflect.Type) (keys []key) {
	for _, f := range reflect.VisibleFields(t) {
		if names := strings.Fields(f.Tag.Get("key")); len(names) > 0 {
			keys = append(keys, key{f, names})
		}
	}
	return keys
}

func findKey(keys []key, name string) int {
	return slices.IndexFunc(keys, func(k key) bool {
		return slices.ContainsFunc(k.names, func(ours string) bool { return spelling(ours) == spelling(name) })
	})
}

// decodeKeys sets the fields of the struct that to points at.
func decodeKeys(n *node, to any) error {
	v := reflect.ValueOf(to).Elem()
	keys := keysOf(v.Type())
	if n.shape != mapping {
		return n.errorf(`expected indented lines such as "%s: …"`, keys[0].names[0])
	}
	given := make([]bool, len(keys))
	for i, name := range n.keys {
		k := findKey(keys, name.text)
		if k < 0 {
			return name.blame(unknownKey(name.text, keys))
		}
		if given[k] {
			return name.errorf("%s is set twice", keys[k].names[0])
		}
		given[k] = true
		if err := decodeValue(n.values[i], v.FieldByIndex(keys[k].Index), keys[k].Tag); err != nil {
			return err
		}
	}
	return nil
}

// unknownKey also knows a key that is right but in the wrong section.
func unknownKey(name string, keys []key) error {
	var names []string
	for _, k := range keys {
		names = append(names, k.names[0])
	}
	if config.Suggest(name, names) == "" {
		for _, section := range keysOf(reflect.TypeFor[Recipe]()) {
			if section.Type.Kind() == reflect.Struct && findKey(keysOf(section.Type), name) >= 0 {
				return fmt.Errorf("%s belongs under %s", name, section.names[0])
			}
		}
	}
	return unknown("key", name, names)
}

// pairs are names with their values, in the order in which they were written.
type pairs [][2]string

func (p *pairs) decode(n *node) error {
	if n.shape != mapping {
		return n.errorf(`expected indented lines of the form "name: value"`)
	}
	for i, name := range n.keys {
		var values []string
		if err := decode(n.values[i], &values); err != nil {
			return err
		}
		for _, value := range values {
			*p = append(*p, [2]string{name.text, value})
		}
	}
	return nil
}
