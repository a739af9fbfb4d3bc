package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/bench/internal/studio"
)

// Long videos are small, since length and not size is what they test.
const (
	longShape = "scale=160:90,setsar=1,fps=12"
	longSound = " -c:a aac -aac_coder fast -b:a 16k "
)

// reel joins the sources into one video.
func reel(s *studio.Studio, sources []source) (path string, seconds float64) {
	var inputs []string
	var graph, parts strings.Builder
	for i, src := range sources {
		inputs = append(inputs, studio.Files(src.Path)...)
		length := min(src.VideoDuration, 90)
		sound := "anullsrc"
		if src.AudioCodec != "" {
			sound = fmt.Sprintf("[%d:a]apad", i)
		}
		fmt.Fprintf(&graph, "[%[1]d:v]trim=duration=%[2]g,%[3]s[v%[1]d];%[4]s,atrim=duration=%[2]g,aformat=fltp:8000:mono[a%[1]d];", i, length, longShape, sound)
		fmt.Fprintf(&parts, "[v%[1]d][a%[1]d]", i)
		seconds += length
	}
	options := fmt.Sprintf("-filter_complex %s%sconcat=n=%d:a=1 -r 12", &graph, &parts, len(sources))
	return s.Render("reel.mp4", inputs, options+longSound+studio.X264("ultrafast", 18, 48)), seconds
}

// feature plays the reel over and over for the given minutes, turned, negated,
// cropped and pitched differently each time so that nothing repeats. Features
// with different values of first share no picture until their passes meet.
func feature(s *studio.Studio, reel string, reelSeconds float64, first, minutes int) string {
	turns := []string{"null", "vflip", "transpose=1", "transpose=2"}
	tones := []string{"null", "negate"}
	crops := []string{"null", "crop=iw/2:ih:0:0", "crop=iw/2:ih:iw/2:0", "crop=iw:ih/2:0:0", "crop=iw:ih/2:0:ih/2", "crop=iw/2:ih/2"}
	var inputs []string
	var graph, parts strings.Builder
	passes := int(float64(60*minutes)/reelSeconds) + 1
	for i := range passes {
		n := first + i
		inputs = append(inputs, studio.Files(reel)...)
		fmt.Fprintf(&graph, "[%[1]d:v]%[2]s,%[3]s,%[4]s,%[5]s[v%[1]d];", i, crops[n/8%len(crops)], turns[n%4], tones[n/4%2], longShape)
		fmt.Fprintf(&graph, "[%[1]d:a]asetrate=%[2]d,aresample=8000,apad,atrim=duration=%[3]g[a%[1]d];", i, 6000+(n*1370)%5000, reelSeconds)
		fmt.Fprintf(&parts, "[v%[1]d][a%[1]d]", i)
	}
	options := fmt.Sprintf("-filter_complex %s%sconcat=n=%d:a=1 -r 12 -t %d", &graph, &parts, passes, 60*minutes)
	return s.Render(fmt.Sprintf("feature-%d.mp4", minutes), inputs, options+longSound+studio.X264("ultrafast", 22, 48))
}

