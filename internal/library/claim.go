package library

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Specimen is one file with its provenance: a video in the making, or a copy.
type Specimen struct {
	CrawlerID string
	Item      protocol.Item
	SHA256    string
	SizeBytes int64
	Info      media.Info
}

// metadata leaves out the links and headers, which may be secret and soon expire.
func (s Specimen) metadata() protocol.Item {
	return protocol.Item{
		SourceID: s.Item.SourceID, Title: s.Item.Title, DetailURL: s.Item.DetailURL, Author: s.Item.Author,
		Tags: s.Item.Tags, Category: s.Item.Category, Description: s.Item.Description,
		PublishedAt: s.Item.PublishedAt, Quality: s.Item.Quality,
	}
}

func specimenOf(v dbgen.Video) Specimen {
	return Specimen{
		CrawlerID: v.CrawlerID, SHA256: v.SHA256, SizeBytes: v.SizeBytes, Info: v.Info,
		Item: protocol.Item{
			SourceID: v.SourceID, Title: v.Title, DetailURL: v.DetailURL, Author: v.Author, Tags: v.Tags,
			Category: v.Category, Description: v.Description, PublishedAt: v.PublishedAt, Quality: v.Quality,
		},
	}
}

// Claim reserves s's hash for an item, as a video that nobody sees yet. The
// caller holds [Lock].
func Claim(ctx context.Context, tx *storage.Tx, item dbgen.Item, s Specimen) (dbgen.Video, error) {
	return dbgen.New(tx.Conn()).ClaimVideo(ctx, s.Row(item))
}

// Row returns s as a new video of an item.
func (s Specimen) Row(item dbgen.Item) dbgen.ClaimVideoParams {
	return dbgen.ClaimVideoParams{
		ID: strings.ToLower(rand.Text()[:16]), ItemID: item.ID, RunID: item.RunID,
		CrawlerID: s.CrawlerID, SourceID: s.Item.SourceID,
		SHA256: s.SHA256, SizeBytes: s.SizeBytes, DurationSeconds: s.Info.Duration, Height: s.Info.Height, Info: s.Info,
		Title: s.Item.Title, Author: s.Item.Author, Tags: append([]string{}, s.Item.Tags...), Category: s.Item.Category,
		Description: s.Item.Description, DetailURL: s.Item.DetailURL, PublishedAt: s.Item.PublishedAt, Quality: s.Item.Quality,
		SortTitle: sortTitle(s.Item.Title), Terms: terms(s.Item.Title, s.Item.Author, s.Item.Tags),
	}
}

// Better reports whether s should replace v's file under the policy "better":
// it has a clearly larger picture and loses no footage, or clearly more footage
// at the same picture size. Bit rate does not count, since a re-encode can have
// a higher one than its source and still be worse.
func (s Specimen) Better(v dbgen.Video) bool {
	pixels := float64(s.Info.Width*s.Info.Height) / float64(v.Info.Width*v.Info.Height)
	// Bars add pixels on one side only, so both sides must grow.
	larger := s.Info.Width*10 >= v.Info.Width*11 && s.Info.Height*10 >= v.Info.Height*11
	gained := s.Info.Duration - v.Info.Duration
	return (larger && gained > -0.5) || (pixels > 0.95 && gained > max(5, v.Info.Duration*0.02))
}
