package library

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/storage"
)

// ScannedFile is one of the user's files, as a scan of its folder finds it.
type ScannedFile struct {
	Path string
	// The stamps are those of [storage.Stamp] and of its sidecars.
	Stamp, SidecarStamp string
}

// KnownFiles is what the library knows of many of the user's files. It answers the
// usual cases, in which nothing has changed, with no further query.
type KnownFiles struct {
	library *Library
	scans   map[string][]librarydb.ListScansAtPathsRow
	refs    map[string][]librarydb.ListOwnFilesAtPathsRow
	// mains has the main file of each of their videos that is in the library.
	mains map[string]storage.File
}

// KnownFiles looks up some paths. A thousand take no more queries than one.
func (l *Library) KnownFiles(ctx context.Context, paths []string) (*KnownFiles, error) {
	scans, err := l.q.ListScansAtPaths(ctx, paths)
	if err != nil {
		return nil, fmt.Errorf("look up earlier scans: %w", err)
	}
	refs, err := l.q.ListOwnFilesAtPaths(ctx, paths)
	if err != nil {
		return nil, fmt.Errorf("look up the files that were imported in place: %w", err)
	}
	k := &KnownFiles{
		library: l, mains: map[string]storage.File{},
		scans: map[string][]librarydb.ListScansAtPathsRow{}, refs: map[string][]librarydb.ListOwnFilesAtPathsRow{},
	}
	videoIDs := map[string]bool{}
	for _, scan := range scans {
		k.scans[scan.Path] = append(k.scans[scan.Path], scan)
		videoIDs[scan.VideoID] = true
	}
	for _, ref := range refs {
		k.refs[ref.Path] = append(k.refs[ref.Path], ref)
		videoIDs[ref.VideoID] = true
	}
	mains, err := l.q.ListMainFilesOfKept(ctx, slices.Collect(maps.Keys(videoIDs)))
	if err != nil {
		return nil, fmt.Errorf("look up the videos of scanned files: %w", err)
	}
	for _, f := range mains {
		k.mains[f.VideoID] = storage.File{Store: f.Store, Key: f.Key, SHA256: f.SHA256, SizeBytes: f.SizeBytes, Stamp: f.Stamp, Damaged: f.Damaged}
	}
	return k, nil
}

// HasRead reports whether a file's sidecars are as they were when they were last read.
func (k *KnownFiles) HasRead(f ScannedFile) bool {
	var latest librarydb.ListScansAtPathsRow
	for _, scan := range k.scans[f.Path] {
		if scan.ID > latest.ID {
			latest = scan
		}
	}
	return f.SidecarStamp == latest.SidecarStamp
}

// HasInPlace reports whether importing a file in place would change nothing but
// for its sidecars. With byPolicy set, a copy need not have been compared.
func (k *KnownFiles) HasInPlace(ctx context.Context, f ScannedFile, byPolicy bool) (bool, error) {
	if len(k.refs[f.Path]) == 0 {
		return false, nil
	}
	for _, ref := range k.refs[f.Path] {
		main, kept := k.mains[ref.VideoID]
		if !kept || ref.Stamp != f.Stamp {
			continue
		}
		covered := ref.Version || ref.SHA256 == main.SHA256 || ref.CoveredBy == main.SHA256 || (byPolicy && ref.ByPolicy)
		if ref.IsMain || (covered && k.isSound(ctx, main)) {
			return true, nil
		}
	}
	return k.library.hasFileAt(ctx, f.Path, byPolicy)
}

// HasStored reports whether a file is known to be in a store, as its video's main file.
// [Library.HasStored] answers the other cases.
func (k *KnownFiles) HasStored(ctx context.Context, f ScannedFile) bool {
	for _, scan := range k.scans[f.Path] {
		main, kept := k.mains[scan.VideoID]
		if kept && scan.Stamp == f.Stamp && scan.SHA256 == main.SHA256 && main.Store != storage.InPlace {
			return k.isSound(ctx, main)
		}
	}
	return false
}

func (k *KnownFiles) isSound(ctx context.Context, f storage.File) bool {
	return !f.Damaged && !k.library.vault.Missing(ctx, f)
}

// HashInPlace is [storage.HashInPlace], but does not read a file that is
// unchanged since it was last read, as one is whose sidecars have been edited.
func (l *Library) HashInPlace(ctx context.Context, path string) (storage.File, error) {
	stamp, err := storage.Stamp(path)
	if err != nil {
		return storage.File{}, err
	}
	// If the look-up fails, reading the file gives the same answer.
	refs, _ := l.q.ListFilesAtPath(ctx, path)
	for _, ref := range refs {
		if ref.Stamp == stamp {
			return storage.File{Role: storage.Media, Store: storage.InPlace, Key: path, SHA256: ref.SHA256, SizeBytes: ref.SizeBytes, Stamp: stamp}, nil
		}
	}
	return storage.HashInPlace(path)
}
