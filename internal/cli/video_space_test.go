package cli

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
)

func TestFreeingSpaceNeedsAYesAndKeepsToItsPaths(t *testing.T) {
	t.Parallel()
	var moved []string
	u := newUser(t)
	u.remote(routes{
		"GET /space": answer(http.StatusOK, model.Space{Videos: []model.SpaceVideo{{Files: []model.SpaceFile{
			{Role: "best", Path: "/v/old/best.mp4"}, {Role: "version", Path: "/v/old/german.mp4"},
			{Role: "spare", Path: "/v/old/changed.mp4"}, {Role: "spare", Path: "/v/old/small.mp4"}, {Role: "spare", Path: "/v/older/small.mp4"},
		}}}}),
		"POST /space/free": func(w http.ResponseWriter, r *http.Request) {
			var in model.FreeSpaceInput
			assert.NoError(t, json.NewDecoder(r.Body).Decode(&in))
			if in.Path == "/v/old/changed.mp4" {
				answer(http.StatusConflict, model.Problem{Status: http.StatusConflict, Detail: in.Path + " stays."})(w, r)
				return
			}
			if optional.Value(in.Confirm) {
				moved = append(moved, in.Path)
			}
			answer(http.StatusOK, model.MovedFile{Path: in.Path, TrashPath: "/v/.reelin-trash/small.mp4"})(w, r)
		},
	})

	assert.Contains(t, u.run("video", "space", "free").stderr, "--yes")
	assert.Contains(t, u.run("video", "space", "free", "--dry-run", "--yes").stdout, "would move /v/older/small.mp4")
	require.Empty(t, moved)

	got := u.run("video", "space", "free", "--yes", "/v/old/")
	assert.Equal(t, []string{"/v/old/small.mp4"}, moved)
	assert.Equal(t, 1, got.code)
	assert.Contains(t, got.stderr, "/v/old/changed.mp4 stays.")
}
