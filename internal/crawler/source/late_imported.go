package source

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/reelin-dev/reelin/db"
)

// importLasts is how soon a listing is read to its end after a run has stopped at
// imported ids. They may cover only its top.
const importLasts = 24 * time.Hour

// importedTop stands in for a bookmark in the first scheduled run of someone who
// has followed a listing with another program, and imported its seen list. New
// videos with a stretch of imported ids below them are where that program stopped.
type importedTop struct {
	trustsImport bool

	hadNew         bool
	importedInARow int
}

func (t *importedTop) passImported(e entry) {
	t.hadNew = t.hadNew || !e.needless
	t.importedInARow++
	if !e.imported || !t.hadNew {
		t.importedInARow = 0
	}
}

// isImported reports whether e is on the seen list although no run has got it.
func (s *scan) isImported(ctx context.Context, e entry) (bool, error) {
	if !s.mark.trustsImport || !e.needless {
		return false, nil
	}
	seen, err := s.q.GetSeen(ctx, s.job.CrawlerID, cmp.Or(e.SourceID, e.Alias, e.told.SourceID))
	if db.NoRows(err) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("read the seen list of %s: %w", s.job.CrawlerID, err)
	}
	return seen.VideoID == nil, nil
}
