package main

import (
	"fmt"
	"strings"

	"github.com/reelin-dev/reelin/bench/internal/studio"
)

// place is where a mark goes, as expressions in the picture's size W×H and the mark's size w×h.
type place struct{ x, y string }

func (d dice) corner() place {
	margin := fmt.Sprintf("H*%.3f", d.between(0.015, 0.08))
	return place{d.oneOf(margin, "W-w-"+margin), d.oneOf(margin, "H-h-"+margin)}
}

func (d dice) middleOfAnEdge() place {
	p := d.corner()
	if d.IntN(3) == 0 {
		return place{p.x, "(H-h)/2"}
	}
	return place{"(W-w)/2", p.y}
}

// lettering draws a style, and returns a filter for any words in it.
func (d dice) lettering(at place, opacity float64) func(words string) string {
	inText := strings.NewReplacer("w", "tw", "h", "th")
	colour, backing := d.oneOf("white", "white", "white", "yellow", "red", "cyan", "black"), "black"
	if colour == "black" {
		backing = "white"
	}
	const box = ":box=1:boxborderw=4:boxcolor="
	decoration := d.oneOf("", "", "", ":borderw=1:bordercolor="+backing, ":shadowx=1:shadowy=1:shadowcolor="+backing, box+backing, box+backing+"@0.5", box+d.colour())
	style := fmt.Sprintf(`:fontsize=min(w\,h)/%.1f:fontcolor=%s:alpha=%.2f:x=%s:y=%s%s`, d.between(8, 20), colour,
		opacity, inText.Replace(at.x), inText.Replace(at.y), decoration)
	return func(words string) string { return "drawtext=text='" + words + "'" + style }
}

// name is a reposter's, in any style and opacity.
func (d dice) name(at place) string {
	return d.lettering(at, d.between(0.4, 1))(d.oneOf("@reposter", "TV5", "www.clips.example", "MyChannel"))
}

// badge is a plain, lettered or patterned rectangle of any opacity.
func (d dice) badge(at place) string {
	w := 2 * int(d.between(14, 48))
	size := fmt.Sprintf("s=%dx%d", w, min(60, 2*int(float64(w)*d.between(0.35, 1)/2)))
	plain := "color=" + d.colour() + ":" + size
	picture := d.oneOf(plain, plain+","+caption("TV", 0.6), "testsrc="+size)
	return fmt.Sprintf("null[video];%s,trim=end_frame=1,format=rgba,colorchannelmixer=aa=%.2f[badge];[video][badge]overlay=%s:%s", picture, d.between(0.4, 1), at.x, at.y)
}

// marksOn makes copies of a source with watermarks that vary more than those of the
// mild edits, and one copy of a video that has a label of its own.
func marksOn(s *studio.Studio, src source) (pairs []pair) {
	d := newDice(src.Name + "marks")
	for _, mark := range []struct{ class, graph string }{
		{"any name in a corner", d.name(d.corner())},
		{"any badge in a corner", d.badge(d.corner())},
		{"name or badge at an edge", d.oneOf(d.name(d.middleOfAnEdge()), d.badge(d.middleOfAnEdge()))},
	} {
		path := s.Render(src.Name+"-marked.mp4", studio.Files(src.master), "-c:a copy -vf "+mark.graph+studio.X264("ultrafast", 22+d.IntN(7), 100))
		pairs = append(pairs, pair{extra, mark.class, src.master, path, src.tuning})
	}
	labelled := s.Render(src.Name+"-labelled.mp4", studio.Files(src.master), "-c:a copy -vf "+d.lettering(d.corner(), 1)("Part~3~of~8")+studio.X264("veryfast", 20, 250))
	edit := d.oneOf("null", "scale=iw*3/4:-2", crop(0.95, ""), letterbox)
	again := s.Render(src.Name+"-labelled-copy.mp4", studio.Files(labelled), "-c:a copy -vf "+edit+studio.X264("veryfast", 24+d.IntN(12), 100))
	return append(pairs, pair{extra, "a label that both have", labelled, again, src.tuning})
}

// labelsOn makes videos that differ only in a label, where a watermark might be.
// They are worth a flag, since they could as well be two reposts of one video.
func labelsOn(s *studio.Studio, src source, background string) (pairs []pair) {
	d := newDice(src.Name + "label")
	for _, at := range []place{d.corner(), d.corner(), d.corner(), d.corner(), d.corner(), d.middleOfAnEdge()} {
		draw := d.lettering(at, 1)
		var paths []string
		for words := range strings.SplitSeq(d.oneOf("Part~1/Part~2", "Ep~3/Ep~8", "1/7", "Monday/Friday", "Clip~1/Clip~12", "cat/elephant", "Oslo/Barcelona", "2023/2024"), "/") {
			paths = append(paths, s.Render(src.Name+"-labelled.mp4", studio.Files(background), "-vf "+draw(words)+studio.X264("ultrafast", 24, 50)))
		}
		pairs = append(pairs, pair{labelled, "one background, different labels", paths[0], paths[1], src.tuning})
	}
	return pairs
}
