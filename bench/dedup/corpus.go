package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/media"
)

const (
	masterSeconds = 20
	// minEditSeconds leaves enough of a clip to merge after a 20% cut.
	minEditSeconds = 4
)

// kind is what should become of a pair.
type kind int

const (
	copied   kind = iota // merge; counts toward the target
	extra                // merge; reported apart
	excerpt              // flag
	distinct             // never merge
)

// pair is two files, judged in both orders of arrival.
type pair struct {
	kind  kind
	class string
	a, b  string
	// tuning marks the pairs that the thresholds were chosen on.
	tuning bool
}

// source is one video of the footage folder.
type source struct {
	name, path string
	info       media.Info
	// master is the start of it at a small size.
	master  string
	seconds float64
	// twinOf names another source with the same footage.
	twinOf string
	tuning bool
}

// loadFootage reads every video in dir. An optional SOURCES.tsv names in its
// second column the file that the first is a copy of.
func loadFootage(ctx context.Context, tools *media.Tools, s *studio, dir string) ([]source, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	twins := map[string]string{}
	table, _ := os.ReadFile(filepath.Join(dir, "SOURCES.tsv"))
	for line := range strings.Lines(string(table)) {
		if columns := strings.Split(strings.TrimRight(line, "\r\n"), "\t"); len(columns) > 1 {
			twins[columns[0]] = columns[1]
		}
	}
	var sources []source
	originals := 0
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		src := source{name: entry.Name(), path: filepath.Join(dir, entry.Name()), twinOf: twins[entry.Name()]}
		src.info, err = tools.Probe(ctx, src.path)
		if fault.Is(err, fault.NotAVideo) {
			continue
		} else if err != nil {
			return nil, err
		}
		if src.twinOf == "" {
			src.seconds = min(src.info.VideoDuration, masterSeconds)
			src.tuning = originals%2 == 0
			src.master = s.render(src.name+"-master.mp4", files(src.path), fmt.Sprintf(
				"-t %d -vf scale=400:400:force_original_aspect_ratio=decrease:force_divisible_by=4,setsar=1 -fpsmax 30 -c:a aac -ac 1", masterSeconds)+x264("veryfast", 20, 250))
			originals++
		}
		sources = append(sources, src)
	}
	if originals < 2 {
		return nil, fmt.Errorf("%s holds %d different videos; the benchmark needs at least 2", dir, originals)
	}
	return sources, s.err
}

const (
	watermark = "drawtext=text='SAMPLE.TV':fontcolor=white:box=1:boxcolor=black@0.5:boxborderw=3:fontsize=h/13:x=w-tw-w/30:y=h/25"
	letterbox = "pad=iw:2*trunc(ih*2/3):0:(oh-ih)/2"
	pillarbox = "pad=2*trunc(iw*2/3):ih:(ow-iw)/2:0"
)

func crop(keep float64, position string) string {
	return fmt.Sprintf("crop=2*trunc(iw*%[1]g/2):2*trunc(ih*%[1]g/2)%s", keep, position)
}

// edits makes the copies of one source, each with another GOP length.
func edits(s *studio, src source) (pairs []pair) {
	add := func(k kind, class, ext, options string) {
		name := src.name + "-" + strings.NewReplacer(" ", "-", "%", "").Replace(class) + ext
		pairs = append(pairs, pair{k, class, src.master, s.render(name, files(src.master), options), src.tuning})
	}
	quick := func() string { return x264("ultrafast", 25, 17+7*len(pairs)) }
	filter := func(k kind, class, graph string) { add(k, class, ".mp4", "-c:a copy -vf "+graph+quick()) }
	cut := func(share float64) string { return fmt.Sprintf("-ss %.3f -b:a 48k ", share*src.seconds) }

	add(copied, "remux", ".mkv", "-c copy")
	add(copied, "CRF 38", ".mp4", "-b:a 32k"+x264("veryfast", 38, 90))
	filter(copied, "half size", "scale=iw/2:ih/2")
	filter(copied, "other frame rate", "fps=18")
	filter(copied, "letterbox", letterbox)
	filter(copied, "pillarbox", pillarbox)
	filter(copied, "corner watermark", watermark)
	filter(copied, "brightness and contrast", "eq=brightness=0.08:contrast=1.2")
	filter(copied, "mirror", "hflip")
	add(copied, "first 10% cut", ".mp4", cut(0.1)+quick())
	add(copied, "first 20% cut", ".mp4", cut(0.2)+quick())
	add(copied, "3 s intro", ".mp4", "-af adelay=3000:all=1 -vf tpad=start_duration=3:color=navy,"+caption("Presents", 0.15)+":enable='lt(t,3)'"+quick())
	filter(copied, "5% crop", crop(0.95, ""))
	filter(copied, "10% crop", crop(0.9, ""))
	add(copied, "stacked", ".mp4", cut(0.1)+"-vf "+watermark+","+letterbox+",scale=320:-2"+x264("veryfast", 30, 48))
	filter(extra, "off-centre 10% crop", crop(0.9, ":0:0"))
	if src.info.AudioCodec != "" {
		add(extra, "sound removed", ".mp4", "-an -c:v copy")
	}
	if src.seconds >= 15 {
		add(excerpt, "5 s of a short video", ".mp4", "-ss 6.3 -t 5"+quick())
	}
	return pairs
}

