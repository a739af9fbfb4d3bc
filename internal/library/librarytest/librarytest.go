// Package librarytest fills a library for tests, without ffmpeg.
package librarytest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/media"
)

// Add lists a video that has no files, and returns its id. tiles may be nil.
func Add(t testing.TB, conn dbgen.DBTX, c library.Candidate, tiles *media.Tiles) string {
	t.Helper()
	q := librarydb.New(conn)
	video, err := q.ReserveVideo(t.Context(), c.Row(0, "a-run"))
	require.NoError(t, err)
	require.NoError(t, q.SetVideoPreviews(t.Context(), librarydb.SetVideoPreviewsParams{ID: video.ID, Tiles: tiles}))
	require.NoError(t, q.SetVideoState(t.Context(), librarydb.SetVideoStateParams{ID: video.ID, State: librarydb.VideoStateReady}))
	return video.ID
}