// longPairs makes copies, clips and near misses of long videos. No two files
// have their keyframes at the same moments.
func longPairs(s *studio.Studio, sources []source, lengths []int) (pairs []pair) {
	sources = slices.DeleteFunc(slices.Clone(sources), func(src source) bool { return src.tuning })
	reelPath, reelSeconds := reel(s, sources)
	for _, minutes := range lengths {
		film := feature(s, reelPath, reelSeconds, 0, minutes)
		encode := func() string { return studio.X264("ultrafast", 27, 24+13*(len(pairs)%8)) }
		add := func(k kind, class string, inputs []string, options string) {
			class = fmt.Sprintf("%d min: %s", minutes, class)
			pairs = append(pairs, pair{k, class, film, s.Render("long.mp4", inputs, options+encode()), false})
		}
		from := func(share float64) []string {
			return append([]string{"-ss", fmt.Sprintf("%.2f", share*60*float64(minutes)+0.37)}, studio.Files(film)...)
		}
		add(copiedLong, "first 20% cut, silent", from(0.2), "-an")
		add(excerpt, "a 40 s clip", from(0.41), "-t 40 -c:a copy")
		add(excerpt, "a 40 s clip, silent", from(0.63), "-t 40 -an")
		if minutes > 60 {
			continue
		}
		add(copiedLong, "stacked", from(0.1), "-c:a copy -vf "+watermark+","+letterbox)
		if minutes > 10 {
			continue
		}
		other := feature(s, reelPath, reelSeconds, 12, minutes)
		splice := func(pieces ...string) string {
			var graph, parts strings.Builder
			for i, piece := range pieces {
				input, times, _ := strings.Cut(piece, " ")
				fmt.Fprintf(&graph, "[%[2]s:v]trim=%[3]s,setpts=PTS-STARTPTS[v%[1]d];[%[2]s:a]atrim=%[3]s,asetpts=PTS-STARTPTS[a%[1]d];", i, input, times)
				fmt.Fprintf(&parts, "[v%[1]d][a%[1]d]", i)
			}
			return fmt.Sprintf("-filter_complex %s%sconcat=n=%d:a=1 -r 12", &graph, &parts, len(pieces)) + longSound
		}
		add(copiedLong, "other GOP", studio.Files(film), "-c:a copy")
		add(copiedLong, "mirror, silent", from(0), "-an -vf hflip")
		add(copiedLong, "10% crop, silent", from(0), "-an -vf "+crop(0.9, ""))
		add(copiedLong, "other intro", studio.Files(film, other), splice("1 100:125", "0 15:600"))
		add(excerpt, "a third of it", from(0.3), "-t 200 -c:a copy")
		add(distinct, "shared 1 min intro", studio.Files(film, other), splice("0 0:60", "1 60:600"))
		add(distinct, "other second half", studio.Files(film, other), splice("0 0:300", "1 300:600"))
		add(distinct, "1 min replaced", studio.Files(film, other), splice("0 0:200", "1 200:260", "0 260:600"))
		add(distinct, "other sound", studio.Files(film, other), "-map 0:v -map 1:a -c:a copy")
	}
	return pairs
}

// quietPairs makes ten-minute videos in which little happens: talks over a still
// or over slides, and a fixed camera.
func quietPairs(s *studio.Studio) (pairs []pair) {
	room := studio.Texture(99, 160, 90, 5)
	family := func(class string, video func(n int) (inputs []string)) {
		var paths []string
		for n := range 2 {
			paths = append(paths, s.Render("quiet.mp4", video(n), "-t 600 -ar 8000"+longSound+studio.X264("ultrafast", 22, 40)))
		}
		trimmed := s.Render("quiet-copy.mp4", append([]string{"-ss", "71.3"}, studio.Files(paths[0])...), longSound+studio.X264("ultrafast", 27, 27))
		pairs = append(pairs, pair{copiedLong, "10 min: " + class + ", trimmed", paths[0], trimmed, true},
			pair{distinct, "10 min: another " + class, paths[0], paths[1], true})
	}
	talk := func(picture string, n int) []string {
		return slices.Concat(studio.Lavfi(picture), studio.Files(s.Speak(studio.Story(n, 100))))
	}
	family("talk over a still", func(n int) []string { return talk(room, 2*n) })
	family("talk over slides", func(n int) []string {
		return talk(fmt.Sprintf(`%s,drawtext=text='%%{eif\:%d+37*trunc(t/45)\:d}':fontsize=30:x=40:y=30`, room, 100+411*n), 2*n)
	})
	family("fixed camera", func(n int) []string {
		return studio.Lavfi(fmt.Sprintf("%s[room];color=black:s=12x30:r=5[visitor];[room][visitor]overlay=y=40:x=74+45*sin(t*0.2%[2]d)+28*sin(t*0.07%[2]d)", room, 3+4*n))
	})
	return pairs
}
