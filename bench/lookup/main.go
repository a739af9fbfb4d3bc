// Command lookup times the fingerprint index among 10,000 and 100,000 videos.
//
//	go run ./lookup [FOOTAGE]
//
// The videos in the folder FOOTAGE, or $FOOTAGE, or else generated ones, are
// indexed among made-up videos whose keys are drawn from theirs, and looked up
// by edited copies.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/bench/internal/scratchdb"
	"github.com/reelin-dev/reelin/bench/internal/studio"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/fingerprint/index"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/media"
)

func main() {
	s := studio.FromFlags()
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, s)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// needle is a real video in the library, and the copy that should find it.
type needle struct {
	stored *fingerprint.Print
	copy   *fingerprint.Sample
}

func run(ctx context.Context, s *studio.Studio) error {
	needles, err := loadNeedles(ctx, s)
	if err != nil {
		return err
	}
	if len(needles) == 0 {
		return errors.New("the footage holds no video of 4 s or more")
	}
	return scratchdb.With(ctx, func(pool *pgxpool.Pool) error {
		q := dbgen.New(pool)
		var genuine []fingerprint.Hash
		for i, n := range needles {
			if err := index.Add(ctx, q, int64(i), n.stored); err != nil {
				return err
			}
			genuine = append(genuine, n.stored.Keys()...)
		}
		hay := newHaystack(genuine, int64(len(needles)))
		var medians []time.Duration
		for _, videos := range []int64{10_000, 100_000} {
			if err := hay.growTo(ctx, pool, videos); err != nil {
				return err
			}
			times, found, err := lookUp(ctx, q, needles)
			if err != nil {
				return err
			}
			medians = append(medians, times[len(times)/2])
			fmt.Printf("%d videos, %d keys, the commonest in %d videos: median %v, slowest %v; %d of %d originals proposed\n",
				videos, hay.keys, slices.Max(hay.uses), times[len(times)/2], times[len(times)-1], found, len(needles))
		}
		growth := float64(medians[1]) / float64(medians[0])
		fmt.Printf("At most 100 ms: %t. Growth %.2f×, at most 3×: %t.\n", medians[1] <= 100*time.Millisecond, growth, growth <= 3)
		return nil
	})
}

// lookUp returns, in order, each needle's best time of five, which discounts
// other load on the machine.
func lookUp(ctx context.Context, q *dbgen.Queries, needles []needle) (times []time.Duration, found int, err error) {
	for i, n := range needles {
		best := time.Hour
		var candidates []int64
		for range 5 {
			start := time.Now()
			if candidates, err = index.Candidates(ctx, q, n.copy); err != nil {
				return nil, 0, err
			}
			best = min(best, time.Since(start))
		}
		times = append(times, best.Round(100*time.Microsecond))
		if slices.Contains(candidates, int64(i)) {
			found++
		}
	}
	slices.Sort(times)
	return times, found, nil
}

// loadNeedles makes a trimmed, cropped, smaller and silent copy of each video.
func loadNeedles(ctx context.Context, s *studio.Studio) (needles []needle, err error) {
	tools, err := media.New(media.Config{})
	if err != nil {
		return nil, err
	}
	footage, err := s.Footage(ctx, tools)
	if err != nil {
		return nil, err
	}
	for _, src := range studio.Originals(footage) {
		if src.Duration < 4 {
			continue
		}
		path := s.Render(src.Name+"-needle.mp4", append([]string{"-ss", fmt.Sprint(src.Duration / 10), "-t", "120"}, studio.Files(src.Path)...),
			"-an -vf crop=iw*0.95:ih*0.95,scale=240:-2"+studio.X264("ultrafast", 30, 250))
		original, errOriginal := s.Sample(ctx, tools, src.Path)
		edited, errEdited := s.Sample(ctx, tools, path)
		if err := errors.Join(errOriginal, errEdited); err != nil {
			return nil, err
		}
		needles = append(needles, needle{original.Print(), edited.Sample})
	}
	return needles, nil
}

// haystack makes up the keys of other videos. A video has 20 to 380 keys, in
// shots of a few similar ones. One shot in ten is exactly a real key, chosen by
// Zipf's law as a popular intro would be; the others are a real key with a
// quarter of its bits changed, and so share the real keys' bias.
type haystack struct {
	rng     *rand.Rand
	popular *rand.Zipf
	genuine []fingerprint.Hash
	// uses counts the videos that hold each real key.
	uses         []int
	videos, keys int64
}

func newHaystack(genuine []fingerprint.Hash, firstSeq int64) *haystack {
	rng := rand.New(rand.NewPCG(1, 2))
	rng.Shuffle(len(genuine), func(i, j int) { genuine[i], genuine[j] = genuine[j], genuine[i] })
	return &haystack{rng: rng, popular: rand.NewZipf(rng, 2, 1, uint64(len(genuine)-1)), genuine: genuine, uses: make([]int, len(genuine)), videos: firstSeq}
}

func (h *haystack) video() []fingerprint.Hash {
	// noise has each bit set once in 2^n, but for the one that marks sound.
	noise := func(n int) fingerprint.Hash {
		bits := h.rng.Uint64() >> 1
		for range n - 1 {
			bits &= h.rng.Uint64()
		}
		return fingerprint.Hash(bits)
	}
	var keys []fingerprint.Hash
	for size := 20 + h.rng.IntN(361); len(keys) < size; {
		if i := h.popular.Uint64(); h.rng.IntN(10) == 0 && !slices.Contains(keys, h.genuine[i]) {
			keys = append(keys, h.genuine[i])
			h.uses[i]++
			continue
		}
		shot := h.genuine[h.rng.IntN(len(h.genuine))] ^ noise(2)
		for range 1 + h.rng.IntN(4) {
			keys = append(keys, shot^noise(4))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// growTo loads the keys with no index in place, which is many times faster,
// and then builds the one that look-ups use.
func (h *haystack) growTo(ctx context.Context, pool *pgxpool.Pool, videos int64) error {
	_, err := pool.Exec(ctx, `
		ALTER TABLE fingerprint_keys DROP CONSTRAINT IF EXISTS fingerprint_keys_video_seq_fkey, DROP CONSTRAINT fingerprint_keys_pkey;
		ALTER TABLE fingerprint_keys SET UNLOGGED, SET (autovacuum_enabled = false);
		DROP INDEX IF EXISTS fingerprint_keys_video`)
	if err != nil {
		return err
	}
	var pending []fingerprint.Hash
	added, err := pool.CopyFrom(ctx, pgx.Identifier{"fingerprint_keys"}, []string{"hash", "video_seq"}, pgx.CopyFromFunc(func() ([]any, error) {
		if len(pending) == 0 {
			if h.videos == videos {
				return nil, nil
			}
			pending = h.video()
			h.videos++
		}
		key := pending[0]
		pending = pending[1:]
		return []any{int64(key), h.videos - 1}, nil
	}))
	if err != nil {
		return err
	}
	h.keys += added
	if _, err := pool.Exec(ctx, "SET LOCAL maintenance_work_mem = '1GB'; ALTER TABLE fingerprint_keys ADD PRIMARY KEY (hash, video_seq)"); err != nil {
		return err
	}
	_, err = pool.Exec(ctx, "VACUUM ANALYZE fingerprint_keys")
	return err
}
