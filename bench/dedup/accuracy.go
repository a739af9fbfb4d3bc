package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/bench/internal/scratchdb"
	"github.com/reelin-dev/reelin/internal/dbgen"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/fingerprint/index"
	"github.com/reelin-dev/reelin/internal/media"
)

// video is what both methods take from a file.
type video struct {
	path   string
	sample *fingerprint.Sample
	stash  stashPrint
}

// judge runs pairs through the index and the comparison, as an import would.
type judge struct {
	tools *media.Tools
	q     *dbgen.Queries
	// recent holds the last files used, the latest last.
	recent []video
}

func (j *judge) load(ctx context.Context, path string) (video, error) {
	const remembered = 48
	if i := slices.IndexFunc(j.recent, func(v video) bool { return v.path == path }); i >= 0 {
		v := j.recent[i]
		j.recent = append(slices.Delete(j.recent, i, i+1), v)
		return v, nil
	}
	info, err := j.tools.Probe(ctx, path)
	if err != nil {
		return video{}, err
	}
	v := video{path: path}
	if v.sample, err = fingerprint.Extract(ctx, j.tools, path, info); err != nil {
		return video{}, err
	}
	baseline := stashInOnePass
	if info.Duration > 1200 {
		baseline = stashBySeeking
	}
	v.stash, err = baseline(ctx, path, info.Duration)
	j.recent = append(j.recent[max(0, len(j.recent)-remembered):], v)
	return v, err
}

// arrive gives the verdict on a new video when the library holds another. A pair
// that must stay apart is compared even if the index would not propose it.
func (j *judge) arrive(ctx context.Context, stored, fresh video, k kind) (fingerprint.Match, error) {
	const seq = 0
	if k == distinct {
		return fresh.sample.Compare(ctx, stored.sample.Print())
	}
	if err := index.Add(ctx, j.q, seq, stored.sample.Print()); err != nil {
		return fingerprint.Match{}, err
	}
	candidates, err := index.Candidates(ctx, j.q, fresh.sample)
	if !slices.Contains(candidates, seq) {
		return fingerprint.Match{Verdict: fingerprint.Different, Explanation: "The index did not propose it."}, err
	}
	loaded, err := index.Load(ctx, j.q, seq)
	if err != nil {
		return fingerprint.Match{}, err
	}
	return fresh.sample.Compare(ctx, loaded)
}

// score counts arrivals: two for each pair.
type score struct{ arrivals, merged, flagged, stashMerged int }

func (s *score) add(o score) {
	*s = score{s.arrivals + o.arrivals, s.merged + o.merged, s.flagged + o.flagged, s.stashMerged + o.stashMerged}
}

func (s score) share(n int) float64 { return 100 * float64(n) / float64(max(s.arrivals, 1)) }

func (j *judge) judge(ctx context.Context, p pair) (s score, err error) {
	a, errA := j.load(ctx, p.a)
	b, errB := j.load(ctx, p.b)
	if err := errors.Join(errA, errB); err != nil {
		return s, err
	}
	for _, order := range [][2]video{{a, b}, {b, a}} {
		match, err := j.arrive(ctx, order[0], order[1], p.kind)
		if err != nil {
			return s, err
		}
		s.arrivals++
		switch match.Verdict {
		case fingerprint.Duplicate:
			s.merged++
		case fingerprint.Possible:
			s.flagged++
		}
		if a.stash.matches(b.stash) {
			s.stashMerged++
		}
		if !p.kind.expects(match.Verdict) {
			fmt.Fprintf(os.Stderr, "%s: %s after %s: %s. %s\n", p.class, filepath.Base(order[1].path), filepath.Base(order[0].path), match.Verdict, match.Explanation)
		}
	}
	return s, nil
}

func (k kind) expects(v fingerprint.Verdict) bool {
	switch k {
	case distinct:
		return v != fingerprint.Duplicate
	case excerpt:
		return v == fingerprint.Possible
	}
	return v == fingerprint.Duplicate
}

// row is the score of one class.
type row struct {
	kind  kind
	class string
	score
}

func measureAccuracy(ctx context.Context, tools *media.Tools, sources []source, pairs []pair) error {
	rows := map[bool][]row{}
	err := scratchdb.With(ctx, func(pool *pgxpool.Pool) error {
		j := &judge{tools: tools, q: dbgen.New(pool)}
		// The other footage competes for the index's few candidates.
		for i, src := range sources {
			if src.master == "" {
				continue
			}
			v, err := j.load(ctx, src.master)
			if err == nil {
				err = index.Add(ctx, j.q, int64(i+1), v.sample.Print())
			}
			if err != nil {
				return err
			}
		}
		for _, p := range pairs {
			s, err := j.judge(ctx, p)
			if err != nil {
				return err
			}
			i := slices.IndexFunc(rows[p.tuning], func(r row) bool { return r.class == p.class })
			if i < 0 {
				i, rows[p.tuning] = len(rows[p.tuning]), append(rows[p.tuning], row{kind: p.kind, class: p.class})
			}
			rows[p.tuning][i].add(s)
		}
		return nil
	})
	if err != nil {
		return err
	}
	report("Tuning half of the footage, and generated clips", rows[true])
	report("Held-out half of the footage", rows[false])
	return nil
}

func report(title string, rows []row) {
	if len(rows) == 0 {
		return
	}
	fmt.Printf("\n%s; each pair arrives in both orders\n", title)
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	var totals [distinct + 1]score
	worst := 100.0
	for k, heading := range []string{copied: "COPIES", extra: "OTHER COPIES", excerpt: "CLIPS, TO FLAG", distinct: "MUST STAY APART"} {
		fmt.Fprintf(w, "%s\tarrivals\tmerged\tflagged\tStash merges\n", heading)
		for _, r := range rows {
			if r.kind != kind(k) {
				continue
			}
			totals[k].add(r.score)
			if r.kind == copied {
				worst = min(worst, r.share(r.merged))
			}
			fmt.Fprintf(w, "  %s\t%d\t%d\t%d\t%d\n", r.class, r.arrivals, r.merged, r.flagged, r.stashMerged)
		}
	}
	w.Flush()
	if all := totals[copied]; all.arrivals > 0 {
		merged, found := all.share(all.merged), all.share(all.merged+all.flagged)
		fmt.Printf("Copies merged: %.1f%% (93%% %s); Stash %.1f%%\n", merged, met(merged >= 93), all.share(all.stashMerged))
		fmt.Printf("Worst edit: %.1f%% (80%% %s)\n", worst, met(worst >= 80))
		fmt.Printf("Merged or flagged: %.1f%% (97%% %s)\n", found, met(found >= 97))
	}
	apart := totals[distinct]
	fmt.Printf("False merges: %d of %d (none %s); Stash %d\n", apart.merged, apart.arrivals, met(apart.merged == 0), apart.stashMerged)
}
