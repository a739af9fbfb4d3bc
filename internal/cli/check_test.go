package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/testenv"
)

func TestStarterPassesItsCheckWithNoDataFolder(t *testing.T) {
	t.Parallel()
	u, script := newUser(t), filepath.Join(t.TempDir(), "birds.py")
	require.Zero(t, u.run("crawler", "new", script).code)
	got := u.run("check", script, "--python", testenv.Python(t), "--json")
	require.Zero(t, got.code, got.stdout+got.stderr)
	assert.NotEmpty(t, parse[model.CheckReport](t, got.stdout).Items)
	made, err := os.ReadDir(u.env["HOME"])
	require.NoError(t, err)
	assert.Empty(t, made)
}

func TestCheckGivesEachMistakeItsFix(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	got := u.run("check", u.save("birds.py", birdsScript+`print('{"source_id": "a\\u001b[2J"}')`), "--python", testenv.Python(t))
	assert.Equal(t, exitFailed, got.code)
	assert.Contains(t, got.stdout, "title is missing")
	assert.Contains(t, got.stdout, "\n  Fix: ")
	assert.NotContains(t, got.stdout, "\x1b")
}

func TestCheckOfWhatIsNoCrawlerIsStillAReport(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	got := u.run("check", u.save("notes.py", "x = 1"), "--json")
	assert.Equal(t, exitFailed, got.code)
	report := parse[model.CheckReport](t, got.stdout)
	require.Len(t, report.Problems, 1)
	assert.Contains(t, report.Problems[0].Message, "CRAWLER_NAME")
	assert.NotNil(t, report.Items)
}
