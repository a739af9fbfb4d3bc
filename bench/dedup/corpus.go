package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/bench/internal/studio"
)

const (
	masterSeconds = 15
	// minEditSeconds leaves enough of a clip to merge after a 20% cut.
	minEditSeconds = 4
	// remux is the one class of copy that is its original's equal.
	remux = "remux"
	// unrelated is the one class of different videos that are no lookalikes.
	unrelated = "unrelated"
)

// kind is what should become of a pair.
type kind int

const (
	copied      kind = iota // merge; counts toward the target
	reposted                // merge; an edit of a reposter's that adds nothing
	altered                 // merge or flag; an edit of a reposter's that adds or takes away
	copiedLong              // merge; a target of its own
	alteredLong             // merge or flag
	nearCopy                // flag, or merge and keep both files
	extra                   // merge; reported apart
	excerpt                 // flag
	labelled                // flag, and never merge
	distinct                // never merge
)

func (k kind) String() string {
	return [...]string{
		"MILD EDITS", "REPOSTS THAT ADD NOTHING", "OTHER REPOSTS", "LONG COPIES", "LONG COPIES WITH BREAKS",
		"MUST LOSE NOTHING", "OTHER COPIES", "CLIPS, TO FLAG", "OTHER LABELS, TO FLAG", "MUST STAY APART",
	}[k]
}

// different reports whether to merge such a pair is a false merge.
func (k kind) different() bool { return k == labelled || k == distinct }

// pair is two files, judged in both orders of arrival.
type pair struct {
	kind  kind
	class string
	a, b  string
	// tuning marks the pairs that the thresholds were chosen on.
	tuning bool
}

// source is an original of the footage.
type source struct {
	studio.Source
	// master is the start of it at a small size.
	master  string
	seconds float64
	tuning  bool
}

// newSources gives every other original to the tuning half.
func newSources(s *studio.Studio, footage []studio.Source) (sources []source) {
	const shape = "scale=400:400:force_original_aspect_ratio=decrease:force_divisible_by=4,setsar=1"
	for i, src := range studio.Originals(footage) {
		master := s.Render(src.Name+"-master.mp4", studio.Files(src.Path), fmt.Sprintf("-t %d -vf %s -fpsmax 30 -c:a aac -ac 1", masterSeconds, shape)+studio.X264("veryfast", 20, 250))
		sources = append(sources, source{src, master, min(src.VideoDuration, masterSeconds), i%2 == 0})
	}
	return sources
}

const (
	watermark = "drawtext=text='SAMPLE.TV':fontcolor=white:box=1:boxcolor=black@0.5:boxborderw=3:fontsize=h/13:x=w-tw-w/30:y=h/25"
	letterbox = "pad=iw:2*trunc(ih*2/3):0:(oh-ih)/2"
	pillarbox = "pad=2*trunc(iw*2/3):ih:(ow-iw)/2:0"
)

func crop(keep float64, position string) string {
	return fmt.Sprintf("crop=2*trunc(iw*%[1]g/2):2*trunc(ih*%[1]g/2)%s", keep, position)
}

// caption draws centred text whose height is the given share of the picture's.
func caption(text string, size float64) string {
	return fmt.Sprintf("drawtext=text='%s':fontcolor=white:borderw=1:fontsize=h*%g:x=(w-tw)/2:y=(h-th)/2", strings.ReplaceAll(text, " ", "~"), size)
}

// edits makes the copies of one source, each with another GOP length.
func edits(s *studio.Studio, src source) (pairs []pair) {
	add := func(k kind, class, ext, options string) {
		name := src.Name + "-" + strings.NewReplacer(" ", "-", "%", "").Replace(class) + ext
		pairs = append(pairs, pair{k, class, src.master, s.Render(name, studio.Files(src.master), options), src.tuning})
	}
	quick := func() string { return studio.X264("ultrafast", 25, 17+7*len(pairs)) }
	filter := func(k kind, class, graph string) { add(k, class, ".mp4", "-c:a copy -vf "+graph+quick()) }
	cut := func(share float64) string { return fmt.Sprintf("-ss %.3f -b:a 48k ", share*src.seconds) }

	add(copied, remux, ".mkv", "-c copy")
	add(copied, "CRF 38", ".mp4", "-b:a 32k"+studio.X264("veryfast", 38, 90))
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
	add(copied, "stacked", ".mp4", cut(0.1)+"-vf "+watermark+","+letterbox+",scale=320:-2"+studio.X264("veryfast", 30, 48))
	filter(extra, "off-centre 10% crop", crop(0.9, ":0:0"))
	if src.AudioCodec != "" {
		add(extra, "sound removed", ".mp4", "-an -c:v copy")
	}
	if src.seconds >= 15 {
		add(excerpt, "5 s of a short video", ".mp4", "-ss 6.3 -t 5"+quick())
	}
	// These look as rich as the original, or richer, by their headers.
	add(extra, "CRF 23", ".mp4", "-c:a copy"+studio.X264("veryfast", 23, 70))
	add(extra, "enlarged", ".mp4", "-c:a copy -vf scale=iw*3/2:ih*3/2"+studio.X264("superfast", 21, 60))
	add(extra, "doubled frames", ".mp4", "-c:a copy -vf fps=60"+studio.X264("superfast", 21, 120))
	rough := pairs[slices.IndexFunc(pairs, func(p pair) bool { return p.class == "CRF 38" })].b
	padded := s.Render(src.Name+"-padded.mp4", studio.Files(rough), "-b:a 192k"+studio.X264("ultrafast", 12, 50))
	pairs = append(pairs, pair{extra, "CRF 38, then CRF 12", src.master, padded, src.tuning})
	return pairs
}

