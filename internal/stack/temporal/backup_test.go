package temporal_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/stack/postgres"
	"github.com/reelin-dev/reelin/internal/stack/postgres/backup"
	"github.com/reelin-dev/reelin/internal/stack/temporal"
	"github.com/reelin-dev/reelin/internal/testenv"
)

func TestWorkflowCarriesOnFromABackupOfTheRunningServer(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	pool, err := db.Open(t.Context(), url)
	require.NoError(t, err)
	pool.Close()
	original := start(t, temporal.Config{DatabaseURL: url})
	original.begin(t, "waits", "")

	dir := t.TempDir()
	file := filepath.Join(dir, "backup")
	target := postgres.Config{Dir: filepath.Join(dir, "postgres"), Bin: os.Getenv("REELIN_POSTGRES_BIN"), Disposable: true}
	programs, err := postgres.Find(t.Context(), target)
	require.NoError(t, err)
	require.NoError(t, backup.Write(t.Context(), programs, url, file))
	original.stop()
	require.NoError(t, backup.Restore(t.Context(), target, file))

	database, err := postgres.Start(t.Context(), target)
	require.NoError(t, err)
	t.Cleanup(database.Close)
	restored := start(t, temporal.Config{DatabaseURL: database.URL()})
	require.NoError(t, restored.SignalWorkflow(t.Context(), "waits", "", "name", "copy"))
	assert.Equal(t, "hello copy", restored.result(t, "waits"))
}
