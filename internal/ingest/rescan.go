package ingest

import (
	"context"
	"slices"
	"strconv"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
)

// RemakePrint makes a video's fingerprint anew from its main file. A video that
// is gone is no error. One whose file cannot be read is a fault, and keeps its print.
func (p *Pipeline) RemakePrint(ctx context.Context, videoID string) error {
	return p.withVideo(ctx, videoID, func(video library.Entry) error {
		_, err := p.Versions().remakePrint(ctx, video)
		return err
	})
}

// RescanOptions adjust [Pipeline.Rescan].
type RescanOptions struct {
	// DryRun merges and flags nothing.
	DryRun bool
	// RemakePrint renews the video's print on the way, in a dry run too.
	RemakePrint bool
}

// Rescan judges a video of the library as if it arrived now, among those that
// came before it. It returns the pairs that it has merged or newly flagged.
// Errors are as for [Pipeline.RemakePrint].
func (p *Pipeline) Rescan(ctx context.Context, videoID string, opts RescanOptions) (pairs []model.JobPair, err error) {
	err = p.withVideo(ctx, videoID, func(video library.Entry) error {
		files, err := p.Versions().readable(ctx, video)
		if err != nil {
			return err
		}
		return p.Versions().withContender(ctx, files.Main, func(main *contender) error {
			r := rescan{Pipeline: p, RescanOptions: opts, files: files, main: main}
			err := r.run(ctx)
			pairs = append(pairs, r.pairs...)
			return err
		})
	})
	return pairs, err
}

// withVideo calls fn with a video if it is still in the library, and again
// whenever the library has changed under it.
func (p *Pipeline) withVideo(ctx context.Context, videoID string, fn func(library.Entry) error) error {
	return p.guard.run(videoID, func() error {
		return untilUnchanged(func() error {
			video, err := p.Library.Kept(ctx, videoID)
			if _, gone := problem.As(err); gone {
				return nil
			} else if err != nil {
				return err
			}
			return fn(video)
		})
	})
}

// rescan is the work on one video.
type rescan struct {
	*Pipeline
	RescanOptions
	files library.VideoFiles
	main  *contender
	pairs []model.JobPair
}

func (r *rescan) run(ctx context.Context) error {
	found, err := r.compareWithEarlier(ctx)
	if err != nil {
		return err
	}
	originals, err := r.inLibrary(ctx, found, fingerprint.Duplicate)
	if err != nil {
		return err
	}
	for _, m := range originals {
		state, err := r.Library.PairState(ctx, m.Video, r.files.Video)
		if err != nil {
			return err
		}
		if state == model.CopyStateKept {
			continue
		}
		read, err := r.Versions().readLabels(ctx, m.Video, r.main)
		if err != nil {
			return err
		}
		switch {
		case read == labelsDiffer:
			found.otherLabel[m.Video.ID] = true
		case read == labelsUnread && state == model.CopyStateFlagged:
			// It may have been flagged for its labels, while both files were there.
		default:
			return r.merge(ctx, m)
		}
	}

	similar, err := r.inLibrary(ctx, found, fingerprint.Possible)
	if err != nil {
		return err
	}
	// Pairs that are known count toward the limit, or every rescan would flag more.
	for _, m := range worthFlagging(similar) {
		if err := r.flag(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

func (r *rescan) compareWithEarlier(ctx context.Context) (verdicts, error) {
	if _, err := r.Versions().decode(ctx, r.main); err != nil {
		return verdicts{}, err
	}
	if r.RescanOptions.RemakePrint {
		if err := r.Library.ReplacePrint(ctx, r.files.Video, r.main.sample.Print()); err != nil {
			return verdicts{}, err
		}
	}
	lookup, err := r.Library.LookUp(ctx, r.main.sample)
	if err != nil {
		return verdicts{}, err
	}
	lookup.Before = r.files.Video.Seq
	found := newVerdicts()
	return found, r.compareSimilar(ctx, r.main.sample, lookup, nil, found)
}

// inLibrary leaves out deleted and trashed videos: unlike an arrival, a video
// that is in the library neither revives them nor is barred by them.
func (r *rescan) inLibrary(ctx context.Context, found verdicts, verdict fingerprint.Verdict) ([]library.Match, error) {
	matches, err := found.matches(ctx, r.Library.MatchOf, library.Candidate{}, verdict)
	return slices.DeleteFunc(matches, func(m library.Match) bool { return !m.Video.Kept() || m.Video.ID == r.files.Video.ID }), err
}

// merge ranks the video's main file as it would an arriving copy's.
func (r *rescan) merge(ctx context.Context, m library.Match) error {
	if !r.DryRun {
		versions := r.Versions()
		original, err := versions.playable(ctx, m.Video)
		if err != nil {
			return err
		}
		rank, err := versions.rank(ctx, original, r.main)
		if err != nil {
			return err
		}
		err = r.Library.Update(ctx, func(tx *library.Tx) error { return tx.MergeFound(ctx, original, r.files, m.Evidence, rank) })
		if err != nil {
			return err
		}
		versions.eraseUnheld(ctx)
	}
	r.pairs = append(r.pairs, r.pair(m, model.CopyStateMerged))
	return nil
}

func (r *rescan) flag(ctx context.Context, m library.Match) error {
	state, err := r.Library.PairState(ctx, m.Video, r.files.Video)
	if err != nil || state == model.CopyStateKept {
		return err
	}
	pair := r.pair(m, model.CopyStateFlagged)
	if !r.DryRun {
		err := r.Library.Update(ctx, func(tx *library.Tx) error {
			copyID, err := tx.FlagFound(ctx, m.Video, r.files, m.Evidence)
			pair.CopyID = new(strconv.FormatInt(copyID, 10))
			return err
		})
		if err != nil {
			return err
		}
	}
	if state != model.CopyStateFlagged {
		r.pairs = append(r.pairs, pair)
	}
	return nil
}

func (r *rescan) pair(m library.Match, state model.CopyState) model.JobPair {
	other := r.files.Video
	return model.JobPair{
		State: state, VideoID: m.Video.ID, Title: m.Video.Metadata.Title,
		OtherVideoID: other.ID, OtherTitle: other.Metadata.Title, Explanation: m.Evidence.Explanation,
	}
}

// remakePrint makes a video's fingerprint anew from its main file.
func (v *Versions) remakePrint(ctx context.Context, video library.Entry) (*fingerprint.Print, error) {
	files, err := v.readable(ctx, video)
	if err != nil {
		return nil, err
	}
	defer v.Vault.Evict(files.Main.File)
	sample, err := v.sample(ctx, files.Main.File, video.Info)
	if err != nil {
		return nil, err
	}
	remade := sample.Print()
	return remade, v.Library.ReplacePrint(ctx, video, remade)
}

// readable returns a video's files, or a fault unless the main one is there and whole.
func (v *Versions) readable(ctx context.Context, video library.Entry) (library.VideoFiles, error) {
	files, err := v.Library.Files(ctx, video)
	switch {
	case err != nil:
		return files, err
	case files.Main.Missing:
		return files, fault.New(fault.Incomplete, "its file is missing")
	case files.Main.Damaged:
		return files, fault.New(fault.Incomplete, "its file is damaged")
	}
	return files, nil
}
