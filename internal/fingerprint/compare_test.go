package fingerprint_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

type spec = mediatest.Spec

const (
	watermark = "drawbox=x=iw*0.76:y=ih*0.05:w=iw*0.2:h=ih*0.14:color=white:t=fill"
	// frozen shows the first frame throughout.
	frozen = "split[a][b];[b]trim=end_frame=1[b];[a][b]overlay"
	black  = "drawbox=color=black:t=fill"
)

func extract(t *testing.T, path string) *fingerprint.Sample {
	t.Helper()
	tools := mediatest.Tools(t)
	info, err := tools.Probe(t.Context(), path)
	require.NoError(t, err)
	sample, err := fingerprint.Extract(t.Context(), tools, path, info)
	require.NoError(t, err)
	return sample
}

func clip(t *testing.T, s spec) *fingerprint.Sample {
	t.Helper()
	return extract(t, mediatest.Clip(t, s))
}

// remake runs ffmpeg on the files, with options that are split at spaces.
func remake(t *testing.T, name, options string, paths ...string) string {
	t.Helper()
	var args []string
	for _, path := range paths {
		args = append(args, "-i", path)
	}
	return mediatest.FFmpeg(t, name, append(args, strings.Fields("-preset ultrafast -threads 1 "+options)...)...)
}

// arrive compares a new video with one that has been through storage.
func arrive(t *testing.T, stored, fresh *fingerprint.Sample) fingerprint.Match {
	t.Helper()
	data, err := stored.Print().MarshalBinary()
	require.NoError(t, err)
	var loaded fingerprint.Print
	require.NoError(t, loaded.UnmarshalBinary(data))
	match, err := fresh.Compare(t.Context(), &loaded)
	require.NoError(t, err)
	return match
}

// expect checks the verdict in both orders of arrival, and returns that on b.
func expect(t *testing.T, want fingerprint.Verdict, why string, a, b *fingerprint.Sample) fingerprint.Match {
	t.Helper()
	forward, backward := arrive(t, a, b), arrive(t, b, a)
	for _, match := range []fingerprint.Match{forward, backward} {
		assert.Equal(t, want, match.Verdict, match.Explanation)
		assert.Contains(t, match.Explanation, why)
	}
	return forward
}

func TestEditedCopiesAreDuplicates(t *testing.T) {
	t.Parallel()
	original := clip(t, spec{Seed: 1, Seconds: 5, Sound: true})
	for name, c := range map[string]struct {
		edit   spec
		offset float64
	}{
		"rough, small and at another rate": {edit: spec{Width: 96, Height: 54, FPS: 7, Sound: true, Args: []string{"-crf", "33", "-b:a", "16k"}}},
		"silent, mirrored and brighter":    {edit: spec{Filter: "hflip,eq=brightness=0.08:contrast=1.15"}},
		"pillarboxed":                      {edit: spec{Filter: "pad=240:90:40:0"}},
		"cropped":                          {edit: spec{Filter: "crop=140:78"}},
		"cropped off centre":               {edit: spec{Filter: "crop=144:80:0:0"}},
		"trimmed, watermarked, letterboxed": {
			edit: spec{From: 1, Sound: true, Ext: "ts", Filter: watermark + ",pad=160:120:0:14"}, offset: 1,
		},
		"after an intro": {edit: spec{Filter: "tpad=start_duration=3:color=navy"}, offset: -3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.edit.Seed, c.edit.Seconds = 1, 5-c.edit.From
			match := expect(t, fingerprint.Duplicate, "of the picture match", original, clip(t, c.edit))
			assert.InDelta(t, c.offset, match.Offset, 0.2)
			assert.Equal(t, strings.Contains(c.edit.Filter, "hflip"), match.Mirrored)
			assert.Greater(t, match.Score, 0.95)
		})
	}
}

func TestLookalikesAreNotMerged(t *testing.T) {
	t.Parallel()
	path := mediatest.Clip(t, spec{Seed: 1, Seconds: 6, Sound: true})
	otherPath := mediatest.Clip(t, spec{Seed: 2, Seconds: 6, Sound: true})
	original := extract(t, path)
	for name, c := range map[string]struct {
		options string
		want    fingerprint.Verdict
		why     string
	}{
		"unrelated":                {"-map 1 -c copy", fingerprint.Different, ""},
		"same sound, other sights": {"-map 1:v -map 0:a -c copy", fingerprint.Different, ""},
		"dubbed":                   {"-map 0:v -map 1:a -c copy", fingerprint.Possible, "the sound differs"},
		"recoloured":               {"-an -vf hue=h=60", fingerprint.Possible, "colours differ"},
		"with a title":             {"-an -vf drawbox=60:40:40:8:white:fill", fingerprint.Possible, "lasting detail"},
		"a short clip":             {"-ss 2 -t 3", fingerprint.Possible, "out of 6.0 s"},
		"shared intro and outro":   {"-an -filter_complex overlay=enable='between(t,2.5,3.5)'", fingerprint.Possible, "some moments differ"},
		"another ending":           {"-an -filter_complex overlay=enable='gt(t,5)'", fingerprint.Possible, "start or end differently"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expect(t, c.want, c.why, original, extract(t, remake(t, "other.mp4", c.options, path, otherPath)))
		})
	}
}

