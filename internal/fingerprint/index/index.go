// Package index keeps fingerprints in Postgres and finds the few that are worth
// comparing with a new video, without scanning the library.
package index

import (
	"context"
	"fmt"

	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
)

// maxCandidates bounds the comparisons that one new video costs.
const maxCandidates = 8

// Add stores a video's print, replacing any it had.
func Add(ctx context.Context, q *dbgen.Queries, videoSeq int64, p *fingerprint.Print) error {
	data, err := p.MarshalBinary()
	if err == nil {
		err = q.PutFingerprint(ctx, dbgen.PutFingerprintParams{
			VideoSeq: videoSeq, Version: fingerprint.Version, Data: data, Hashes: bigints(p.Keys()),
		})
	}
	if err != nil {
		return fmt.Errorf("storing the fingerprint of video %d: %w", videoSeq, err)
	}
	return nil
}

// Remove forgets a video's print, if it has one.
func Remove(ctx context.Context, q *dbgen.Queries, videoSeq int64) error {
	if err := q.DeleteFingerprint(ctx, videoSeq); err != nil {
		return fmt.Errorf("removing the fingerprint of video %d: %w", videoSeq, err)
	}
	return nil
}

// Candidates returns a few videos that may be copies of the sample, the
// likeliest first. Only [fingerprint.Sample.Compare] can tell which are.
func Candidates(ctx context.Context, q *dbgen.Queries, s *fingerprint.Sample) ([]int64, error) {
	seqs, err := q.NearFingerprints(ctx, bigints(s.Probes()), maxCandidates)
	if err != nil {
		return nil, fmt.Errorf("looking up a fingerprint: %w", err)
	}
	return seqs, nil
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
		return nil, fmt.Errorf("loading the fingerprint of video %d: %w", videoSeq, err)
	}
	return &p, nil
}

func bigints(hashes []fingerprint.Hash) []int64 {
	out := make([]int64, len(hashes))
	for i, h := range hashes {
		out[i] = int64(h)
	}
	return out
}
