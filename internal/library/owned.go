package library

import (
	"context"
	"fmt"
)

// Owned is a video that one of the user's files makes it needless to fetch.
type Owned struct {
	Match
	Files VideoFiles
	// Path is where that file was when it was scanned.
	Path string
}

// FindOwned looks for a crawl's candidate among the videos that the user's
// sidecars describe. One whose file is lost does not count.
func (l *Library) FindOwned(ctx context.Context, c Candidate, siteKeys []string) (owned Owned, found bool, err error) {
	scans, err := l.q.FindScannedFilesBySite(ctx, siteKeys)
	if err != nil {
		return owned, false, fmt.Errorf("look for %q among your files: %w", c.SourceID, err)
	}
	for _, scan := range scans {
		owned = Owned{Path: scan.Path}
		if owned.Match, err = l.MatchOf(ctx, scan.VideoID, c, SameBytes); err != nil || owned.Effect == Barred {
			return owned, err == nil, err
		}
		if owned.Effect != Joins {
			continue
		}
		if owned.Files, err = l.Files(ctx, owned.Video); err != nil {
			return owned, false, err
		}
		if !owned.Files.Main.lost() && !owned.Files.Lacks(scan.SHA256) {
			return owned, true, nil
		}
	}
	return Owned{}, false, nil
}

// Join records that c's crawler wants a video that the user has already.
func (tx *Tx) Join(ctx context.Context, h VideoFiles, c Candidate) error {
	_, err := tx.join(ctx, h, c)
	return err
}
