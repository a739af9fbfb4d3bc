package main

import (
	"fmt"
	"slices"

	"github.com/reelin-dev/reelin/bench/internal/studio"
)

// syntheticPairs makes the pairs that need no footage. They count as tuning
// pairs, since they are the same in every run.
func syntheticPairs(s *studio.Studio) (pairs []pair) {
	const shape = "s=320x240:r=25"
	encode := " -t 6" + studio.X264("ultrafast", 23, 60)
	// family makes four different videos and, if copies is set, a smaller,
	// rougher copy of the first two.
	family := func(class, copies string, inputs func(n int) []string) {
		var paths []string
		for n := range 4 {
			paths = append(paths, s.Render("synthetic.mp4", inputs(n), encode))
			if copies != "" && n < 2 {
				again := s.Render("synthetic-copy.mp4", studio.Files(paths[n]), "-vf scale=240:180 -b:a 32k -ar 16000"+studio.X264("veryfast", 30, 33))
				pairs = append(pairs, pair{extra, copies, paths[n], again, true})
			}
		}
		pairs = append(pairs, allPairs(class, paths, true)...)
	}
	graph := func(format string, arg func(n int) any) func(int) []string {
		return func(n int) []string { return studio.Lavfi(fmt.Sprintf(format, arg(n))) }
	}
	seed := func(n int) any { return n + 1 }
	text := func(size float64) func(int) any {
		return func(n int) any { return caption(fmt.Sprint("Clip_", 3*n), size) }
	}
	speaking := func(picture string) func(int) []string {
		return func(n int) []string {
			return slices.Concat(studio.Lavfi(picture), studio.Files(s.Speak(studio.Story(n, 1))))
		}
	}
	const still, generated = "still or black, same speech", "generated clips"

	family("black, different speech", still, speaking("color=black:"+shape))
	family("one still, different speech", still, speaking("smptebars="+shape))
	family("stills, different words", "", graph("color=teal:"+shape+",%s", text(0.1)))
	family("stills, different words, same speech", still, func(n int) []string {
		return slices.Concat(graph("smptebars="+shape+",%s", text(0.08))(n), studio.Files(s.Speak(studio.Story(0, 1))))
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
		return slices.Concat(studio.Lavfi("testsrc2="+shape), studio.Lavfi(fmt.Sprint("sine=", 440+30*n)))
	})
	return pairs
}
