package playback

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	clipSeconds = 12
	clipFPS     = 25
)

// counting makes a clip whose every frame is as bright as its number says, so
// that a frame tells its own time after any encoding.
func counting(t *testing.T, name, options string) string {
	sources := fmt.Sprintf("-f lavfi -i color=s=64x48:r=%d:d=%d,geq=lum=30+mod(N*7\\,200):cb=128:cr=128 -f lavfi -i sine=d=%[2]d:r=16000", clipFPS, clipSeconds)
	return mediatest.FFmpeg(t, name, strings.Fields(sources+" -threads 1 -g 60 -sc_threshold 0 "+options)...)
}

func fileAt(t *testing.T, path string) File {
	tools := mediatest.Tools(t)
	info, err := tools.Probe(t.Context(), path)
	require.NoError(t, err)
	f := File{SHA256: path, Info: info, Contents: *info.Contents, Source: func(context.Context) (io.ReadSeekCloser, error) { return os.Open(path) }}
	if f.NeedsKeyframes() {
		f.Keyframes, err = tools.Keyframes(t.Context(), media.Local(path), info)
		require.NoError(t, err)
	}
	return f
}

func newStreamer(t *testing.T, jobs int, cacheBytes int64) *Streamer {
	s := NewStreamer(Config{Media: mediatest.Tools(t), Dir: t.TempDir(), CacheBytes: cacheBytes, Jobs: jobs})
	t.Cleanup(s.Close)
	return s
}

func planOf(t *testing.T, f File, choice Choice) *Plan {
	plan, err := NewPlan(f, choice)
	require.NoError(t, err)
	return plan
}

func read(t *testing.T, s *Streamer, plan *Plan, index int) []byte {
	segment, err := s.Segment(t.Context(), plan, index)
	require.NoError(t, err, "segment %d", index)
	defer segment.Close()
	data, err := io.ReadAll(segment)
	require.NoError(t, err)
	return data
}

// seekAbout gets the second half of the segments before the first, so that they come from two jobs.
func seekAbout(t *testing.T, plan *Plan) string {
	s := newStreamer(t, 1, 1<<20)
	segments := make([][]byte, len(plan.starts))
	for i := range segments {
		index := (i + len(segments)/2) % len(segments)
		segments[index] = read(t, s, plan, index)
	}
	path := filepath.Join(t.TempDir(), "joined.ts")
	require.NoError(t, os.WriteFile(path, slices.Concat(segments...), 0o600))
	return path
}

// decoded is what a player would get from a stream.
type decoded struct {
	// times and levels have each frame's time and brightness.
	times, levels []float64
	// soundEnd is when the sound ends, and worstSeam its longest gap or overlap.
	soundStart, soundEnd, worstSeam float64
}

func decode(t *testing.T, path string) (d decoded) {
	var out bytes.Buffer
	args := slices.Concat([]string{"-xerror", "-copyts"}, media.Input(path, "-threads", "1"), strings.Fields(
		"-map 0:v -vf scale=1:1,format=yuv444p,extractplanes=y -fps_mode passthrough -enc_time_base:v 1/90000 -map 0:a? -c:a copy -f framecrc pipe:1"))
	require.NoError(t, mediatest.Tools(t).FFmpeg(t.Context(), media.Job{Args: args, Stdout: &out}))
	for line := range strings.Lines(out.String()) {
		var fields []float64
		for field := range strings.SplitSeq(line, ",") {
			n, _ := strconv.ParseInt(strings.TrimSpace(field), 0, 64)
			fields = append(fields, float64(n))
		}
		if line[0] == '#' {
			continue
		}
		at := fields[2]/clockRate - media.StreamLead
		if fields[0] == 0 { // the checksum of one byte has that byte in its lower half
			d.times, d.levels = append(d.times, at), append(d.levels, float64(int(fields[5])&0xffff))
			continue
		}
		if d.soundEnd == 0 {
			d.soundStart = at
		} else {
			d.worstSeam = max(d.worstSeam, at-d.soundEnd, d.soundEnd-at)
		}
		d.soundEnd = at + fields[3]/clockRate
	}
	return d
}

// requireWhole requires every frame at its time, and unbroken sound.
func requireWhole(t *testing.T, plan *Plan) {
	t.Helper()
	d, info := decode(t, seekAbout(t, plan)), plan.file.Info
	require.InDelta(t, info.Duration*clipFPS, len(d.times), 3)
	for i, at := range d.times[:len(d.times)-3] {
		require.InDelta(t, 1.0/clipFPS, d.times[i+1]-at, 0.002, "frame %d", i)
		// A steady rate may move a frame by up to its own length, and AVI's decoders are a frame late.
		frame := int((at-info.VideoStart)*clipFPS + 0.5)
		fits := slices.ContainsFunc([]int{frame - 2, frame - 1, frame, frame + 1}, func(n int) bool {
			want := float64(30 + min(max(0, n), clipSeconds*clipFPS-1)*7%200)
			return want-3 <= d.levels[i] && d.levels[i] <= want+3
		})
		require.True(t, fits, "at %.2f s it shows %v, and not frame %d", at, d.levels[i], frame)
	}
	assert.InDelta(t, 0, d.soundStart, 0.15)
	assert.InDelta(t, info.Duration, d.soundEnd, 0.15)
	assert.Less(t, d.worstSeam, 0.03)
}

