package download

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/reelin-dev/reelin/internal/download/container"
	"github.com/reelin-dev/reelin/internal/download/manifest"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/media"
)

// assembly turns a stream's segments into one faststart MP4. ffmpeg only ever
// sees local files whose format we have identified.
type assembly struct {
	media *media.Tools
	dir   string
	bytes int64 // of all segments
	files int
}

// clip is a file in the making, and what ffprobe found in it.
type clip struct {
	path           string
	format         container.Format
	start          float64
	picture, sound *elementary
	promise        promise
}

// elementary is one stream of a clip.
type elementary struct {
	Index    int     `json:"index"`
	Type     string  `json:"codec_type"`
	Width    int     `json:"width"`
	Start    float64 `json:"start_time,string"`
	Duration float64 `json:"duration,string"`
	encoding
}

// encoding is what must match for two streams to share an MP4 track.
type encoding struct {
	Codec    string `json:"codec_name"`
	Profile  string `json:"profile"`
	Rate     string `json:"sample_rate"`
	Channels int    `json:"channels"`
}

// promise is the duration that a manifest gives a clip. Zero promises nothing.
type promise struct {
	seconds, slack float64
	// overall means that it is the whole presentation's, which one of picture
	// and sound may fall short of.
	overall bool
}

// scene is a picture and its sound, from one clip or two. Either may be nil.
type scene struct {
	picture, sound *clip
	// cut is the part that is played, counted from the picture's start. Zero is all.
	cut manifest.Window
}

// assemble takes each period's picture track followed by its sound track.
func (a *assembly) assemble(ctx context.Context, tracks []*track) (string, error) {
	if err := errors.Join(os.RemoveAll(a.dir), os.MkdirAll(a.dir, 0o700)); err != nil {
		return "", err
	}
	var scenes []scene
	for pair := range slices.Chunk(tracks, 2) {
		more, err := a.scenes(ctx, pair[0], pair[1])
		if err != nil {
			return "", err
		}
		if len(more) == 1 {
			if err := a.cutTo(ctx, &more[0], pair[0].window); err != nil {
				return "", err
			}
		}
		scenes = append(scenes, more...)
	}
	whole, err := a.join(ctx, scenes)
	if err != nil {
		return "", err
	}
	return whole.path, nil
}

// scenes pairs a period's sequences of picture and sound. If the two tracks break
// in different places, each is joined by itself and they make one scene.
func (a *assembly) scenes(ctx context.Context, picture, sound *track) ([]scene, error) {
	pictures, err := a.clips(ctx, picture)
	if err != nil {
		return nil, err
	}
	sounds, err := a.clips(ctx, sound)
	if err != nil {
		return nil, err
	}
	if err := checkStreams(pictures, sounds); err != nil {
		return nil, err
	}
	inStep := len(pictures) == 1 && len(sounds) == 1 ||
		slices.EqualFunc(pictures, sounds, func(p, s *clip) bool { return math.Abs(p.promise.seconds-s.promise.seconds) < 1 })
	var scenes, soundScenes []scene
	for i, p := range pictures {
		s := scene{picture: p}
		switch {
		case inStep:
			s.sound = sounds[i]
		case len(sounds) == 0 && p.sound != nil:
			s.sound = p
		}
		scenes = append(scenes, s)
	}
	if inStep || len(sounds) == 0 {
		return scenes, nil
	}
	for _, s := range sounds {
		soundScenes = append(soundScenes, scene{sound: s})
	}
	var whole scene
	if whole.picture, err = a.join(ctx, scenes); err == nil {
		whole.sound, err = a.join(ctx, soundScenes)
	}
	return []scene{whole}, err
}

func checkStreams(pictures, sounds []*clip) error {
	switch blind := func(c *clip) bool { return c.picture == nil }; {
	case !slices.ContainsFunc(pictures, func(c *clip) bool { return !blind(c) }):
		return fault.New(fault.NotAVideo, "it has no picture")
	case slices.ContainsFunc(pictures, blind):
		return fault.New(fault.Unsupported, "a part of it has no picture")
	case slices.ContainsFunc(sounds, func(c *clip) bool { return c.sound == nil }):
		return fault.New(fault.Incomplete, "its audio rendition has no sound")
	}
	return nil
}

// clips writes out each of t's sequences.
func (a *assembly) clips(ctx context.Context, t *track) ([]*clip, error) {
	sequences, err := t.sequences()
	if err != nil {
		return nil, err
	}
	var clips []*clip
	for _, seq := range sequences {
		c := a.newClip(seq.format())
		c.promise = promise{seconds: seq.seconds(), slack: 0.75 + seq.seconds()/100, overall: len(t.segments) == 1}
		if t.rounded {
			c.promise.slack += 0.5 * float64(len(seq))
		}
		if err := seq.write(c.path); err != nil {
			return nil, err
		}
		if err := a.probe(ctx, c); err != nil {
			return nil, err
		}
		clips = append(clips, c)
	}
	return clips, nil
}

