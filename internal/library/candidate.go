package library

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
)

// Origin is where a file came from. It has no link to the file and no header,
// since those may be secret and soon expire.
type Origin struct {
	CrawlerID string            `json:"crawler_id"`
	SourceID  string            `json:"source_id"`
	Metadata  protocol.Metadata `json:"metadata"`
}

// Candidate is a file that has arrived: a new video, or a copy of one.
type Candidate struct {
	Origin
	SHA256    string
	SizeBytes int64
	// Info is zero until the file has been probed.
	Info media.Info
	// ByUser is set for an upload or an import, which no deletion bars.
	ByUser bool
	// Doubtful is set for a file that may be a site's placeholder.
	Doubtful bool
	// Scanned is set for a file from one of the user's folders.
	Scanned *Scanned
}

// Row returns c as a new video of an item.
func (c Candidate) Row(itemID int64, runID string) librarydb.ReserveVideoParams {
	return librarydb.ReserveVideoParams{
		ID: strings.ToLower(rand.Text()[:16]), ItemID: itemID, RunID: runID, CrawlerID: c.CrawlerID, SourceID: c.SourceID,
		SHA256: c.SHA256, SizeBytes: c.SizeBytes, DurationSeconds: c.Info.Duration, Height: c.Info.Height, Info: c.Info,
		Metadata: c.Metadata, SortTitle: sortTitle(c.Metadata.Title), Terms: terms(c.Metadata),
	}
}

// asCopy returns c as a merged copy of a video.
func (c Candidate) asCopy(video Entry, evidence model.Evidence) librarydb.CreateCopyParams {
	kind := model.CopyKindPerceptual
	if c.SHA256 == video.SHA256 {
		kind = model.CopyKindExact
	}
	return librarydb.CreateCopyParams{
		VideoID: video.ID, Kind: kind, State: model.CopyStateMerged, Evidence: evidence,
		CrawlerID: c.CrawlerID, Data: protocol.Item{SourceID: c.SourceID, Metadata: c.Metadata}, SHA256: c.SHA256, SizeBytes: c.SizeBytes, Info: c.Info,
	}
}

// mainCandidate describes a video's main file as it once arrived.
func (e Entry) mainCandidate() (Candidate, error) {
	c := Candidate{SHA256: e.SHA256, SizeBytes: e.SizeBytes, Info: e.Info}
	if e.FileOrigin == nil {
		c.Origin = Origin{CrawlerID: e.CrawlerID, SourceID: e.SourceID, Metadata: e.Metadata}
		return c, nil
	}
	if err := json.Unmarshal(e.FileOrigin, &c.Origin); err != nil {
		return c, fmt.Errorf("read the origin of video %s's file: %w", e.ID, err)
	}
	return c, nil
}

func originOf(c librarydb.Copy) Origin {
	return Origin{CrawlerID: c.CrawlerID, SourceID: c.Data.SourceID, Metadata: c.Data.Metadata}
}
