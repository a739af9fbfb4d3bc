package demo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/reelin-dev/reelin/internal/media"
)

const (
	frameWidth, frameHeight = 640, 360
	frameRate               = 20
	clipSeconds             = 8
	clipFrames              = clipSeconds * frameRate
	trimmedSeconds          = 1

	clipFile     = "clip.mp4"
	playlistFile = "index.m3u8"
	coverFile    = "cover.jpg"

	// coverFilter takes a frame from the middle, in the full range of JPEG.
	coverFilter = "trim=start=4:duration=0.1,scale=out_range=full,format=yuvj420p"
)

// studio makes the site's files, in one folder a video.
type studio struct {
	tools *media.Tools
	dir   string
}

// produce makes whatever an earlier start has not left in the folder.
func (s studio) produce(ctx context.Context, videos []video) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, v := range videos {
		if v.scene != nil {
			group.Go(func() error { return s.once(groupCtx, v, s.film) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, v := range videos {
		if v.reencoded {
			if err := s.once(ctx, v, s.reencode); err != nil {
				return err
			}
		}
	}
	return nil
}

// once fills a video's folder, which appears whole or not at all.
func (s studio) once(ctx context.Context, v video, fill func(context.Context, video, string) error) error {
	folder := filepath.Join(s.dir, v.folder())
	made := func() bool {
		_, err := os.Stat(folder)
		return err == nil
	}
	if made() {
		return nil
	}
	draft, err := os.MkdirTemp(s.dir, "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := fill(ctx, v, draft); err != nil {
		return fmt.Errorf("make the sample clip %q: %w", v.ID, err)
	}
	if err := os.Rename(draft, folder); err != nil && !made() {
		return err
	}
	return nil
}

// film paints each layer once and has ffmpeg slide them, which costs far less
// than drawing every frame.
func (s studio) film(ctx context.Context, v video, dir string) error {
	var args []string
	var graph strings.Builder
	for i, l := range v.scene {
		w, h := frameWidth+max(l.dx, -l.dx)*clipFrames, frameHeight+max(l.dy, -l.dy)*clipFrames
		c := newCanvas(w, h, uint64(v.Published.Unix())+uint64(i))
		l.paint(c)
		top, rows := c.paintedRows()
		path := filepath.Join(dir, "layer"+strconv.Itoa(i))
		if err := os.WriteFile(path, rows, 0o600); err != nil {
			return err
		}
		defer os.Remove(path)
		args = append(args, "-f", "rawvideo", "-pixel_format", "rgba", "-framerate", strconv.Itoa(frameRate),
			"-video_size", fmt.Sprintf("%dx%d", w, h-top), "-i", media.File(path))
		if i == 0 {
			fmt.Fprintf(&graph, "[0]format=yuv420p,loop=%d:1,setpts=N/%d/TB,crop=%d:%d:-(%s):-(%s)[stack0]",
				clipFrames-1, frameRate, frameWidth, frameHeight, slide(l.dx), slide(l.dy))
		} else {
			fmt.Fprintf(&graph, ";[stack%d][%d]overlay=%s:%s+%d[stack%d]", i-1, i, slide(l.dx), slide(l.dy), top, i)
		}
	}
	fmt.Fprintf(&graph, ";[stack%d]split[clip][all];[all]%s[cover]", len(v.scene)-1, coverFilter)

	args = slices.Concat(args, []string{"-filter_complex_threads", "1", "-filter_complex", graph.String(), "-map", "[clip]"}, encoding(26))
	if v.stream {
		// Byte ranges of one file: a pattern for segment names trips on a % in dir.
		args = append(args, "-f", "hls", "-hls_time", "2", "-hls_playlist_type", "vod",
			"-hls_flags", "single_file", media.File(filepath.Join(dir, playlistFile)))
	} else {
		args = append(args, "-movflags", "+faststart", media.File(filepath.Join(dir, clipFile)))
	}
	args = slices.Concat(args, []string{"-map", "[cover]"}, cover(dir))
	return s.tools.FFmpeg(ctx, media.Job{Args: args})
}

// slide is the position along one axis of a layer with the given speed.
func slide(speed int) string {
	return fmt.Sprintf("%d*round(t*%d)-%d", speed, frameRate, max(speed, 0)*clipFrames)
}

func (s studio) reencode(ctx context.Context, v video, dir string) error {
	return s.tools.FFmpeg(ctx, media.Job{Args: slices.Concat(
		media.Input(filepath.Join(s.dir, v.copyOf, clipFile), "-ss", strconv.Itoa(trimmedSeconds)),
		[]string{"-vf", "scale=426:240"}, encoding(32), []string{"-movflags", "+faststart", media.File(filepath.Join(dir, clipFile))},
		[]string{"-vf", coverFilter}, cover(dir),
	)})
}

// encoding uses one thread, so that the bytes do not depend on the machine's cores.
func encoding(crf int) []string {
	return []string{"-c:v", "libx264", "-preset", "ultrafast", "-crf", strconv.Itoa(crf), "-g", strconv.Itoa(2 * frameRate), "-threads", "1"}
}

func cover(dir string) []string {
	return []string{"-frames:v", "1", "-q:v", "3", "-update", "1", media.File(filepath.Join(dir, coverFile))}
}
