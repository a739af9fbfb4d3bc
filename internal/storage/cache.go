package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// cacheGrace protects a cached file that no item refers to, such as one whose
// previews are being rebuilt, and one that is still being fetched.
const cacheGrace = 15 * time.Minute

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
	if err := os.MkdirAll(v.cfg.CacheDir, 0o700); err != nil {
		return "", err
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(v.cfg.CacheDir))
	if err != nil {
		return "", err
	}
	defer pending.Cleanup() //nolint:errcheck // SweepCache removes what is left
	if _, err := io.Copy(pending, backend.Verified(ctx, remote, f.SizeBytes, f.SHA256)); err != nil {
		return "", err
	}
	return path, pending.CloseAtomicallyReplace()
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
	entries, err := os.ReadDir(v.cfg.CacheDir)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && len(entries) == 0) {
		return nil
	} else if err != nil {
		return err
	}
	needed, err := dbgen.New(v.cfg.Pool).ListHashesInFlight(ctx)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > cacheGrace && !slices.Contains(needed, entry.Name()) {
			_ = os.Remove(v.cachePath(entry.Name()))
		}
	}
	return nil
}
