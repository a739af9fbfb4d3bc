package library

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

// File is one of a video's files.
type File struct {
	storage.File
	Info media.Info
	// Missing is set if it is known to be gone. One in a store that is down is not.
	Missing bool

	// copy is zero for the main file.
	copy librarydb.Copy
}

// IsMain reports whether the file is the one that plays.
func (f File) IsMain() bool { return f.copy.ID == 0 }

// Version reports whether the file stays beside the main one.
func (f File) Version() bool { return f.copy.Version }

func (f File) lost() bool { return f.Missing || f.Damaged }

// InTrash reports whether the file is waiting to be erased.
func (f File) InTrash() bool { return f.copy.HeldUntil != nil }

// VideoFiles is a video with all its files, as they were at one moment.
type VideoFiles struct {
	Video Entry
	Main  File
	// Copies are the versions, then the copies that are in the trash or in place.
	Copies []File
}

// Files looks at a video's files. It takes no lock, since it may ask a store.
func (l *Library) Files(ctx context.Context, video Entry) (VideoFiles, error) {
	h, err := l.references(ctx, video)
	if err != nil {
		return h, err
	}
	h.Main.Missing = h.Main.Missing || l.vault.Missing(ctx, h.Main.File)
	for i := range h.Copies {
		// The others matter only as stand-ins for a main file that is gone.
		if h.Copies[i].Version() || h.Main.Missing {
			h.Copies[i].Missing = l.vault.Missing(ctx, h.Copies[i].File)
		}
	}
	return h, nil
}

// FilesOfCopy returns the files of a copy's video, and the copy's file in it.
func (l *Library) FilesOfCopy(ctx context.Context, copyID string) (VideoFiles, File, error) {
	c, err := l.copy(ctx, copyID)
	if err != nil {
		return VideoFiles{}, File{}, err
	}
	video, err := l.Kept(ctx, c.VideoID)
	if err != nil {
		return VideoFiles{}, File{}, err
	}
	h, err := l.Files(ctx, video)
	if err != nil {
		return VideoFiles{}, File{}, err
	}
	for _, f := range h.Copies {
		if f.copy.ID == c.ID {
			f.Missing = l.vault.Missing(ctx, f.File)
			return h, f, nil
		}
	}
	return VideoFiles{}, File{}, problem.Conflict("copy %s has no file of its own in the library", copyID)
}

// references reads the references, without looking at the files.
func (r reader) references(ctx context.Context, video Entry) (VideoFiles, error) {
	h := VideoFiles{Video: video, Main: File{Info: video.Info}}
	var err error
	if h.Main.File, err = r.mediaOf(ctx, storage.Video(video.ID)); db.NoRows(err) {
		h.Main.SHA256, h.Main.Missing = video.SHA256, true
	} else if err != nil {
		return h, err
	}
	copies, err := r.q.ListCopiesWithFiles(ctx, video.ID)
	if err != nil {
		return h, fmt.Errorf("list the files of video %s: %w", video.ID, err)
	}
	for _, c := range copies {
		ref, err := r.mediaOf(ctx, storage.Copy(c.ID))
		if db.NoRows(err) {
			continue
		} else if err != nil {
			return h, err
		}
		h.Copies = append(h.Copies, File{File: ref, Info: c.Info, copy: c})
	}
	return h, nil
}

func (r reader) mediaOf(ctx context.Context, owner storage.Owner) (storage.File, error) {
	f, err := r.shared.GetFile(ctx, owner.Kind, owner.ID, storage.Media)
	if err != nil {
		return f, fmt.Errorf("read the file of %s %s: %w", owner.Kind, owner.ID, err)
	}
	return f, nil
}

// Kept returns the main file and the versions, without those that are missing.
func (h VideoFiles) Kept() []File {
	var kept []File
	if !h.Main.Missing {
		kept = append(kept, h.Main)
	}
	for _, f := range h.Copies {
		if f.Version() && !f.Missing {
			kept = append(kept, f)
		}
	}
	return kept
}

