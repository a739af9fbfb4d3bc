package fingerprint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

func TestWatermarksAndLabels(t *testing.T) {
	t.Parallel()
	path := mediatest.Clip(t, spec{Seed: 4, Seconds: 3, Width: 320, Height: 180})
	text := func(words, style string) string { return "-vf drawtext=text=" + words + ":" + style }
	const inRed, inABox = "fontsize=16:fontcolor=red:x=10:y=10", "fontsize=20:fontcolor=white:box=1:boxborderw=4:boxcolor=black:x=10:y=10"
	const title = "fontsize=15:fontcolor=white:x=26:y=15"
	const tinyAtTheRim = "fontsize=12:fontcolor=red:box=1:boxborderw=4:boxcolor=black:x=w-tw-3:y=3"
	made := remakeAll(t, map[string]string{
		"a name that is wider than its corner": text("www.clips.example", "fontsize=20:fontcolor=white:borderw=1:x=w-tw-8:y=8"),
		"a logo that differs only in colour":   "-filter_complex [0:v]split[a][b];[b]crop=48:36:8:8,lutyuv=u=200:v=70[b];[a][b]overlay=8:8[logo] -map [logo]",
		"a name in the middle of an edge":      text("@someone", "fontsize=16:fontcolor=white:borderw=1:x=(w-tw)/2:y=8"),

		"cat": text("cat", inRed), "elephant": text("elephant", inRed),
		"one": text("1", inABox), "seven": text("7", inABox),
		"tiny one": text("1", tinyAtTheRim), "tiny seven": text("7", tinyAtTheRim),
		"part 3": text("Part_3", title), "part 8 in bars": text("Part_8", title) + ",pad=iw:240:0:30",
		"left bars":  "-vf drawbox=8:8:70:26:black:fill,drawbox=14:12:3:18:white:fill,drawbox=50:12:3:18:white:fill",
		"right bars": "-vf drawbox=8:8:70:26:black:fill,drawbox=30:12:3:18:white:fill,drawbox=66:12:3:18:white:fill",
	}, path)

	original := extract(t, path)
	for name, mayBeACaption := range map[string]bool{
		"a name that is wider than its corner": false,
		"a logo that differs only in colour":   false,
		"a name in the middle of an edge":      true,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			marked := extract(t, made[name])
			expect(t, fingerprint.Duplicate, "of the picture match", original, marked)
			alignment, err := marked.Align(t.Context(), original.Print())
			require.NoError(t, err)
			assert.True(t, alignment.Watermarked)
			assert.Equal(t, mayBeACaption, alignment.Captioned, "a caption keeps both files")
		})
	}
	for first, second := range map[string]string{"cat": "elephant", "one": "seven", "tiny one": "tiny seven", "left bars": "right bars", "part 3": "part 8 in bars"} {
		t.Run(first+" and "+second+" are labels", func(t *testing.T) {
			t.Parallel()
			expect(t, fingerprint.Possible, "differ", extract(t, made[first]), extract(t, made[second]))
		})
	}
}
