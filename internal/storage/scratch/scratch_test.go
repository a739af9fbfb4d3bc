package scratch_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/storage/scratch"
)

func TestSweepTakesOnlyOldEntriesThatReelinNamed(t *testing.T) {
	t.Parallel()
	dir, old := t.TempDir(), time.Now().Add(-2*time.Hour)
	folder := func(name string, modified time.Time) string {
		path := filepath.Join(dir, name)
		require.NoError(t, os.Mkdir(path, 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(path, "take1.mp4"), nil, 0o644))
		require.NoError(t, os.Chtimes(path, modified, modified))
		return path
	}
	leftover, young, users := folder(rand.Text(), old), folder(rand.Text(), time.Now()), folder("wedding", old)
	link := filepath.Join(dir, rand.Text())
	require.NoError(t, os.Symlink(users, link))

	require.NoError(t, scratch.Sweep(dir, scratch.Leftovers{Name: scratch.RandomName, Age: time.Hour}))
	assert.NoDirExists(t, leftover)
	assert.DirExists(t, young)
	require.NoError(t, scratch.Sweep(dir, scratch.Leftovers{Name: scratch.RandomName}))
	assert.NoDirExists(t, young)
	assert.FileExists(t, filepath.Join(link, "take1.mp4"))
	assert.NoError(t, scratch.Sweep(filepath.Join(dir, "missing"), scratch.Leftovers{Name: scratch.RandomName}))
}
