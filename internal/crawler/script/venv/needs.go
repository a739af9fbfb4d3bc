package venv

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"
)

// maxBlockBytes is the limit on a script's metadata.
const maxBlockBytes = 64 << 10

// Needs is a script's inline metadata, as PEP 723 defines it.
type Needs struct {
	// Dependencies are requirements such as "requests>=2".
	Dependencies []string
	// document is all of the metadata, with its keys sorted and no comments.
	document string
}

// ReadNeeds finds the metadata in a script whose lines end in LF. A script with
// none has no dependencies.
func ReadNeeds(source []byte) (Needs, error) {
	block, opening, err := findBlock(source)
	if err != nil || opening == 0 {
		return Needs{}, err
	}
	if len(block) > maxBlockBytes {
		return Needs{}, fmt.Errorf(`the "# /// script" block is larger than the limit of %d KiB`, maxBlockBytes>>10)
	}
	var all map[string]any
	if _, err := toml.Decode(block, &all); err != nil {
		if mistake, ok := errors.AsType[toml.ParseError](err); ok {
			err = fmt.Errorf("line %d: %s", opening+mistake.Position.Line, mistake.Message)
		}
		return Needs{}, fmt.Errorf(`the "# /// script" block is not TOML: %w`, err)
	}
	var known struct{ Dependencies []string }
	if _, err := toml.Decode(block, &known); err != nil {
		return Needs{}, errors.New(`in the "# /// script" block, dependencies must be a list of strings, such as ["requests"]`)
	}
	document, err := toml.Marshal(all)
	if err != nil {
		return Needs{}, fmt.Errorf(`rewrite the "# /// script" block: %w`, err)
	}
	return Needs{Dependencies: known.Dependencies, document: string(document)}, nil
}

// findBlock returns the text of the block and the number of the line that opens
// it, or 0 if there is none. Spaces after a marker are forgiven.
func findBlock(source []byte) (block string, opening int, err error) {
	var text strings.Builder
	number, closedAt := 0, -1
	inside := false
	for raw := range bytes.Lines(source) {
		number++
		line := strings.TrimRight(string(raw), " \t\n")
		if line == "# /// script" && (!inside || closedAt >= 0) {
			if opening != 0 {
				return "", 0, fmt.Errorf(`lines %d and %d each open a "# /// script" block: keep one`, opening, number)
			}
			opening, inside = number, true
			continue
		}
		if !inside {
			continue
		}
		if line == "# ///" {
			closedAt = text.Len() // the last of these among the comments ends it
		}
		// PEP 723 has no blank lines in a block, but editors and chatbots leave them.
		inside = strings.HasPrefix(line, "#") || line == "" && closedAt < 0
		text.WriteString(strings.TrimPrefix(strings.TrimPrefix(line, "#"), " ") + "\n")
	}
	if opening != 0 && closedAt < 0 {
		return "", 0, fmt.Errorf(`the "# /// script" block of line %d has no end: close it with "# ///"`, opening)
	}
	return text.String()[:max(closedAt, 0)], opening, nil
}

// script returns a script that has these needs and does nothing.
func (n Needs) script() []byte {
	text := []byte("# /// script\n")
	for line := range strings.Lines(n.document) {
		text = fmt.Appendf(text, "%s\n", strings.TrimRight("# "+line, " \n"))
	}
	return append(text, "# ///\n"...)
}
