package main

import (
	"fmt"
	"slices"

	"github.com/reelin-dev/reelin/bench/internal/studio"
)

// A long video is joined, without encoding, from shots and tunes that are drawn
// at random. So each recurs many times, which makes lining up no easier.
const (
	longFPS      = 15
	sceneSeconds = 10
	tunes        = 16
	quietSound   = " -c:a aac -aac_coder fast -b:a 16k "
)

// piece is a shot or a tune, as it is in a film and as it is in a copy of that.
type piece struct {
	original, copied string
	seconds          float64
}

// shot is a source at 640×360. The copy has a watermark, and its keyframes at other times.
func shot(s *studio.Studio, src source, filter string, seconds int) piece {
	inputs := append([]string{"-stream_loop", "-1"}, studio.Files(src.master)...)
	original := s.Render("shot.h264", inputs, fmt.Sprintf("-t %d -vf fps=%d,%s,scale=640:360,setsar=1", seconds, longFPS, filter)+studio.X264("ultrafast", 24, 2*longFPS))
	return piece{original, s.Render("shot-copy.h264", studio.Files(original), "-vf "+watermark+studio.X264("ultrafast", 29, 47)), float64(seconds)}
}

func tune(s *studio.Studio, n int) piece {
	notes := fmt.Sprintf("aevalsrc='0.4*sin(2*PI*t*180*pow(2,mod(pow(trunc(t*4)+%d,3),43)/12))*(1-mod(t*4,1))':s=16000:d=%d", 50*n, sceneSeconds)
	encode := func(rate string) string {
		return s.Render("tune.aac", studio.Lavfi(notes), "-aac_coder fast -b:a "+rate)
	}
	return piece{encode("48k"), encode("32k"), sceneSeconds}
}

// draw returns pieces at random, until they last the given minutes.
func draw(d dice, from []piece, minutes int) (pieces []piece) {
	for seconds := 0.0; seconds < 60*float64(minutes); seconds += pieces[len(pieces)-1].seconds {
		pieces = append(pieces, from[d.IntN(len(from))])
	}
	return pieces
}

// film joins the shots under the tunes: their originals, or their copies.
func film(s *studio.Studio, shots, sound []piece, asCopy bool, options string) string {
	join := func(pieces []piece) []string {
		var paths []string
		for _, p := range pieces {
			paths = append(paths, map[bool]string{false: p.original, true: p.copied}[asCopy])
		}
		return studio.Joined(paths)
	}
	inputs := slices.Concat([]string{"-r", fmt.Sprint(longFPS)}, join(shots))
	if sound != nil {
		inputs = append(inputs, join(sound)...)
	}
	return s.Render("long.mp4", inputs, "-c copy "+options)
}

// longPairs makes copies, clips and near misses of long videos.
func longPairs(s *studio.Studio, sources []source, lengths []int) (pairs []pair) {
	var allShots, allTunes []piece
	sources = slices.DeleteFunc(slices.Clone(sources), func(src source) bool { return src.seconds < minEditSeconds })
	for i, src := range sources {
		allShots = append(allShots, shot(s, src, "null", 7+i%7), shot(s, src, "negate", 13-i%7))
	}
	for n := range tunes {
		allTunes = append(allTunes, tune(s, n))
	}
	scene, otherScene := shot(s, sources[0], "vflip", sceneSeconds), shot(s, sources[1], "vflip", sceneSeconds)

	for _, minutes := range lengths {
		d := newDice(fmt.Sprint(minutes))
		shots, sound := draw(d, allShots, minutes), draw(d, allTunes, minutes)
		at := int(d.between(0.1, 0.9) * float64(len(shots)))
		shots[at] = scene
		original := film(s, shots, sound, false, "")
		add := func(k kind, class, path string) {
			pairs = append(pairs, pair{k, fmt.Sprintf("%d min: %s", minutes, class), original, path, false})
		}
		with := func(pieces []piece, at int, p piece) []piece {
			return slices.Replace(slices.Clone(pieces), at, at+1, p)
		}

		add(copiedLong, "watermarked, first 10% cut", film(s, shots, sound, true, fmt.Sprint("-ss ", 6*minutes)))
		add(excerpt, "a 40 s clip, silent", film(s, shots[len(shots)/3:][:5], nil, true, "-t 40"))
		add(alteredLong, "a break inserted, silent", film(s, slices.Insert(slices.Clone(shots), at, otherScene, otherScene), nil, true, ""))
		add(nearCopy, "a 10 s scene replaced", film(s, with(shots, at, otherScene), sound, true, ""))
		add(nearCopy, "10 s of other sound near the end", film(s, shots, with(sound, len(sound)*9/10, tune(s, tunes)), true, ""))
		episode := slices.Concat(shots[:6], draw(d, allShots, minutes-1))
		add(distinct, "shared 1 min intro", film(s, episode, nil, true, ""))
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
			paths = append(paths, s.Render("quiet.mp4", video(n), "-t 600 -ar 8000"+quietSound+studio.X264("ultrafast", 22, 40)))
		}
		trimmed := s.Render("quiet-copy.mp4", append([]string{"-ss", "71.3"}, studio.Files(paths[0])...), quietSound+studio.X264("ultrafast", 27, 27))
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
