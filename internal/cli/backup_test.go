package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBackupAndRestoreRefuseBeforeMakingAnything(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	data, notes := filepath.Join(dir, "data"), filepath.Join(dir, "notes.txt")
	require.NoError(t, os.WriteFile(notes, []byte("mine"), 0o600))

	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"backup", filepath.Join(dir, "new.dump")}, exitFailed, "holds no database to back up"},
		{[]string{"backup", notes}, exitFailed, "replace it with --force"},
		{[]string{"backup", dir, "--force"}, exitUsage, "is not a file"},
		{[]string{"backup", notes, "--database-url", "postgres://127.0.0.1:1/db"}, exitUsage, "use pg_dump"},
		{[]string{"restore", notes, "--server", "http://127.0.0.1:1"}, exitUsage, "takes no --server"},
		{[]string{"restore", "543jpgmwi4pla7rg"}, exitFailed, "use `reelin video restore`"},
		{[]string{"restore", notes}, exitFailed, "is not a reelin backup"},
	} {
		got := newUser(t).run(append(c.args, "--data", data)...)
		assert.Equal(t, c.code, got.code, c.args)
		assert.Contains(t, got.stderr, c.want)
		assert.NoDirExists(t, data)
	}
}
