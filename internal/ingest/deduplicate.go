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
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
)

// maxFlags bounds the review that one video can cause.
const maxFlags = 3

// Deduplicate settles the item if it is a copy, and otherwise makes it the one
// that later copies find. It returns [ErrRivalInFlight] while that is open.
//
// An item first claims its hash, then joins the fingerprint index. Only an item
// outside the index waits for another's fingerprint, so no two wait for each other.
func (p *Pipeline) Deduplicate(ctx context.Context, ticket runs.Ticket) (model.ItemStatus, error) {
	return p.do(ctx, ticket, func(w *work, ctx context.Context) error {
		var claim dbgen.Video
		err := w.exclusively(ctx, func(s *runs.Step) (err error) {
			claim, err = w.claim(ctx, s)
			return err
		})
		if err != nil || !w.running() || claim.State == dbgen.VideoStateIndexed {
			return err
		}
		path, err := w.fetch(ctx, w.files[storage.Media])
		if err != nil {
			return err
		}
		sample, err := fingerprint.Extract(ctx, w.Media, path, *w.item.Info)
		if err != nil {
			return err
		}
		return (&inquiry{work: w, claim: claim, sample: sample, matches: map[int64]fingerprint.Match{}}).run(ctx)
	})
}

// claim reserves the item's hash, unless the item can be settled undecoded.
func (w *work) claim(ctx context.Context, s *runs.Step) (dbgen.Video, error) {
	claim, err := dbgen.New(s.Conn()).GetClaim(ctx, w.ticket.ID)
	if db.NoRows(err) {
		if err := w.settleByHash(ctx, s); err != nil || s.Item.Status != model.ItemStatusRunning {
			return claim, err
		}
		return library.Claim(ctx, s.Tx, s.Item, w.specimen())
	}
	if err != nil || claim.State == dbgen.VideoStateIndexed || s.Item.VideoID == nil {
		return claim, err
	}
	// An earlier attempt found a rival, and the rival has not failed.
	rival, err := dbgen.New(s.Conn()).GetVideo(ctx, *s.Item.VideoID)
	if err != nil {
		return claim, err
	}
	if library.InFlight(rival) {
		return claim, ErrRivalInFlight
	}
	if replace, err := w.replaces(ctx, s, rival); replace || err != nil {
		return claim, err
	}
	return claim, w.settleAsCopy(ctx, s, rival, *s.Item.Evidence)
}

// replaces reports whether the item's file should take the place of video's.
func (w *work) replaces(ctx context.Context, s *runs.Step, video dbgen.Video) (bool, error) {
	if w.session.Settings.Duplicates != model.DuplicatePolicyBetter || video.State != dbgen.VideoStateReady || !w.specimen().Better(video) {
		return false, nil
	}
	f, err := dbgen.New(s.Conn()).GetFile(ctx, dbgen.OwnerKindVideo, video.ID, storage.Media)
	return f.Store != storage.InPlace, err
}

func (w *work) settleAsCopy(ctx context.Context, s *runs.Step, video dbgen.Video, evidence model.Evidence) error {
	if video.State == dbgen.VideoStateDeleted {
		return settleAsDeleted(ctx, s, video)
	}
	if err := w.Library.HoldCopy(ctx, s.Tx, video.ID, w.specimen(), evidence, w.owner()); err != nil {
		return err
	}
	return s.Duplicate(ctx, video.ID, fault.Perceptual, copyOf(video, evidence))
}

// inquiry compares one file with the library.
type inquiry struct {
	*work
	claim  dbgen.Video
	sample *fingerprint.Sample
	// matches holds the verdict on each video compared so far, by its seq.
	matches map[int64]fingerprint.Match
}

// run compares outside the library's lock, since that may decode, and decides
// under it once a fresh look-up finds nothing that has not been compared.
func (in *inquiry) run(ctx context.Context) error {
	for {
		var unknown []int64
		var waiting bool
		err := in.exclusively(ctx, func(s *runs.Step) (err error) {
			if unknown, err = in.uncompared(ctx, dbgen.New(s.Conn())); err == nil && len(unknown) == 0 {
				waiting, err = in.decide(ctx, s)
			}
			return err
		})
		if err == nil && waiting {
			return ErrRivalInFlight
		}
		if err != nil || len(unknown) == 0 {
			return err
		}
		for _, seq := range unknown {
			if in.matches[seq], err = in.compare(ctx, seq); err != nil {
				return err
			}
		}
	}
}

