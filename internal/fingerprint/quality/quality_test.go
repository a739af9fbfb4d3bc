package quality_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/fingerprint/quality"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

func probe(t *testing.T, path string) quality.File {
	t.Helper()
	info, err := mediatest.Tools(t).Probe(t.Context(), path)
	require.NoError(t, err)
	return quality.File{Path: path, Info: info}
}

// sampled is for a file that is compared more than once.
func sampled(t *testing.T, path string) quality.File {
	t.Helper()
	f := probe(t, path)
	var err error
	f.Sample, err = fingerprint.Extract(t.Context(), mediatest.Tools(t), path, f.Info)
	require.NoError(t, err)
	f.Print = f.Sample.Print()
	return f
}

func compare(t *testing.T, a, b quality.File) quality.Comparison {
	t.Helper()
	got, err := quality.Compare(t.Context(), mediatest.Tools(t), a, b)
	require.NoError(t, err)
	return got
}

// edit is a copy of an original, and what should be said of the two.
type edit struct {
	// file names the copy, and options are ffmpeg's for it, split at spaces.
	file, options string
	// originalHas and copyHas are the weightiest phrase of each, or empty for none.
	originalHas, copyHas string
	copyPlays            bool
}

// checkEdits makes all copies in one run of ffmpeg, whose first input is the original.
func checkEdits(t *testing.T, inputs []string, edits []edit) {
	t.Helper()
	original, dir := sampled(t, inputs[0]), t.TempDir()
	var args []string
	for _, input := range inputs {
		args = append(args, "-i", input)
	}
	for _, e := range edits {
		args = slices.Concat(args, strings.Fields("-preset ultrafast -threads 1 "+e.options), []string{filepath.Join(dir, e.file)})
	}
	require.NoError(t, mediatest.Tools(t).FFmpeg(t.Context(), media.Job{Args: args}))

	first := func(phrases []string) string { return append(phrases, "")[0] }
	for _, e := range edits {
		t.Run(e.file, func(t *testing.T) {
			t.Parallel()
			got := compare(t, original, probe(t, filepath.Join(dir, e.file)))
			assert.Equal(t, e.originalHas, first(got.AHas), got)
			assert.Equal(t, e.copyHas, first(got.BHas), got)
			assert.Equal(t, e.originalHas != "" && !e.copyPlays, got.PreferA, got)
		})
	}
}

func TestLengthSoundAndTracks(t *testing.T) {
	t.Parallel()
	subtitles := filepath.Join(t.TempDir(), "a.srt")
	require.NoError(t, os.WriteFile(subtitles, []byte("1\n00:00:01,000 --> 00:00:02,000\nSalut\n"), 0o600))
	checkEdits(t, []string{
		mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 6, Sound: true}),
		mediatest.Clip(t, mediatest.Spec{Seed: 2, Seconds: 6, Sound: true}),
		subtitles,
	}, []edit{
		{file: "remux-with-mono-as-stereo.ts", options: "-map 0 -c:v copy -ac 2 -c:a aac"},
		{file: "silent-track.mkv", options: "-map 0 -c:v copy -af volume=0 -c:a aac", originalHas: "sound"},
		{file: "cut.mkv", options: "-map 0 -c copy -t 4.6", originalHas: "1.4 s more footage"},
		{file: "subtitles.mkv", options: "-map 0 -map 2 -c copy -metadata:s:s language=fre", copyHas: "French subtitles"},
		{file: "german-first.mkv", options: "-map 0:v -map 1:a -map 0:a -c copy -metadata:s:a:0 language=ger", copyHas: "German audio"},
		{file: "dub.mkv", options: "-map 0:v -map 1:a -c copy -t 5", originalHas: "1.0 s more footage", copyHas: "other sound"},
	})
}

