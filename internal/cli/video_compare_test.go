package cli

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

func TestCompareExplainsItsVerdict(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	original := mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 6})
	trimmed := mediatest.Clip(t, mediatest.Spec{Seed: 1, From: 1, Seconds: 5, Filter: "hflip"})

	got := u.run("video", "compare", original, trimmed)
	require.Zero(t, got.code, got.stderr)
	assert.Regexp(t, `(?s)Verdict +duplicate\n.*B starts 1\.0 s into A\n.*83% of the longer.*Mirrored +yes`, got.stdout)
	assert.Regexp(t, `A has +1\.0 s more footage`, got.stdout)

	got = u.run("video", "compare", original, mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 6, Sound: true}), "--json")
	assert.Equal(t, &keptFiles{Stays: "b", Plays: "b", AHas: []string{}, BHas: []string{"sound"}}, parse[comparison](t, got.stdout).Files)

	got = u.run("video", "compare", original, original, "--json")
	var match fingerprint.Match
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &match), got.stderr)
	assert.Equal(t, fingerprint.Duplicate, match.Verdict)
	assert.Contains(t, match.Explanation, "byte for byte")
}

func TestCompareNamesTheFileAtFault(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	page := u.save("page.mp4", "<!doctype html><title>Gone</title>")
	for path, cause := range map[string]string{page: "not a video", t.TempDir(): "not a file", page + ".gone": ".gone"} {
		got := u.run("video", "compare", path, page)
		assert.NotZero(t, got.code)
		assert.Contains(t, got.stderr, path)
		assert.Contains(t, got.stderr, cause)
	}
}
