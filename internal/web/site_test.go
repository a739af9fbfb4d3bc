package web_test

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/api"
	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/db/dbtest"
	"github.com/reelin-dev/reelin/internal/app"
	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/library/librarytest"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/web"
	"github.com/reelin-dev/reelin/internal/web/auth"
)

const (
	adminToken = "the-token-that-may-do-everything"
	readToken  = "the-token-that-may-only-look"

	clipSeconds   = 12
	archiveRecipe = "name: Town hall\nstart: https://example.org/\n"
	plainScript   = "CRAWLER_NAME = \"Harbour cams\"\nCRAWLER_PROTOCOL = \"crawler.v2\"\n"
)

// footage is the clip and previews that every seeded video shares.
var footage struct {
	once  sync.Once
	info  media.Info
	tiles media.Tiles
	files map[string][]byte
}

func makeFootage(t *testing.T) {
	tools, clip := mediatest.Tools(t), mediatest.Clip(t, mediatest.Spec{Seconds: clipSeconds})
	info, err := tools.Probe(t.Context(), clip)
	require.NoError(t, err)
	made, err := tools.Generate(t.Context(), clip, info, t.TempDir(), media.Options{})
	require.NoError(t, err)
	footage.info, footage.tiles, footage.files = info, made.Tiles, map[string][]byte{}
	for role, path := range map[string]string{storage.Media: clip, storage.Thumbnail: made.Thumbnail, storage.Preview: made.Preview, storage.Sprite: made.Sprite} {
		footage.files[role], err = os.ReadFile(path)
		require.NoError(t, err)
	}
}

// site is the real handler on a database of its own. It has no Temporal, so
// tests play the worker's part through the ledger.
type site struct {
	*app.App
	t   *testing.T
	url string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	pool := dbtest.Pool(t)
	listener := db.Listen(pool)
	t.Cleanup(listener.Close)
	stores, err := backend.NewSet(map[string]backend.Config{"local": {Type: "local", Path: t.TempDir()}})
	require.NoError(t, err)
	files := storage.New(storage.Config{Pool: pool, Stores: stores, DefaultStore: "local", CacheDir: t.TempDir(), Log: log})
	a, err := app.New(app.Config{
		Settings: config.Default(t.TempDir()), Pool: pool, Listener: listener, Vault: files,
		Hosts: httpx.NewHosts(httpx.Limits{}, nil), WorkflowsURL: "/temporal/workflows", Log: log,
	})
	require.NoError(t, err)
	t.Cleanup(a.Player.Close)
	a.Versions.Media = nil // the seeded videos share one clip, so comparing their files would say nothing
	pages, err := web.New(a, log)
	require.NoError(t, err)
	handler, err := api.New(api.Config{App: a, Auth: auth.Config{Token: adminToken, ReadToken: readToken}, Pages: pages, SignIn: pages.SignIn, Log: log})
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &site{a, t, server.URL}
}

func (s *site) admin() *tab { return signedIn(s.t, s.url, adminToken) }

// get fetches a page without a browser.
func (s *site) get(token, path string) (status int, header http.Header, body string) {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.url+path, nil)
	require.NoError(s.t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Accept", "text/html")
	resp, err := http.DefaultClient.Do(req)
	require.NoError(s.t, err)
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	require.NoError(s.t, err)
	return resp.StatusCode, resp.Header, string(content)
}

func (s *site) putFile(owner storage.Owner, role string, content []byte) {
	s.t.Helper()
	file := owner.File(role, "local", fmt.Sprintf("%x", sha256.Sum256(content)), "bin", int64(len(content)))
	require.NoError(s.t, s.Vault.Write(s.t.Context(), file, bytes.NewReader(content)))
}

func (s *site) candidate(item protocol.Item) library.Candidate {
	footage.once.Do(func() { makeFootage(s.t) })
	origin := library.Origin{CrawlerID: "harbour-cams", SourceID: cmp.Or(item.SourceID, rand.Text()), Metadata: item.Metadata}
	return library.Candidate{Origin: origin, SHA256: rand.Text(), SizeBytes: 1_500_000, Info: footage.info}
}

// addEntry adds a video that has no files.
func (s *site) addEntry(c library.Candidate) string {
	return librarytest.Add(s.t, s.Pool, c, &footage.tiles)
}

// uniqueClip returns the footage in a file whose bytes no other has, and gives c its hash.
func uniqueClip(c *library.Candidate) []byte {
	const freeBox = "\x00\x00\x00\x28free" // of 32 bytes, which players skip
	random := sha256.Sum256([]byte(rand.Text()))
	clip := slices.Concat(footage.files[storage.Media], []byte(freeBox), random[:])
	c.SHA256 = fmt.Sprintf("%x", sha256.Sum256(clip))
	return clip
}

func (s *site) addVideo(item protocol.Item) string {
	c := s.candidate(item)
	clip := uniqueClip(&c)
	id := s.addEntry(c)
	s.putFile(storage.Video(id), storage.Media, clip)
	for _, role := range []string{storage.Thumbnail, storage.Preview, storage.Sprite} {
		s.putFile(storage.Video(id), role, footage.files[role])
	}
	return id
}

// addFlagged adds a video that may be a copy of another.
func (s *site) addFlagged(videoID string, item protocol.Item, evidence model.Evidence) string {
	id := s.addVideo(item)
	require.NoError(s.t, s.Library.Update(s.t.Context(), func(tx *library.Tx) error {
		return tx.Flag(s.t.Context(), videoID, id, s.candidate(item), evidence)
	}))
	return id
}

func (s *site) addCrawler(in model.CrawlerInput) string {
	s.t.Helper()
	c, _, err := s.RegisterCrawler(s.t.Context(), in)
	require.NoError(s.t, err)
	return c.ID
}

// addRun starts a run for three videos, and returns a ticket for each of the items.
func (s *site) addRun(crawlerID string, items ...protocol.Item) (string, []runs.Ticket) {
	s.t.Helper()
	ctx := s.t.Context()
	id, err := s.Ledger.Create(ctx, runs.NewRun{CrawlerID: crawlerID, Trigger: model.TriggerManual, Kind: model.CrawlerKindScript, Target: 3, FirstBudget: 30, MaxRounds: 8})
	require.NoError(s.t, err)
	for _, item := range items {
		item.SourceID = cmp.Or(item.SourceID, rand.Text())
		require.NoError(s.t, s.Ledger.Enqueue(ctx, id, 1, runs.NewItem{Item: item}))
	}
	tickets, _, err := s.Ledger.Waiting(ctx, id, 0)
	require.NoError(s.t, err)
	return id, tickets
}

func writeFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}
