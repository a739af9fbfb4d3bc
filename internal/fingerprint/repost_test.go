package fingerprint_test

import (
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

// indexWouldFind reports whether a probe is as near to a key as the index asks.
func indexWouldFind(keys, probes []fingerprint.Hash) bool {
	return slices.ContainsFunc(keys, func(key fingerprint.Hash) bool {
		return slices.ContainsFunc(probes, func(probe fingerprint.Hash) bool {
			return key>>44 == probe>>44 && bits.OnesCount64(uint64(key^probe)) <= 9
		})
	})
}

func TestReposts(t *testing.T) {
	t.Parallel()
	path := mediatest.Clip(t, spec{Seed: 12, Seconds: 6, Sound: true})
	original := extract(t, path)
	originalKeys, originalProbes := original.Print().Keys(), original.Probes()
	type edit struct {
		options string
		reason  fingerprint.Reason
		speed   float64
		turned  int
	}
	eachRemake(t, map[string]edit{
		"faster":              {"-vf setpts=PTS/1.4 -af atempo=1.4", fingerprint.ReasonSame, 1.4, 0},
		"slower, as a tape":   {"-vf setpts=PTS/0.8 -af asetrate=12800", fingerprint.ReasonSame, 0.8, 0},
		"turned and mirrored": {"-an -vf hflip,transpose=clock", fingerprint.ReasonSame, 1, 90},
		"cropped and turned":  {"-an -vf crop=126:72:30:2,transpose=cclock", fingerprint.ReasonSame, 1, 270},
		"over a blur":         {"-an -vf split[a][b];[a]scale=160:284,gblur=12[a];[a][b]overlay=0:96", fingerprint.ReasonSame, 1, 0},
		"under a bar, grey":   {"-an -vf hue=s=0,pad=160:120:0:30:white", fingerprint.ReasonSame, 1, 0},
		"tilted":              {"-an -vf rotate=0.06", fingerprint.ReasonOtherFraming, 1, 0},
		// These clips are so smooth that nothing sharp lies beside the middle.
		"its upright middle": {"-an -vf crop=50:90", fingerprint.ReasonSame, 1, 0},
	}, func(e edit) string { return e.options }, []string{path}, func(t *testing.T, e edit, repost *fingerprint.Sample) {
		forward, backward := arrive(t, original, repost), arrive(t, repost, original)
		assert.Equal(t, e.reason, forward.Reason, forward.Explanation)
		assert.Equal(t, e.reason, backward.Reason, backward.Explanation)
		assert.InDelta(t, e.speed, forward.Speed, 0.04)
		assert.Equal(t, e.turned, forward.Turned)
		assert.True(t, indexWouldFind(originalKeys, repost.Probes()), "the repost finds the original")
		assert.True(t, indexWouldFind(repost.Print().Keys(), originalProbes), "the original finds the repost")
	})
}

func TestStretches(t *testing.T) {
	t.Parallel()
	path, otherPath := mediatest.Clip(t, spec{Seed: 13, Seconds: 9}), mediatest.Clip(t, spec{Seed: 14, Seconds: 9})
	original := extract(t, path)
	// join takes pieces such as "0:v]trim=2:5" of the two clips.
	joins := 0
	join := func(pieces ...string) string {
		joins++
		var graph, labels string
		for i, piece := range pieces {
			graph += fmt.Sprintf("[%s,setpts=PTS-STARTPTS[v%d];", piece, i)
			labels += fmt.Sprintf("[v%d]", i)
		}
		return fmt.Sprintf("-filter_complex %s%sconcat=n=%d[joined%d] -map [joined%[4]d] -r 10", graph, labels, len(pieces), joins)
	}
	type edit struct {
		options string
		reason  fingerprint.Reason
		// want has the start and the end in the new video, and the start in the original.
		want [][3]float64
	}
	eachRemake(t, map[string]edit{
		"a scene cut":            {join("0:v]trim=0:3", "0:v]trim=5:9"), fingerprint.ReasonCut, [][3]float64{{0, 3, 0}, {3, 7, 5}}},
		"a break inserted":       {join("0:v]trim=0:4", "1:v]trim=0:3", "0:v]trim=4:9"), fingerprint.ReasonCut, [][3]float64{{0, 4, 0}, {7, 12, 4}}},
		"whole in a compilation": {join("1:v]trim=0:4", "0:v]trim=0:9", "1:v]trim=4:9"), fingerprint.ReasonClip, [][3]float64{{4, 13, 0}}},
		"opening a compilation":  {join("0:v]trim=0:4", "1:v]trim=0:6"), fingerprint.ReasonSharedScenes, [][3]float64{{0, 4, 0}}},
	}, func(e edit) string { return e.options }, []string{path, otherPath}, func(t *testing.T, e edit, joined *fingerprint.Sample) {
		match := expect(t, fingerprint.Possible, "of the picture match", original, joined)
		assert.Equal(t, e.reason, match.Reason)
		require.Len(t, match.Stretches, len(e.want))
		for i, s := range match.Stretches {
			assert.InDeltaSlice(t, e.want[i][:], []float64{s.Start, s.End, s.StoredStart}, 0.35)
		}
	})
	t.Run("episodes with one intro are not flagged", func(t *testing.T) {
		t.Parallel()
		episodes := remakeAll(t, map[string]string{"first": join("0:v]trim=0:4", "1:v]trim=0:4"), "second": join("0:v]trim=0:4", "1:v]trim=0:4,negate")}, path, otherPath)
		expect(t, fingerprint.Different, "only an intro", extract(t, episodes["first"]), extract(t, episodes["second"]))
	})
}

func TestPrintOfVersion1MatchesAFasterTurnedCopy(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(filepath.Join("testdata", "v1.print"))
	require.NoError(t, err)
	var stored fingerprint.Print
	require.NoError(t, stored.UnmarshalBinary(data))
	match, err := clip(t, spec{Seed: 9, Seconds: 4, Filter: "transpose=clock,setpts=PTS/1.25"}).Compare(t.Context(), &stored)
	require.NoError(t, err)
	assert.Equal(t, fingerprint.Duplicate, match.Verdict, match.Explanation)
}

// The original has a faint glow in its sky. The copy has lost that, and seems to have bars.
func TestNightSkyIsNoBorder(t *testing.T) {
	t.Parallel()
	moon := mediatest.Clip(t, spec{Seed: 2, Seconds: 4, Filter: "scale=48:90,pad=160:90:56:0,drawtext=text=MOON:fontsize=18:fontcolor=white:x=2:y=14"})
	sky := remake(t, "sky.mp4", "-vf drawbox=4:32:52:26:0x070707:fill", moon)
	expect(t, fingerprint.Duplicate, "of the picture match", extract(t, sky), extract(t, remake(t, "mirrored.mp4", "-vf hflip", moon)))
}
