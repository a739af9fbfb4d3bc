package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// readFile reads a file that the user named, or stdin for "-".
func (p *program) readFile(name string, limit int64) ([]byte, error) {
	tooLarge := usagef("%s is larger than the limit of %s", name, config.FormatSize(limit))
	r := p.stdin
	if name != "-" {
		f, err := os.Open(name)
		if err != nil {
			return nil, fileError(name, err)
		}
		defer f.Close()
		if info, err := f.Stat(); err == nil && info.Size() > limit {
			return nil, tooLarge
		}
		r = f
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, fileError(name, err)
	}
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, nil
}

// readText is readFile for text, however an editor saved it.
func (p *program) readText(name string, limit int64) ([]byte, error) {
	data, err := p.readFile(name, limit)
	if err != nil {
		return nil, err
	}
	if data, err = textfile.Decode(data); err != nil {
		return nil, usagef("%s: %w", name, err)
	}
	return data, nil
}

// fileError is the usage error for a file that cannot be read.
func fileError(name string, err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	}
	return usagef("%s: %w", name, err)
}

// writeFile replaces a file whole or not at all. A device, a pipe or a link is
// written through, since a rename would put a plain file in its place.
func writeFile(name, text string) error {
	if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(name, []byte(text), 0o666)
	}
	err := renameio.WriteFile(name, []byte(text), 0o666)
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("write %s: %w", name, path.Err) // not the temporary name
	}
	return err
}

// writeNewFile never replaces a file, and leaves no half of one.
func writeNewFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return fmt.Errorf("make the folder for %s: %w", name, err)
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; choose another name", name)
	}
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	err = errors.Join(err, f.Close())
	if err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
