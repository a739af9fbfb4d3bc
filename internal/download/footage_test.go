package download

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

// site is a static server's files, by path.
type site map[string][]byte

func (s site) serve(w http.ResponseWriter, r *http.Request, _ int) {
	data, ok := s[r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	serve(w, r, data)
}

// with returns a copy of s with one more file, or one replaced.
func (s site) with(path string, content ...string) site {
	s = maps.Clone(s)
	s[path] = []byte(strings.Join(content, "\n"))
	return s
}

// under returns a copy of s with other's files in the folder dir.
func (s site) under(dir string, other site) site {
	s = maps.Clone(s)
	for path, data := range other {
		s[dir+path] = data
	}
	return s
}

// footage is a clip with a key frame every two seconds, to be packaged.
type footage struct {
	path   string
	frames []string
}

func newFootage(t *testing.T, spec mediatest.Spec) footage {
	path := mediatest.Clip(t, spec)
	return footage{path: path, frames: frames(t, path)}
}

// pack runs one of ffmpeg's muxers, whose files are named relative to "DIR".
func (f footage) pack(t *testing.T, args string) site {
	dir := t.TempDir()
	job := media.Job{Args: slices.Concat(media.Input(f.path), []string{"-c", "copy"}, strings.Fields(strings.ReplaceAll(args, "DIR", dir)))}
	require.NoError(t, mediatest.Tools(t).FFmpeg(t.Context(), job))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	s := site{}
	for _, entry := range entries {
		s["/"+entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
	}
	return s
}

// hls packs f as /v.m3u8 with the segments /v0.ts, /v1.ts and so on.
func (f footage) hls(t *testing.T, options string) site {
	return f.pack(t, "-f hls -hls_time 2 -hls_playlist_type vod "+options+" DIR/v.m3u8")
}

// frames decodes a video and returns each frame's checksum.
func frames(t *testing.T, path string) []string {
	var out bytes.Buffer
	args := append(media.Input(path, "-xerror", "-threads", "1"), "-an", "-vsync", "passthrough", "-autoscale", "0", "-f", "framecrc", "pipe:1")
	require.NoError(t, mediatest.Tools(t).FFmpeg(t.Context(), media.Job{Args: args, Stdout: &out}))
	var sums []string
	for line := range strings.Lines(out.String()) {
		if fields := strings.Split(line, ","); line[0] != '#' {
			sums = append(sums, strings.TrimSpace(fields[5]))
		}
	}
	return sums
}

// plays requires that path gives a faststart MP4 of these frames, at ten a
// second, with sound throughout.
func (g *rig) plays(path string, want ...[]string) File {
	t := g.t
	t.Helper()
	file, err := g.fetch(path)
	require.NoError(t, err)
	all := slices.Concat(want...)
	require.Equal(t, all, frames(t, file.Path))

	c := &clip{path: file.Path, format: "mov"}
	require.NoError(t, (&assembly{media: g.media}).probe(t.Context(), c))
	require.NotNil(t, c.sound)
	assert.InDelta(t, float64(len(all))/10, c.picture.Duration, 0.15)
	assert.InDelta(t, float64(len(all))/10, c.sound.Duration, 0.25)
	data, err := os.ReadFile(file.Path)
	require.NoError(t, err)
	assert.Less(t, bytes.Index(data, []byte("moov")), bytes.Index(data, []byte("mdat")))
	return file
}

// playlist spells out a finished playlist. A line that is no tag becomes a
// segment of two seconds.
func playlist(lines ...string) string {
	var b strings.Builder
	b.WriteString("#EXTM3U\n#EXT-X-TARGETDURATION:2\n")
	for _, line := range lines {
		if !strings.HasPrefix(line, "#") {
			b.WriteString("#EXTINF:2.000,\n")
		}
		fmt.Fprintln(&b, line)
	}
	return b.String() + "#EXT-X-ENDLIST\n"
}

func encrypt(data []byte, key string, sequence byte) string {
	block, _ := aes.NewCipher([]byte(key))
	pad := aes.BlockSize - len(data)%aes.BlockSize
	out := slices.Concat(data, bytes.Repeat([]byte{byte(pad)}, pad))
	cipher.NewCBCEncrypter(block, append(make([]byte, 15), sequence)).CryptBlocks(out, out)
	return string(out)
}
