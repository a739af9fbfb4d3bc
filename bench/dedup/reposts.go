package main

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/bench/internal/studio"
)

// dice draws the amounts of edits. The same name gives the same draws.
type dice struct{ *rand.Rand }

func newDice(name string) dice {
	sum := fnv.New64a()
	sum.Write([]byte(name))
	return dice{rand.New(rand.NewPCG(sum.Sum64(), 1))}
}

func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }
func (d dice) oneOf(choices ...string) string    { return choices[d.IntN(len(choices))] }
func (d dice) colour() string                    { return fmt.Sprintf("0x%06x", d.IntN(1<<24)) }

// filters are ffmpeg's for the picture and for the sound. Either may be empty.
type filters struct{ picture, sound string }

// repost is an edit that reposters make.
type repost struct {
	kind  kind
	class string
	// Two edits of one family are never stacked.
	family string
	draw   func(d dice, seconds float64) filters
}

var reposts = []repost{
	{copied, "logo in any corner", "mark", logo},
	{copied, "grey or sepia", "colour", monochrome},
	{reposted, "slightly faster", "time", func(d dice, _ float64) filters { return retimed(d, d.between(1.03, 1.15)) }},
	{reposted, "much faster", "time", func(d dice, _ float64) filters { return retimed(d, d.between(1.2, 1.5)) }},
	{reposted, "slower", "time", func(d dice, _ float64) filters { return retimed(d, d.between(0.75, 0.95)) }},
	{reposted, "turned", "turn", turned},
	{reposted, "upright over a blur", "layout", overBlur},
	{reposted, "in a coloured frame", "layout", inFrame},
	{reposted, "cropped off centre", "crop", croppedAnywhere},
	{altered, "under a caption bar", "layout", underCaption},
	{altered, "burnt-in subtitles", "mark", subtitled},
	{altered, "upright or square middle", "crop", middleOnly},
	{altered, "tilted", "turn", tilted},
	{altered, "a piece cut out", "time", cutOut},
	{altered, "a break inserted", "time", withBreak},
}

func logo(d dice, _ float64) filters {
	x, y := d.oneOf("w/40", "w-tw-w/40"), d.oneOf("h/25", "h-th-h/25")
	box := d.oneOf("", ":box=1:boxborderw=4:boxcolor="+d.colour())
	return filters{picture: fmt.Sprintf("drawtext=text='%s':fontcolor=white@%.2f:fontsize=min(w\\,h)/%.1f:x=%s:y=%s%s",
		d.oneOf("@clips", "TV9", "example.org"), d.between(0.6, 1), d.between(10, 16), x, y, box)}
}

func monochrome(d dice, _ float64) filters {
	return filters{picture: d.oneOf("hue=s=0", "colorchannelmixer=.393:.769:.189:0:.349:.686:.168:0:.272:.534:.131")}
}

// retimed keeps the pitch, or lets it change with the speed as a tape's does.
func retimed(d dice, speed float64) filters {
	tape := fmt.Sprintf("aresample=44100,asetrate=%.0f,aresample=44100", 44100*speed)
	return filters{fmt.Sprintf("setpts=PTS/%.4f", speed), d.oneOf(fmt.Sprintf("atempo=%.4f", speed), tape)}
}

func turned(d dice, _ float64) filters {
	return filters{picture: d.oneOf("transpose=1", "transpose=2", "hflip,vflip")}
}

func overBlur(d dice, _ float64) filters {
	return filters{picture: fmt.Sprintf("split[a][b];[a]scale=72:128:force_original_aspect_ratio=increase,crop=72:128,gblur=sigma=%.1f,scale=288:512[a];"+
		"[b]scale=288:512:force_original_aspect_ratio=decrease:force_divisible_by=2[b];[a][b]overlay=(W-w)/2:(H-h)/2,setsar=1", d.between(2, 7))}
}

func inFrame(d dice, _ float64) filters {
	return filters{picture: fmt.Sprintf("pad=2*trunc(iw*%.2f/2):2*trunc(ih*%.2f/2):(ow-iw)/2:(oh-ih)/2:%s", d.between(1.08, 1.4), d.between(1.08, 1.4), d.colour())}
}

func croppedAnywhere(d dice, _ float64) filters {
	return filters{picture: crop(math.Round(100*math.Sqrt(d.between(0.6, 0.85)))/100, fmt.Sprintf(":(iw-ow)*%.2f:(ih-oh)*%.2f", d.Float64(), d.Float64()))}
}

func underCaption(d dice, _ float64) filters {
	bar := d.between(0.15, 0.4)
	return filters{picture: fmt.Sprintf("pad=iw:2*trunc(ih*%.2f/2):0:oh-ih:%s,drawtext=text='%s':fontsize=w/16:x=(w-tw)/2:y=(h*%.2f-th)/2",
		1+bar, d.oneOf("white", d.colour()), d.oneOf("Wait~for~the~end", "Me~on~a~Monday~morning"), bar/(1+bar))}
}

func subtitled(d dice, _ float64) filters {
	return filters{picture: fmt.Sprintf(`drawtext=text='%%{eif\:317*trunc(1+t/2)\:d}~steps~to~the~harbour':fontcolor=%s:borderw=1:fontsize=w/%.0f:x=(w-tw)/2:y=h*0.92-th`,
		d.oneOf("white", "yellow"), d.between(18, 26))}
}

func middleOnly(d dice, _ float64) filters {
	return filters{picture: fmt.Sprintf("crop=2*trunc(min(iw\\,ih)*%s/2):ih", d.oneOf("1", "9/16"))}
}

