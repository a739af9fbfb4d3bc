package ingest_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
)

func TestAFileThatWasCutShortIsFetchedAnewByALaterRun(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	whole, err := os.ReadFile(mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 6, Args: []string{"-movflags", "+faststart"}}))
	require.NoError(t, err)
	// With no size on its last box, only decoding shows that the file is cut.
	cut := bytes.Clone(whole[:len(whole)/2])
	clear(cut[bytes.Index(cut, []byte("mdat"))-4:][:4])
	path := filepath.Join(t.TempDir(), "clip.mp4")
	item := r.Link("clip", path)

	require.NoError(t, os.WriteFile(path, cut, 0o600))
	assert.Contains(t, r.Import(item, crawler.Settings{}).Message, "the file is cut short")
	require.NoError(t, os.WriteFile(path, whole, 0o600))
	assert.Equal(t, model.ItemStatusImported, r.Import(item, crawler.Settings{}).Status)
}
