package cli

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
)

func TestNewWritesAStarterAndNeverReplacesAFile(t *testing.T) {
	t.Parallel()
	u, name := newUser(t), filepath.Join(t.TempDir(), "sites", "My birds")
	require.Zero(t, u.run("crawler", "new", name).code)
	text, err := os.ReadFile(name + ".py")
	require.NoError(t, err)
	manifest, err := protocol.Inspect(text)
	require.NoError(t, err)
	assert.Equal(t, "My birds", manifest.Name)

	assert.Equal(t, exitFailed, u.run("crawler", "new", name+".py", "--name", "Other").code)
	after, err := os.ReadFile(name + ".py")
	require.NoError(t, err)
	assert.Equal(t, text, after)
}

func TestScheduleTellsAnIntervalFromCron(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	handler, bodies := record(answer(http.StatusOK, model.Crawler{}))
	u.remote(routes{"PUT /crawlers/birds/schedule": handler})
	for arg, want := range map[string]string{
		"1 day":      `{"interval_seconds": 86400}`,
		"30 3 * * *": `{"cron": "30 3 * * *"}`,
		"@daily":     `{"cron": "@daily"}`,
		"--resume":   `{"paused": false}`,
	} {
		require.Zero(t, u.run("crawler", "schedule", "birds", arg).code, arg)
		assert.JSONEq(t, want, <-bodies)
	}
}

func TestSeenImportTakesAJSONArrayForTheImportsOwnList(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.remote(routes{"POST /crawlers/import/seen": func(w http.ResponseWriter, r *http.Request) {
		var ids model.SourceIDs
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&ids))
		assert.Equal(t, []string{"a", "7"}, ids.SourceIds)
		answer(http.StatusOK, model.Count{Count: 2})(w, r)
	}})
	u.stdin = `["a", 7]`
	assert.Equal(t, outcome{stdout: "Added 2 source ids; 0 listed already.\n"}, u.run("crawler", "seen", "import", "import"))
}
