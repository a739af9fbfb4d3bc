package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/health"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	// scanBatch is how many files are looked up in the library at once.
	scanBatch = 1000
	// restTime is how long a file must have gone unwritten for a saved folder's scan to take it.
	restTime = 2 * time.Second
)

// Folders is the source of a run that imports the given absolute paths once.
func Folders(paths []string) []byte { return []byte(strings.Join(paths, "\x00")) }

// folderSource yields the video files in some of the user's folders: those of
// one import, or those of a [SavedFolders].
type folderSource struct{}

func (folderSource) Kind() model.CrawlerKind { return model.CrawlerKindFolder }

func (folderSource) Play(ctx context.Context, r *Runner, j job, sink protocol.Sink) (protocol.Outcome, error) {
	roots := strings.FieldsFunc(string(j.Source), func(r rune) bool { return r == 0 })
	isSaved := j.FileName != ""
	if isSaved {
		saved, err := ParseSavedFolders(j.Source)
		if err != nil {
			return protocol.Outcome{Ending: protocol.Failed, Error: err.Error()}, nil
		}
		roots = saved.Folders
	}
	s := &folderScan{Runner: r, job: j, sink: sink, ours: r.ownFolders(), rootsWithVideos: map[string]bool{}}
	if err := s.loadRefused(ctx); err != nil {
		return protocol.Outcome{}, err
	}
	// What an export writes must not come back in, least of all a video that was just deleted.
	exports, err := dbgen.New(r.Pool).ListExportFolders(ctx)
	if err != nil {
		return protocol.Outcome{}, fmt.Errorf("list the folders of exports: %w", err)
	}
	for i, folder := range exports {
		exports[i] = resolved(folder)
	}
	w := walker{
		skipped: slices.Concat(s.ours, exports),
		visit:   func(f foundFile) error { return s.add(ctx, f) },
		warn:    func(err error) { sink.Log("warning: " + err.Error()) },
	}
	err = w.walk(ctx, roots)
	if err == nil {
		err = s.flush(ctx)
	}
	if err == nil && isSaved {
		err = s.noteSight(ctx, roots)
	}
	if err != nil {
		return protocol.Outcome{Emitted: s.progress.Emitted}, err
	}
	return protocol.Outcome{Ending: protocol.Finished, Emitted: s.progress.Emitted}, nil
}

// ownFolders returns the product's folders, which may lie inside the user's.
func (r *Runner) ownFolders() []string {
	ours := []string{resolved(filepath.Dir(r.Dir))}
	for _, name := range r.Vault.Stores().Names() {
		if s, err := r.Vault.Stores().Get(name); err == nil {
			if path, ok := backend.LocalPath(s, "key"); ok {
				ours = append(ours, resolved(filepath.Dir(path)))
			}
		}
	}
	return ours
}

// folderScan is one pass over a run's folders.
type folderScan struct {
	*Runner
	job      job
	sink     protocol.Sink
	progress protocol.Progress
	ours     []string
	batch    []foundFile

	rootsWithVideos map[string]bool
	// refused has the files that a scheduled scan need not read again, by source id.
	refused map[string]dbgen.ListRefusedFilesRow
}

func (s *folderScan) loadRefused(ctx context.Context) error {
	rows, err := dbgen.New(s.Pool).ListRefusedFiles(ctx, s.job.RunID)
	if err != nil {
		return fmt.Errorf("list the files that earlier scans could not use: %w", err)
	}
	s.refused = make(map[string]dbgen.ListRefusedFilesRow, len(rows))
	for _, row := range rows {
		s.refused[row.SourceID] = row
	}
	return nil
}

func (s *folderScan) add(ctx context.Context, f foundFile) error {
	s.batch = append(s.batch, f)
	if len(s.batch) < scanBatch {
		return nil
	}
	return s.flush(ctx)
}

// flush yields the files of the batch that are new or changed.
func (s *folderScan) flush(ctx context.Context) error {
	paths := make([]string, len(s.batch))
	for i, f := range s.batch {
		paths[i] = textfile.Clean(f.path)
	}
	known, err := s.Library.KnownFiles(ctx, paths)
	if err != nil {
		return err
	}
	for _, f := range s.batch {
		s.progress.Checked++
		if err := s.file(ctx, known, f); err != nil {
			return err
		}
		s.sink.Progress(s.progress)
	}
	s.batch = s.batch[:0]
	return nil
}

