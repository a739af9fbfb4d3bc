package venv

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const block = "# /// script\n# requires-python = '>=3'\n# dependencies = [\n#   'a',  # why\n#\n#   \"b>=2\",\n# ]\n# ///\n"

func TestReadNeeds(t *testing.T) {
	want, err := ReadNeeds([]byte(block))
	require.NoError(t, err)
	require.Equal(t, []string{"a", "b>=2"}, want.Dependencies)
	for name, source := range map[string]string{
		"among code":      "#!/usr/bin/env python3\n'''Doc.'''\n" + block + "# A remark.\nimport a\n# ///\n",
		"trailing spaces": strings.ReplaceAll(block, "\n", " \n"),
		"blank lines":     strings.ReplaceAll(block, "\n", "\n\n"),
		"no last newline": strings.TrimSpace(block),
		"another order":   "# /// script\n#dependencies = ['a', 'b>=2']\n# requires-python = \">=3\"\n# ///\n",
		"another block":   "# /// other\n# x\n# ///\n\n" + block,
	} {
		got, err := ReadNeeds([]byte(source))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
	for source, mistake := range map[string]string{
		"\n# /// script\n# dependencies = [a]\n# ///":   "not TOML: line 3",
		"# /// script\n# dependencies = 'a'\n# ///":     "must be a list of strings",
		"# /// script\n# dependencies = []\nimport a\n": "of line 1 has no end",
		block + block: "lines 1 and 9",
		"# /// script\n" + strings.Repeat("# # remark\n", 9000) + "# ///": "limit of 64 KiB",
	} {
		_, err := ReadNeeds([]byte(source))
		assert.ErrorContains(t, err, mistake)
	}
}

// checkRoundTrip holds that uv is given the dependencies that were read.
func checkRoundTrip(t *testing.T, source []byte) {
	needs, err := ReadNeeds(source)
	if err != nil || len(needs.Dependencies) == 0 || len(needs.document) > maxBlockBytes {
		return
	}
	again, err := ReadNeeds(needs.script())
	require.NoError(t, err, "%q", source)
	require.Equal(t, needs.Dependencies, again.Dependencies, "%q", source)
}

func TestNeedsReachUVUnchanged(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := []string{"# ///", "#", "", "code", "# x = '''", "# '''", "# [tool.uv]", "# [[tool.uv.index]]", "# url = 'a'", "# /// script"}
	for range 2000 {
		source := "# /// script\n# dependencies = ['a']\n"
		for range random.IntN(6) {
			source += lines[random.IntN(len(lines))] + "\n"
		}
		checkRoundTrip(t, []byte(source+"# ///\n"))
	}
}

func FuzzReadNeeds(f *testing.F) {
	f.Add([]byte(block))
	f.Fuzz(checkRoundTrip)
}

func TestSweepTakesOnlyOldUnusedEnvironments(t *testing.T) {
	cache := t.TempDir()
	create := func(name string, age time.Duration) string {
		dir, then := filepath.Join(cache, name), time.Now().Add(-age)
		require.NoError(t, os.MkdirAll(filepath.Join(dir, "files"), 0o700))
		require.NoError(t, os.Chtimes(dir, then, then))
		return dir
	}
	const old = unusedLife + time.Hour
	stale := create(strings.Repeat("a", 32), old)
	kept := []string{create(strings.Repeat("b", 32), old), create(strings.Repeat("c", 32), unusedLife-time.Hour), create("mine", old)}
	inUse := environmentAt(kept[0])
	require.NoError(t, inUse.lock.RLock())
	defer inUse.Close()

	require.NoError(t, Cache(cache).Sweep())
	assert.NoDirExists(t, stale)
	for _, dir := range kept {
		assert.DirExists(t, dir)
	}
}
