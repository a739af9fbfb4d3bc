// Package scratch clears away what interrupted work left in a scratch folder.
package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// RandomName matches a name that crypto/rand.Text gave.
var RandomName = regexp.MustCompile(`^[A-Z2-7]{26}$`)

// Leftovers says which entries of a folder may go.
type Leftovers struct {
	// Name matches the names that reelin gives in this folder. It is required:
	// whatever has another name is the user's, and stays.
	Name *regexp.Regexp
	// Age is how long an entry must have gone unchanged.
	Age time.Duration
	// Remove is called for each leftover, and may spare one that is in use. The
	// default is [os.RemoveAll].
	Remove func(path string) error
}

// Sweep removes the leftovers in dir, and goes on past one that will not go. A
// missing folder has none.
func Sweep(dir string, leftovers Leftovers) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("list the scratch folder: %w", err)
	}
	remove := leftovers.Remove
	if remove == nil {
		remove = os.RemoveAll
	}
	var failures []error
	for _, entry := range entries {
		// reelin makes no links, and one would lead out of the folder.
		if !leftovers.Name.MatchString(entry.Name()) || entry.Type()&fs.ModeSymlink != 0 {
			continue
		}
		info, err := entry.Info()
		if err != nil || time.Since(info.ModTime()) < leftovers.Age {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if err := remove(path); err != nil {
			failures = append(failures, fmt.Errorf("clear away %s: %w", path, err))
		}
	}
	return errors.Join(failures...)
}
