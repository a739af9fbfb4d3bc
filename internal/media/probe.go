package media

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/fault"
)

const (
	// maxPixels bounds a frame, and with it a decoder's memory. 16K fits.
	maxPixels    = 16384 * 8704
	probeTimeout = 2 * time.Minute

	// A rate above maxFPS is a clock's tick that stands in for a frame rate.
	maxFPS     = 960
	assumedFPS = 25

	probeEntries = "format=format_name,start_time,duration:format_tags:chapter=start_time,end_time:chapter_tags=title" +
		":stream=index,codec_type,codec_name,profile,pix_fmt,width,height,sample_aspect_ratio,avg_frame_rate,r_frame_rate," +
		"start_time,duration,nb_frames,time_base,field_order,color_transfer,channels" +
		":stream_disposition=default,forced,attached_pic,timed_thumbnails:stream_tags=DURATION,language,title:stream_side_data=rotation"
)

// Probe identifies a file by its content, whatever its name. Anything that
// holds no video is a [fault.NotAVideo] that says what it is instead, and a
// video that was cut short is a [fault.Incomplete].
func (t *Tools) Probe(ctx context.Context, path string) (Info, error) {
	file, err := sniff(path)
	if err != nil {
		return Info{}, err
	}
	if what := file.head.notVideo(); what != "" {
		return Info{}, fault.New(fault.NotAVideo, "the file is %s, not a video", what)
	}
	if file.head.encrypted() {
		return Info{}, fault.New(fault.DRM, "the video is encrypted, and reelin does not break DRM")
	}

	found, err := t.inspect(ctx, Job{Args: Input(path)})
	if video, ok := found.video(); ok && video.Width == 0 {
		// A recording that begins mid-stream has no size until its first keyframe.
		found, err = t.inspect(ctx, Job{Args: Input(path, "-probesize", "100M", "-analyzeduration", "60M")})
	}
	switch {
	case rejected(err) && file.ending == endsEarly:
		return Info{}, errCutShort()
	case rejected(err):
		return Info{}, fault.New(fault.NotAVideo, "the file is %s, not a playable video (%w)", file.head.describe(), err)
	case err != nil:
		return Info{}, fmt.Errorf("reading the file's header: %w", err)
	}
	info, err := found.info()
	if err != nil {
		return Info{}, err
	}
	info.Container, info.Ext, info.MIME = file.head.container(found.demuxer())
	if err := t.checkWhole(ctx, path, file.ending, found, info); err != nil {
		return Info{}, err
	}
	if !found.statesLength(info) {
		if err := t.measure(ctx, path, &info); err != nil {
			return Info{}, err
		}
	}
	info.Contents = new(found.contents())
	info.BitRate = int64(float64(file.size) * 8 / max(info.Duration, 0.001))
	return info, nil
}

// inspect runs a job whose arguments open a file.
func (t *Tools) inspect(ctx context.Context, job Job) (found report, err error) {
	var out bytes.Buffer
	job.Args = append([]string{"-of", "json", "-show_entries", probeEntries}, job.Args...)
	job.Stdout, job.Timeout = &out, probeTimeout
	if err := t.FFprobe(ctx, job); err != nil {
		return report{}, err
	}
	if err := json.Unmarshal(out.Bytes(), &found); err != nil {
		return report{}, fault.New(fault.MediaError, "ffprobe's report is unreadable: %w", err)
	}
	return found, nil
}

// report is ffprobe's answer.
type report struct {
	Format struct {
		Name     string            `json:"format_name"`
		Start    number            `json:"start_time"`
		Duration number            `json:"duration"`
		Tags     map[string]string `json:"tags"`
	} `json:"format"`
	Chapters []struct {
		Start number `json:"start_time"`
		End   number `json:"end_time"`
		Tags  struct {
			Title string `json:"title"`
		} `json:"tags"`
	} `json:"chapters"`
	Streams []stream `json:"streams"`
}

type stream struct {
	Index       int    `json:"index"`
	Type        string `json:"codec_type"`
	Codec       string `json:"codec_name"`
	Profile     string `json:"profile"`
	PixelFormat string `json:"pix_fmt"`
	Width       int    `json:"width"`
	Height      int    `json:"height"`
	Channels    int    `json:"channels"`
	PixelShape  number `json:"sample_aspect_ratio"`
	AverageRate number `json:"avg_frame_rate"`
	BaseRate    number `json:"r_frame_rate"`
	Start       number `json:"start_time"`
	Duration    number `json:"duration"`
	Frames      number `json:"nb_frames"`
	TimeBase    number `json:"time_base"`
	FieldOrder  string `json:"field_order"`
	Transfer    string `json:"color_transfer"`
	Disposition struct {
		Default    int `json:"default"`
		Forced     int `json:"forced"`
		Cover      int `json:"attached_pic"`
		Thumbnails int `json:"timed_thumbnails"`
	} `json:"disposition"`
	Tags struct {
		End      string `json:"DURATION"` // Matroska's only word on a track's length
		Language string `json:"language"`
		Title    string `json:"title"`
	} `json:"tags"`
	SideData []struct {
		Rotation float64 `json:"rotation"`
	} `json:"side_data_list"`
}