// footagePairs makes every pair that comes from the footage.
func footagePairs(s *studio.Studio, footage []studio.Source, sources []source) (pairs []pair) {
	for i, src := range sources {
		for _, other := range sources[:i] {
			pairs = append(pairs, pair{distinct, unrelated, other.master, src.master, other.tuning && src.tuning})
		}
		if src.seconds >= minEditSeconds {
			pairs = slices.Concat(pairs, edits(s, src), repostsOf(s, src), marksOn(s, src))
		}
		for _, twin := range footage {
			if twin.TwinOf == src.Name {
				pairs = append(pairs, pair{extra, "copies in the footage", src.Path, twin.Path, src.tuning})
			}
		}
	}
	for _, tuning := range []bool{true, false} {
		half := slices.DeleteFunc(slices.Clone(sources), func(src source) bool { return src.tuning != tuning })
		pairs = slices.Concat(pairs, lookalikes(s, half, tuning), templates(s, half, tuning))
		half = slices.DeleteFunc(half, func(src source) bool { return src.seconds < minEditSeconds })
		pairs = append(pairs, compilations(s, half)...)
	}
	return pairs
}

// lookalikes makes different videos that share much of their picture.
func lookalikes(s *studio.Studio, sources []source, tuning bool) (pairs []pair) {
	const small = "scale=320:180,setsar=1,fps=25"
	encode := studio.X264("ultrafast", 24, 50)
	// framed puts a shared opening, and perhaps a shared ending, around a body.
	framed := func(body string, seconds int, ending bool) string {
		graph := fmt.Sprintf("[0:v]trim=duration=%[1]d[a];[0:v]trim=duration=%[1]d,vflip[c];[a][1:v][c]concat=n=3", seconds)
		if !ending {
			graph = fmt.Sprintf("[0:v]trim=duration=%d[a];[a][1:v]concat", seconds)
		}
		opening := s.Render("opening.mp4", studio.Lavfi("mandelbrot=s=320x180:r=25:maxiter=100"), "-t 10"+encode)
		return s.Render("framed.mp4", studio.Files(opening, body), "-filter_complex "+graph+encode)
	}
	piece := func(src source, from, seconds float64) string {
		return s.Render(src.Name+"-piece.mp4", append([]string{"-ss", fmt.Sprint(from)}, studio.Files(src.Path)...), fmt.Sprintf("-an -t %g -vf %s", seconds, small)+encode)
	}
	group := func(class string, paths []string) { pairs = append(pairs, allPairs(class, paths, tuning)...) }

	var short, long, brief []string
	for i, src := range sources {
		body := piece(src, 0, 4)
		if src.seconds < minEditSeconds {
			brief = append(brief, framed(body, 3, false))
			continue
		}
		if i < 6 {
			short, long = append(short, framed(body, 3, true)), append(long, framed(body, 10, true))
		}
		var titled, moments, introduced []string
		for _, title := range []string{"Episode 3", "Episode 8", "The Harbour"} {
			titled = append(titled, s.Render(src.Name+"-titled.mp4", studio.Files(body), "-vf "+caption(title, 0.12)+encode))
		}
		group("one background, different titles", titled)
		for _, reframe := range []string{letterbox, crop(0.95, "")} {
			other := s.Render(src.Name+"-reframed.mp4", studio.Files(titled[1]), "-vf "+reframe+encode)
			group("other title, and other framing", []string{titled[0], other})
		}
		pairs = append(pairs, labelsOn(s, src, body)...)
		for from := 0.0; from+5 <= src.VideoDuration && len(moments) < 8; from += 5 {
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
				s.Render(src.Name+"-dubbed.mp4", studio.Files(body, s.Speak(studio.Story(0, 1))), "-c:v copy -t 4"),
				s.Render(src.Name+"-dubbed.mp4", studio.Files(body, s.Speak(studio.Story(1, 1))), "-c:v copy -t 4"),
			})
		}
	}
	group("brief clips, shared intro", brief)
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
