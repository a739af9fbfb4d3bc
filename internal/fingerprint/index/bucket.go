package index

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
)

const (
	entryBytes = 12
	// maxEntries keeps a bucket under the 2 kB at which Postgres stores a value apart.
	maxEntries = 128
	// maxSetsPerKey stops a key that tells nothing, such as a common intro's, from filling buckets.
	maxSetsPerKey = 32
)

// entry says that a key set has a key.
type entry struct {
	key int64
	set int
}

// entries are in the order of their keys, and in their stored form, so that a
// look-up decodes only those near a probe.
type entries []byte

func (e entries) len() int { return len(e) / entryBytes }

func (e entries) key(i int) int64 { return int64(binary.BigEndian.Uint64(e[i*entryBytes:])) }

func (e entries) set(i int) int { return int(binary.BigEndian.Uint32(e[i*entryBytes+8:])) }

// between returns the positions of the keys from low to high, end being past the last.
func (e entries) between(low, high int64) (start, end int) {
	start = sort.Search(e.len(), func(i int) bool { return e.key(i) >= low })
	end = sort.Search(e.len(), func(i int) bool { return e.key(i) > high })
	return start, end
}

func (e entry) appendTo(stored entries) entries {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(stored, uint64(e.key)), uint32(e.set))
}

// bucket has the entries from low up to the next bucket's low.
type bucket struct {
	low     int64
	entries entries
}

func (b *bucket) insert(e entry) {
	if start, end := b.entries.between(e.key, e.key); end-start < maxSetsPerKey {
		b.entries = slices.Insert(b.entries, end*entryBytes, e.appendTo(nil)...)
	}
}

func (b *bucket) remove(e entry) {
	start, end := b.entries.between(e.key, e.key)
	for i := start; i < end; i++ {
		if b.entries.set(i) == e.set {
			b.entries = slices.Delete(b.entries, i*entryBytes, (i+1)*entryBytes)
			return
		}
	}
}

// split cuts a bucket into ones that are not too full. A cut is in the middle
// half, where two neighbours share the fewest leading bits, so that similar keys
// stay together. That half has more than maxSetsPerKey entries, so some differ.
func (b bucket) split() []bucket {
	n := b.entries.len()
	if n <= maxEntries {
		return []bucket{b}
	}
	var cut, widest int
	for i := n / 4; i < n-n/4; i++ {
		if differing := bits.Len64(uint64(b.entries.key(i-1) ^ b.entries.key(i))); differing > widest {
			cut, widest = i, differing
		}
	}
	lower := bucket{b.low, b.entries[:cut*entryBytes]}
	upper := bucket{b.entries.key(cut) >> (widest - 1) << (widest - 1), b.entries[cut*entryBytes:]}
	return append(lower.split(), upper.split()...)
}

// buckets are those that some hashes fall in, in order.
type buckets []bucket

// readBuckets takes distinct hashes, in order.
func readBuckets(ctx context.Context, q *dbgen.Queries, hashes []int64) (buckets, error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	rows, err := q.ListBuckets(ctx, hashes)
	if err != nil {
		return nil, err
	}
	read := make(buckets, len(rows))
	for i, row := range rows {
		read[i] = bucket{row.Low, row.Entries}
	}
	slices.SortFunc(read, func(a, b bucket) int { return cmp.Compare(a.low, b.low) })
	if len(read) == 0 || read[0].low > hashes[0] {
		read = slices.Insert(read, 0, bucket{math.MinInt64, entries{}})
	}
	return read, nil
}

// of returns the bucket of one of the hashes that were read for.
func (all buckets) of(hash int64) *bucket {
	return &all[sort.Search(len(all), func(i int) bool { return all[i].low > hash })-1]
}

func (all buckets) write(ctx context.Context, q *dbgen.Queries) error {
	var lows []int64
	var stored [][]byte
	for _, b := range all {
		for _, part := range b.split() {
			lows = append(lows, part.low)
			stored = append(stored, part.entries)
		}
	}
	return q.PutBuckets(ctx, lows, stored)
}