// number is one of ffprobe's quoted decimals or ratios; zero when unknown.
type number float64

func (n *number) UnmarshalText(text []byte) error {
	top, bottom, _ := strings.Cut(strings.Replace(string(text), ":", "/", 1), "/")
	a, _ := strconv.ParseFloat(top, 64)
	b, _ := strconv.ParseFloat(cmp.Or(bottom, "1"), 64)
	if q := a / b; !math.IsNaN(q) && !math.IsInf(q, 0) {
		*n = number(q)
	}
	return nil
}

// demuxer is the first of the names that ffprobe gives the format.
func (r report) demuxer() string {
	name, _, _ := strings.Cut(r.Format.Name, ",")
	return name
}

func (s stream) isVideo() bool {
	return s.Type == "video" && s.Disposition.Cover == 0 && s.Disposition.Thumbnails == 0
}

func (s stream) isAudio() bool { return s.Type == "audio" && s.Codec != "" && s.Channels > 0 }

func (r report) video() (stream, bool) { return r.best(stream.isVideo) }

func (r report) info() (Info, error) {
	video, hasVideo := r.video()
	audio, hasAudio := r.best(stream.isAudio)
	switch {
	case !hasVideo && hasAudio:
		return Info{}, fault.New(fault.NotAVideo, "the file holds sound (%s) but no video", audio.Codec)
	case !hasVideo:
		return Info{}, fault.New(fault.NotAVideo, "the file holds no video stream")
	case video.Codec == "" || video.Width <= 0 || video.Height <= 0:
		return Info{}, fault.New(fault.NotAVideo, "the file's video stream is empty, damaged or in an unknown format")
	case video.Width*video.Height > maxPixels:
		return Info{}, fault.New(fault.TooLarge, "the picture is %d×%d, over the limit of %d pixels", video.Width, video.Height, maxPixels)
	}

	info := Info{
		VideoCodec: video.Codec, VideoStream: video.Index,
		AudioCodec: audio.Codec, AudioStream: audio.Index,
		FPS:        float64(cmp.Or(video.AverageRate, video.BaseRate)),
		Duration:   float64(r.Format.Duration),
		Rotation:   video.rotation(),
		Origin:     float64(r.Format.Start),
		VideoStart: max(0, float64(video.Start-r.Format.Start)),
		Interlaced: slices.Contains([]string{"tt", "bb", "tb", "bt"}, video.FieldOrder),
		HDR:        video.Transfer == "smpte2084" || video.Transfer == "arib-std-b67",
	}
	info.Width, info.Height = video.displayed()
	info.VideoDuration = min(video.length(), info.Duration-info.VideoStart)
	if info.FPS <= 0 || info.FPS > maxFPS {
		info.FPS = assumedFPS
	}
	return info, nil
}

// statesLength reports whether the header's times can be believed, which spares
// reading the whole file. Other containers leave a track's length out or let
// ffprobe guess it, and once timestamps start late, muxers disagree on whether
// a duration counts from zero.
func (r report) statesLength(info Info) bool {
	// ffprobe gives a Matroska track a duration only when it saw none of its
	// packets, and then copies the file's times.
	video, _ := r.video()
	perTrack := r.demuxer() == "mov" || r.demuxer() == "matroska" && video.Duration == 0
	startsAtZero := info.Origin+info.VideoStart < 0.25
	return perTrack && startsAtZero && info.VideoDuration > 0
}

func (s stream) length() float64 {
	var hours, minutes, seconds float64
	if _, err := fmt.Sscanf(s.Tags.End, "%f:%f:%f", &hours, &minutes, &seconds); err != nil {
		return float64(s.Duration)
	}
	if length := hours*3600 + minutes*60 + seconds - float64(s.Start); length > 0 {
		return length
	}
	return 0 // NaN too
}

// best picks among the wanted streams as a player would: the default one, then
// the largest, then the first.
func (r report) best(wanted func(stream) bool) (stream, bool) {
	streams := slices.DeleteFunc(slices.Clone(r.Streams), func(s stream) bool { return !wanted(s) })
	if len(streams) == 0 {
		return stream{}, false
	}
	return slices.MaxFunc(streams, func(a, b stream) int {
		return cmp.Or(cmp.Compare(a.Disposition.Default, b.Disposition.Default), cmp.Compare(a.Width*a.Height, b.Width*b.Height))
	}), true
}

func (s stream) displayed() (width, height int) {
	width, height = s.Width, s.Height
	if s.PixelShape >= 0.1 && s.PixelShape <= 10 {
		width = max(1, int(math.Round(float64(width)*float64(s.PixelShape))))
	}
	if math.Abs(math.Mod(math.Abs(s.rotation()), 180)-90) < 1 {
		return height, width
	}
	return width, height
}

func (s stream) rotation() (degrees float64) {
	for _, side := range s.SideData {
		degrees = cmp.Or(degrees, side.Rotation)
	}
	return degrees
}
