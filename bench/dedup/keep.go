package main

import (
	"fmt"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/reelin-dev/reelin/internal/fingerprint/quality"
)

// keeping counts what the library would keep of merged pairs.
type keeping struct {
	// afterOriginal counts the copies that were merged with the original first,
	// and oneFile those of them that left no second file.
	afterOriginal, oneFile int
	// beforeOriginal counts those merged with the copy first. Of these, lost had
	// the original discarded, and plays ended with the original as the main file.
	// The original of a remux counts as kept and playing if the two are equals.
	beforeOriginal, lost, plays int
	// dropped counts the merged pairs of which only one file stays.
	dropped int
}

func (k *keeping) add(o keeping) {
	k.afterOriginal += o.afterOriginal
	k.oneFile += o.oneFile
	k.beforeOriginal += o.beforeOriginal
	k.lost += o.lost
	k.plays += o.plays
	k.dropped += o.dropped
}

// keep counts what stays of an original, which is A, and its copy. The flags say
// in which orders of arrival the two were merged.
func keep(p pair, c quality.Comparison, originalFirst, copyFirst bool) (k keeping) {
	bothStay := len(c.AHas) > 0 && len(c.BHas) > 0
	if !bothStay {
		k.dropped = 1
	}
	sameStreams := p.class == remux && len(c.AHas) == 0 && len(c.BHas) == 0
	if originalFirst {
		k.afterOriginal = 1
		if !bothStay {
			k.oneFile = 1
		}
	}
	if copyFirst {
		k.beforeOriginal = 1
		if len(c.AHas) == 0 && !sameStreams {
			k.lost = 1
		}
		if c.PreferA || sameStreams {
			k.plays = 1
		}
	}
	if len(c.BHas) > 0 || !c.PreferA && !sameStreams {
		fmt.Fprintf(os.Stderr, "%s: %s has %q; the original has %q, and plays: %t\n", p.class, filepath.Base(p.b), c.BHas, c.AHas, c.PreferA)
	}
	return k
}

func (t *table) printKeeping(title string) {
	fmt.Printf("\n%s\n", title)
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "WHICH FILE STAYS\tmerged, original first\tone file left\tmerged, copy first\toriginal discarded\toriginal plays")
	var total keeping
	for _, r := range *t {
		k := r.keeping
		if k.afterOriginal+k.beforeOriginal > 0 {
			fmt.Fprintf(w, "  %s\t%d\t%d\t%d\t%d\t%d\n", r.class, k.afterOriginal, k.oneFile, k.beforeOriginal, k.lost, k.plays)
		}
		if r.kind == copied {
			total.add(k)
		}
	}
	w.Flush()
	if total.afterOriginal > 0 {
		fmt.Printf("  Copies that left no second file: %.1f%% of %d (target 85%%)\n", 100*float64(total.oneFile)/float64(total.afterOriginal), total.afterOriginal)
		fmt.Printf("  Originals discarded: %d of %d (target 0); playing: %d\n", total.lost, total.beforeOriginal, total.plays)
	}
}
