// Package index keeps fingerprints in Postgres and finds the few that are worth
// comparing with a new video, without scanning the library.
//
// A print is indexed under its keys, which together are its key set. A new video
// is looked up by its probes. Both are hashes, and similar ones sort close
// together. So all keys are kept in order, cut into buckets of a database row
// each, and a probe reads the one bucket that it falls in. That bounds its work
// however large the library is.
//
// Writers take turns, so key sets become visible in the order of their ids. A
// [Lookup] takes no lock, and catches up by reading the sets that came after it.
package index

import (
	"context"
	"fmt"
	"slices"

	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
)

// maxSwept is how many key sets of vanished prints one write clears away.
const maxSwept = 4

// Record is a print as it is stored. Making one takes milliseconds, which is
// best done before any lock is taken.
type Record struct {
	Data []byte
	Keys []fingerprint.Hash
}

// NewRecord encodes a print and works out its keys.
func NewRecord(p *fingerprint.Print) (Record, error) {
	data, err := p.MarshalBinary()
	if err != nil {
		return Record{}, fmt.Errorf("encode a fingerprint: %w", err)
	}
	return Record{Data: data, Keys: p.Keys()}, nil
}

// Add is [Put] for a print that has no record yet.
func Add(ctx context.Context, q *dbgen.Queries, videoSeq int64, p *fingerprint.Print) error {
	record, err := NewRecord(p)
	if err != nil {
		return err
	}
	return Put(ctx, q, videoSeq, record)
}

// Put stores a video's print, replacing any it had. q must be a transaction,
// and other writers wait until it ends.
func Put(ctx context.Context, q *dbgen.Queries, videoSeq int64, record Record) error {
	if err := q.Lock(ctx, "fingerprints"); err != nil {
		return fmt.Errorf("lock the fingerprint index: %w", err)
	}
	if err := q.PutFingerprint(ctx, videoSeq, fingerprint.Version, record.Data); err != nil {
		return fmt.Errorf("store the fingerprint of video %d: %w", videoSeq, err)
	}
	if err := putKeys(ctx, q, videoSeq, ordered(record.Keys)); err != nil {
		return fmt.Errorf("index the fingerprint of video %d: %w", videoSeq, err)
	}
	return nil
}

func putKeys(ctx context.Context, q *dbgen.Queries, videoSeq int64, keys []int64) error {
	stale, err := q.TakeStaleKeySets(ctx, videoSeq, maxSwept)
	if err != nil {
		return err
	}
	id, err := q.CreateKeySet(ctx, videoSeq, keys)
	if err != nil {
		return err
	}
	touched := slices.Clone(keys)
	for _, set := range stale {
		touched = append(touched, set.Keys...)
	}
	buckets, err := readBuckets(ctx, q, ordered(touched))
	if err != nil {
		return err
	}
	for _, set := range stale {
		for _, key := range set.Keys {
			buckets.of(key).remove(entry{key, set.ID})
		}
	}
	for _, key := range keys {
		buckets.of(key).insert(entry{key, id})
	}
	return buckets.write(ctx, q)
}

// Load returns a video's print. The error wraps pgx.ErrNoRows if it has none,
// and [fingerprint.ErrVersion] or [fingerprint.ErrDamaged] if it cannot be read.
func Load(ctx context.Context, q *dbgen.Queries, videoSeq int64) (*fingerprint.Print, error) {
	var p fingerprint.Print
	data, err := q.GetFingerprint(ctx, videoSeq)
	if err == nil {
		err = p.UnmarshalBinary(data)
	}
	if err != nil {
		return nil, fmt.Errorf("load the fingerprint of video %d: %w", videoSeq, err)
	}
	return &p, nil
}

// ordered returns the distinct hashes in the order of Postgres, which has no unsigned numbers.
func ordered[H fingerprint.Hash | int64](hashes []H) []int64 {
	signed := make([]int64, len(hashes))
	for i, h := range hashes {
		signed[i] = int64(h)
	}
	slices.Sort(signed)
	return slices.Compact(signed)
}
