// Command dedup measures how well reelin recognises copies and keeps lookalikes
// apart, with Stash's method as the baseline in the same run. Of each merged
// pair it also counts which file stays, and which plays.
//
//	go run ./dedup [-long 10,60,120] [-only REGEXP] [-copies] [-held-out] [FOOTAGE]
//
// FOOTAGE, or $FOOTAGE, is a folder of different videos; without it they are
// generated. Each miss is explained on stderr. A false merge fails the run.
package main

import (
	"context"
	"errors"
	"flag"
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
	longMinutes     []int
	only            *regexp.Regexp
	copies, heldOut bool
}

func (o options) selects(p pair) bool {
	if o.copies && (p.kind == distinct || p.kind == excerpt) || o.heldOut && p.tuning {
		return false
	}
	return o.only.MatchString(p.class + " " + filepath.Base(p.b))
}

func main() {
	s := studio.FromFlags()
	o := options{only: regexp.MustCompile("")}
	flag.TextVar(o.only, "only", regexp.MustCompile(""), "judge only the pairs whose class or file name matches this `regexp`")
	flag.BoolVar(&o.copies, "copies", false, "judge only copies, and no lookalikes or clips")
	flag.BoolVar(&o.heldOut, "held-out", false, "judge only the half of the footage that is not for tuning")
	flag.Func("long", "also judge long videos of these `minutes`, such as 10,60,120", func(list string) error {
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
	var masters []string
	for _, src := range sources {
		masters = append(masters, src.master)
	}

	return scratchdb.With(ctx, func(pool *pgxpool.Pool) error {
		scores, err := (&judge{studio: s, tools: tools, pool: pool}).judgeAll(ctx, masters, pairs)
		if err != nil {
			return err
		}
		report(pairs, scores)
		for i, p := range pairs {
			if p.kind == distinct && scores[i].merged > 0 {
				return errors.New("different videos were merged")
			}
		}
		return nil
	})
}
