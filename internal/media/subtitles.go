package media

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// subtitleTimeout allows for reading the largest file from a slow disk.
const subtitleTimeout = 2 * time.Hour

// IsText reports whether a subtitle track holds text. The others hold pictures,
// as those of DVDs and Blu-ray discs do.
func (t Track) IsText() bool {
	return t.Kind == SubtitleTrack && slices.Contains([]string{"subrip", "ass", "ssa", "webvtt", "mov_text", "text"}, t.Codec)
}

// Subtitles returns the content of each of some text tracks, as SubRip, ASS or
// WebVTT, cut off a little past maxBytes.
// dir is an empty folder to work in.
func (t *Tools) Subtitles(ctx context.Context, open Opener, tracks []Track, dir string, maxBytes int) ([][]byte, error) {
	pathOf := func(track Track) string { return filepath.Join(dir, strconv.Itoa(track.Stream)) }
	args := open()
	for _, track := range tracks {
		codec, format := "copy", track.Codec
		switch track.Codec {
		case "subrip":
			format = "srt"
		case "ssa":
			format = "ass"
		case "mov_text", "text":
			codec, format = "subrip", "srt"
		}
		args = append(args, "-map", fmt.Sprintf("0:%d", track.Stream), "-c", codec, "-fs", strconv.Itoa(maxBytes+1), "-f", format, File(pathOf(track)))
	}
	if err := t.FFmpeg(ctx, Job{Args: args, Timeout: subtitleTimeout}); err != nil {
		return nil, err
	}
	contents := make([][]byte, len(tracks))
	for i, track := range tracks {
		var err error
		if contents[i], err = os.ReadFile(pathOf(track)); err != nil {
			return nil, fmt.Errorf("reading the subtitles that ffmpeg wrote: %w", err)
		}
	}
	return contents, nil
}