// AnyStored reports whether one of the files is in a store, and so the library's own.
func (h VideoFiles) AnyStored() bool {
	return h.Main.Store != storage.InPlace || slices.ContainsFunc(h.Copies, func(f File) bool { return f.Store != storage.InPlace })
}

// Without returns the files as they would be without one of its copies.
func (h VideoFiles) Without(f File) VideoFiles {
	h.Copies = slices.DeleteFunc(slices.Clone(h.Copies), func(other File) bool { return other.copy.ID == f.copy.ID })
	return h
}

func (h VideoFiles) keeps(sha256 string) bool {
	return slices.ContainsFunc(h.Kept(), func(f File) bool { return f.SHA256 == sha256 && !f.Damaged })
}

// covers is the rule for doing without a copy: the video plays, and still has
// the file that was found to have everything that the copy has. With byPolicy
// set, a copy that the policy "first" dropped unranked counts as covered too.
func (h VideoFiles) covers(c librarydb.Copy, byPolicy bool) bool {
	return !h.Main.Missing && (h.keeps(c.SHA256) || h.keeps(c.CoveredBy) || (byPolicy && c.ByPolicy && !h.Main.Damaged))
}

// Covers reports whether the video can do without one of its copies' files.
func (h VideoFiles) Covers(f File) bool { return h.covers(f.copy, true) }

// Ranked reports whether a copy is known to be covered, by a comparison that still holds.
func (h VideoFiles) Ranked(f File) bool { return !f.Version() && h.covers(f.copy, false) }

// CoverFor returns the kept file that stays instead of one of the copies.
func (h VideoFiles) CoverFor(f File) File {
	for _, kept := range h.Kept() {
		if kept.SHA256 == f.SHA256 || kept.SHA256 == f.copy.CoveredBy {
			return kept
		}
	}
	return h.Main
}

// CoverOf returns the hash of the kept file that makes the bytes of a match by
// hash needless, or "" if they have to be compared. The user's own import is
// always compared, since it may be a version that they dropped and want back.
func (h VideoFiles) CoverOf(m Match, c Candidate) string {
	switch {
	case h.Main.Missing:
		return ""
	case h.keeps(c.SHA256):
		return c.SHA256
	case m.earlier != nil && !c.ByUser && h.covers(*m.earlier, false):
		return m.earlier.CoveredBy
	}
	return ""
}

// verify returns [ErrChanged] unless the video and its files are as in h. It
// returns the video's row as it is now, with any edits.
func (tx *Tx) verify(ctx context.Context, h VideoFiles) (Entry, error) {
	video, err := tx.entry(ctx, h.Video.ID)
	if _, gone := problem.As(err); gone {
		return video, ErrChanged
	} else if err != nil {
		return video, err
	}
	if video.Kept() != h.Video.Kept() || video.Trashed() != h.Video.Trashed() || video.Barred != h.Video.Barred {
		return video, ErrChanged
	}
	now, err := tx.references(ctx, video)
	if err != nil {
		return video, err
	}
	if !slices.Equal(now.outline(), h.outline()) {
		return video, ErrChanged
	}
	return video, nil
}

// outline lists what a decision about the video rests on.
func (h VideoFiles) outline() []string {
	outline := []string{h.Main.SHA256, h.Main.Store, h.Main.Key}
	for _, f := range h.Copies {
		outline = append(outline, f.OwnerID, f.Store, f.Key, strconv.FormatBool(f.Version()))
	}
	return outline
}

// Lacks reports whether a file that the video keeps should have these bytes, and is
// missing or damaged.
func (h VideoFiles) Lacks(sha256 string) bool {
	if h.Main.lost() && h.Main.SHA256 == sha256 {
		return true
	}
	return slices.ContainsFunc(h.Copies, func(f File) bool { return f.Version() && f.lost() && f.SHA256 == sha256 })
}