// tilted leaves black corners, or crops them away.
func tilted(d dice, _ float64) filters {
	return filters{picture: fmt.Sprintf("rotate=%s%.1f*PI/180%s", d.oneOf("", "-"), d.between(1.5, 5), d.oneOf("", ","+crop(0.88, "")))}
}

func cutOut(d dice, seconds float64) filters {
	from, length := d.between(0.3, 0.55)*seconds, d.between(0.8, max(1, seconds/6))
	keep := fmt.Sprintf("select='not(between(t,%.2f,%.2f))'", from, from+length)
	return filters{keep + ",setpts=N/FRAME_RATE/TB", "a" + keep + ",asetpts=N/SR/TB"}
}

func withBreak(d dice, seconds float64) filters {
	at, length := d.between(0.3, 0.7)*seconds, d.between(1.5, 4)
	shift := fmt.Sprintf("setpts='PTS+gte(T,%.2f)*%.2f/TB'", at, length)
	during := fmt.Sprintf(":enable='between(t,%.2f,%.2f)'", at, at+length)
	return filters{
		shift + ",fps=source_fps,drawbox=t=fill:color=" + d.colour() + during + "," + caption("Back soon", 0.15) + during,
		"a" + shift + ",aresample=async=1",
	}
}

// repostsOf makes each repost of a source. A quarter get a second edit, of a
// kind that adds nothing.
func repostsOf(s *studio.Studio, src source) (pairs []pair) {
	for _, r := range reposts {
		d := newDice(src.Name + r.class)
		name, f := r.class, r.draw(d, src.seconds)
		if r.kind != copied && d.IntN(4) == 0 {
			others := slices.DeleteFunc(slices.Clone(reposts), func(o repost) bool { return o.kind == altered || o.family == r.family })
			second := others[d.IntN(len(others))]
			more := second.draw(d, src.seconds)
			name, f = name+" and "+second.class, filters{f.picture + "," + more.picture, strings.Trim(f.sound+","+more.sound, ",")}
		}
		sound := " -c:a copy"
		if f.sound != "" {
			sound = " -aac_coder fast -af " + f.sound
		}
		options := "-vf " + f.picture + sound + studio.X264("ultrafast", 22+d.IntN(7), 20+d.IntN(200))
		path := s.Render(src.Name+"-"+strings.ReplaceAll(name, " ", "-")+".mp4", studio.Files(src.master), options)
		pairs = append(pairs, pair{r.kind, r.class, src.master, path, src.tuning})
	}
	return pairs
}

// compilations joins the sources in threes, the middle one whole and 4 s of each
// of the others, and pairs each compilation with its sources.
func compilations(s *studio.Studio, sources []source) (pairs []pair) {
	const fit = "scale=400:224:force_original_aspect_ratio=decrease:force_divisible_by=2,pad=400:224:-1:-1,setsar=1,fps=25"
	for group := range slices.Chunk(sources, 3) {
		if len(group) < 3 {
			break
		}
		var inputs []string
		var graph string
		for i, src := range group {
			from, length := newDice(src.Name).between(0.4, 1)*(src.seconds-minEditSeconds), float64(minEditSeconds)
			if i == 1 {
				from, length = 0, src.seconds
			}
			inputs = append(inputs, studio.Files(src.master)...)
			graph += fmt.Sprintf("[%[1]d:v]trim=start=%.2[2]f:duration=%.2[3]f,setpts=PTS-STARTPTS,%[4]s[v%[1]d];", i, from, length, fit)
		}
		path := s.Render("compilation.mp4", inputs, "-an -filter_complex "+graph+"[v0][v1][v2]concat=n=3"+studio.X264("ultrafast", 24, 60))
		for i, src := range group {
			class := cmp.Or(map[int]string{1: "whole in a compilation"}[i], "4 s in a compilation")
			pairs = append(pairs, pair{excerpt, class, src.master, path, src.tuning})
		}
	}
	return pairs
}

// templates puts different videos into one layout, and under one song.
func templates(s *studio.Studio, sources []source, tuning bool) (pairs []pair) {
	const song = "aevalsrc='0.4*sin(2*PI*t*220*pow(2,mod(7*trunc(t*4),12)/12))*(1-mod(t*4,1))':s=16000"
	d := newDice("templates")
	for _, template := range []struct{ class, options string }{
		{"one frame around other videos", "-an -vf scale=200:112,pad=400:224:100:80:teal,drawtext=text=DAILY~CLIPS:fontsize=48:x=40:y=16"},
		{"one caption over other videos", "-an -vf scale=320:180," + underCaption(d, 0).picture},
		{"other videos, each over its blur", "-an -vf scale=320:180," + overBlur(d, 0).picture},
		{"one song under other videos", "-map 0:v -map 1:a -c:v copy"},
	} {
		var paths []string
		for _, src := range sources {
			inputs := slices.Concat(studio.Files(src.master), studio.Lavfi(song))
			options := fmt.Sprintf("-t %.2f%s%s", min(src.seconds, minEditSeconds), studio.X264("ultrafast", 24, 50), template.options)
			paths = append(paths, s.Render(src.Name+"-template.mp4", inputs, options))
		}
		// Neighbours in the footage are the most alike, and all pairs would swamp the other lookalikes.
		for i := 1; i < len(paths); i++ {
			pairs = append(pairs, pair{distinct, template.class, paths[i-1], paths[i], tuning})
		}
	}
	return pairs
}
