// Command dedup measures how well and how cheaply reelin recognises copies, with
// Stash's method as the baseline in the same run.
//
//	go run ./dedup [-parts short,long,cpu] FOOTAGE
//
// FOOTAGE, or $FOOTAGE, is a folder of different videos. Without it only the
// generated clips are judged. Edited copies are kept in -cache for the next run.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/media"
)

func main() {
	userCache, _ := os.UserCacheDir()
	cache := flag.String("cache", filepath.Join(cmp.Or(userCache, os.TempDir()), "reelin", "dedup"), "the `folder` for edited copies")
	parts := flag.String("parts", "short,long,cpu", "what to measure")
	heldOut := flag.Bool("held-out", false, "judge only the half of the footage that no threshold was chosen on")
	gop := flag.Int("gop", 250, "the most frames between keyframes in the files for the CPU measurement")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, options{cmp.Or(flag.Arg(0), os.Getenv("FOOTAGE")), *cache, strings.Split(*parts, ","), *heldOut, *gop})
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

type options struct {
	footage, cache string
	parts          []string
	heldOut        bool
	gop            int
}

func run(ctx context.Context, o options) error {
	tools, err := media.New(media.Config{})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(o.cache, 0o755); err != nil {
		return err
	}
	s := &studio{dir: o.cache}
	var sources []source
	if o.footage == "" {
		fmt.Println("No footage was given (make bench FOOTAGE=DIR), so only generated clips are judged.")
	} else if sources, err = loadFootage(ctx, tools, s, o.footage); err != nil {
		return err
	}

	var pairs []pair
	if slices.Contains(o.parts, "short") {
		pairs = slices.Concat(syntheticPairs(s), footagePairs(s, sources))
	}
	if slices.Contains(o.parts, "long") && sources != nil {
		pairs = append(pairs, longPairs(s, sources, false, 10, 60, 120)...)
	}
	if s.err != nil {
		return s.err
	}
	if o.heldOut {
		pairs = slices.DeleteFunc(pairs, func(p pair) bool { return p.tuning })
	}
	if len(pairs) > 0 {
		err = measureAccuracy(ctx, tools, sources, pairs)
	}
	if slices.Contains(o.parts, "cpu") && sources != nil {
		err = errors.Join(err, measureCPU(ctx, tools, s, sources, o.gop))
	}
	return err
}

func met(ok bool) string {
	if ok {
		return "met"
	}
	return "MISSED"
}
