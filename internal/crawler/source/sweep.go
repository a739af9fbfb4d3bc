package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler/frontier"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/storage/scratch"
)

// The names in the scratch folders. A crawler's id can be any word, so a page
// cache is told by the files in it.
var (
	runFolder   = regexp.MustCompile(`^\d{8}T\d{6}Z-[a-z2-7]{6}$`)
	cacheFolder = regexp.MustCompile(`^[^.]`)
	cacheSubdir = regexp.MustCompile(`^[0-9a-f]{2}$`)
	cachedPage  = regexp.MustCompile(`^([0-9a-f]{32}\.page|put-\d+)$`)
)

// Sweep removes what finished runs have left behind, and the page caches of
// crawlers that are removed or no longer run. Their URLs may hold secrets.
func (r *Runner) Sweep(ctx context.Context) error {
	return errors.Join(
		frontier.Sweep(ctx, r.Pool),
		scratch.Sweep(r.Dir, scratch.Leftovers{Name: runFolder, Remove: func(dir string) error { return r.removeIfEnded(ctx, dir) }}),
		scratch.Sweep(r.CacheDir, scratch.Leftovers{Name: cacheFolder, Remove: func(dir string) error { return r.removeIfUnused(ctx, dir) }}),
		r.Scripts.Sweep(func(crawlerID string) bool {
			_, err := dbgen.New(r.Pool).GetCrawler(ctx, crawlerID)
			return db.NoRows(err)
		}),
	)
}

func (r *Runner) removeIfEnded(ctx context.Context, dir string) error {
	active, err := r.Ledger.Active(ctx)
	if err != nil {
		return fmt.Errorf("list the runs under way: %w", err)
	}
	if slices.Contains(active, filepath.Base(dir)) {
		return nil
	}
	return os.RemoveAll(dir)
}

func (r *Runner) removeIfUnused(ctx context.Context, dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return nil
	}
	_, err = dbgen.New(r.Pool).GetCrawler(ctx, filepath.Base(dir))
	if removed := db.NoRows(err); !removed && time.Since(info.ModTime()) <= cacheLife {
		return nil
	}
	defer syscall.Rmdir(dir) //nolint:errcheck // it stays if other files are in it
	return scratch.Sweep(dir, scratch.Leftovers{Name: cacheSubdir, Remove: func(subdir string) error {
		defer syscall.Rmdir(subdir) //nolint:errcheck // likewise
		return scratch.Sweep(subdir, scratch.Leftovers{Name: cachedPage})
	}})
}
