package selector

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const maxJSONDepth = 256

// segment is one part of a JSONPath: an optional "..", then a name, a quoted
// name, an index or a star.
var segment = regexp.MustCompile(`^(?:(\.\.?)([^.\[\]]+)|(\.\.|\.?)\[(?:'([^']*)'|"([^"]*)"|(-?\d+|\*))\])`)

type hop func(in gjson.Result, out []gjson.Result) []gjson.Result

// JSON compiles a JSONPath, which begins with "$" or has brackets, or else a gjson path.
//
// The JSONPath is walked over the text, because a rule takes the first match.
// A library that works on decoded maps gives an object's members in no set
// order, and RFC 9535 refuses names that sites use, such as $.media-url.
func JSON(path string) (Func, error) {
	hops, err := compilePath(path)
	if err != nil {
		return nil, fmt.Errorf("bad JSON path %q: %w", path, err)
	}
	return func(v *Value) ([]*Value, error) {
		text := strings.TrimSpace(v.data())
		if nesting(text) > maxJSONDepth {
			return nil, fmt.Errorf("JSON is nested more than %d deep", maxJSONDepth)
		}
		if !gjson.Valid(text) {
			return nil, fmt.Errorf("the JSON path %q met text that is not JSON: %.40q", path, text)
		}
		results := []gjson.Result{gjson.Parse(text)}
		for _, hop := range hops {
			var next []gjson.Result
			for _, r := range results {
				next = hop(r, next)
			}
			results = next
		}
		var values []*Value
		for _, r := range results {
			for _, item := range r.Array() {
				if item.Type != gjson.Null {
					values = append(values, jsonValue(item))
				}
			}
		}
		return values, nil
	}, nil
}

func jsonValue(r gjson.Result) *Value {
	if r.Type == gjson.String {
		return &Value{text: r.Str}
	}
	return &Value{text: r.Raw}
}

func compilePath(path string) ([]hop, error) {
	rest, rooted := strings.CutPrefix(path, "$")
	switch {
	case path == "":
		return nil, errors.New(`it is empty; "$" is the whole document`)
	case !rooted && (!strings.Contains(path, "[") || strings.ContainsAny(path, "#@")):
		return []hop{func(in gjson.Result, out []gjson.Result) []gjson.Result { return append(out, in.Get(path)) }}, nil
	case !rooted && path[0] != '[':
		rest = "." + rest
	}
	var hops []hop
	for rest != "" {
		m := segment.FindStringSubmatch(rest)
		if m == nil {
			return nil, fmt.Errorf("cannot read %q; use .name, ['name'], [0], [*] or ..name, or gjson's syntax for a filter", rest)
		}
		if m[1]+m[3] == ".." {
			hops = append(hops, descend)
		}
		hops = append(hops, child(m[2]+m[4]+m[5]+m[6], m[2] == "*" || m[6] == "*"))
		rest = rest[len(m[0]):]
	}
	return hops, nil
}

func child(name string, every bool) hop {
	index, notIndex := strconv.Atoi(name)
	return func(in gjson.Result, out []gjson.Result) []gjson.Result {
		switch {
		case in.Type != gjson.JSON:
		case in.IsArray() && notIndex == nil:
			if items := in.Array(); -len(items) <= index && index < len(items) {
				out = append(out, items[(index+len(items))%len(items)])
			}
		default:
			in.ForEach(func(key, value gjson.Result) bool {
				if every || in.IsObject() && key.Str == name {
					out = append(out, value)
				}
				return true
			})
		}
		return out
	}
}

// descend adds in and every object and array within it.
func descend(in gjson.Result, out []gjson.Result) []gjson.Result {
	if in.Type == gjson.JSON {
		out = append(out, in)
		in.ForEach(func(_, value gjson.Result) bool {
			out = descend(value, out)
			return true
		})
	}
	return out
}

// nesting returns the greatest depth of brackets outside strings.
func nesting(text string) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}