func TestSoundQuality(t *testing.T) {
	t.Parallel()
	original := mediatest.FFmpeg(t, "stereo.mkv", "-i", mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 4, Sound: true}), "-filter_complex",
		"[0:a]aresample=44100,asplit[left][melody];anoisesrc=a=0.003:r=44100:d=4:seed=1[hiss];[melody][hiss]amix=normalize=0,adelay=1[right];[left][right]join",
		"-c:v", "copy", "-c:a", "flac")
	checkEdits(t, []string{original}, []edit{
		{file: "mono.mkv", options: "-c:v copy -ac 1 -c:a flac", originalHas: "stereo sound"},
		{file: "muffled.mkv", options: "-c:v copy -ar 11025 -c:a flac", originalHas: "clearer sound"},
	})
}

func TestPicture(t *testing.T) {
	t.Parallel()
	original := mediatest.FFmpeg(t, "a.mp4", strings.Fields("-f lavfi -i mandelbrot=s=240x180:r=20:maxiter=60:start_scale=2:end_pts=150 -t 3 -pix_fmt yuv420p -preset veryfast -crf 18 -threads 1")...)
	const mark = "drawbox=x=170:y=10:w=60:h=18:color=white:t=3"
	const overBlur = "split[a][b];[a]scale=240:426,setsar=1,gblur=16:steps=3[a];[a][b]overlay=0:122"
	checkEdits(t, []string{original}, []edit{
		{file: "rough.mp4", options: "-preset veryfast -crf 38", originalHas: "more picture detail"},
		{file: "poor-then-enlarged.mp4", options: "-vf scale=100:76,scale=480:360 -crf 10", originalHas: "more picture detail"},
		{file: "enlarged.mp4", options: "-vf scale=480:360 -crf 16", originalHas: "more picture detail"},
		{file: "cropped.mp4", options: "-vf crop=216:162 -qp 0", originalHas: "more of the picture"},
		{file: "letterbox.mp4", options: "-vf pad=240:244:0:32 -qp 0", originalHas: "no bars"},
		{file: "watermark.mp4", options: "-vf " + mark + " -qp 0", originalHas: "no watermark"},
		{file: "grey.mp4", options: "-vf hue=s=0 -qp 0", originalHas: "colour"},
		{file: "half-the-frames.mp4", options: "-vf fps=10 -qp 0", originalHas: "more frames a second"},
		{file: "doubled-frames.mp4", options: "-vf fps=40 -qp 0", originalHas: "no repeated frames"},
		{file: "turned.mp4", options: "-vf transpose=clock -crf 25", originalHas: "a cleaner picture"},
		{file: "faster.mp4", options: "-vf setpts=PTS/1.3 -crf 25", originalHas: "more frames a second"},
		{file: "slower.mp4", options: "-vf setpts=PTS/0.8 -crf 25", originalHas: "a cleaner picture"},
		{file: "over-a-blur.mp4", options: "-vf " + overBlur + " -preset veryfast -crf 23", originalHas: "no border"},
		// The blocks of a rough encoding cannot be told from small lettering, so this file stays too.
		{file: "over-a-blocky-blur.mp4", options: "-vf " + overBlur + " -crf 36", originalHas: "more picture detail", copyHas: "a border around the picture"},
		{file: "intro.mp4", options: "-vf tpad=start_duration=1:color=navy -crf 25", originalHas: "a cleaner picture", copyHas: "1.0 s of intro or ending"},
	})
}

// Sepia burns out in the highlights, so its tint does not simply follow the brightness.
func TestSepiaCopyDoesNotReplaceABlackAndWhiteFilm(t *testing.T) {
	t.Parallel()
	film := mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 3, Filter: "hue=s=0,eq=contrast=1.5"})
	sepia := mediatest.FFmpeg(t, "sepia.mp4", "-i", film, "-vf", "colorchannelmixer=.393:.769:.189:0:.349:.686:.168:0:.272:.534:.131,format=yuv420p", "-preset", "ultrafast", "-threads", "1")
	assert.Contains(t, compare(t, probe(t, film), probe(t, sepia)).AHas, "no brown tint")
}

func TestColouredLogoDoesNotMakeAColourFilm(t *testing.T) {
	t.Parallel()
	checkEdits(t, []string{mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 3, Filter: "hue=s=0"})}, []edit{
		{file: "logo.mp4", options: "-vf drawbox=124:4:30:12:yellow:fill -qp 0", originalHas: "no watermark"},
	})
}

