package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// studio makes test videos with ffmpeg and keeps them between runs. After its
// first failure it makes nothing more, so callers check err once.
type studio struct {
	dir string
	err error
}

// render runs ffmpeg with the given inputs and output options. The options are
// split at spaces; a "~" stands for a space within one.
func (s *studio) render(name string, inputs []string, options string) string {
	args := slices.Clone(inputs)
	for option := range strings.FieldsSeq(options) {
		args = append(args, strings.ReplaceAll(option, "~", " "))
	}
	return s.cached(name, args, func(out string) *exec.Cmd {
		return exec.Command("ffmpeg", slices.Concat([]string{"-v", "error", "-nostdin", "-y"}, args, []string{"-threads", "1", out})...)
	})
}

// speak returns a recording of the text.
func (s *studio) speak(text string) string {
	return s.cached("speech.wav", []string{text}, func(out string) *exec.Cmd {
		return exec.Command("espeak-ng", "-w", out, text)
	})
}

// cached names a file after its recipe, so that a changed recipe is made anew.
func (s *studio) cached(name string, recipe []string, command func(out string) *exec.Cmd) string {
	ext := filepath.Ext(name)
	sum := sha256.Sum256([]byte(strings.Join(recipe, "\x00")))
	path := filepath.Join(s.dir, fmt.Sprintf("%s.%x%s", strings.TrimSuffix(name, ext), sum[:3], ext))
	if _, err := os.Stat(path); err == nil || s.err != nil {
		return path
	}
	partial := filepath.Join(s.dir, "partial"+strconv.Itoa(os.Getpid())+ext)
	if said, err := command(partial).CombinedOutput(); err != nil {
		s.err = fmt.Errorf("making %s: %w: %s", name, err, said)
		return path
	}
	s.err = os.Rename(partial, path)
	return path
}

func files(paths ...string) (args []string) {
	for _, path := range paths {
		args = append(args, "-threads", "1", "-i", path)
	}
	return args
}

func lavfi(graph string) []string { return []string{"-f", "lavfi", "-i", graph} }

// x264 returns encoder options.
func x264(preset string, crf, gop int) string {
	return fmt.Sprintf(" -c:v libx264 -pix_fmt yuv420p -preset %s -crf %d -g %d ", preset, crf, gop)
}

// caption draws centred text whose height is the given share of the picture's.
func caption(text string, size float64) string {
	return fmt.Sprintf("drawtext=text='%s':fontcolor=white:borderw=1:fontsize=h*%g:x=(w-tw)/2:y=(h-th)/2", strings.ReplaceAll(text, " ", "~"), size)
}
