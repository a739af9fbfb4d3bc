package index

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
)

const (
	// A key is near a probe if it has the same leading sharedBits, and differs in
	// at most maxDistance bits.
	sharedBits  = 19
	maxDistance = 9

	// The best fewCandidates are compared whatever their score, since a heavily
	// edited copy may have a single near key.
	fewCandidates = 8
	// A compilation holds more videos than that. Up to maxCandidates are compared
	// if their rare keys give clearScore, as three do that are 3 bits from a probe.
	// A key is rare if at most rareSets come as close, which leaves out a series' intro.
	maxCandidates = 40
	rareSets      = 3
	clearScore    = 3 * 7 * 7 * weightUnit
	// weightUnit is the weight of a key at maxDistance. Whole numbers sum the same in any order.
	weightUnit = 1000
	// maxRanked leaves room for key sets that turn out to be of no use.
	maxRanked = 4 * maxCandidates
)

// Lookup is one sample's search for videos that may share footage with it. Only
// [fingerprint.Sample.Compare] can tell which do.
type Lookup struct {
	// Before leaves out the videos from that seq on.
	Before int64

	probes []int64
	// newest is the id up to which key sets have been searched.
	newest int
	// weights has what each near key adds to its set's score. unranked is set
	// when they have changed since [Lookup.Next].
	weights  map[entry]score
	unranked bool
	proposed map[int]bool
}

// score is how much speaks for a key set, from all its near keys and from the rare ones.
type score struct{ all, rare int }

// LookUp searches the index as it is now. It takes no lock.
func LookUp(ctx context.Context, q *dbgen.Queries, s *fingerprint.Sample) (*Lookup, error) {
	return lookUp(ctx, q, ordered(s.Probes()))
}

func lookUp(ctx context.Context, q *dbgen.Queries, probes []int64) (*Lookup, error) {
	// In this order, a set that is added in between is searched twice, and not never.
	newest, err := q.NewestKeySet(ctx)
	if err != nil {
		return nil, fmt.Errorf("find the newest fingerprint: %w", err)
	}
	buckets, err := readBuckets(ctx, q, probes)
	if err != nil {
		return nil, fmt.Errorf("look up a fingerprint: %w", err)
	}
	l := &Lookup{Before: math.MaxInt64, probes: probes, newest: newest, weights: map[entry]score{}, proposed: map[int]bool{}}
	for _, probe := range probes {
		l.weigh(probe, buckets.of(probe).entries)
	}
	return l, nil
}

// Candidates returns the videos that are worth comparing with a sample, the likeliest first.
func Candidates(ctx context.Context, q *dbgen.Queries, s *fingerprint.Sample) ([]int64, error) {
	l, err := LookUp(ctx, q, s)
	if err != nil {
		return nil, err
	}
	return l.Next(ctx, q)
}

// Next returns the seqs of the videos that are worth comparing and that it has
// not returned before, the likeliest first. It takes in the prints that were
// added since the last call, and reads nothing else of the index. So it is quick
// enough to be called under a lock that keeps writers out.
func (l *Lookup) Next(ctx context.Context, q *dbgen.Queries) ([]int64, error) {
	if err := l.catchUp(ctx, q); err != nil || !l.unranked {
		return nil, err
	}
	ranked, scores := l.rank()
	rows, err := q.ListVideosOfKeySets(ctx, ranked)
	if err != nil {
		return nil, fmt.Errorf("find the videos of similar fingerprints: %w", err)
	}
	l.unranked = false
	videoOf := map[int]int64{}
	for _, row := range rows {
		if row.VideoSeq < l.Before {
			videoOf[row.ID] = row.VideoSeq
		}
	}
	ranked = slices.DeleteFunc(ranked, func(set int) bool {
		_, usable := videoOf[set]
		return !usable
	})

	var seqs []int64
	for place, set := range ranked {
		worthComparing := place < fewCandidates || (place < maxCandidates && scores[set].rare >= clearScore)
		if worthComparing && !l.proposed[set] {
			l.proposed[set] = true
			seqs = append(seqs, videoOf[set])
		}
	}
	return seqs, nil
}

func (l *Lookup) catchUp(ctx context.Context, q *dbgen.Queries) error {
	added, err := q.ListKeySetsAfter(ctx, l.newest)
	if err != nil {
		return fmt.Errorf("read the newest fingerprints: %w", err)
	}
	for _, set := range added {
		var own entries
		for _, key := range set.Keys {
			own = entry{key, set.ID}.appendTo(own)
		}
		for _, probe := range l.probes {
			l.weigh(probe, own)
		}
		l.newest = set.ID
	}
	return nil
}

// weigh credits the entries that are near a probe: the closer the more, and
// divided among the key sets that come as close. So a shared intro counts for little.
func (l *Lookup) weigh(probe int64, among entries) {
	const rest = 1<<(64-sharedBits) - 1
	type hit struct {
		entry
		distance int
	}
	var hits []hit
	start, end := among.between(probe&^rest, probe|rest)
	for i := start; i < end; i++ {
		if distance := bits.OnesCount64(uint64(among.key(i) ^ probe)); distance <= maxDistance {
			hits = append(hits, hit{entry{among.key(i), among.set(i)}, distance})
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(a.set, b.set), cmp.Compare(a.distance, b.distance)) })
	var setsWithin [maxDistance + 1]int
	for i, h := range hits {
		if i == 0 || h.set != hits[i-1].set {
			for distance := h.distance; distance <= maxDistance; distance++ {
				setsWithin[distance]++
			}
		}
	}
	for _, h := range hits {
		closeness := maxDistance + 1 - h.distance
		weight, best := closeness*closeness*weightUnit/setsWithin[h.distance], l.weights[h.entry]
		best.all = max(best.all, weight)
		if setsWithin[h.distance] <= rareSets {
			best.rare = max(best.rare, weight)
		}
		l.weights[h.entry] = best
		l.unranked = true
	}
}

// rank returns the key sets with the highest scores, best first.
func (l *Lookup) rank() (sets []int, scores map[int]score) {
	scores = map[int]score{}
	for e, weight := range l.weights {
		sum := scores[e.set]
		scores[e.set] = score{sum.all + weight.all, sum.rare + weight.rare}
	}
	// A large library gives tens of thousands, too many to sort by way of the map.
	type scored struct{ set, score int }
	all := make([]scored, 0, len(scores))
	for set, sum := range scores {
		all = append(all, scored{set, sum.all})
	}
	slices.SortFunc(all, func(a, b scored) int { return cmp.Or(b.score-a.score, a.set-b.set) })
	for _, best := range all[:min(len(all), maxRanked)] {
		sets = append(sets, best.set)
	}
	return sets, scores
}