func TestFixedCameraAtAnotherTimeIsDifferent(t *testing.T) {
	t.Parallel()
	visitor := func(x string) *fingerprint.Sample {
		return clip(t, spec{Seed: 3, Seconds: 4, Filter: frozen + "[room];color=white:s=8x14[v];[room][v]overlay=shortest=1:y=34:x=" + x})
	}
	expect(t, fingerprint.Different, "", visitor("20+25*t"), visitor("70+40*sin(5*t)"))
}

func TestLivelyIntroDoesNotVouchForAStillScene(t *testing.T) {
	t.Parallel()
	const graph = "split[a][b];[b]trim=end_frame=1,vflip,negate[b];[a][b]overlay=enable='gt(t,3)'"
	expect(t, fingerprint.Possible, "too little moves",
		clip(t, spec{Seed: 3, Seconds: 7, Filter: graph}), clip(t, spec{Seed: 3, Seconds: 7, Filter: graph, Args: []string{"-crf", "28"}}))
}

func TestLabelsInACornerAreNoWatermarks(t *testing.T) {
	t.Parallel()
	labelled := func(strokes string) *fingerprint.Sample {
		return clip(t, spec{Seed: 4, Seconds: 3, Width: 320, Height: 180, Filter: "drawbox=8:8:70:26:black:fill," + strokes})
	}
	expect(t, fingerprint.Possible, "lasting detail",
		labelled("drawbox=14:12:3:18:white:fill,drawbox=50:12:3:18:white:fill"), labelled("drawbox=30:12:3:18:white:fill,drawbox=66:12:3:18:white:fill"))
}

func TestOnlySoundCanMergeAStill(t *testing.T) {
	t.Parallel()
	otherSound := mediatest.Clip(t, spec{Seed: 6, Seconds: 5, Sound: true})
	for name, filter := range map[string]string{"still": frozen, "black": black} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := mediatest.Clip(t, spec{Seed: 5, Seconds: 5, Sound: true, Filter: filter})
			still := extract(t, path)
			again := extract(t, remake(t, "again.mkv", "-ss 0.73 -s 128x72 -af volume=0.5 -c:a aac -b:a 24k", path))
			assert.InDelta(t, 0.73, expect(t, fingerprint.Duplicate, "so does the sound", still, again).Offset, 0.2)
			expect(t, fingerprint.Different, "sound", still, extract(t, remake(t, "other.mp4", "-map 0:v -map 1:a -c copy", path, otherSound)))
			silent := extract(t, remake(t, "silent.mp4", "-an -c copy", path))
			assert.NotEqual(t, fingerprint.Duplicate, arrive(t, still, silent).Verdict)
		})
	}
}

func TestOneFrameUnderARecordingLastsAsLongAsIt(t *testing.T) {
	t.Parallel()
	path := mediatest.Clip(t, spec{Seed: 5, Seconds: 5, Sound: true, Filter: "trim=end_frame=1"})
	looped := clip(t, spec{Seed: 5, Seconds: 5, Sound: true, Filter: frozen})
	expect(t, fingerprint.Duplicate, "so does the sound", extract(t, path), looped)
}

func TestSteadyToneConfirmsNothingButAnotherDenies(t *testing.T) {
	t.Parallel()
	path := mediatest.Clip(t, spec{Seed: 5, Seconds: 4, Filter: frozen})
	humming := func(hz string) *fingerprint.Sample {
		return extract(t, remake(t, "tone.mp4", "-filter_complex sine=d=4:f="+hz+" -c:v copy", path))
	}
	tone := humming("440")
	expect(t, fingerprint.Possible, "no sound confirms", tone, tone)
	expect(t, fingerprint.Different, "the sound differs", tone, humming("466"))
}

func TestVeryShortVideoNeedsSound(t *testing.T) {
	t.Parallel()
	loud := clip(t, spec{Seed: 7, Seconds: 2, Sound: true})
	expect(t, fingerprint.Possible, "too short", loud, clip(t, spec{Seed: 7, Seconds: 2, Width: 128, Height: 72}))
	expect(t, fingerprint.Duplicate, "so does the sound", loud, clip(t, spec{Seed: 7, Seconds: 2, Width: 128, Height: 72, Sound: true}))
}