func TestEveryKindOfFileStreamsWholeAcrossASeek(t *testing.T) {
	t.Parallel()
	const h264 = "-c:v libx264 -preset veryfast "
	for name, c := range map[string]struct {
		options              string
		copyVideo, copyAudio bool
	}{
		"h264.ts":         {h264 + "-c:a aac -output_ts_offset 500", true, true},
		"h264.mkv":        {h264 + "-c:a aac", true, true},
		"ac3.mp4":         {h264 + "-c:a ac3 -ar 32000", true, false},
		"short sound.mkv": {h264 + "-c:a aac -af atrim=end=3", true, false},
		"ten bits.mp4":    {h264 + "-pix_fmt yuv420p10le -c:a aac", false, false},
		"hevc.mov":        {"-c:v libx265 -preset ultrafast -x265-params pools=none:log-level=none -c:a aac", false, false},
		"xvid.avi":        {"-c:v mpeg4 -q:v 2 -bf 1 -vtag XVID -c:a libmp3lame", false, false},
		"mpeg2.mpg":       {"-c:v mpeg2video -q:v 2 -c:a mp2 -ar 32000", false, false},
		"long sound.flv":  {"-c:v flv -q:v 2 -c:a aac -af apad=pad_dur=13", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := fileAt(t, counting(t, name, c.options))
			plan := planOf(t, f, Choice{})
			assert.False(t, f.PlaysAnywhere())
			assert.Equal(t, []bool{c.copyVideo, c.copyAudio}, []bool{plan.stream.CopyVideo, plan.stream.CopyAudio})
			requireWhole(t, plan)

			var sum float64
			for _, entry := range strings.Split(string(plan.Playlist("")), "#EXTINF:")[1:] {
				length, _, _ := strings.Cut(entry, ",")
				seconds, err := strconv.ParseFloat(length, 64)
				require.NoError(t, err)
				sum += seconds
			}
			assert.InDelta(t, f.Info.Duration, sum, 0.001)
		})
	}
}

func TestAFileWhoseClockStartsOverIsReadFromItsStart(t *testing.T) {
	t.Parallel()
	half, err := os.ReadFile(counting(t, "half.ts", "-c:v libx264 -preset ultrafast -c:a aac -t 4"))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "twice.ts")
	require.NoError(t, os.WriteFile(path, slices.Concat(half, half), 0o600))
	d := decode(t, seekAbout(t, planOf(t, fileAt(t, path), Choice{})))
	require.InDelta(t, 8*clipFPS, len(d.times), 8)
	assert.InDelta(t, d.levels[clipFPS+12], d.levels[5*clipFPS+12], 3*7+3)
}

func TestWhatBrowsersPlayAsItIs(t *testing.T) {
	t.Parallel()
	file := func(container, video, profile, pixels string, sounds ...string) File {
		f := File{Info: media.Info{Container: container, VideoCodec: video, AudioStream: 1}}
		f.Contents.Tracks = []media.Track{{Kind: media.VideoTrack, Codec: video, Profile: profile, PixelFormat: pixels}}
		for i, codec := range sounds {
			f.Info.AudioCodec = sounds[0]
			f.Contents.Tracks = append(f.Contents.Tracks, media.Track{Kind: media.AudioTrack, Stream: i + 1, Codec: codec, Profile: "LC"})
		}
		return f
	}
	assert.True(t, file("mp4", "h264", "High", "yuv420p").PlaysAnywhere())
	assert.True(t, file("webm", "vp9", "Profile 0", "yuv420p", "opus").PlaysAnywhere())
	assert.False(t, file("mp4", "h264", "High 4:4:4 Predictive", "yuv420p", "aac").PlaysAnywhere())
	assert.False(t, file("mp4", "h264", "High", "yuv420p", "aac").NeedsKeyframes())

	av1 := file("mp4", "av1", "Main", "yuv420p10le", "opus")
	assert.False(t, av1.PlaysAnywhere())
	assert.Equal(t, `video/mp4; codecs="av01.0.08M.10, opus"`, av1.Type())

	dubbed := file("mp4", "h264", "Main", "yuv420p", "aac", "aac")
	assert.True(t, dubbed.PlaysAnywhere())
	assert.True(t, dubbed.NeedsKeyframes(), "to switch to its second language")
	dubbed.Info.AudioStream = 2
	assert.False(t, dubbed.PlaysAnywhere())
	assert.Equal(t, 2, dubbed.Audio()[0].Stream)
}

