package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/reelin-dev/reelin/internal/library"
)

// labels is what the files say of a match between two fingerprints, which are
// too coarse to tell "Part 1" from "Part 2".
type labels int

const (
	// labelsUnread means that the video has no file that could be compared.
	labelsUnread labels = iota
	labelsAgree
	labelsDiffer
)

// readLabels compares a file with those that a video keeps. A label that differs
// in any of them counts, unless another has all of the file: the user may have
// merged two parts.
func (v *Versions) readLabels(ctx context.Context, video library.Entry, c *contender) (labels, error) {
	if !video.Kept() && !video.Trashed() {
		return labelsUnread, nil
	}
	files, err := v.Library.Files(ctx, video)
	if err != nil {
		return labelsUnread, err
	}
	found := labelsUnread
	for _, kept := range files.Kept() {
		comparison, err := v.compare(ctx, c, kept)
		switch {
		case err != nil:
			return labelsUnread, err
		case len(comparison.AHas) == 0:
			return labelsAgree, nil
		case comparison.LabelsDiffer:
			found = labelsDiffer
		case found == labelsUnread && !slices.Equal(comparison.BHas, uncompared):
			found = labelsAgree
		}
	}
	return found, nil
}

var errOtherLabel = errors.New("the item has another label than the video that it resembles")

// confirmLabels returns errOtherLabel if the item is not a copy of the video after
// all. Once it has proved to be one part of a series, a fingerprint alone does not
// make it another: that of a deleted part would bar all the rest.
func (w *work) confirmLabels(ctx context.Context, video library.Entry, arrival *contender) error {
	read, err := w.Versions().readLabels(ctx, video, arrival)
	if err != nil {
		return err
	}
	if read == labelsDiffer || read == labelsUnread && len(w.found.otherLabel) > 0 {
		w.found.otherLabel[video.ID] = true
		return errOtherLabel
	}
	return nil
}
