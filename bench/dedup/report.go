package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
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

// reportMemory prints the most that this process has held, without ffmpeg. With a
// single pair, that is what comparing it takes.
func reportMemory() error {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		return fmt.Errorf("reading the peak memory: %w", err)
	}
	unitsPerMB := int64(1 << 10)
	if runtime.GOOS == "darwin" {
		unitsPerMB = 1 << 20
	}
	fmt.Printf("\nPeak memory: %d MB\n", usage.Maxrss/unitsPerMB)
	return nil
}

func (t *table) print() {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer w.Flush()
	for k := range distinct + 1 {
		fmt.Fprintf(w, "%s\tarrivals\tmerged\tflagged\tStash merges\n", k)
		for _, r := range *t {
			if r.kind == k {
				fmt.Fprintf(w, "  %s\t%d\t%d\t%d\t%d\n", r.class, r.arrivals, r.merged, r.flagged, r.stashMerged)
			}
		}
	}
}

// total sums the rows that pass the test.
func (t *table) total(test func(r row) bool) (s score) {
	for _, r := range *t {
		if test(r) {
			s.add(r.score)
		}
	}
	return s
}

func (t *table) totalOf(kinds ...kind) score {
	return t.total(func(r row) bool { return slices.Contains(kinds, r.kind) })
}

func (t *table) summarise(title string) {
	fmt.Printf("\n%s\n", title)
	if s := t.totalOf(copied); s.arrivals > 0 {
		fmt.Printf("  Mild edits merged: %.1f%% of %d (target 97%%); Stash %.1f%%\n", s.share(s.merged), s.arrivals, s.share(s.stashMerged))
	}
	if s := t.totalOf(reposted, altered); s.arrivals > 0 {
		worst := 100.0
		for _, r := range *t {
			if r.kind == reposted || r.kind == altered {
				worst = min(worst, r.share(r.merged+r.flagged))
			}
		}
		fmt.Printf("  Reposts recognised: %.1f%% of %d (target 90%%); Stash %.1f%%\n", s.share(s.merged+s.flagged), s.arrivals, s.share(s.stashMerged))
		fmt.Printf("  Worst kind: %.1f%% (target 75%%)\n", worst)
	}
	if s := t.totalOf(reposted); s.arrivals > 0 {
		fmt.Printf("  Reposts that add nothing, merged: %.1f%% of %d (target 80%%)\n", s.share(s.merged), s.arrivals)
	}
	if s := t.totalOf(excerpt); s.arrivals > 0 {
		fmt.Printf("  Clips recognised: %d of %d\n", s.merged+s.flagged, s.arrivals)
	}
	if s := t.totalOf(copiedLong); s.arrivals > 0 {
		fmt.Printf("  Long copies merged: %d of %d; Stash %d\n", s.merged, s.arrivals, s.stashMerged)
	}
	if s := t.total(func(r row) bool { return r.kind == distinct && r.class != unrelated }); s.arrivals > 0 {
		fmt.Printf("  Lookalikes flagged: %.1f%% of %d (target 15%%)\n", s.share(s.flagged), s.arrivals)
	}
	s := t.totalOf(labelled, distinct)
	fmt.Printf("  False merges: %d of %d (target 0); Stash %d\n", s.merged, s.arrivals, s.stashMerged)
}
