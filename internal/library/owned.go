package library

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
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

// OwnedAmong is [Library.FindOwned] for many source ids, of which few may be
// owned. It returns the ids of the videos, by source id.
func (l *Library) OwnedAmong(ctx context.Context, sourceIDs []string) (map[string]string, error) {
	idOf := make(map[string]string, len(sourceIDs))
	for _, id := range sourceIDs {
		idOf[protocol.SourceIDKey(id)] = id
	}
	keys, err := l.q.ListSiteKeysAmong(ctx, slices.Collect(maps.Keys(idOf)))
	if err != nil {
		return nil, fmt.Errorf("look for source ids among your files: %w", err)
	}
	videoIDs := map[string]string{}
	for _, key := range keys {
		owned, found, err := l.FindOwned(ctx, Candidate{Origin: Origin{SourceID: idOf[key]}}, []string{key})
		if err != nil {
			return nil, err
		}
		if found {
			videoIDs[idOf[key]] = owned.Video.ID
		}
	}
	return videoIDs, nil
}
