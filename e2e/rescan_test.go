package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
)

func TestRescanMergesTheCopiesWithinALibrary(t *testing.T) {
	t.Parallel()
	u, s, spec := newUser(t), newSite(t), footage()
	api := u.serve().client(t)
	silent := encode(t, spec)
	spec.Sound = true
	best := encode(t, spec)
	u.crawl(s.listing(s.file("silent", silent), s.file("best", best)), "--perceptual=false")

	dry := decode[model.Job](u.do("video", "rescan", "--dry-run"))
	assert.Equal(t, 1, dry.Merged)
	require.Len(t, u.videos(), 2)

	job := decode[model.Job](u.do("video", "rescan"))
	require.Len(t, job.Pairs, 1)
	videos := u.videos()
	require.Len(t, videos, 1)
	assert.Equal(t, []string{job.Pairs[0].VideoID, hash(best)}, []string{videos[0].ID, videos[0].SHA256})
	api.record("rescan", job.ID)
}

func TestTheFirstReleasesPrintsMatchAndAreRemade(t *testing.T) {
	t.Parallel()
	const release = "testdata/1"
	u, s := newUser(t), newSite(t)
	dump := write(t, filepath.Join(t.TempDir(), "reelin.dump"), read(t, release+"/reelin.dump"))
	u.do("restore", dump)
	require.NoError(t, os.CopyFS(filepath.Join(u.data, "library"), os.DirFS(release+"/library")))
	u.do("run", "cancel", u.runs()[0].RunID)
	video := u.videos()[0]
	smaller := read(t, mediatest.FFmpeg(t, "smaller.mp4", "-i", *video.MediaPath, "-s", "128x72"))

	u.do("video", "delete", video.ID)
	assert.Equal(t, map[string]string{"smaller": "duplicate deleted_before"}, u.crawl(s.listing(s.file("smaller", smaller))).outcomes())

	u.do("video", "restore", video.ID)
	api := u.serve().client(t)
	await(t, "the print to be remade", func() bool {
		for _, job := range parse[model.JobList](api.get("jobs").is(200)).Jobs {
			if job.Kind == model.JobKindFingerprint && job.Status == model.JobStatusCompleted {
				return assert.Equal(t, 1, job.Changed, job.Problems)
			}
		}
		return false
	})
}