func (a *assembly) newClip(format container.Format) *clip {
	a.files++
	return &clip{path: filepath.Join(a.dir, strconv.Itoa(a.files)), format: format}
}

// input looks further into the file than ffmpeg would, for sound that starts late.
func (c *clip) input(options ...string) []string {
	return media.Input(c.path, append(options, "-f", string(c.format), "-analyzeduration", "30M", "-probesize", "64M")...)
}

func (a *assembly) probe(ctx context.Context, c *clip) error {
	const entries = "format=start_time:stream=index,codec_type,codec_name,profile,width,sample_rate,channels,start_time,duration"
	var out bytes.Buffer
	if err := a.media.FFprobe(ctx, media.Job{Args: c.input("-of", "json", "-show_entries", entries), Stdout: &out}); err != nil {
		return err
	}
	var report struct {
		Streams []*elementary `json:"streams"`
		Format  struct {
			Start float64 `json:"start_time,string"`
		} `json:"format"`
	}
	if err := json.Unmarshal(out.Bytes(), &report); err != nil {
		return fault.New(fault.MediaError, "ffprobe's report is unreadable: %w", err)
	}
	c.start = report.Format.Start
	for _, s := range report.Streams {
		switch {
		case s.Type == "video" && s.Width > 0 && (c.picture == nil || s.Width > c.picture.Width):
			c.picture = s
		case s.Type == "audio" && s.Channels > 0 && c.sound == nil:
			c.sound = s
		}
	}
	return nil
}

// ffmpeg writes a new MP4. The same segments always give the same bytes.
func (a *assembly) ffmpeg(ctx context.Context, args []string) (*clip, error) {
	const slowestDisk = 5 << 20 // bytes a second
	out := a.newClip(container.MP4)
	args = append(args, "-map_metadata", "-1", "-fflags", "+bitexact", "-flags:a", "+bitexact", "-strict", "experimental",
		"-max_muxing_queue_size", "100000", "-movflags", "+faststart", "-f", "mp4", media.File(out.path))
	timeout := 30*time.Minute + time.Duration(a.bytes/slowestDisk)*time.Second
	if err := a.media.FFmpeg(ctx, media.Job{Args: args, Timeout: timeout}); err != nil {
		return nil, err
	}
	return out, a.probe(ctx, out)
}

