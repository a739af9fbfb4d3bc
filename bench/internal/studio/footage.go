package studio

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/media"
)

// Source is one video of the footage.
type Source struct {
	media.Info
	Name, Path string
	// TwinOf names another source with the same footage.
	TwinOf string
}

// Footage returns the videos in the folder that the program's argument or
// $FOOTAGE names, or generated ones if neither does. An optional SOURCES.tsv in
// the folder names, in its second column, the file that the first is a copy of.
func (s *Studio) Footage(ctx context.Context, tools *media.Tools) ([]Source, error) {
	dir := cmp.Or(flag.Arg(0), os.Getenv("FOOTAGE"))
	paths, err := s.list(dir)
	if err != nil {
		return nil, err
	}
	twins := readTwins(filepath.Join(dir, "SOURCES.tsv"))
	var sources []Source
	for _, path := range paths {
		if err := s.Make(ctx, path); err != nil {
			return nil, err
		}
		info, err := tools.Probe(ctx, path)
		if _, unusable := fault.As(err); unusable {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		sources = append(sources, Source{info, filepath.Base(path), path, twins[filepath.Base(path)]})
	}
	if n := len(Originals(sources)); n < 2 {
		return nil, fmt.Errorf("%s holds %d different videos; the benchmark needs at least 2", dir, n)
	}
	return sources, nil
}

// Sampled is a file as an import sees it.
type Sampled struct {
	*fingerprint.Sample
	Info media.Info
}

// Sample makes the file if need be, and takes its fingerprint.
func (s *Studio) Sample(ctx context.Context, tools *media.Tools, path string) (Sampled, error) {
	if err := s.Make(ctx, path); err != nil {
		return Sampled{}, err
	}
	var sample *fingerprint.Sample
	info, err := tools.Probe(ctx, path)
	if err == nil {
		sample, err = fingerprint.Extract(ctx, tools, path, info)
	}
	if err != nil {
		return Sampled{}, fmt.Errorf("%s: %w", path, err)
	}
	return Sampled{sample, info}, nil
}

// Originals leaves out the sources that are copies of others.
func Originals(sources []Source) []Source {
	return slices.DeleteFunc(slices.Clone(sources), func(src Source) bool { return src.TwinOf != "" })
}

func (s *Studio) list(dir string) (paths []string, err error) {
	if dir == "" {
		fmt.Println("The footage is generated. For figures on real video: make bench FOOTAGE=DIR")
		for n := range 6 {
			paths = append(paths, s.scene(n))
		}
		return paths, nil
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func readTwins(path string) map[string]string {
	twins := map[string]string{}
	table, _ := os.ReadFile(path)
	for line := range strings.Lines(string(table)) {
		if columns := strings.Split(strings.TrimRight(line, "\r\n"), "\t"); len(columns) > 1 {
			twins[columns[0]] = columns[1]
		}
	}
	return twins
}

// Texture returns a graph for an endless still of random shapes, coarse and fine.
func Texture(seed, width, height, fps int) string {
	return fmt.Sprintf("color=gray:s=16x10:r=%[4]d,trim=end_frame=1,format=yuv444p,noise=c0s=100:c1s=40:c2s=40:c0_seed=%[1]d:c1_seed=%[1]d1:c2_seed=%[1]d2,"+
		"scale=80:50,noise=c0s=30:c0_seed=%[1]d3,scale=%[2]d:%[3]d,format=yuv420p,loop=-1:1,setpts=N/%[4]d/TB", seed, width, height, fps)
}

// scene is 20 s in which a figure wanders before a backdrop. In two of three the
// camera pans, and every other one has speech.
func (s *Studio) scene(n int) string {
	camera := fmt.Sprintf("x=320+300*sin(t/%d+%d):y=180+170*sin(t/%d.3)", 3+n%4, n, 5+n%3)
	if n%3 == 2 {
		camera = "x=0:y=0"
	}
	inputs := Lavfi(fmt.Sprintf("%s,crop=640:360:%s[backdrop];%s[figure];[backdrop][figure]overlay=x=270+250*sin(t*0.%d7):y=110+100*sin(t*0.%d1)",
		Texture(2*n+1, 1280, 720, 25), camera, Texture(2*n+2, 100, 140, 25), 3+n, 9-n))
	if n%2 == 0 {
		inputs = append(inputs, Files(s.Speak(Story(n, 4)))...)
	}
	return s.Render(fmt.Sprintf("scene-%d.mp4", n), inputs, "-t 20"+X264("veryfast", 20, 250))
}

// Story returns sentences of about six seconds each. Two stories that start at
// neighbouring numbers open with the same words.
func Story(first, sentences int) string {
	endings := []string{
		"the ferry leaves the north pier at seven, weather permitting",
		"bread needs an hour to rise and a very hot oven after that",
		"a heron stood in the shallows until the light had gone",
		"turn left at the old mill and follow the river to the bridge",
	}
	var story strings.Builder
	for i := range sentences {
		n := first + 101*i
		fmt.Fprintf(&story, "Welcome back to part %d of our series. Today, %s. ", n/2+1, endings[n%len(endings)])
	}
	return story.String()
}
