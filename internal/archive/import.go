package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// importLines is how many index lines Import holds before it merges them.
const importLines = 500_000

// Import gathers the files of several writers into one folder, as if one had
// written them: the WARCs are copied, and the indexes and logs are joined.
func Import(ctx context.Context, dir string, files []File, warn func(error)) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("make the archive folder: %w", err)
	}
	for _, f := range files {
		var err error
		switch f.kind() {
		case warcFile:
			err = copyFile(ctx, filepath.Join(dir, filepath.Base(f.Name)), f)
		case logFile:
			withoutPrefix := f.Name[strings.LastIndex(strings.ToLower(f.Name), "crawl."):]
			err = appendFile(ctx, filepath.Join(dir, withoutPrefix), f)
		}
		if err != nil {
			return fmt.Errorf("copy %s to %s: %w", f.Name, dir, err)
		}
	}
	return withFolderLock(dir, func() error { return joinIndexes(ctx, filepath.Join(dir, indexName), files, warn) })
}

// joinIndexes adds the indexes among files to the one at path.
func joinIndexes(ctx context.Context, path string, files []File, warn func(error)) error {
	var lines []string
	var failure error
	merge := func() {
		failure = cmp.Or(failure, mergeIndex(path, lines))
		lines = nil
	}
	c := catalogue{files: files, warn: warn}
	err := c.readIndexes(ctx, func(e Entry) {
		lines = append(lines, e.line())
		if len(lines) == importLines {
			merge()
		}
	})
	merge()
	return cmp.Or(err, failure)
}

func copyFile(ctx context.Context, path string, f File) error {
	to, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer to.Cleanup() //nolint:errcheck // it does nothing after a successful replace
	if err := copyPart(ctx, to, f, 0, f.Size); err != nil {
		return err
	}
	return to.CloseAtomicallyReplace()
}

func appendFile(ctx context.Context, path string, f File) error {
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(copyPart(ctx, to, f, 0, f.Size), to.Close())
}
