package ingest

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/reelin-dev/reelin/internal/storage/scratch"
)

const (
	// partialLife is how long an abandoned download waits for a later run.
	partialLife = 72 * time.Hour
	// scratchLife is far longer than making one video's previews may take.
	scratchLife = 6 * time.Hour
)

// scratchName matches a folder for previews, and an upload.
var scratchName = regexp.MustCompile(scratch.RandomName.String() + `|^upload-\d+$`)

// Sweep removes what killed or abandoned steps left on this host.
func (p *Pipeline) Sweep(ctx context.Context) error {
	err := scratch.Sweep(p.Dir, scratch.Leftovers{Name: scratchName, Age: scratchLife})
	return errors.Join(err, p.Downloader.Sweep(partialLife), p.Vault.SweepCache(ctx))
}
