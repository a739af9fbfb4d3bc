// Package media finds out what a file holds and makes its thumbnail, preview
// and sprite sheet. It is the only package that starts ffmpeg and ffprobe, and
// it treats every file as hostile.
package media

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
)

// Config names the programs. An empty field means the one on PATH.
type Config struct {
	FFmpeg, FFprobe string
}

// Tools runs ffmpeg and ffprobe. It is safe for concurrent use; bounding how
// many run at once is the caller's job.
type Tools struct {
	ffmpeg, ffprobe string
}

// New finds both programs without starting them.
func New(cfg Config) (*Tools, error) {
	ffmpeg, err := find(cmp.Or(cfg.FFmpeg, "ffmpeg"))
	if err != nil {
		return nil, err
	}
	ffprobe, err := find(cmp.Or(cfg.FFprobe, "ffprobe"))
	if err != nil {
		return nil, err
	}
	return &Tools{ffmpeg: ffmpeg, ffprobe: ffprobe}, nil
}

// Programs returns the absolute paths in use.
func (t *Tools) Programs() Config { return Config{FFmpeg: t.ffmpeg, FFprobe: t.ffprobe} }

func find(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("cannot run %s; install it with `apt-get install ffmpeg` or `brew install ffmpeg`: %w", program, err)
	}
	return filepath.Abs(path)
}
