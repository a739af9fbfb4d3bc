package cli

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDoctorNamesWhatIsMissingAndMakesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	got := u.run("doctor", "--json", "--python", "/no/python", "--chromium", "/no/chromium")
	assert.Equal(t, exitFailed, got.code)
	assert.Equal(t, "reelin: fix these first: python\n", got.stderr)
	statuses := map[string]health{}
	for _, f := range parse[struct{ Checks []finding }](t, got.stdout).Checks {
		statuses[f.Name] = f.Status
	}
	assert.Subset(t, statuses, map[string]health{"data folder": healthy, "ffmpeg": healthy, "python": failing, "chromium": ailing})
	made, err := os.ReadDir(u.env["HOME"])
	require.NoError(t, err)
	assert.Empty(t, made)
}