func TestLongVideos(t *testing.T) {
	t.Parallel()
	path := mediatest.Clip(t, spec{Seed: 8, Seconds: 180, FPS: 5, Width: 96, Height: 54})
	film := extract(t, path)
	data, err := film.Print().MarshalBinary()
	require.NoError(t, err)
	assert.Less(t, len(data), 250_000)

	for name, c := range map[string]struct {
		file, options string
		want          fingerprint.Verdict
		offset        float64
	}{
		"trimmed, with other keyframes": {"copy.ts", "-ss 31 -c:v libx264 -g 23 -bf 2", fingerprint.Duplicate, 31},
		"with a single keyframe":        {"copy.mp4", "-g 9999", fingerprint.Duplicate, 0},
		"a scene of 10 s replaced":      {"other.mp4", "-g 27 -vf vflip=enable='between(t,61,71)'", fingerprint.Possible, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			match := arrive(t, film, extract(t, remake(t, c.file, c.options, path)))
			assert.Equal(t, c.want, match.Verdict, match.Explanation)
			assert.InDelta(t, c.offset, match.Offset, 0.25)
		})
	}
	t.Run("a clip, in either order", func(t *testing.T) {
		t.Parallel()
		match := expect(t, fingerprint.Possible, "out of 3.0 min", film, extract(t, remake(t, "clip.mp4", "-ss 61 -t 12", path)))
		assert.InDelta(t, 61, match.Offset, 0.25)
		assert.InDelta(t, 12.0/180, match.Overlap, 0.01)
	})
}

func TestLongVideoInWhichNoFrameResemblesTheNext(t *testing.T) {
	t.Parallel()
	path := mediatest.Clip(t, spec{Seed: 11, Seconds: 95, FPS: 12, Width: 64, Height: 36, Filter: "scroll=h=0.137:v=0.291"})
	match := arrive(t, extract(t, path), extract(t, remake(t, "copy.mp4", "-g 31", path)))
	assert.Equal(t, fingerprint.Duplicate, match.Verdict, match.Explanation)
}

func TestOddFilesAreSampled(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]spec{
		"one frame":     {Seconds: 0.1},
		"odd size":      {Width: 321, Height: 241, Args: []string{"-pix_fmt", "yuv444p"}},
		"two pixels":    {Width: 2, Height: 2},
		"no timestamps": {Ext: "h264"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sample := clip(t, s)
			assert.NotEqual(t, fingerprint.Duplicate, arrive(t, sample, sample).Verdict, "too short to merge, even with itself")
		})
	}
}

func TestUndecodableFileIsAFaultAndCancellingIsNot(t *testing.T) {
	t.Parallel()
	tools, path := mediatest.Tools(t), mediatest.Clip(t, spec{Sound: true})
	info, err := tools.Probe(t.Context(), path)
	require.NoError(t, err)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = fingerprint.Extract(cancelled, tools, path, info)
	require.ErrorIs(t, err, context.Canceled)

	junk := filepath.Join(t.TempDir(), "junk.mp4")
	require.NoError(t, os.WriteFile(junk, []byte(strings.Repeat("junk", 1000)), 0o600))
	_, err = fingerprint.Extract(t.Context(), tools, junk, info)
	assert.True(t, fault.Is(err, fault.MediaError), err)
}

// testdata/v1.print was written by version 1 for spec{Seed: 9, Seconds: 4, Sound: true}.
// Libraries hold such prints for years, so it must never be made again.
func TestPrintOfVersion1StillMatches(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(filepath.Join("testdata", "v1.print"))
	require.NoError(t, err)
	var stored fingerprint.Print
	require.NoError(t, stored.UnmarshalBinary(data))

	trimmed := clip(t, spec{Seed: 9, From: 0.5, Seconds: 3.5, Width: 128, Height: 72, Sound: true})
	match, err := trimmed.Compare(t.Context(), &stored)
	require.NoError(t, err)
	assert.Equal(t, fingerprint.Duplicate, match.Verdict)
	assert.Contains(t, match.Explanation, "so does the sound")
	assert.InDelta(t, 0.5, match.Offset, 0.1)
	probes := trimmed.Probes()
	assert.True(t, slices.ContainsFunc(stored.Keys(), func(key fingerprint.Hash) bool { return slices.Contains(probes, key) }), "the index would find it")

	match, err = clip(t, spec{Seed: 10, Seconds: 4, Sound: true}).Compare(t.Context(), &stored)
	require.NoError(t, err)
	assert.Equal(t, fingerprint.Different, match.Verdict)
}
