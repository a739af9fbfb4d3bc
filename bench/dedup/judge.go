package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/reelin-dev/reelin/bench/internal/stash"
	"github.com/reelin-dev/reelin/bench/internal/studio"
	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/fingerprint/index"
	"github.com/reelin-dev/reelin/internal/fingerprint/quality"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/media"
)

// video is what both methods take from a file.
type video struct {
	file  quality.File
	stash stash.Print
}

// judge runs pairs through the index and the comparison, as an import would.
type judge struct {
	studio *studio.Studio
	tools  *media.Tools
	pool   *pgxpool.Pool
	// baseline says whether Stash's method is run.
	baseline bool

	mu sync.Mutex
	// open holds each file from its first use to its last, and uses counts those to come.
	open map[string]func() (video, error)
	uses map[string]int
}

// judgeAll returns each pair's score. The library holds the rivals throughout,
// to compete for the index's few candidates.
func (j *judge) judgeAll(ctx context.Context, rivals []string, pairs []pair) ([]score, error) {
	j.open, j.uses = map[string]func() (video, error){}, map[string]int{}
	for _, p := range pairs {
		j.uses[p.a]++
		j.uses[p.b]++
	}
	rivals = slices.DeleteFunc(slices.Clone(rivals), func(path string) bool { return j.uses[path] == 0 })
	for _, path := range rivals {
		j.uses[path]++
	}
	err := inParallel(ctx, len(rivals), func(i int) error {
		v, err := j.load(ctx, rivals[i])
		if err != nil {
			return err
		}
		return db.InTx(ctx, j.pool, func(q *dbgen.Queries) error { return index.Add(ctx, q, int64(-1-i), v.file.Print) })
	})
	if err != nil {
		return nil, err
	}
	scores := make([]score, len(pairs))
	return scores, inParallel(ctx, len(pairs), func(i int) (err error) {
		scores[i], err = j.judge(ctx, int64(i), pairs[i])
		return err
	})
}

func inParallel(ctx context.Context, n int, do func(i int) error) error {
	g, running := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < n && running.Err() == nil; i++ {
		g.Go(func() error { return do(i) })
	}
	return errors.Join(g.Wait(), ctx.Err())
}

func (j *judge) load(ctx context.Context, path string) (video, error) {
	j.mu.Lock()
	get, ok := j.open[path]
	if !ok {
		get = sync.OnceValues(func() (video, error) { return j.read(ctx, path) })
		j.open[path] = get
	}
	if j.uses[path]--; j.uses[path] == 0 {
		delete(j.open, path)
	}
	j.mu.Unlock()
	return get()
}

func (j *judge) read(ctx context.Context, path string) (video, error) {
	sampled, err := j.studio.Sample(ctx, j.tools, path)
	if err != nil {
		return video{}, err
	}
	file := quality.File{Path: path, Info: sampled.Info, Sample: sampled.Sample, Print: sampled.Print()}
	if !j.baseline {
		return video{file: file}, nil
	}
	baseline := stash.InOnePass
	if sampled.Info.Duration > 1200 {
		baseline = stash.BySeeking
	}
	theirs, err := baseline(ctx, path, sampled.Info.Duration)
	return video{file, theirs}, err
}

func (j *judge) judge(ctx context.Context, seq int64, p pair) (s score, err error) {
	a, errA := j.load(ctx, p.a)
	b, errB := j.load(ctx, p.b)
	if err := errors.Join(errA, errB); err != nil {
		return s, err
	}
	compareFiles := sync.OnceValues(func() (quality.Comparison, error) { return quality.Compare(ctx, j.tools, a.file, b.file) })
	var merged [2]bool
	for i, order := range [][2]video{{a, b}, {b, a}} {
		stored, fresh := order[0].file, order[1].file
		var match fingerprint.Match
		if p.kind == distinct {
			// These are compared even if the index would not propose them.
			match, err = fresh.Sample.Compare(ctx, stored.Print)
		} else {
			match, err = j.arrive(ctx, seq, stored.Print, fresh.Sample)
		}
		if err != nil {
			return s, err
		}
		if match.Verdict == fingerprint.Duplicate {
			files, err := compareFiles()
			if err != nil {
				return s, fmt.Errorf("%s: %w", p.b, err)
			}
			if files.LabelsDiffer {
				match = match.WithOtherLabel()
			}
		}
		s.count(match.Verdict, j.baseline && a.stash.Matches(b.stash))
		merged[i] = match.Verdict == fingerprint.Duplicate
		if !p.kind.expects(match.Verdict) {
			fmt.Fprintf(os.Stderr, "%s: %s after %s: %s. %s\n", p.class, filepath.Base(fresh.Path), filepath.Base(stored.Path), match.Verdict, match.Explanation)
		}
	}
	if p.kind.different() || !merged[0] && !merged[1] {
		return s, nil
	}
	files, err := compareFiles()
	s.keeping = keep(p, files, merged[0], merged[1])
	return s, err
}

// arrive gives the verdict on a new video once the library holds another.
func (j *judge) arrive(ctx context.Context, seq int64, stored *fingerprint.Print, fresh *fingerprint.Sample) (fingerprint.Match, error) {
	tx, err := j.pool.Begin(ctx)
	if err != nil {
		return fingerprint.Match{}, err
	}
	defer tx.Rollback(ctx)
	q := dbgen.New(tx)
	if err := index.Add(ctx, q, seq, stored); err != nil {
		return fingerprint.Match{}, err
	}
	candidates, err := index.Candidates(ctx, q, fresh)
	if !slices.Contains(candidates, seq) {
		return fingerprint.Match{Verdict: fingerprint.Different, Explanation: "The index did not propose it."}, err
	}
	if stored, err = index.Load(ctx, q, seq); err != nil {
		return fingerprint.Match{}, err
	}
	_ = tx.Rollback(ctx) // other pairs wait for the index
	return fresh.Compare(ctx, stored)
}

func (k kind) expects(v fingerprint.Verdict) bool {
	switch k {
	case distinct:
		return v == fingerprint.Different
	case altered, alteredLong, nearCopy:
		return v != fingerprint.Different
	case excerpt, labelled:
		return v == fingerprint.Possible
	default:
		return v == fingerprint.Duplicate
	}
}
