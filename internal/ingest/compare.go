package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/fingerprint/index"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
)

// maxFlags bounds the review that one video can cause. The clips of a
// compilation are not counted, since each tells of another part of it.
const maxFlags = 3

// verdicts holds how a sample compares with some of the library's videos, by their ids.
type verdicts struct {
	byPrint map[string]fingerprint.Match
	// otherLabel marks the videos whose files have turned out to bear another label.
	otherLabel map[string]bool
}

func newVerdicts() verdicts { return verdicts{map[string]fingerprint.Match{}, map[string]bool{}} }

// compareSimilar compares a sample with the given videos, and then with those
// that the look-up proposes, until it has no more. It may decode for minutes.
func (p *Pipeline) compareSimilar(ctx context.Context, sample *fingerprint.Sample, lookup *index.Lookup, similar []library.Entry, found verdicts) error {
	for {
		for _, video := range similar {
			stored, err := p.printOf(ctx, video)
			if err != nil {
				return err
			}
			if stored == nil {
				continue
			}
			if found.byPrint[video.ID], err = sample.Compare(ctx, stored); err != nil {
				return err
			}
		}
		var err error
		if similar, err = p.Library.Similar(ctx, lookup); err != nil || len(similar) == 0 {
			return err
		}
	}
}

// printOf returns a video's fingerprint, or nil if it has none. One that cannot
// be read is made anew from the video's file.
func (p *Pipeline) printOf(ctx context.Context, video library.Entry) (*fingerprint.Print, error) {
	stored, damage := p.Library.Print(ctx, video)
	if db.NoRows(damage) {
		return nil, nil
	}
	if !errors.Is(damage, fingerprint.ErrVersion) && !errors.Is(damage, fingerprint.ErrDamaged) {
		return stored, damage
	}
	remade, err := p.Versions().remakePrint(ctx, video)
	if _, hopeless := fault.As(err); hopeless {
		p.Log.Warn("a fingerprint cannot be read or made anew, so copies of its video go unnoticed", "video", video.ID, "error", errors.Join(damage, err))
		return nil, nil
	}
	if err == nil {
		p.Log.Warn("a fingerprint could not be read, and was made anew", "video", video.ID, "error", damage)
	}
	return remade, err
}

// matchOf is [library.Library.MatchOf], within a transaction or outside one.
type matchOf func(ctx context.Context, videoID string, c library.Candidate, evidence model.Evidence) (library.Match, error)

// matches returns the videos with the given verdict, the one that counts most first.
func (found verdicts) matches(ctx context.Context, resolve matchOf, c library.Candidate, verdict fingerprint.Verdict) ([]library.Match, error) {
	var matches []library.Match
	for id, m := range found.byPrint {
		mayBeRefuted := m.Verdict == fingerprint.Duplicate && len(found.otherLabel) > 0
		if m.Verdict != verdict && !mayBeRefuted {
			continue
		}
		match, err := resolve(ctx, id, c, library.EvidenceOf(m))
		if err != nil {
			return nil, err
		}
		if found.otherLabel[match.Video.ID] {
			m = m.WithOtherLabel()
			match.Evidence = library.EvidenceOf(m)
		}
		if m.Verdict == verdict {
			matches = append(matches, match)
		}
	}
	slices.SortFunc(matches, func(a, b library.Match) int {
		return cmp.Or(cmp.Compare(a.Effect, b.Effect), cmp.Compare(b.Evidence.Score, a.Evidence.Score), cmp.Compare(a.Video.Seq, b.Video.Seq))
	})
	return matches, nil
}

// worthFlagging picks the matches that a person should look at.
func worthFlagging(matches []library.Match) []library.Match {
	var picked []library.Match
	var counted int
	var explained []model.Stretch
	for _, m := range matches {
		hasFiles := m.Video.Kept() || m.Video.InFlight() || m.Video.Trashed()
		again := slices.ContainsFunc(picked, func(other library.Match) bool { return other.Video.ID == m.Video.ID })
		switch {
		case !hasFiles || again:
		case library.IsPartial(m.Evidence) && !middleIsIn(m.Evidence.Stretches[0], explained):
			picked, explained = append(picked, m), append(explained, m.Evidence.Stretches...)
		case counted < maxFlags:
			picked = append(picked, m)
			counted++
		}
	}
	return picked
}

// middleIsIn goes by the times in the new video.
func middleIsIn(s model.Stretch, others []model.Stretch) bool {
	middle := (s.StartSeconds + s.EndSeconds) / 2
	return slices.ContainsFunc(others, func(o model.Stretch) bool { return o.StartSeconds <= middle && middle <= o.EndSeconds })
}
