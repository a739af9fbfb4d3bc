package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// withFolderLock keeps other writers, in any process, from the index while do runs.
func withFolderLock(dir string, do func() error) error {
	d, err := os.Open(dir)
	if err != nil {
		return fmt.Errorf("lock the archive folder: %w", err)
	}
	defer d.Close()
	if err := syscall.Flock(int(d.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("lock %s: %w", dir, err)
	}
	return do()
}

// recover learns the folder's payloads and indexes the WARCs that the index
// does not cover.
func (w *Writer) recover(ctx context.Context) error {
	files, err := folderFiles(w.dir)
	if err != nil {
		return err
	}
	c := catalogue{files: files, warn: w.opts.Warn}
	if err := c.readIndexes(ctx, w.known.add); err != nil {
		return err
	}
	for _, f := range files {
		if f.kind() == warcFile && (c.indexed[f.Name] < f.Size || f.Size == 0) {
			if err := w.recoverFile(ctx, f, c.indexed[f.Name]); err != nil {
				return fmt.Errorf("repair %s: %w", f.Name, err)
			}
		}
	}
	return nil
}

// recoverFile indexes a WARC from an offset on, and cuts a torn end off one of ours.
func (w *Writer) recoverFile(ctx context.Context, f File, from int64) error {
	path := filepath.Join(w.dir, f.Name)
	held, err := os.Open(path)
	if err != nil {
		return err
	}
	defer held.Close()
	if syscall.Flock(int(held.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return nil // its writer is alive, and will index it
	}
	var lines []string
	var last *Damage // unless a whole record follows it
	err = scanWARC(ctx, f, from, func(e Entry) {
		lines = append(lines, e.line())
		last = nil
		w.known.add(e)
	}, func(d *Damage) {
		last = d
		w.opts.Warn(d)
	})
	if err != nil {
		return err
	}
	if strings.HasPrefix(f.Name, namePrefix+"-") {
		torn := last != nil && errors.Is(last, io.ErrUnexpectedEOF)
		switch {
		case f.Size == 0, torn && last.Offset == 0:
			return os.Remove(path)
		case torn:
			if err := os.Truncate(path, last.Offset); err != nil {
				return err
			}
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return errors.Join(held.Sync(), mergeIndex(filepath.Join(w.dir, indexName), lines))
}
