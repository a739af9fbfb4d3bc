package selector

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/andybalholm/cascadia"
	"github.com/antchfx/htmlquery"
	"github.com/antchfx/xpath"
	"golang.org/x/net/html"
)

// CSS compiles a CSS selector.
func CSS(expr string) (Func, error) {
	group, err := cascadia.ParseGroup(expr)
	if err != nil {
		return nil, fmt.Errorf("bad CSS selector %q: %w", expr, err)
	}
	return func(v *Value) ([]*Value, error) {
		n, err := v.tree()
		if err != nil {
			return nil, err
		}
		return elements(cascadia.QueryAll(n, group)), nil
	}, nil
}

// XPath compiles an XPath 1.0 expression.
func XPath(expr string) (Func, error) {
	if _, err := xpath.Compile(expr); err != nil {
		return nil, fmt.Errorf("bad XPath %q: %w", expr, err)
	}
	// A compiled expression has state, so each use needs its own.
	compiled := &sync.Pool{New: func() any { return xpath.MustCompile(expr) }}
	return func(v *Value) (values []*Value, err error) {
		n, err := v.tree()
		if err != nil {
			return nil, err
		}
		defer func() {
			// The library panics on an argument of the wrong type.
			if r := recover(); r != nil {
				values, err = nil, fmt.Errorf("XPath %q: %v", expr, r)
			}
		}()
		e := compiled.Get().(*xpath.Expr)
		values = evaluate(e, n)
		compiled.Put(e)
		return values, nil
	}, nil
}

func evaluate(e *xpath.Expr, n *html.Node) []*Value {
	var values []*Value
	switch result := e.Evaluate(navigator{htmlquery.CreateXPathNavigator(n)}).(type) {
	case *xpath.NodeIterator:
		for result.MoveNext() {
			if at := result.Current().(navigator); at.NodeType() == xpath.AttributeNode {
				values = append(values, &Value{text: at.Value()})
			} else {
				values = append(values, &Value{node: at.Current(), element: true})
			}
		}
	case float64:
		values = append(values, &Value{text: strconv.FormatFloat(result, 'f', -1, 64)})
	default:
		values = append(values, &Value{text: fmt.Sprint(result)})
	}
	return values
}

// navigator adds prefixes to the library's, which knows only HTML.
type navigator struct{ *htmlquery.NodeNavigator }

func (n navigator) Prefix() string {
	name := n.NodeNavigator.LocalName()
	return name[:max(strings.IndexByte(name, ':'), 0)]
}

func (n navigator) LocalName() string {
	name := n.NodeNavigator.LocalName()
	return name[strings.IndexByte(name, ':')+1:]
}

// MoveToRoot goes to the document, where the library stays at the first element.
func (n navigator) MoveToRoot() {
	for n.MoveToParent() {
	}
}

func (n navigator) Copy() xpath.NodeNavigator {
	return navigator{n.NodeNavigator.Copy().(*htmlquery.NodeNavigator)}
}

func (n navigator) MoveTo(other xpath.NodeNavigator) bool {
	o, ok := other.(navigator)
	return ok && n.NodeNavigator.MoveTo(o.NodeNavigator)
}

// Attr selects an attribute.
func Attr(name string) Func {
	return func(v *Value) ([]*Value, error) {
		if v.element {
			for _, a := range v.node.Attr {
				if strings.EqualFold(a.Key, name) {
					return []*Value{{text: a.Val}}, nil
				}
			}
		}
		return nil, nil
	}
}

// Inner selects the markup inside an element.
func Inner(v *Value) ([]*Value, error) { return []*Value{{text: v.source()}}, nil }

// Regexp compiles a regular expression.
func Regexp(expr string) (Func, error) {
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, fmt.Errorf("bad regular expression %q: %w", expr, err)
	}
	return func(v *Value) ([]*Value, error) {
		var values []*Value
		source := v.source()
		for _, m := range re.FindAllStringSubmatchIndex(source, -1) {
			group := 0
			for i := len(m) - 2; i > 0; i -= 2 {
				if m[i] >= 0 {
					group = i
				}
			}
			values = append(values, &Value{text: source[m[group]:m[group+1]]})
		}
		return values, nil
	}, nil
}

// Between selects what lies between two strings.
func Between(start, end string) Func {
	return func(v *Value) ([]*Value, error) {
		var values []*Value
		for rest := v.source(); ; {
			_, text, ok := strings.Cut(rest, start)
			if ok && end != "" {
				text, rest, ok = strings.Cut(text, end)
			}
			if ok {
				values = append(values, &Value{text: text})
			}
			if !ok || start == "" || end == "" {
				return values, nil
			}
		}
	}
}
