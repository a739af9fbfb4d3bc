package backup_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/stack/postgres"
	"github.com/reelin-dev/reelin/internal/stack/postgres/backup"
	"github.com/reelin-dev/reelin/internal/testenv"
)

func vacant(t *testing.T) postgres.Config {
	return postgres.Config{Dir: filepath.Join(t.TempDir(), "postgres"), Bin: os.Getenv("REELIN_POSTGRES_BIN"), Disposable: true}
}

func write(t *testing.T, url string) string {
	t.Helper()
	programs, err := postgres.Find(t.Context(), vacant(t))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "-備份 one.dump")
	require.NoError(t, backup.Write(t.Context(), programs, url, path))
	return path
}

func assertEmpty(t *testing.T, dir string) {
	t.Helper()
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestBackup(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	pool, err := db.Open(t.Context(), url)
	require.NoError(t, err)
	defer pool.Close()
	_, err = pool.Exec(t.Context(), "create table notes as select '猫 ' || md5(n::text) as note from generate_series(1, 20000) n")
	require.NoError(t, err)
	busy, err := pool.Begin(t.Context())
	require.NoError(t, err)
	defer busy.Rollback(t.Context())
	_, err = busy.Exec(t.Context(), "delete from notes")
	require.NoError(t, err)
	path := write(t, url)

	t.Run("is private", func(t *testing.T) {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode())
	})

	t.Run("restores into an empty folder, once", func(t *testing.T) {
		target := vacant(t)
		require.NoError(t, backup.Restore(t.Context(), target, path))
		require.ErrorContains(t, backup.Restore(t.Context(), target, path), "already holds a library")

		server, err := postgres.Start(t.Context(), target)
		require.NoError(t, err)
		defer server.Close()
		restored, err := db.Open(t.Context(), server.URL())
		require.NoError(t, err)
		defer restored.Close()
		var notes int
		require.NoError(t, restored.QueryRow(t.Context(), "select count(*) from notes where note like '猫 %'").Scan(&notes))
		assert.Equal(t, 20000, notes)
	})

	t.Run("cut short restores nothing", func(t *testing.T) {
		whole, err := os.ReadFile(path)
		require.NoError(t, err)
		cut := filepath.Join(t.TempDir(), "cut.dump")
		require.NoError(t, os.WriteFile(cut, whole[:len(whole)*2/3], 0o600))
		target := vacant(t)
		require.ErrorContains(t, backup.Restore(t.Context(), target, cut), "nothing was restored")
		assertEmpty(t, filepath.Dir(target.Dir))
	})
}

func TestOtherFilesAreRefused(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "create table invoices ()")
	require.NoError(t, err)
	text := filepath.Join(t.TempDir(), "notes.txt")
	require.NoError(t, os.WriteFile(text, []byte("a shopping list"), 0o600))

	for path, want := range map[string]string{
		write(t, url):  "holds another database",
		text:           "is not a reelin backup",
		t.TempDir():    "is not a reelin backup",
		text + ".gone": "no such file",
	} {
		target := vacant(t)
		require.ErrorContains(t, backup.Restore(t.Context(), target, path), want)
		assertEmpty(t, filepath.Dir(target.Dir))
	}
}

func TestFailedBackupKeepsTheOldFile(t *testing.T) {
	t.Parallel()
	programs, err := postgres.Find(t.Context(), vacant(t))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "library.dump")
	require.NoError(t, os.WriteFile(path, []byte("yesterday's"), 0o600))

	err = backup.Write(t.Context(), programs, "postgres://reelin:secret@"+testenv.FreeAddress(t)+"/postgres", path)
	require.ErrorContains(t, err, "no backup was written")
	assert.NotContains(t, err.Error(), "secret")
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "yesterday's", string(kept))
	require.NoError(t, os.Remove(path))
	assertEmpty(t, filepath.Dir(path))
}
