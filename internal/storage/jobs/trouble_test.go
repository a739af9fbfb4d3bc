package jobs_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
)

func TestJobsInTrouble(t *testing.T) {
	t.Parallel()
	r := setup(t)
	video := r.Video(1)
	migration := model.JobInput{Kind: model.JobKindMigrate, To: new("other")}

	require.NoError(t, os.Rename(r.Folder("local"), r.Folder("unmounted")))
	verified := r.run(t, model.JobInput{Kind: model.JobKindVerify}, false)
	assert.Equal(t, 4, verified.Failed)
	require.Len(t, verified.Problems, 2, "the store is reported, and no file is called missing")
	assert.Contains(t, verified.Problems[0].Message, `store "local" is unavailable`)
	assert.Contains(t, verified.Problems[1].Message, "were not checked")

	job, err := r.jobs.Create(t.Context(), migration, false)
	require.NoError(t, err)
	_, err = r.jobs.Advance(t.Context(), job.ID, nil)
	require.True(t, fault.IsOutage(err), "a migration waits: %v", err)
	job, err = r.jobs.Get(t.Context(), job.ID)
	require.NoError(t, err)
	assert.Contains(t, job.Error, `store "local" is unavailable`)
	require.NoError(t, os.Rename(r.Folder("unmounted"), r.Folder("local")))

	// A folder in the file's place has the store refuse that file alone.
	key, err := filepath.Rel(r.Folder("local"), *video.MediaPath)
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Join(r.Folder("other"), key), 0o755))
	job = r.run(t, migration, false)
	assert.Equal(t, [2]int{3, 1}, [2]int{job.Changed, job.Failed})
	require.Len(t, job.Problems, 1)
	assert.Contains(t, job.Problems[0].Message, `store "other" refused the file`)
	assert.Equal(t, []string{*video.MediaPath}, r.Stored("local"))
}
