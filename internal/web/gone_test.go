package web_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
)

func TestLinkToAPrunedRunStillLeadsSomewhere(t *testing.T) {
	s := newSite(t)
	video, err := s.Library.Video(t.Context(), s.addVideo(protocol.Item{SourceID: "heron", Metadata: protocol.Metadata{Title: "Heron"}}))
	require.NoError(t, err)
	_, err = s.Pool.Exec(t.Context(), "DELETE FROM runs")
	require.NoError(t, err)

	status, _, _ := s.get(adminToken, "/videos/"+video.ID)
	assert.Equal(t, http.StatusOK, status)
	status, _, body := s.get(adminToken, "/runs/"+video.RunID)
	assert.Equal(t, http.StatusOK, status)
	assert.Contains(t, body, "See the videos of "+video.CrawlerID)
	status, _, _ = s.get(adminToken, "/runs/never-was")
	assert.Equal(t, http.StatusNotFound, status)
}