func (s *folderScan) file(ctx context.Context, known *library.KnownFiles, f foundFile) error {
	stamp, problem := storage.Stamp(f.path)
	if problem != nil {
		return s.refuse(ctx, f.path, problem)
	}
	s.rootsWithVideos[cmp.Or(f.root, f.path)] = true
	found := library.ScannedFile{Path: f.path, Stamp: stamp, SidecarStamp: f.sidecars.Stamp()}
	hasRead := known.HasRead(found)
	if has, err := s.has(ctx, known, found); err != nil || (has && hasRead) {
		return err
	}

	info, problem := s.check(f.path)
	if problem != nil {
		return s.refuse(ctx, f.path, problem)
	}
	// An unchanged file keeps its id, so a rescan finds it on the seen list.
	sourceID := fileID(fmt.Sprint(f.path, info.Size(), info.ModTime().UnixNano()))
	if skip, err := s.isSettled(ctx, sourceID, hasRead); skip || err != nil {
		return err
	}
	if earlier := s.refused[sourceID]; earlier.Stamp == stamp && earlier.SidecarStamp == found.SidecarStamp {
		if earlier.Reason == fault.Filtered {
			return nil
		}
		return s.refuse(ctx, f.path, fault.New(earlier.Reason, "%s", earlier.Message))
	}
	if s.isUnasked() && isBeingWritten(ctx, f.path, stamp, info.ModTime()) {
		s.sink.Log(f.path + " is still being written, and is left to the next scan")
		return ctx.Err()
	}

	item := describe(f)
	item.SourceID = sourceID
	item.Own.Root, item.Own.Stamp, item.Own.SidecarStamp = f.root, stamp, found.SidecarStamp
	for _, warning := range item.Own.Warnings {
		s.sink.Log("warning: " + warning)
	}
	s.progress.Emitted++
	return s.sink.Item(ctx, item)
}

// describe returns a file's item, with no id yet.
func describe(f foundFile) protocol.Item {
	item := f.sidecars.Read()
	item.MediaLocalFile = f.path
	if item.Title == "" {
		item.Title, item.Own.Untitled = library.TitleOfFile(f.path), true
	}
	return item
}

func fileID(identity string) string {
	return fmt.Sprintf("file-%.12x", sha256.Sum256([]byte(identity)))
}

// isUnasked tells a saved folder's scan from an import that the user asks for by name.
func (s *folderScan) isUnasked() bool { return s.job.CrawlerID != crawler.ImportCrawler }

func (s *folderScan) keepsFirst() bool {
	return s.job.Settings.Duplicates == model.DuplicatePolicyFirst
}

// has reports whether the library is known to have what it needs of a file's bytes.
func (s *folderScan) has(ctx context.Context, known *library.KnownFiles, f library.ScannedFile) (bool, error) {
	if s.job.Settings.CopyFiles {
		return known.HasStored(ctx, f), nil
	}
	return known.HasInPlace(ctx, f, s.keepsFirst())
}

// check says why a file cannot be imported, if it cannot.
func (s *folderScan) check(path string) (os.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case !utf8.ValidString(path):
		return nil, errors.New("the path is not UTF-8; rename it, with convmv for instance")
	}
	target := resolved(path)
	isOurs := slices.ContainsFunc(s.ours, func(dir string) bool { return strings.HasPrefix(target, dir+"/") })
	switch {
	case storage.InTrashFolder(target):
		return nil, fmt.Errorf("%s is in a trash folder; put it back with `reelin video space undo`", path)
	case isOurs && !s.job.Settings.CopyFiles:
		return nil, fmt.Errorf("%s is in a folder that reelin cleans up, so it cannot be used in place; import it with --copy", path)
	}
	return info, nil
}

func (s *folderScan) refuse(ctx context.Context, path string, problem error) error {
	s.progress.Emitted++
	item := protocol.Item{SourceID: fileID(path), MediaLocalFile: textfile.Clean(path)}
	item.Title = library.TitleOfFile(path)
	return s.sink.Invalid(ctx, item, problem)
}

// isSettled reports whether the seen list shows that there is no use in importing
// a file: its video was deleted, or a store has all that it has.
func (s *folderScan) isSettled(ctx context.Context, sourceID string, hasRead bool) (bool, error) {
	mayBeStored := s.job.Settings.CopyFiles && hasRead
	if !mayBeStored && !s.isUnasked() {
		return false, nil
	}
	seen, err := dbgen.New(s.Pool).GetSeen(ctx, s.job.CrawlerID, sourceID)
	switch {
	case db.NoRows(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("look for %s on the seen list: %w", sourceID, err)
	case seen.Barred:
		return s.isUnasked(), nil
	case !mayBeStored || seen.VideoID == nil:
		return false, nil
	}
	return s.Library.HasStored(ctx, *seen.VideoID, library.Origin{CrawlerID: s.job.CrawlerID, SourceID: sourceID}, s.keepsFirst())
}

// isBeingWritten watches a file that was written a moment ago, until it has had its rest.
func isBeingWritten(ctx context.Context, path, stamp string, written time.Time) bool {
	if age := time.Since(written); age.Abs() < restTime {
		_ = httpx.Sleep(ctx, restTime-age) // the caller looks at ctx
	}
	now, _ := storage.Stamp(path)
	return now != stamp
}

// noteSight records whether each saved folder still has videos, as it does not
// while its disk is not mounted.
func (s *folderScan) noteSight(ctx context.Context, roots []string) error {
	sight := health.FoldersFull
	for _, root := range roots {
		if s.rootsWithVideos[root] {
			continue
		}
		s.sink.Log("warning: there is no video in " + root)
		if !storage.Exists(root) || !s.job.Settings.MayBeEmpty {
			sight = health.FolderEmpty
		}
	}
	if err := dbgen.New(s.Pool).SetRunSight(ctx, string(sight), s.job.RunID); err != nil {
		return fmt.Errorf("record what the scan of run %s found: %w", s.job.RunID, err)
	}
	return nil
}
