package ingest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	// partialLife is how long an abandoned download waits for a later run.
	partialLife = 72 * time.Hour
	// scratchLife is far longer than making one video's previews may take.
	scratchLife = 6 * time.Hour
)

// Sweep removes what killed or abandoned steps left on this host.
func (p *Pipeline) Sweep(ctx context.Context) error {
	entries, err := os.ReadDir(p.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for _, entry := range entries {
		if info, infoErr := entry.Info(); infoErr == nil && time.Since(info.ModTime()) > scratchLife {
			err = errors.Join(err, os.RemoveAll(filepath.Join(p.Dir, entry.Name())))
		}
	}
	return errors.Join(err, p.Downloader.Sweep(partialLife), p.Vault.SweepCache(ctx))
}