// Both copies are shown at the original's shape. Only their stored pixels say what they hold.
func TestAnamorphicFileCountsByItsStoredPixels(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	fine, square := filepath.Join(dir, "fine.mp4"), filepath.Join(dir, "square.mp4")
	const encode = " -t 3 -pix_fmt yuv420p -preset ultrafast -crf 12 -threads 1"
	args := strings.Fields("-f lavfi -i mandelbrot=s=320x120:r=10:maxiter=60:start_scale=2:end_pts=75")
	args = slices.Concat(args, strings.Fields("-vf setsar=1/2"+encode), []string{fine}, strings.Fields("-vf scale=160:120,setsar=1"+encode), []string{square})
	coarse := mediatest.FFmpeg(t, "coarse.mp4", slices.Concat(args, strings.Fields("-vf scale=80:120,setsar=2"+encode))...)

	detail, squareFile := []string{"more picture detail"}, sampled(t, square)
	assert.Equal(t, quality.Comparison{BHas: detail}, compare(t, squareFile, probe(t, fine)))
	assert.Equal(t, quality.Comparison{AHas: detail, PreferA: true}, compare(t, squareFile, probe(t, coarse)))
}

func TestAnswerDoesNotDependOnTheOrder(t *testing.T) {
	t.Parallel()
	early := sampled(t, mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 6}))
	for name, c := range map[string]struct {
		other mediatest.Spec
		want  quality.Comparison
	}{
		"a later cut": {
			mediatest.Spec{Seed: 1, From: 2, Seconds: 5},
			quality.Comparison{AHas: []string{"2.0 s of other footage"}, BHas: []string{"1.0 s of other footage"}, PreferA: true},
		},
		"a larger copy": {
			mediatest.Spec{Seed: 1, Seconds: 6, Width: 320, Height: 180},
			quality.Comparison{BHas: []string{"more picture detail"}},
		},
		"another video": {
			mediatest.Spec{Seed: 2, Seconds: 6, Sound: true},
			quality.Comparison{AHas: []string{"other footage"}, BHas: []string{"sound", "other footage"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			other := sampled(t, mediatest.Clip(t, c.other))
			assert.Equal(t, c.want, compare(t, early, other))
			assert.Equal(t, quality.Comparison{AHas: c.want.BHas, BHas: c.want.AHas, PreferA: !c.want.PreferA}, compare(t, other, early))
		})
	}
}

// Keyframes 14 s apart leave the print of the original blind to the scene.
func TestSceneBetweenTheKeyframesOfALongVideoIsKept(t *testing.T) {
	t.Parallel()
	path := mediatest.Clip(t, mediatest.Spec{Seed: 3, Seconds: 100, FPS: 5, Width: 96, Height: 54, Args: []string{"-g", "70"}})
	original := probe(t, path)
	original.Print = sampled(t, path).Print
	other := sampled(t, mediatest.FFmpeg(t, "other.mp4", "-i", path, "-vf", "vflip=enable='between(t,2,12)'", "-preset", "ultrafast", "-g", "20", "-threads", "1"))
	match, err := other.Sample.Compare(t.Context(), original.Print)
	require.NoError(t, err)
	require.Equal(t, fingerprint.Duplicate, match.Verdict, match.Explanation)

	got := compare(t, original, other)
	assert.Contains(t, got.AHas, "moments that differ")
	assert.Contains(t, got.BHas, "moments that differ")
}

// Its clipped edges are steeper than the original's, as those of a cleaner picture would be.
func TestBurntOutCopyDoesNotReplaceItsOriginal(t *testing.T) {
	t.Parallel()
	original := mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 3, Width: 240, Height: 136, Filter: "drawtext=text=HARBOUR:fontsize=44:fontcolor=white:borderw=3:x=10:y=40"})
	burnt := mediatest.FFmpeg(t, "burnt.mp4", "-i", original, "-vf", "eq=brightness=0.08:contrast=1.2", "-preset", "ultrafast", "-threads", "1")
	got := compare(t, probe(t, original), probe(t, burnt))
	assert.Contains(t, got.AHas, "softer highlights")
	assert.True(t, got.PreferA, got)
}
