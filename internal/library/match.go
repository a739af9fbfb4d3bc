package library

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/fingerprint/index"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
)

// Effect is what it means for a candidate that it is a copy of a video. Among
// several videos, the lowest effect counts.
type Effect int

const (
	// Joins means that the video is in the library, and the candidate is a duplicate.
	Joins Effect = iota
	// Waits means that the video is still being imported, and may yet fail.
	Waits
	// Revives means that the video is in the trash only because nobody wanted it.
	Revives
	// Barred means that the user deleted the video, and the candidate is a crawl's.
	Barred
	// NoEffect means that the candidate goes on as if the video were not there.
	NoEffect
)

// Match is a video that a candidate is a copy of.
type Match struct {
	// Video is never one that was merged away, but the one that it went into.
	Video    Entry
	Effect   Effect
	Evidence model.Evidence
	// Info describes the candidate's file, if the match is by hash.
	Info media.Info

	// earlier is the record of the same bytes, if they were merged as a copy.
	earlier *librarydb.Copy
}

// SameBytes is the evidence for an exact copy.
var SameBytes = model.Evidence{Overlap: 1, Score: 1, Explanation: "The same file, byte for byte."}

// MatchOf says what it means for c to be a copy of the video with the given id.
func (r reader) MatchOf(ctx context.Context, videoID string, c Candidate, evidence model.Evidence) (Match, error) {
	video, err := r.entry(ctx, videoID)
	if _, gone := problem.As(err); gone {
		return Match{Effect: NoEffect}, nil
	}
	if err != nil {
		return Match{}, err
	}
	return r.match(ctx, video, c, evidence)
}

func (r reader) match(ctx context.Context, found Entry, c Candidate, evidence model.Evidence) (Match, error) {
	video, err := r.survivor(ctx, found)
	if err != nil {
		return Match{}, err
	}
	// Deleting a video bars what was merged into it, unless that was more than a copy.
	var record mergeRecord
	if found.merged() {
		if err := json.Unmarshal(found.MergeRecord, &record); err != nil {
			return Match{}, fmt.Errorf("read how video %s was merged: %w", found.ID, err)
		}
	}

	m := Match{Video: video, Effect: NoEffect, Evidence: evidence}
	switch {
	case video.Kept():
		m.Effect = Joins
	case video.InFlight():
		m.Effect = Waits
	case video.Trashed() && !video.Barred:
		m.Effect = Revives
	case video.Barred && !c.ByUser && !record.HadMore:
		m.Effect = Barred
	}
	return m, nil
}

// MatchByHash looks for c's very bytes among the videos' main files and, with
// copies set, among the files that were merged into videos.
func (r reader) MatchByHash(ctx context.Context, c Candidate, copies bool) (Match, error) {
	best := Match{Effect: NoEffect}
	videos, err := r.q.ListVideosByHash(ctx, c.SHA256)
	if err != nil {
		return best, fmt.Errorf("look up hash %s: %w", c.SHA256, err)
	}
	for _, row := range videos {
		if (Entry{row}).merged() {
			continue // it is among the copies
		}
		m, err := r.match(ctx, Entry{row}, c, SameBytes)
		if err != nil {
			return best, err
		}
		if m.Effect < best.Effect {
			m.Info = row.Info
			best = m
		}
	}
	if !copies || best.Effect <= Waits {
		return best, nil
	}

	merged, err := r.q.ListMergedCopiesByHash(ctx, c.SHA256)
	if err != nil {
		return best, fmt.Errorf("look up hash %s among the copies: %w", c.SHA256, err)
	}
	for _, earlier := range merged {
		videoID := earlier.VideoID
		if earlier.FormerVideoID != nil {
			videoID = *earlier.FormerVideoID
		}
		m, err := r.MatchOf(ctx, videoID, c, earlier.Evidence)
		if err != nil {
			return best, err
		}
		if m.Effect < best.Effect {
			m.Info, m.earlier = earlier.Info, &earlier
			best = m
		}
	}
	return best, nil
}

// LookUp starts a search for the videos that may share footage with a sample.
// It does nearly all the work, and needs no lock.
func (l *Library) LookUp(ctx context.Context, sample *fingerprint.Sample) (*index.Lookup, error) {
	return index.LookUp(ctx, l.shared, sample)
}

// Similar returns the videos that a look-up proposes and has not proposed before.
// If it returns none within a [Tx], none can appear until that ends.
func (r reader) Similar(ctx context.Context, lookup *index.Lookup) ([]Entry, error) {
	seqs, err := lookup.Next(ctx, r.shared)
	if err != nil || len(seqs) == 0 {
		return nil, err
	}
	rows, err := r.q.GetVideosBySeq(ctx, seqs)
	if err != nil {
		return nil, fmt.Errorf("read similar videos: %w", err)
	}
	videos := make([]Entry, len(rows))
	for i, row := range rows {
		videos[i] = Entry{row}
	}
	return videos, nil
}

// Print returns a video's fingerprint, with the errors of [index.Load].
func (r reader) Print(ctx context.Context, video Entry) (*fingerprint.Print, error) {
	return index.Load(ctx, r.shared, video.Seq)
}

// PrintOfFile returns the print of the file with the given hash, or nil unless
// the library has a sound one of today's version.
func (l *Library) PrintOfFile(ctx context.Context, sha256 string) (*fingerprint.Print, error) {
	data, err := l.shared.GetFingerprintOfFile(ctx, sha256, fingerprint.Version)
	if err != nil && !db.NoRows(err) {
		return nil, fmt.Errorf("read the fingerprint of file %s: %w", sha256, err)
	}
	var stored fingerprint.Print
	if err != nil || stored.UnmarshalBinary(data) != nil {
		return nil, nil
	}
	return &stored, nil
}

// ReplacePrint stores a print that was made anew from the video's main file.
func (l *Library) ReplacePrint(ctx context.Context, video Entry, print *fingerprint.Print) error {
	record, err := index.NewRecord(print)
	if err != nil {
		return err
	}
	return l.Update(ctx, func(tx *Tx) error {
		now, err := tx.entry(ctx, video.ID)
		if _, gone := problem.As(err); gone || (err == nil && now.SHA256 != video.SHA256) {
			return ErrChanged
		} else if err != nil {
			return err
		}
		return index.Put(ctx, tx.shared, video.Seq, record)
	})
}
