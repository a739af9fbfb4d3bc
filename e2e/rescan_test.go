package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
