package main

import (
	"fmt"
	"slices"
	"strings"
)

// Long videos are small, since length and not size is what they test.
const (
	longShape = "scale=160:90,setsar=1,fps=12"
	longSound = " -c:a aac -aac_coder fast -b:a 16k "
)

// reel joins the sources into one video.
func reel(s *studio, sources []source) (path string, seconds float64) {
	var inputs []string
	var graph, parts strings.Builder
	for i, src := range sources {
		inputs = append(inputs, files(src.path)...)
		length := min(src.info.VideoDuration, 90)
		sound := "anullsrc"
		if src.info.AudioCodec != "" {
			sound = fmt.Sprintf("[%d:a]apad", i)
		}
		fmt.Fprintf(&graph, "[%[1]d:v]trim=duration=%[2]g,%[3]s[v%[1]d];%[4]s,atrim=duration=%[2]g,aformat=fltp:8000:mono[a%[1]d];", i, length, longShape, sound)
		fmt.Fprintf(&parts, "[v%[1]d][a%[1]d]", i)
		seconds += length
	}
	options := fmt.Sprintf("-filter_complex %s%sconcat=n=%d:a=1 -r 12", &graph, &parts, len(sources))
	return s.render("reel.mp4", inputs, options+longSound+x264("ultrafast", 18, 48)), seconds
}

// feature plays the reel over and over for the given minutes, turned, negated,
// cropped and pitched differently each time so that nothing repeats. Features
// with different values of first share no picture until their passes meet.
func feature(s *studio, reel string, reelSeconds float64, first, minutes int) string {
	turns := []string{"null", "vflip", "transpose=1", "transpose=2"}
	tones := []string{"null", "negate"}
	crops := []string{"null", "crop=iw/2:ih:0:0", "crop=iw/2:ih:iw/2:0", "crop=iw:ih/2:0:0", "crop=iw:ih/2:0:ih/2", "crop=iw/2:ih/2"}
	var inputs []string
	var graph, parts strings.Builder
	passes := int(float64(60*minutes)/reelSeconds) + 1
	for i := range passes {
		n := first + i
		inputs = append(inputs, files(reel)...)
		fmt.Fprintf(&graph, "[%[1]d:v]%[2]s,%[3]s,%[4]s,%[5]s[v%[1]d];", i, crops[n/8%len(crops)], turns[n%4], tones[n/4%2], longShape)
		fmt.Fprintf(&graph, "[%[1]d:a]asetrate=%[2]d,aresample=8000,apad,atrim=duration=%[3]g[a%[1]d];", i, 6000+(n*1370)%5000, reelSeconds)
		fmt.Fprintf(&parts, "[v%[1]d][a%[1]d]", i)
	}
	options := fmt.Sprintf("-filter_complex %s%sconcat=n=%d:a=1 -r 12 -t %d", &graph, &parts, passes, 60*minutes)
	return s.render(fmt.Sprintf("feature-%d.mp4", minutes), inputs, options+longSound+x264("ultrafast", 22, 48))
}

// longPairs makes copies, clips and near misses of long videos. No two files
// have their keyframes at the same moments.
func longPairs(s *studio, sources []source, tuning bool, lengths ...int) (pairs []pair) {
	sources = slices.DeleteFunc(slices.Clone(sources), func(src source) bool { return src.twinOf != "" || src.tuning != tuning })
	reelPath, reelSeconds := reel(s, sources)
	for _, minutes := range lengths {
		film := feature(s, reelPath, reelSeconds, 0, minutes)
		encode := func() string { return x264("ultrafast", 27, 24+13*(len(pairs)%8)) }
		add := func(k kind, class string, inputs []string, options string) {
			class = fmt.Sprintf("%d min: %s", minutes, class)
			pairs = append(pairs, pair{k, class, film, s.render("long.mp4", inputs, options+encode()), tuning})
		}
		from := func(share float64) []string {
			return append([]string{"-ss", fmt.Sprintf("%.2f", share*60*float64(minutes)+0.37)}, files(film)...)
		}
		add(extra, "first 20% cut, silent", from(0.2), "-an")
		add(excerpt, "a 40 s clip", from(0.41), "-t 40 -c:a copy")
		add(excerpt, "a 40 s clip, silent", from(0.63), "-t 40 -an")
		if minutes > 60 {
			continue
		}
		add(extra, "stacked", from(0.1), "-c:a copy -vf "+watermark+","+letterbox)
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
		add(extra, "other GOP", files(film), "-c:a copy")
		add(extra, "mirror, silent", from(0), "-an -vf hflip")
		add(extra, "10% crop, silent", from(0), "-an -vf "+crop(0.9, ""))
		add(extra, "other intro", files(film, other), splice("1 100:125", "0 15:600"))
		add(excerpt, "a third of it", from(0.3), "-t 200 -c:a copy")
		add(distinct, "shared 1 min intro", files(film, other), splice("0 0:60", "1 60:600"))
		add(distinct, "other second half", files(film, other), splice("0 0:300", "1 300:600"))
		add(distinct, "1 min replaced", files(film, other), splice("0 0:200", "1 200:260", "0 260:600"))
		add(distinct, "other sound", files(film, other), "-map 0:v -map 1:a -c:a copy")
	}
	return pairs
}
