// Package studio makes the fingerprint benchmarks' videos with ffmpeg, each when
// it is first needed, and keeps them between runs.
package studio

import (
	"cmp"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Studio holds recipes. Write them all from one goroutine; after that,
// [Studio.Make] may be called from many.
type Studio struct {
	dir     string
	recipes map[string]*recipe
}

type recipe struct {
	// command lacks its last argument, the file to write.
	command []string
	once    sync.Once
	err     error
}

// New returns a studio that works in dir.
func New(dir string) *Studio { return &Studio{dir, map[string]*recipe{}} }

// FromFlags returns a studio whose folder the -cache flag sets.
func FromFlags() *Studio {
	cache, _ := os.UserCacheDir()
	s := New("")
	flag.StringVar(&s.dir, "cache", filepath.Join(cmp.Or(cache, os.TempDir()), "reelin", "dedup"), "the `folder` that keeps generated videos")
	return s
}

// Render returns the path of what ffmpeg will make of the inputs and the output
// options. The options are split at spaces; a "~" stands for a space within one.
func (s *Studio) Render(name string, inputs []string, options string) string {
	command := slices.Concat([]string{"ffmpeg", "-v", "error", "-nostdin", "-y", "-filter_threads", "1", "-filter_complex_threads", "1"}, inputs)
	for option := range strings.FieldsSeq(options) {
		command = append(command, strings.ReplaceAll(option, "~", " "))
	}
	return s.plan(name, append(command, "-threads", "1"))
}

// Speak returns the path of a recording of the text.
func (s *Studio) Speak(text string) string {
	return s.plan("speech.wav", []string{"espeak-ng", text, "-w"})
}

// plan names a file after its recipe, so that a changed recipe is made anew.
func (s *Studio) plan(name string, command []string) string {
	ext := filepath.Ext(name)
	sum := sha256.Sum256([]byte(strings.Join(command, "\x00")))
	path := filepath.Join(s.dir, fmt.Sprintf("%s.%x%s", strings.TrimSuffix(name, ext), sum[:4], ext))
	s.recipes[path] = &recipe{command: command}
	return path
}

// Make sees to it that the file exists, if it is one of the studio's.
func (s *Studio) Make(ctx context.Context, path string) error {
	r, planned := s.recipes[path]
	if !planned {
		return nil
	}
	r.once.Do(func() {
		if _, err := os.Stat(path); err != nil {
			r.err = s.run(ctx, r.command, path)
		}
	})
	return r.err
}

func (s *Studio) run(ctx context.Context, command []string, path string) error {
	for _, arg := range command {
		for input := range strings.SplitSeq(strings.TrimPrefix(arg, joinPrefix), "|") {
			if err := s.Make(ctx, input); err != nil {
				return err
			}
		}
	}
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return err
	}
	partial := filepath.Join(s.dir, fmt.Sprintf("partial-%d-%s", os.Getpid(), filepath.Base(path)))
	defer os.Remove(partial)
	if said, err := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], []string{partial})...).CombinedOutput(); err != nil {
		return fmt.Errorf("making %s: %w: %s", path, err, said)
	}
	return os.Rename(partial, path)
}

// Files returns the arguments that open the files.
func Files(paths ...string) (args []string) {
	for _, path := range paths {
		args = append(args, "-threads", "1", "-i", path)
	}
	return args
}

const joinPrefix = "concat:"

// Joined returns the arguments that open raw streams as one, end to end.
func Joined(paths []string) []string { return []string{"-i", joinPrefix + strings.Join(paths, "|")} }

// Lavfi returns the arguments that open a filter graph.
func Lavfi(graph string) []string { return []string{"-f", "lavfi", "-i", graph} }

// X264 returns encoder options.
func X264(preset string, crf, gop int) string {
	return fmt.Sprintf(" -c:v libx264 -pix_fmt yuv420p -preset %s -crf %d -g %d ", preset, crf, gop)
}
