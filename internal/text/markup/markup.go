// Package markup decodes a crawled page, and builds its tree within a limit.
package markup

import (
	"fmt"
	"strings"

	"golang.org/x/net/html"
)

// maxTags bounds a tree, which takes some 250 bytes for each tag: a page of
// nothing but tags would need 60 times its own size.
const maxTags = 1_000_000

// CheckSize refuses HTML or XML whose tree would be too large.
func CheckSize(text string) error {
	if strings.Count(text, "<")-strings.Count(text, "</") > maxTags {
		return fmt.Errorf("it has more than the limit of %d elements", maxTags)
	}
	return nil
}

// ParseHTML reads text as a browser with scripts turned off does.
func ParseHTML(text string) (*html.Node, error) {
	if err := CheckSize(text); err != nil {
		return nil, err
	}
	return html.ParseWithOptions(strings.NewReader(text), html.ParseOptionEnableScripting(false))
}
