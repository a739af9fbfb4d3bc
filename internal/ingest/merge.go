package ingest

import (
	"context"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/fingerprint/quality"
	"github.com/reelin-dev/reelin/internal/library"
)

// Merge makes one video of a pair, on the user's word. keepID is the one that
// stays, or empty for the one with the better file. The other's file goes to
// the trash if the one that stays has all of it, and is otherwise a version.
func (v *Versions) Merge(ctx context.Context, copyID, keepID string) error {
	return untilUnchanged(func() error {
		pair, found, err := v.Library.Pair(ctx, copyID, keepID)
		if err != nil || !found {
			return err
		}
		comparison, err := v.comparePair(ctx, pair)
		if err != nil {
			return err
		}
		secondHas, firstHas := comparison.AHas, comparison.BHas
		if keepID == pair.Second.Video.ID || (keepID == "" && secondIsBetter(pair, comparison)) {
			pair = pair.Swapped()
			secondHas, firstHas = firstHas, secondHas
		}
		rank := library.Ranking{Note: versionNote(secondHas)}
		if len(secondHas) == 0 {
			rank = library.Ranking{CoveredBy: pair.First.Main.SHA256, Note: coveredNote(firstHas)}
		}
		defer v.eraseUnheld(ctx)
		return v.Library.Update(ctx, func(tx *library.Tx) error { return tx.Merge(ctx, pair, rank) })
	})
}

// comparePair has the pair's second video as A. What cannot be compared is kept.
func (v *Versions) comparePair(ctx context.Context, pair library.Pair) (quality.Comparison, error) {
	unknown := quality.Comparison{AHas: uncompared, BHas: uncompared}
	if v.Media == nil || pair.First.Main.Missing || pair.Second.Main.Missing {
		return unknown, nil
	}
	second := contender{File: pair.Second.Main.File, info: pair.Second.Main.Info}
	defer v.Vault.Evict(second.File)
	comparison, err := v.compare(ctx, &second, pair.First.Main)
	if _, undecodable := fault.As(err); undecodable {
		return unknown, nil
	}
	return comparison, err
}

// secondIsBetter lets the older video stay, unless the other has all of it and
// more, is over twice as long, or is the only one with a file.
func secondIsBetter(pair library.Pair, comparison quality.Comparison) bool {
	if pair.First.Main.Missing || pair.Second.Main.Missing {
		return !pair.Second.Main.Missing
	}
	covers := len(comparison.BHas) == 0 && len(comparison.AHas) > 0
	return covers || pair.Second.Video.DurationSeconds > 2*pair.First.Video.DurationSeconds
}
