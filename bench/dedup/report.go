package main

import (
	"fmt"
	"os"
	"slices"
	"text/tabwriter"

	"github.com/reelin-dev/reelin/internal/fingerprint"
)

// score counts arrivals: two for each pair.
type score struct {
	arrivals, merged, flagged, stashMerged int
	keeping                                keeping
}

func (s *score) count(verdict fingerprint.Verdict, stashMerges bool) {
	s.arrivals++
	if verdict == fingerprint.Duplicate {
		s.merged++
	}
	if verdict == fingerprint.Possible {
		s.flagged++
	}
	if stashMerges {
		s.stashMerged++
	}
}

func (s *score) add(o score) {
	s.arrivals += o.arrivals
	s.merged += o.merged
	s.flagged += o.flagged
	s.stashMerged += o.stashMerged
	s.keeping.add(o.keeping)
}

func (s *score) share(n int) float64 { return 100 * float64(n) / float64(s.arrivals) }

// row is the score of one class.
type row struct {
	kind  kind
	class string
	score
}

type table []row

func (t *table) add(p pair, s score) {
	i := slices.IndexFunc(*t, func(r row) bool { return r.class == p.class })
	if i < 0 {
		i, *t = len(*t), append(*t, row{kind: p.kind, class: p.class})
	}
	(*t)[i].add(s)
}

func report(pairs []pair, scores []score) {
	var all, tuning, heldOut table
	for i, p := range pairs {
		all.add(p, scores[i])
		if p.tuning {
			tuning.add(p, scores[i])
		} else {
			heldOut.add(p, scores[i])
		}
	}
	all.print()
	all.summarise("All pairs, each arriving in both orders")
	heldOut.summarise("The held-out half of the footage")
	tuning.printKeeping("The tuning half of the footage, and generated clips")
	heldOut.printKeeping("The held-out half of the footage")
}

func (t *table) print() {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer w.Flush()
	for k, heading := range []string{copied: "COPIES", copiedLong: "LONG COPIES", extra: "OTHER COPIES", excerpt: "CLIPS, TO FLAG", distinct: "MUST STAY APART"} {
		fmt.Fprintf(w, "%s\tarrivals\tmerged\tflagged\tStash merges\n", heading)
		for _, r := range *t {
			if r.kind == kind(k) {
				fmt.Fprintf(w, "  %s\t%d\t%d\t%d\t%d\n", r.class, r.arrivals, r.merged, r.flagged, r.stashMerged)
			}
		}
	}
}

func (t *table) summarise(title string) {
	var totals [distinct + 1]score
	worst := 100.0
	for _, r := range *t {
		totals[r.kind].add(r.score)
		if r.kind == copied {
			worst = min(worst, r.share(r.merged))
		}
	}
	fmt.Printf("\n%s\n", title)
	if s := totals[copied]; s.arrivals > 0 {
		fmt.Printf("  Copies merged: %.1f%% of %d (target 93%%); Stash %.1f%%\n", s.share(s.merged), s.arrivals, s.share(s.stashMerged))
		fmt.Printf("  Worst edit: %.1f%% (target 80%%)\n", worst)
		fmt.Printf("  Merged or flagged: %.1f%% (target 97%%)\n", s.share(s.merged+s.flagged))
	}
	if s := totals[copiedLong]; s.arrivals > 0 {
		fmt.Printf("  Long copies merged: %d of %d; Stash %d\n", s.merged, s.arrivals, s.stashMerged)
	}
	s := totals[distinct]
	fmt.Printf("  False merges: %d of %d (target 0); Stash %d\n", s.merged, s.arrivals, s.stashMerged)
}
