// Package ingesttest sets up a library on real Postgres and ffmpeg, and drives
// items through it without Temporal.
package ingesttest

import (
	"crypto/rand"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/db/dbtest"
	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/runs/session"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// HoldFor is how long a rig's trash holds files.
const HoldFor = time.Hour

// Rig has the stores "local", its default, and "other". "alias" is "local" by
// another name.
type Rig struct {
	*ingest.Pipeline
	Pool     *pgxpool.Pool
	Listener *db.Listener
	t        *testing.T
	root     string
	site     *httptest.Server
}

// New returns an empty library that lasts as long as the test.
func New(t *testing.T) *Rig {
	t.Helper()
	pool := dbtest.Pool(t)
	r := &Rig{t: t, Pool: pool, root: t.TempDir(), Listener: db.Listen(pool), site: httptest.NewServer(http.FileServer(http.Dir(os.TempDir())))}
	t.Cleanup(r.Listener.Close)
	t.Cleanup(r.site.Close)

	stores, err := backend.NewSet(map[string]backend.Config{
		"local": {Type: "local", Path: r.Folder("local")},
		"other": {Type: "local", Path: r.Folder("other")},
		"alias": {Type: "local", Path: r.Folder("local")},
	})
	require.NoError(t, err)
	files := storage.New(storage.Config{Pool: pool, Stores: stores, DefaultStore: "local", CacheDir: r.Folder("cache"), Log: slog.New(slog.DiscardHandler)})
	videos := library.New(pool, files, HoldFor)
	runs := runs.New(pool, r.Listener, files, videos)
	tools := mediatest.Tools(t)
	downloader, err := download.New(download.Config{Dir: r.Folder("downloads"), Media: tools})
	require.NoError(t, err)
	r.Pipeline = &ingest.Pipeline{
		Log: slog.New(slog.DiscardHandler), Ledger: runs, Library: videos, Vault: files, Media: tools, Downloader: downloader, Dir: r.Folder("work"),
		Sessions: session.NewCache(runs, httpx.NewHosts(httpx.Limits{}, nil)),
	}
	return r
}

// Folder returns the path of one of the rig's folders, such as a store's.
func (r *Rig) Folder(name string) string { return filepath.Join(r.root, name) }

// URL returns a link to a temporary file.
func (r *Rig) URL(path string) string {
	return r.site.URL + strings.TrimPrefix(path, filepath.Clean(os.TempDir()))
}

// Stored returns the paths of the files in a store, but for its mark.
func (r *Rig) Stored(name string) (paths []string) {
	err := filepath.WalkDir(r.Folder(name), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != storage.MarkKey {
			paths = append(paths, path)
		}
		return err
	})
	if !os.IsNotExist(err) {
		require.NoError(r.t, err)
	}
	return paths
}

// Run starts a crawler's run.
func (r *Rig) Run(crawlerID string, kind model.CrawlerKind, settings crawler.Settings) string {
	run := runs.Import(crawlerID, model.TriggerManual, kind, nil)
	run.Settings = settings
	run.Settings.AllowPrivate = true
	id, err := r.Ledger.Create(r.t.Context(), run)
	require.NoError(r.t, err)
	return id
}

// Queue adds an item to a run's first round.
func (r *Rig) Queue(runID string, item protocol.Item) runs.Ticket {
	id, err := r.Ledger.NewItemID(r.t.Context())
	require.NoError(r.t, err)
	require.NoError(r.t, r.Ledger.Enqueue(r.t.Context(), runID, 1, runs.NewItem{ID: id, Item: item}))
	return runs.Ticket{ID: id, Attempt: 1}
}

// Link returns an item that links to a file.
func (r *Rig) Link(title, path string) protocol.Item {
	return protocol.Item{SourceID: rand.Text(), MediaURL: r.URL(path), Metadata: protocol.Metadata{Title: title}}
}

// Drive takes an item through all its steps, as its workflow would, but returns
// an error that the workflow would retry.
func (r *Rig) Drive(ticket runs.Ticket) (model.ItemStatus, error) {
	ctx := r.t.Context()
	status, err := r.Download(ctx, ticket, nil)
	if err == nil && status == model.ItemStatusRunning {
		status, err = r.Deduplicate(ctx, ticket)
	}
	if err == nil && status == model.ItemStatusRunning {
		status, err = r.Publish(ctx, ticket)
	}
	if f, ok := fault.As(err); ok {
		item, err := r.Ledger.Fail(ctx, ticket, f.Reason, f.Message)
		return item.Status, err
	}
	return status, err
}

// Items returns a run's items.
func (r *Rig) Items(runID string) []model.Item {
	list, err := r.Ledger.Items(r.t.Context(), runID, "", page.Request{Limit: 1000})
	require.NoError(r.t, err)
	return list.Items
}

// Import takes one item through a run of its own, of the crawler "site".
func (r *Rig) Import(item protocol.Item, settings crawler.Settings) model.Item {
	runID := r.Run("site", model.CrawlerKindList, settings)
	_, err := r.Drive(r.Queue(runID, item))
	require.NoError(r.t, err)
	require.NoError(r.t, r.Ledger.Finish(r.t.Context(), runID, model.StopReasonSourceExhausted, ""))
	return r.Items(runID)[0]
}

// Video imports a new tiny video.
func (r *Rig) Video(seed int) model.Video {
	item := r.Import(r.Link("clip", mediatest.Clip(r.t, mediatest.Spec{Seed: seed, Seconds: 1})), crawler.Settings{})
	require.Equal(r.t, model.ItemStatusImported, item.Status, item.Message)
	return *item.Video
}

// Videos returns the visible videos, newest first.
func (r *Rig) Videos() []model.Video {
	list, err := r.Library.Search(r.t.Context(), library.Search{}, page.Request{Limit: 1000})
	require.NoError(r.t, err)
	return list.Videos
}

// Copies returns what is known of copies, newest first.
func (r *Rig) Copies() []model.Copy {
	list, err := r.Library.Copies(r.t.Context(), "", "", page.Request{Limit: 1000})
	require.NoError(r.t, err)
	return list.Copies
}
