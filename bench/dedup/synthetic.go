package main

import (
	"fmt"
	"slices"
)

// sentence returns about six seconds of words. Neighbours share their first half.
func sentence(n int) string {
	endings := []string{
		"the ferry leaves the north pier at seven, weather permitting",
		"bread needs an hour to rise and a very hot oven after that",
		"a heron stood in the shallows until the light had gone",
		"turn left at the old mill and follow the river to the bridge",
	}
	return fmt.Sprintf("Welcome back to part %d of our series. Today, %s.", n/2+1, endings[n%len(endings)])
}

// syntheticPairs makes the pairs that need no footage. They count as tuning
// pairs, since they are the same in every run.
func syntheticPairs(s *studio) (pairs []pair) {
	const shape = "s=320x240:r=25"
	encode := " -t 6" + x264("ultrafast", 23, 60)
	// family makes four different videos and, if copies is set, a smaller,
	// rougher copy of the first two.
	family := func(class, copies string, inputs func(n int) []string) {
		var paths []string
		for n := range 4 {
			paths = append(paths, s.render("synthetic.mp4", inputs(n), encode))
			if copies != "" && n < 2 {
				again := s.render("synthetic-copy.mp4", files(paths[n]), "-vf scale=240:180 -b:a 32k -ar 16000"+x264("veryfast", 30, 33))
				pairs = append(pairs, pair{extra, copies, paths[n], again, true})
			}
		}
		pairs = append(pairs, allPairs(class, paths, true)...)
	}
	graph := func(format string, arg func(n int) any) func(int) []string {
		return func(n int) []string { return lavfi(fmt.Sprintf(format, arg(n))) }
	}
	seed := func(n int) any { return n + 1 }
	text := func(size float64) func(int) any {
		return func(n int) any { return caption(fmt.Sprint("Clip_", 3*n), size) }
	}
	speaking := func(picture string) func(int) []string {
		return func(n int) []string { return slices.Concat(lavfi(picture), files(s.speak(sentence(n)))) }
	}
	const still, generated = "still or black, same speech", "generated clips"

	family("black, different speech", still, speaking("color=black:"+shape))
	family("one still, different speech", still, speaking("smptebars="+shape))
	family("stills, different words", "", graph("color=teal:"+shape+",%s", text(0.1)))
	family("stills, different words, same speech", still, func(n int) []string {
		return slices.Concat(graph("smptebars="+shape+",%s", text(0.08))(n), files(s.speak(sentence(0))))
	})
	family("generated, other seed", generated, graph("life=s=80x60:r=25:mold=10:seed=%d,scale=320:240:flags=neighbor", seed))
	family("generated, other seed", generated, graph("cellauto=s=80x60:r=25:rule=110:seed=%d,scale=320:240:flags=neighbor", seed))
	family("generated, other seed", generated, graph("gradients="+shape+":c0=red:c1=blue:speed=0.05:seed=%d", seed))
	family("generated, other seed", generated, graph("mandelbrot="+shape+":maxiter=100:start_scale=%d", seed))
	family("generated, other colour", generated, graph("testsrc2="+shape+",hue=h=%d", func(n int) any { return 30 * n }))
	family("generated, other colour", "", graph("color=%s:"+shape, func(n int) any { return []string{"red", "green", "blue", "gray"}[n] }))
	family("generated, other text", generated, graph("testsrc2="+shape+",%s", text(0.08)))
	family("generated, other text", generated, graph("testsrc="+shape+",drawtext=text=Clip_%d:fontsize=24:fontcolor=white:x=10:y=10", seed))
	family("generated, other path", generated, graph("testsrc2="+shape+"[a];color=white:s=24x24[b];[a][b]overlay=x=140+100*sin(t*%d):y=110", seed))
	family("generated, other tone", generated, func(n int) []string {
		return slices.Concat(lavfi("testsrc2="+shape), lavfi(fmt.Sprint("sine=", 440+30*n)))
	})
	return pairs
}
