package media_test

import (
	"image"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

func TestCoverIsJudgedByContent(t *testing.T) {
	t.Parallel()
	clip := mediatest.Clip(t, mediatest.Spec{Seconds: 0.2})
	info, frame := probe(t, clip), image.Pt(160, 90)
	cover := func(name, source string) []byte {
		return read(t, ffmpeg(t, name, "-f lavfi -i "+source+" -frames:v 1"))
	}
	photo := cover("a.jpg", "testsrc=s=200x100")

	for name, c := range map[string]struct {
		cover []byte
		want  image.Point
	}{
		"JPEG":           {photo, image.Pt(200, 100)},
		"plain red PNG":  {cover("a.png", "color=red:s=200x100"), image.Pt(200, 100)},
		"WebP":           {cover("a.webp", "testsrc=s=200x100"), image.Pt(200, 100)},
		"large":          {cover("a.jpg", "testsrc=s=2560x640"), image.Pt(1280, 320)},
		"web page":       {[]byte("<html>Not found</html>"), frame},
		"cut short":      {photo[:len(photo)/2], frame},
		"tracking pixel": {cover("a.gif", "color=red:s=2x2"), frame},
		"black":          {cover("a.png", "color=black:s=200x100"), frame},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			assets, err := mediatest.Tools(t).Generate(t.Context(), clip, info, dir, media.Options{Cover: c.cover})
			require.NoError(t, err)
			assert.Equal(t, c.want, picture(t, assets.Thumbnail).Bounds().Size())
			left, err := os.ReadDir(dir)
			require.NoError(t, err)
			assert.Len(t, left, 3)
		})
	}
}
