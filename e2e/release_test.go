package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/testenv"
)

// storedSiteAddress is fixed, since the stored queues hold URLs. The port lies
// below those that systems hand out.
const storedSiteAddress = "127.0.0.1:28417"

// Each folder of testdata is what one release left in the middle of a crawl: a
// backup with its library, and a spider's state with its archive.
func TestWhatReleasesStoredOpens(t *testing.T) {
	t.Parallel()
	if *recordAs != "" {
		t.Run("record", func(t *testing.T) { storeRelease(t, filepath.Join("testdata", *recordAs)) })
	}
	releases, err := filepath.Glob("testdata/*")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) { openRelease(t, release) })
	}
}

func storeRelease(t *testing.T, dir string) {
	dir, err := filepath.Abs(dir)
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(dir, 0o755))
	u, s := newUser(t), newSiteAt(t, storedSiteAddress)
	s.file("", html(`<a href=ash></a><a href=beech></a>`))
	s.file("ash", html(`<h1>ash</h1><video controls src="/ash.mp4"></video>`))
	s.file("ash.mp4", encode(t, mediatest.Spec{Seed: 100_003, Seconds: 4})) // beyond the seeds of footage
	s.handle("beech", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })

	crawl := u.startCrawl(s.URL, "--id", "trees", "--max-height", "720")
	s.awaitHit("beech")
	u.awaitImported(1)
	u.do("crawler", "schedule", "trees", "@yearly", "--pause")
	videos, err := json.MarshalIndent(withoutPaths(u.videos()), "", "  ")
	require.NoError(t, err)
	write(t, filepath.Join(dir, "videos.json"), append(videos, '\n'))
	u.do("backup", filepath.Join(dir, "reelin.dump"))
	crawl.crash(t)
	require.NoError(t, os.CopyFS(filepath.Join(dir, "library"), os.DirFS(filepath.Join(u.data, "library"))))

	u.spider(s.URL, dir, "--max-urls", "2")
	require.NoError(t, os.Remove(filepath.Join(dir, "state/queue.lock")))
}

func openRelease(t *testing.T, release string) {
	u, s, dir := newUser(t), newSiteAt(t, storedSiteAddress), t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(release)))
	s.file("beech", s.watchPage("beech"))
	u.do("restore", filepath.Join(dir, "reelin.dump"))
	require.NoError(t, os.CopyFS(filepath.Join(u.data, "library"), os.DirFS(filepath.Join(dir, "library"))))
	api := u.serve().client(t)

	r := api.awaitRun(u.runs()[0].RunID)
	assert.Equal(t, "completed source_exhausted", r.ending())
	assert.Equal(t, []string{"ash", "beech"}, r.importedTitles(), "the workflow and its queue carry on")
	assert.Empty(t, decode[model.Job](u.do("storage", "verify")).Problems)
	assert.Len(t, u.seen("trees"), 2)
	crawler := decode[model.Crawler](u.do("crawler", "show", "trees"))
	assert.Equal(t, new(720), crawler.Settings.MaxHeight)
	assert.Equal(t, "@yearly", crawler.Schedule.Cron)

	var stored []model.Video
	require.NoError(t, json.Unmarshal(read(t, filepath.Join(dir, "videos.json")), &stored))
	found := u.videos("ash")
	require.Len(t, found, 1)
	smaller := filepath.Join(dir, "smaller.mp4")
	require.NoError(t, exec.Command(testenv.Program(t, "ffmpeg"), "-i", *found[0].MediaPath, "-s", "128x72", smaller).Run())
	// The first release had none of these lists.
	stored[0].Versions = append([]model.Version{}, stored[0].Versions...)
	stored[0].Subtitles = append([]model.Subtitle{}, stored[0].Subtitles...)
	stored[0].Chapters = append([]model.Chapter{}, stored[0].Chapters...)
	stored[0].MissingTracks = append([]model.MissingTrack{}, stored[0].MissingTracks...)
	assert.Equal(t, stored, withoutPaths(found))
	copied := u.crawl(s.listing(s.file("smaller", read(t, smaller))))
	assert.Equal(t, map[string]string{"smaller": "duplicate perceptual"}, copied.outcomes(), "the fingerprint and its index still match")
	assert.Equal(t, stored[0].ID, copied.video("smaller").ID)

	u.spider(s.URL, dir)
	assert.Equal(t, []int{0, 0, 2}, []int{s.hits(""), s.hits("ash"), s.hits("beech")}, "neither queue repeats a finished page")
	assert.Contains(t, u.try("archive", "get", filepath.Join(dir, "archive"), s.URL+"/ash").exits(0).stdout.String(), "<h1>ash</h1>")
}

func (u *user) spider(url, dir string, args ...string) {
	u.t.Helper()
	u.do(append([]string{
		"spider", url, "--allow-private", "--concurrency", "1", "--embeds=false",
		"--state", filepath.Join(dir, "state"), "--archive", filepath.Join(dir, "archive"),
	}, args...)...)
}

func withoutPaths(videos []model.Video) []model.Video {
	for i := range videos {
		videos[i].MediaPath, videos[i].ThumbnailPath, videos[i].PreviewPath = nil, nil, nil
	}
	return videos
}
