package quality_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

func TestLabelsAreToldFromWatermarksAndFlaws(t *testing.T) {
	t.Parallel()
	text := func(words, style string) string { return "drawtext=text=" + words + ":x=10:y=10:" + style }
	const small, boxed = "fontsize=10:fontcolor=white", "fontsize=16:fontcolor=white:box=1:boxborderw=4:boxcolor=black"
	const red, bars = "fontsize=14:fontcolor=red", "pad=iw:ih+60:0:30"
	scores := func(score string) string {
		var lines []string
		for n := range 5 {
			lines = append(lines, fmt.Sprintf("drawtext=text=%s:x=10:y=%d:%s:box=1:boxcolor=black", score, 10+30*n, small))
		}
		return strings.Join(lines, ",")
	}
	cases := map[string]struct {
		a, b             string
		differ, bothStay bool
	}{
		"one small digit":                {text("Ep_3", small), text("Ep_8", small), true, true},
		"a digit more":                   {text("Clip_1", red), text("Clip_12", red), true, true},
		"a box that hides the other":     {text("cat", boxed), text("elephant", boxed), true, true},
		"on bars that both have":         {bars + "," + text("Ep_3", small), bars + "," + text("Ep_8", small), true, true},
		"another word in another frame":  {text("cat", boxed), text("elephant", boxed) + "," + bars, true, true},
		"many lines":                     {scores("1"), scores("7"), true, true},
		"a watermark":                    {"null", text("example.org", boxed), false, false},
		"a watermark across from a name": {text("Ep_3", small), text("Ep_3", small) + ",drawtext=text=TV5:x=270:y=10:" + red, false, false},
		"one label, smeared":             {text("Part_3", red), text("Part_3", red) + " -preset veryfast -crf 38", false, true},
		"one label, cropped":             {text("Part_3", boxed), text("Part_3", boxed) + ",crop=310:174", false, true},
	}

	args := []string{"-filter_threads", "1", "-i", mediatest.Clip(t, mediatest.Spec{Seed: 4, Seconds: 3, Width: 320, Height: 180})}
	dir, paths := t.TempDir(), map[string]string{}
	for _, c := range cases {
		for _, options := range []string{c.a, c.b} {
			if paths[options] == "" {
				paths[options] = filepath.Join(dir, fmt.Sprint(len(paths), ".mp4"))
				args = slices.Concat(args, strings.Fields("-preset ultrafast -threads 1 -vf "+options), []string{paths[options]})
			}
		}
	}
	require.NoError(t, mediatest.Tools(t).FFmpeg(t.Context(), media.Job{Args: args}))

	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := compare(t, probe(t, paths[c.a]), probe(t, paths[c.b]))
			require.NotContains(t, got.AHas, "other footage")
			assert.Equal(t, c.differ, got.LabelsDiffer, got)
			assert.Equal(t, c.bothStay, len(got.AHas) > 0 && len(got.BHas) > 0, "whether both files stay: %v", got)
		})
	}
}
