package storage

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/storage/scratch"
)

// cacheGrace protects a cached file that no item refers to, such as one whose
// previews are being rebuilt, and one that is still being fetched.
const cacheGrace = 15 * time.Minute

// cacheName matches a cached file, and the name that renameio gives one under way.
var cacheName = regexp.MustCompile(`^([0-9a-f]{64}|\.[0-9a-f]{64}\d+)$`)

// Fetch returns a path at which programs can read f. A file in a remote store
// is copied to this host, unless it is here already, and stays until Evict.
// One that is missing is fs.ErrNotExist.
func (v *Vault) Fetch(ctx context.Context, f File) (string, error) {
	if path, ok := v.Path(f); ok {
		file, err := v.Open(ctx, f)
		if err != nil {
			return "", err
		}
		return path, file.Close()
	}
	path, now := v.cachePath(f.SHA256), time.Now()
	if os.Chtimes(path, now, now) == nil {
		return path, nil
	}
	remote, err := v.Open(ctx, f)
	if err != nil {
		return "", err
	}
	defer remote.Close()
	if err := v.cache(path, backend.Verified(ctx, remote, f.SizeBytes, f.SHA256)); err != nil {
		return "", fmt.Errorf("fetch %s from store %q: %w", f.Key, f.Store, err)
	}
	return path, nil
}

// cache writes a file that appears at path only when it is whole.
func (v *Vault) cache(path string, content io.Reader) error {
	if err := os.MkdirAll(v.cfg.CacheDir, 0o700); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(v.cfg.CacheDir))
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // SweepCache removes what is left
	if _, err := io.Copy(pending, content); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

func (v *Vault) cachePath(sha256 string) string { return filepath.Join(v.cfg.CacheDir, sha256) }

// keepCached spares this host fetching back what it is about to upload. If it
// fails, Fetch still can.
func (v *Vault) keepCached(f File, path string) {
	if os.MkdirAll(v.cfg.CacheDir, 0o700) == nil {
		_ = os.Link(path, v.cachePath(f.SHA256))
	}
}

// Evict removes this host's copy of a remote file, if it has one.
func (v *Vault) Evict(f File) { _ = os.Remove(v.cachePath(f.SHA256)) }

// SweepCache removes the copies that were kept for items which another host
// then finished.
func (v *Vault) SweepCache(ctx context.Context) error {
	needed, err := v.queries().ListHashesInFlight(ctx)
	if err != nil {
		return fmt.Errorf("list the files that items are working on: %w", err)
	}
	return scratch.Sweep(v.cfg.CacheDir, scratch.Leftovers{Name: cacheName, Age: cacheGrace, Remove: func(path string) error {
		if slices.Contains(needed, filepath.Base(path)) {
			return nil
		}
		return os.RemoveAll(path)
	}})
}
