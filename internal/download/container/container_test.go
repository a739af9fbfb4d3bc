package container_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/download/container"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func clip(t *testing.T, ext, args string) []byte {
	data, err := os.ReadFile(mediatest.Clip(t, mediatest.Spec{Sound: true, Ext: ext, Args: strings.Fields(args)}))
	require.NoError(t, err)
	return data
}

func TestInspect(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		ext, args  string
		whole, cut container.Verdict
	}{
		"MP4":            {"mp4", "", container.Whole, container.Cut},
		"faststart MP4":  {"mp4", "-movflags +faststart", container.Whole, container.Cut},
		"fragmented MP4": {"mp4", "-movflags dash+global_sidx+skip_trailer -frag_duration 300000", container.Unknown, container.Cut},
		"QuickTime":      {"mov", "", container.Whole, container.Cut},
		"Matroska":       {"mkv", "", container.Whole, container.Cut},
		"piped Matroska": {"mkv", "-live 1", container.Unknown, container.Ragged},
		"AVI":            {"avi", "", container.Unknown, container.Cut},
		"FLV":            {"flv", "", container.Unknown, container.Cut},
		"Ogg":            {"ogv", "-c:v libtheora -c:a libvorbis", container.Whole, container.Cut},
		"MPEG-TS":        {"ts", "", container.Unknown, container.Ragged},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data := clip(t, tc.ext, tc.args)
			assert.Equal(t, container.Report{Verdict: tc.whole}, container.Inspect(section(data)))

			// A cut goes unseen only where it falls on, or just after, a boundary.
			rng, seen := rand.New(rand.NewPCG(1, 2)), 0
			for range 200 {
				verdict := container.Inspect(section(data[:1000+rng.IntN(len(data)-1000)])).Verdict
				require.NotEqual(t, container.Whole, verdict)
				if verdict == tc.cut {
					seen++
				}
			}
			assert.GreaterOrEqual(t, seen, 195)
		})
	}
}

func TestBytesAppendedToAFileAreNoCut(t *testing.T) {
	t.Parallel()
	for _, ext := range []string{"mp4", "mkv", "avi"} {
		data := clip(t, ext, "")
		for seed := range byte(100) {
			for _, tail := range [][]byte{noise(seed, 1+int(seed)*7), make([]byte, 1+seed)} {
				require.NotEqual(t, container.Cut, container.Inspect(section(slices.Concat(data, tail))).Verdict, "%s, seed %d", ext, seed)
			}
		}
	}
}

func TestFindSegment(t *testing.T) {
	t.Parallel()
	const tag = "ID3\x04\x00\x00\x00\x00\x00\x02xx"
	for format, tc := range map[container.Format]struct{ ext, args, prefix string }{
		container.TS:   {"ts", "", "\x89PNG"},
		container.MP4:  {"mp4", "-movflags dash", "\x89PNG"},
		container.WebM: {"mkv", "-live 1", ""},
		container.AAC:  {"aac", "-vn", tag},
		container.AC3:  {"ac3", "-vn -c:a ac3 -ar 48000", tag},
		container.EAC3: {"eac3", "-vn -c:a eac3 -ar 48000", tag},
		container.MP3:  {"mp3", "-vn -c:a libmp3lame -id3v2_version 0", tag},
	} {
		t.Run(string(format), func(t *testing.T) {
			t.Parallel()
			data := clip(t, tc.ext, tc.args)
			prefixes := [][]byte{nil, []byte(tc.prefix)}
			for seed := range byte(50) {
				if tc.prefix == "\x89PNG" {
					prefixes = append(prefixes, slices.Concat([]byte(tc.prefix), noise(seed, 97*int(seed))))
				}
			}
			for _, prefix := range prefixes {
				s, ok := container.FindSegment(section(slices.Concat(prefix, data)))
				require.True(t, ok)
				assert.Equal(t, []any{format, int64(len(prefix)), int64(len(data))}, []any{s.Format, s.Offset, s.Size})
				assert.NotEqual(t, container.Cut, s.Verdict)
			}
		})
	}
}

func TestNoiseIsNoSegment(t *testing.T) {
	t.Parallel()
	for seed := range byte(200) {
		_, ok := container.FindSegment(section(noise(seed, 20_000)))
		require.False(t, ok, "seed %d", seed)
	}
}

func FuzzContainer(f *testing.F) {
	for _, seed := range []string{
		"\x00\x00\x00\x08ftyp\x00\x00\x00\x10moov\x00\x00\x00\x08trak\x00\x00\x00\x01mdat\xff\xff\xff\xff\xff\xff\xff\xff",
		"\x00\x00\x00\x20moof\x00\x00\x00\x18traf\x00\x00\x00\x10tfdt\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00sidx",
		"\x1a\x45\xdf\xa3\x80\x18\x53\x80\x67\xff\x1f\x43\xb6\x75\x81\x00",
		"RIFF\x04\x00\x00\x00AVI ", "FLV\x01", "OggS\x00", "ID3\x04\x00\x00\x00\x00\x00\x00\xff\xf1\x00\x00\x01\x00\x00\x00\x00\x00",
		"\x47\x41\x00\x10\x00\x00\x01\xe0\x00\x00\x80\xc0" + string(make([]byte, 176)),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		container.Inspect(section(data))
		if s, ok := container.FindSegment(section(data)); ok {
			require.GreaterOrEqual(t, min(s.Offset, s.Size), int64(0))
			require.LessOrEqual(t, s.Offset+s.Size, int64(len(data)))
		}
	})
}
