// Command dedup measures how well reelin recognises copies and keeps lookalikes
// apart, with Stash's method as the baseline in the same run. Of each merged
// pair it also counts which file stays, and which plays.
//
//	go run ./dedup [-long 30,120] [-only REGEXP] [-tuning|-held-out] [FOOTAGE]
//
// FOOTAGE, or $FOOTAGE, is a folder of different videos, none of which loops; without
// it they are generated. Each miss is explained on stderr. A false merge fails the run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/bench/internal/scratchdb"
	"github.com/reelin-dev/reelin/bench/internal/studio"
	"github.com/reelin-dev/reelin/internal/media"
)

type options struct {
	longMinutes                   []int
	only                          *regexp.Regexp
	copies, tuning, heldOut, list bool
	baseline                      bool
}

func (o options) selects(p pair) bool {
	if o.copies && (p.kind.different() || p.kind == excerpt) || o.heldOut && p.tuning || o.tuning && !p.tuning {
		return false
	}
	return o.only.MatchString(p.class + " " + filepath.Base(p.b))
}

func main() {
	s := studio.FromFlags()
	o := options{only: regexp.MustCompile("")}
	flag.TextVar(o.only, "only", regexp.MustCompile(""), "judge only the pairs whose class or file name matches this `regexp`")
	flag.BoolVar(&o.baseline, "baseline", true, "also run Stash's method")
	flag.BoolVar(&o.copies, "copies", false, "judge only copies, and no lookalikes or clips")
	flag.BoolVar(&o.heldOut, "held-out", false, "judge only the half of the footage that is not for tuning")
	flag.BoolVar(&o.tuning, "tuning", false, "judge only the half of the footage that is for tuning, and the generated clips")
	flag.BoolVar(&o.list, "list", false, "make the videos and list the pairs, without judging them")
	flag.Func("long", "also judge long videos of these `minutes`, such as 30,120", func(list string) error {
		for field := range strings.SplitSeq(list, ",") {
			minutes, err := strconv.Atoi(field)
			if err != nil || minutes < 10 {
				return errors.New("each length must be a whole number from 10 up")
			}
			o.longMinutes = append(o.longMinutes, minutes)
		}
		return nil
	})
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, s, o)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, s *studio.Studio, o options) error {
	tools, err := media.New(media.Config{})
	if err != nil {
		return err
	}
	footage, err := s.Footage(ctx, tools)
	if err != nil {
		return err
	}
	sources := newSources(s, footage)
	pairs := slices.Concat(syntheticPairs(s), footagePairs(s, footage, sources))
	if o.longMinutes != nil {
		pairs = slices.Concat(pairs, quietPairs(s), longPairs(s, sources, o.longMinutes))
	}
	pairs = slices.DeleteFunc(pairs, func(p pair) bool { return !o.selects(p) })
	if o.list {
		return list(ctx, s, pairs)
	}
	var masters []string
	for _, src := range sources {
		masters = append(masters, src.master)
	}

	return scratchdb.With(ctx, func(pool *pgxpool.Pool) error {
		j := &judge{studio: s, tools: tools, pool: pool, baseline: o.baseline}
		scores, err := j.judgeAll(ctx, masters, pairs)
		if err != nil {
			return err
		}
		report(pairs, scores)
		if err := reportMemory(); err != nil {
			return err
		}
		for i, p := range pairs {
			if p.kind.different() && scores[i].merged > 0 {
				return errors.New("different videos were merged")
			}
			if p.kind == nearCopy && scores[i].keeping.dropped > 0 {
				return errors.New("a file was discarded that has a scene or a sound of its own")
			}
		}
		return nil
	})
}

// list prints a line for each pair, once its two files exist.
func list(ctx context.Context, s *studio.Studio, pairs []pair) error {
	for _, p := range pairs {
		if err := errors.Join(s.Make(ctx, p.a), s.Make(ctx, p.b)); err != nil {
			return err
		}
		fmt.Printf("%s\t%s\t%s\t%s\n", p.kind, p.class, p.a, p.b)
	}
	return nil
}
