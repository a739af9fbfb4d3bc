package e2e

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
)

func TestExportsFollowTheLibrary(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	var scans atomic.Int32
	jellyfin := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { scans.Add(1) }))
	defer jellyfin.Close()
	s := newSite(t)
	r := u.crawl(s.listing(with(s.file("a", newClip(t)), "title", "Heron", "author", "Noor", "published_at", "2024-05-01T21:30-04:00")))
	video, saved, once := r.video("a"), t.TempDir(), t.TempDir()
	has := func(dir, pattern string) bool {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		return len(paths) > 0
	}

	export := decode[model.Export](u.do("export", "add", saved, "--crawler", r.CrawlerID, "--layout", "shows", "--jellyfin-url", jellyfin.URL, "--jellyfin-key", "k3y"))
	defer u.do("export", "remove", export.ID)
	assert.Contains(t, string(read(t, filepath.Join(saved, "Noor/Season 2024/S2024E050101 - Heron ["+video.ID+"].nfo"))), "<aired>2024-05-01<")
	await(t, "Jellyfin to be told", func() bool { return scans.Load() > 0 })
	api.record("export", "export-"+export.ID)
	u.do("video", "export", once, "--crawler", r.CrawlerID)
	u.do("video", "export", once, "--tag", "no-video-has-this")
	require.True(t, has(once, "*/*.mp4"))

	u.do("video", "edit", video.ID, "--title", "Egret")
	await(t, "the edit to arrive", func() bool { return has(saved, "*/*/*Egret*.mp4") && !has(saved, "*/*/*Heron*") })

	u.do("video", "delete", video.ID)
	await(t, "the video to leave", func() bool { return !has(saved, "Noor") })
	u.do("video", "export", once, "--crawler", r.CrawlerID)
	assert.False(t, has(once, r.CrawlerID))
}
