package ingesttest

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
)

// SaveCrawler registers a crawler, or changes its settings.
func (r *Rig) SaveCrawler(id string, settings crawler.Settings) {
	require.NoError(r.t, dbgen.New(r.Pool).SaveCrawler(r.t.Context(), dbgen.SaveCrawlerParams{ID: id, Kind: "script", Source: []byte{}, Settings: settings}))
}

// RemoveCrawler removes a crawler and its seen list.
func (r *Rig) RemoveCrawler(id string) {
	q := dbgen.New(r.Pool)
	require.NoError(r.t, q.ClearSeen(r.t.Context(), id))
	require.NoError(r.t, q.DeleteCrawler(r.t.Context(), id))
}

// Crawl takes items through one run of a crawler, one after the other.
func (r *Rig) Crawl(crawlerID string, settings crawler.Settings, items ...protocol.Item) []model.Item {
	runID := r.Run(crawlerID, model.CrawlerKindList, settings)
	for _, item := range items {
		r.Queue(runID, item)
	}
	return r.Finish(runID)
}

// Upload imports a file as the user's upload.
func (r *Rig) Upload(title, path string, settings crawler.Settings) model.Item {
	origin := library.Origin{CrawlerID: crawler.ImportCrawler, SourceID: rand.Text(), Metadata: protocol.Metadata{Title: title}}
	return r.importGiven(model.TriggerImport, origin, path, settings)
}

// Keep makes a video of a stored copy that never was one, as `video keep` does.
func (r *Rig) Keep(copyID string) model.Item {
	held, err := r.Library.Keep(r.t.Context(), copyID)
	require.NoError(r.t, err)
	path, _ := r.Vault.Path(held.File)
	return r.importGiven(model.TriggerKeep, held.Origin, path, crawler.Settings{Perceptual: new(false)})
}

func (r *Rig) importGiven(trigger model.Trigger, origin library.Origin, path string, settings crawler.Settings) model.Item {
	ctx := r.t.Context()
	id, err := r.Ledger.NewItemID(ctx)
	require.NoError(r.t, err)
	require.NoError(r.t, source.Stage(ctx, r.Vault, storage.Item(id), storage.Media, "local", path))
	run := runs.Import(origin.CrawlerID, trigger, model.CrawlerKindList, nil)
	run.Settings = settings
	run.Given = &runs.NewItem{ID: id, Item: protocol.Item{SourceID: origin.SourceID, Metadata: origin.Metadata, MediaLocalFile: "stored"}}
	runID, err := r.Ledger.Create(ctx, run)
	require.NoError(r.t, err)
	return r.Finish(runID)[0]
}

// ImportFolder imports up to 49 files as `video import` does, previews included.
func (r *Rig) ImportFolder(dir string, settings crawler.Settings) []model.Item {
	ctx := r.t.Context()
	run := runs.Import(crawler.ImportCrawler, model.TriggerImport, model.CrawlerKindFolder, source.Folders([]string{dir}))
	run.Settings = settings
	runID, err := r.Ledger.Create(ctx, run)
	require.NoError(r.t, err)
	_, err = r.Runner().Run(ctx, source.Round{RunID: runID, Number: 1, Budget: crawler.MaxTarget})
	require.NoError(r.t, err)
	return r.Finish(runID)
}

// Runner returns what plays a run's rounds.
func (r *Rig) Runner() *source.Runner {
	return &source.Runner{
		Pool: r.Pool, Ledger: r.Ledger, Library: r.Library, Vault: r.Vault, Sessions: r.Sessions, Downloader: r.Downloader,
		Dir: r.Folder("scratch/rounds"), CacheDir: r.Folder("scratch/pages"),
	}
}

// Finish drives a run's waiting items, makes their previews and ends the run.
func (r *Rig) Finish(runID string) []model.Item {
	ctx := r.t.Context()
	tickets, _, err := r.Ledger.Waiting(ctx, runID, 0)
	require.NoError(r.t, err)
	for _, ticket := range tickets {
		_, err := r.Drive(ticket)
		require.NoError(r.t, err)
	}
	ids, _, err := r.Catalogued(ctx, 100)
	require.NoError(r.t, err)
	for _, id := range ids {
		require.NoError(r.t, r.GeneratePreviews(ctx, id))
	}
	require.NoError(r.t, r.Ledger.Finish(ctx, runID, model.StopReasonSourceExhausted, ""))
	return r.Items(runID)
}

// Elapse lets time pass for the trash and for retention.
func (r *Rig) Elapse(d time.Duration) {
	for _, column := range [][2]string{{"videos", "held_until"}, {"copies", "held_until"}, {"claims", "created_at"}} {
		statement := fmt.Sprintf("UPDATE %[1]s SET %[2]s = %[2]s - make_interval(secs => $1) WHERE %[2]s IS NOT NULL", column[0], column[1])
		_, err := r.Pool.Exec(r.t.Context(), statement, d.Seconds())
		require.NoError(r.t, err)
	}
}

// ExpireTrash lets every hold run out, and erases what gc would then.
func (r *Rig) ExpireTrash() {
	r.Elapse(2 * HoldFor)
	require.NoError(r.t, r.Versions().EraseTrash(r.t.Context(), time.Now(), false, func(model.TrashEntry) {}))
}

// Trash returns what is in the trash.
func (r *Rig) Trash() model.Trash {
	trash, err := r.Library.Trash(r.t.Context(), library.EndOfTime, page.Request{Limit: 1000})
	require.NoError(r.t, err)
	return trash
}

// Played returns the hash of what a video plays, and then of each of its versions.
func (r *Rig) Played(videoID string) []string {
	ctx := r.t.Context()
	hash := func(content library.Content, err error) string {
		require.NoError(r.t, err)
		defer content.Close()
		sum := sha256.New()
		_, err = io.Copy(sum, content)
		require.NoError(r.t, err)
		return fmt.Sprintf("%x", sum.Sum(nil))
	}
	video, err := r.Library.Video(ctx, videoID)
	require.NoError(r.t, err)
	hashes := []string{hash(r.Library.Open(ctx, videoID, storage.Media))}
	for _, version := range video.Versions {
		hashes = append(hashes, hash(r.Library.OpenCopy(ctx, version.ID)))
	}
	return hashes
}