func (in *inquiry) uncompared(ctx context.Context, q *dbgen.Queries) ([]int64, error) {
	if !in.session.Settings.MatchesPerceptually() {
		return nil, nil
	}
	candidates, err := index.Candidates(ctx, q, in.sample)
	return slices.DeleteFunc(candidates, func(seq int64) bool {
		_, compared := in.matches[seq]
		return compared || seq == in.claim.Seq
	}), err
}

func (in *inquiry) compare(ctx context.Context, seq int64) (fingerprint.Match, error) {
	stored, err := index.Load(ctx, dbgen.New(in.Pool), seq)
	if db.NoRows(err) || errors.Is(err, fingerprint.ErrVersion) || errors.Is(err, fingerprint.ErrDamaged) {
		return fingerprint.Match{Verdict: fingerprint.Different}, nil
	} else if err != nil {
		return fingerprint.Match{}, err
	}
	return in.sample.Compare(ctx, stored)
}

// decide settles the item, leaves it waiting for a rival, or indexes it.
func (in *inquiry) decide(ctx context.Context, s *runs.Step) (waiting bool, err error) {
	if claim, err := dbgen.New(s.Conn()).GetClaim(ctx, in.ticket.ID); err != nil || claim.State == dbgen.VideoStateIndexed {
		return false, err
	}
	originals, err := in.judged(ctx, s, fingerprint.Duplicate)
	if err != nil {
		return false, err
	}
	if len(originals) == 0 {
		if err := in.flag(ctx, s); err != nil {
			return false, err
		}
		return false, in.join(ctx, s, dbgen.MatchItemParams{})
	}

	original := originals[0]
	match := dbgen.MatchItemParams{ID: in.ticket.ID, VideoID: &original.ID, Evidence: new(in.evidence(original))}
	if library.InFlight(original) {
		match.Stage, match.Message = model.StageFingerprint, ErrRivalInFlight.Error()
		return true, dbgen.New(s.Conn()).MatchItem(ctx, match)
	}
	replace, err := in.replaces(ctx, s, original)
	switch {
	case err != nil:
		return false, err
	case replace:
		return false, in.join(ctx, s, match)
	}
	return false, in.settleAsCopy(ctx, s, original, *match.Evidence)
}

// judged returns the videos with the given verdict, likeliest first, but those
// that were deleted last.
func (in *inquiry) judged(ctx context.Context, s *runs.Step, verdict fingerprint.Verdict) ([]dbgen.Video, error) {
	var seqs []int64
	for seq, match := range in.matches {
		if match.Verdict == verdict {
			seqs = append(seqs, seq)
		}
	}
	if len(seqs) == 0 {
		return nil, nil
	}
	videos, err := dbgen.New(s.Conn()).GetVideosBySeq(ctx, seqs)
	rank := func(v dbgen.Video) float64 {
		if v.State == dbgen.VideoStateDeleted {
			return -1
		}
		return in.matches[v.Seq].Score
	}
	slices.SortFunc(videos, func(a, b dbgen.Video) int { return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a.Seq, b.Seq)) })
	return videos, err
}

func (in *inquiry) flag(ctx context.Context, s *runs.Step) error {
	similar, err := in.judged(ctx, s, fingerprint.Possible)
	for _, video := range similar[:min(len(similar), maxFlags)] {
		if err == nil && video.State != dbgen.VideoStateDeleted {
			err = library.Flag(ctx, s.Tx, video.ID, in.claim.ID, in.specimen(), in.evidence(video))
		}
	}
	return err
}

// join adds the item to the index. match names the video that it will replace, if any.
func (in *inquiry) join(ctx context.Context, s *runs.Step, match dbgen.MatchItemParams) error {
	if err := index.Add(ctx, dbgen.New(s.Conn()), in.claim.Seq, in.sample.Print()); err != nil {
		return err
	}
	if err := dbgen.New(s.Conn()).SetVideoState(ctx, dbgen.VideoStateIndexed, in.claim.ID); err != nil {
		return err
	}
	match.ID, match.Stage = in.ticket.ID, model.StageMedia
	return dbgen.New(s.Conn()).MatchItem(ctx, match)
}

func (in *inquiry) evidence(video dbgen.Video) model.Evidence {
	m := in.matches[video.Seq]
	return model.Evidence{OffsetSeconds: m.Offset, Overlap: m.Overlap, Score: m.Score, Mirrored: m.Mirrored, Explanation: m.Explanation}
}