// join plays scenes one after another.
func (a *assembly) join(ctx context.Context, scenes []scene) (*clip, error) {
	if len(scenes) == 1 {
		return a.remux(ctx, scenes[0], nil, nil)
	}
	sound := mainSound(scenes)
	var parts []*clip
	for i, s := range scenes {
		var options []string
		if s.picture != nil {
			codec := s.picture.picture.Codec
			if first := scenes[0].picture.picture.Codec; codec != first {
				return nil, fault.New(fault.Unsupported, "it changes from %s to %s, which one MP4 cannot hold without re-encoding", first, codec)
			}
			// With its parameters in every key frame, each part may have its own size.
			if options = []string{"-video_track_timescale", "90000"}; codec == "h264" || codec == "hevc" {
				options = append(options, "-bsf:v", codec+"_mp4toannexb")
			}
			if i > 0 { // the frames before its first key frame may lean on the scene before
				options = append(options, "-copyinkf")
			}
		}
		part, err := a.remux(ctx, s, sound, options)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return a.concatenate(ctx, parts)
}

// mainSound returns the encoding that every scene's sound must have, or nil if
// there is no sound. Where they differ it is AAC, as near as may be to the
// longest scene's.
func mainSound(scenes []scene) *encoding {
	heard := slices.DeleteFunc(slices.Clone(scenes), func(s scene) bool { return s.sound == nil })
	if len(heard) == 0 {
		return nil
	}
	longest := slices.MaxFunc(heard, func(a, b scene) int { return cmp.Compare(a.sound.promise.seconds, b.sound.promise.seconds) })
	main := longest.sound.sound.encoding
	if slices.ContainsFunc(scenes, func(s scene) bool { return s.sound == nil || s.sound.sound.encoding != main }) {
		main.Codec, main.Profile = "aac", "LC"
	}
	return &main
}

// remux copies a scene into an MP4 and checks its length. If want is set, sound
// in another encoding is converted, and missing sound is filled with silence.
func (a *assembly) remux(ctx context.Context, s scene, want *encoding, options []string) (*clip, error) {
	var inputs, maps []string
	pictureDelay, soundDelay := s.delays()
	soundInput := 0
	if s.picture != nil {
		inputs = s.picture.input("-itsoffset", decimal(pictureDelay))
		maps = []string{"-map", fmt.Sprintf("0:%d", s.picture.picture.Index)}
		if s.sound != s.picture {
			soundInput = 1
		}
	}
	maps = append(maps, "-c", "copy")
	if s.sound != nil {
		if s.sound != s.picture {
			inputs = append(inputs, s.sound.input("-itsoffset", decimal(soundDelay))...)
		}
		maps = append(maps, "-map", fmt.Sprintf("%d:%d", soundInput, s.sound.sound.Index))
	} else if want != nil {
		length := cmp.Or(s.picture.promise.seconds, s.picture.picture.Duration, 1)
		inputs = append(inputs, "-f", "lavfi", "-t", decimal(length), "-i", "anullsrc")
		maps = append(maps, "-map", "1:0")
	}
	if want != nil && (s.sound == nil || s.sound.sound.encoding != *want) {
		maps = append(maps, "-c:a", "aac", "-ar", want.Rate, "-ac", strconv.Itoa(want.Channels))
	}
	out, err := a.ffmpeg(ctx, slices.Concat(inputs, maps, s.cutOptions(pictureDelay), options))
	if err != nil {
		return nil, err
	}
	for _, used := range []*clip{s.picture, s.sound} {
		if used != nil {
			_ = os.Remove(used.path) // only to save room
		}
	}
	return out, s.check(out)
}

// delays keeps separate picture and sound in step, where ffmpeg would start
// both at zero. Clips in different formats, or far apart, share no clock.
func (s scene) delays() (picture, sound float64) {
	const sharedClock = 10 // seconds
	if s.picture == nil || s.sound == nil || s.picture.format != s.sound.format {
		return 0, 0
	}
	if lag := s.sound.start - s.picture.start; math.Abs(lag) < sharedClock {
		return max(-lag, 0), max(lag, 0)
	}
	return 0, 0
}

// check compares the remuxed scene with what the manifest promised.
func (s scene) check(out *clip) error {
	if s.picture != nil && out.picture == nil || s.sound != nil && out.sound == nil {
		return fault.New(fault.MediaError, "ffmpeg found no frames in its picture or sound")
	}
	if s.picture == s.sound {
		return s.picture.promise.check("it lasts", out.seconds())
	}
	length := func(c *clip, e *elementary) float64 {
		if c.promise.overall {
			return out.seconds()
		}
		return e.Duration
	}
	if s.picture != nil {
		if err := s.picture.promise.check("its picture lasts", length(s.picture, out.picture)); err != nil || s.sound == nil {
			return err
		}
	}
	return s.sound.promise.check("its sound lasts", length(s.sound, out.sound))
}

// check is strict about a clip that is too short, since something is missing
// from it. One that is too long has lost nothing unless its clock has gone wild.
func (p promise) check(subject string, seconds float64) error {
	if p.seconds > 0 && (seconds < p.seconds-p.slack || seconds > 2*p.seconds+10+p.slack) {
		return fault.New(fault.Incomplete, "%s %.1f s where its segments should add up to %.1f s", subject, seconds, p.seconds)
	}
	return nil
}

// seconds is the length of the clip's longer stream.
func (c *clip) seconds() float64 {
	return max(cmp.Or(c.picture, &elementary{}).Duration, cmp.Or(c.sound, &elementary{}).Duration)
}

// concatenate joins MP4s of our own making. Each starts when the picture of the
// one before ends, so that the odd frame of sound does not add up to a drift.
func (a *assembly) concatenate(ctx context.Context, parts []*clip) (*clip, error) {
	const oddFrames = 0.1 // seconds
	var list bytes.Buffer
	var total float64
	for i, part := range parts {
		lead, next := cmp.Or(part.picture, part.sound), parts[min(i+1, len(parts)-1)]
		length := lead.Duration + max(0, lead.Start-cmp.Or(next.picture, next.sound).Start)
		if part.sound != nil {
			length = max(length, part.sound.Start+part.sound.Duration-oddFrames)
		}
		fmt.Fprintf(&list, "file %s\nduration %s\n", filepath.Base(part.path), decimal(length))
		total += length
	}
	listPath := a.newClip("").path
	if err := os.WriteFile(listPath, list.Bytes(), 0o600); err != nil {
		return nil, err
	}
	out, err := a.ffmpeg(ctx, []string{
		"-f", "concat", "-auto_convert", "0", "-protocol_whitelist", "file", "-format_whitelist", "concat,mov",
		"-i", media.File(listPath), "-map", "0", "-c", "copy",
	})
	if err != nil {
		return nil, err
	}
	out.promise = promise{seconds: total, slack: 0.75 + total/100, overall: true}
	return out, out.promise.check("joined, it lasts", out.seconds())
}

func decimal(seconds float64) string { return strconv.FormatFloat(seconds, 'f', 6, 64) }