// remote is a file that is not on this host, and that fails at a given byte.
type remote struct {
	*bytes.Reader
	failAt *atomic.Int64
}

var errStoreDown = errors.New("the store is down")

func (r remote) Read(p []byte) (int, error) {
	if at := r.Size() - int64(r.Len()); at >= r.failAt.Load() {
		return 0, errStoreDown
	}
	return r.Reader.Read(p[:min(len(p), 1000)])
}

func (remote) Close() error { return nil }

func TestARemoteFileThatFailsLeavesNoBrokenSegment(t *testing.T) {
	t.Parallel()
	path := counting(t, "a.mkv", "-c:v mpeg4 -q:v 2 -c:a aac")
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	var failAt atomic.Int64
	f := fileAt(t, path)
	f.Source = func(context.Context) (io.ReadSeekCloser, error) { return remote{bytes.NewReader(data), &failAt}, nil }
	plan, s := planOf(t, f, Choice{}), newStreamer(t, 1, 1<<20)

	failAt.Store(int64(len(data) / 2))
	_, err = s.Segment(t.Context(), plan, len(plan.starts)-1)
	require.ErrorIs(t, err, errStoreDown)
	assert.Empty(t, s.cache.segments)

	failAt.Store(int64(len(data) + 1))
	requireWhole(t, plan)
}

func (s *Streamer) load() (jobs int, cacheBytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.jobs), s.cache.bytes
}

func TestAJobStaysJustAheadAndEndsWhenItsViewerLeaves(t *testing.T) {
	t.Parallel()
	plan := planOf(t, fileAt(t, counting(t, "a.avi", "-c:v mpeg4 -an")), Choice{})
	s := newStreamer(t, 1, 1<<20)
	s.idle = 50 * time.Millisecond
	read(t, s, plan, 0)
	s.running.Wait()
	assert.LessOrEqual(t, len(s.cache.segments), 1+ahead)
	assert.Less(t, 1+ahead, len(plan.starts))

	plan.file.Source = nil
	assert.NotEmpty(t, read(t, s, plan, 0), "it comes from the cache")
	left, err := os.ReadDir(s.cfg.Dir)
	require.NoError(t, err)
	assert.Empty(t, left, "a crash would leave nothing behind")
}

func TestViewersShareTheJobsAndTheCache(t *testing.T) {
	t.Parallel()
	f := fileAt(t, counting(t, "a.ts", "-c:v libx264 -preset ultrafast -an"))
	const cacheBytes = 20_000
	s := newStreamer(t, 2, cacheBytes)
	var viewers sync.WaitGroup
	for viewer := range 3 {
		f.SHA256 = fmt.Sprint(viewer)
		plan := planOf(t, f, Choice{})
		viewers.Go(func() {
			for _, index := range []int{0, 2, 1} {
				segment, err := s.Segment(t.Context(), plan, index)
				if assert.NoError(t, err) {
					jobs, cached := s.load()
					assert.LessOrEqual(t, jobs, 2)
					assert.LessOrEqual(t, cached, int64(cacheBytes))
					copied, err := io.Copy(io.Discard, segment)
					assert.NoError(t, errors.Join(err, segment.Close()), "it can be read after it has left the cache")
					assert.Positive(t, copied)
				}
			}
		})
	}
	viewers.Wait()

	_, err := s.Segment(t.Context(), planOf(t, f, Choice{}), 99)
	assert.ErrorContains(t, err, "no segment")
	_, err = NewPlan(f, Choice{Audio: 1})
	assert.ErrorContains(t, err, "0 audio tracks")
}

func FuzzSplitter(f *testing.F) {
	keyframe := append([]byte{0x47, 0x41, 0x00, 0x30, 1, flagRandomAccess, 0, 0, 1, 0xe0, 0, 0, 0x80, 0x80, 5, 0x21, 0, 0x41, 0, 1}, make([]byte, 168)...)
	for at := range 20 {
		changed := slices.Clone(keyframe)
		changed[at] ^= 0xb7
		f.Add(slices.Concat(changed, keyframe, changed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		finished := 0
		s := newSplitter(&Plan{starts: []float64{0, 1, 2}}, 1, func() (*draft, error) { return newDraft(t.TempDir()) }, func(d *draft) error {
			finished++
			assert.Zero(t, d.size%packetBytes)
			d.discard()
			return nil
		})
		defer s.discard()
		if _, err := s.Write(data); err == nil && s.flush() == nil {
			assert.Equal(t, 2, finished)
		}
	})
}