// footagePairs makes every pair that comes from the footage.
func footagePairs(s *studio, sources []source) (pairs []pair) {
	var originals, bodies []source
	for _, src := range sources {
		if src.twinOf != "" {
			if i := slices.IndexFunc(sources, func(o source) bool { return o.name == src.twinOf }); i >= 0 {
				pairs = append(pairs, pair{extra, "copies in the footage", sources[i].path, src.path, sources[i].tuning})
			}
			continue
		}
		for _, other := range originals {
			pairs = append(pairs, pair{distinct, "unrelated", other.master, src.master, other.tuning && src.tuning})
		}
		originals = append(originals, src)
		if src.seconds >= minEditSeconds {
			bodies = append(bodies, src)
			pairs = append(pairs, edits(s, src)...)
		}
	}
	for _, tuning := range []bool{true, false} {
		half := slices.DeleteFunc(slices.Clone(bodies), func(src source) bool { return src.tuning != tuning })
		pairs = append(pairs, lookalikes(s, half, tuning)...)
	}
	return pairs
}

// lookalikes makes different videos that share much of their picture.
func lookalikes(s *studio, sources []source, tuning bool) (pairs []pair) {
	const small = "scale=320:180,setsar=1,fps=25"
	encode := x264("ultrafast", 24, 50)
	// framed puts a shared opening, and perhaps a shared ending, around a body.
	framed := func(body string, seconds int, ending bool) string {
		graph := fmt.Sprintf("[0:v]trim=duration=%[1]d[a];[0:v]trim=duration=%[1]d,vflip[c];[a][1:v][c]concat=n=3", seconds)
		if !ending {
			graph = fmt.Sprintf("[0:v]trim=duration=%d[a];[a][1:v]concat", seconds)
		}
		opening := s.render("opening.mp4", lavfi("mandelbrot=s=320x180:r=25:maxiter=100"), "-t 10"+encode)
		return s.render("framed.mp4", files(opening, body), "-filter_complex "+graph+encode)
	}
	piece := func(src source, from, seconds float64) string {
		return s.render(src.name+"-piece.mp4", append([]string{"-ss", fmt.Sprint(from)}, files(src.path)...), fmt.Sprintf("-an -t %g -vf %s", seconds, small)+encode)
	}
	group := func(class string, paths []string) { pairs = append(pairs, allPairs(class, paths, tuning)...) }

	var short, long []string
	for i, src := range sources {
		body := piece(src, 0, 4)
		if i < 6 {
			short, long = append(short, framed(body, 3, true)), append(long, framed(body, 10, true))
		}
		var titled, moments, introduced []string
		for _, title := range []string{"Episode 3", "Episode 8", "The Harbour"} {
			titled = append(titled, s.render(src.name+"-titled.mp4", files(body), "-vf "+caption(title, 0.12)+encode))
		}
		group("one background, different titles", titled)
		for from := 0.0; from+5 <= src.info.VideoDuration && len(moments) < 8; from += 5 {
			moments = append(moments, piece(src, from, 5))
		}
		group("other moments of one video", moments)
		for _, moment := range moments[:min(len(moments), 4)] {
			if len(moments) > 1 {
				introduced = append(introduced, framed(moment, 3, false))
			}
		}
		group("other moments, shared intro", introduced)
		if i < 4 {
			group("one moving picture, different speech", []string{
				s.render(src.name+"-dubbed.mp4", files(body, s.speak(sentence(0))), "-c:v copy -t 4"),
				s.render(src.name+"-dubbed.mp4", files(body, s.speak(sentence(1))), "-c:v copy -t 4"),
			})
		}
	}
	group("shared 3 s intro and outro", short)
	group("shared 10 s intro and outro", long)
	return pairs
}

func allPairs(class string, paths []string, tuning bool) (pairs []pair) {
	for i, a := range paths {
		for _, b := range paths[:i] {
			pairs = append(pairs, pair{distinct, class, a, b, tuning})
		}
	}
	return pairs
}
