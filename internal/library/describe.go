package library

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Whatever brings a video's footage again may say more about it:
//
//   - Any copy fills in the fields that the video lacks.
//   - A file of the user's may also change what it said itself at an earlier scan,
//     and may replace a title that is only a file's name.
//   - Nothing changes a field that the user has edited, or empties one.

// Scanned is what a candidate from one of the user's folders has besides.
type Scanned struct {
	protocol.OwnFile
	Path string
	// Poster is the thumbnail that its item holds, if it has one.
	Poster *storage.File
}

// learnFrom gives a video what c says about it.
func (tx *Tx) learnFrom(ctx context.Context, video *Entry, c Candidate) error {
	if c.Doubtful {
		return nil
	}
	news := statement{now: c.Metadata}
	news.now.Quality = "" // that is the main file's
	if c.Scanned == nil {
		return tx.saveStatement(ctx, video, news)
	}
	if c.Scanned.Untitled {
		news.now.Title = ""
	}
	earlier, err := tx.recordScan(ctx, video.ID, c, news.now)
	if err != nil {
		return err
	}
	news.before, news.isRevision = earlier.Metadata, earlier.ID != 0
	if news.now.Title != "" && news.now.Title != video.Metadata.Title {
		if news.fileNames, err = tx.fileNames(ctx, *video, c.Scanned.Path); err != nil {
			return err
		}
	}
	if err := tx.saveStatement(ctx, video, news); err != nil {
		return err
	}
	return tx.takePoster(ctx, video, c.Scanned.Poster, earlier.PosterSHA256)
}

// recordScan saves what a file says, and returns what it said before. What it no
// longer says is remembered, since a sidecar may be broken or gone for a while.
func (tx *Tx) recordScan(ctx context.Context, videoID string, c Candidate, says protocol.Metadata) (earlier librarydb.ScannedFile, err error) {
	scanned := c.Scanned
	rows, err := tx.q.TakeScannedFiles(ctx, librarydb.TakeScannedFilesParams{Path: scanned.Path, VideoID: videoID, SHA256: c.SHA256})
	if err != nil {
		return earlier, fmt.Errorf("read the last scan of %s: %w", scanned.Path, err)
	}
	if len(rows) > 0 {
		earlier = slices.MaxFunc(rows, func(a, b librarydb.ScannedFile) int { return cmp.Compare(a.ID, b.ID) })
	}
	row := librarydb.SaveScannedFileParams{
		VideoID: videoID, Path: scanned.Path, Root: cmp.Or(scanned.Root, earlier.Root), SHA256: c.SHA256,
		Stamp: scanned.Stamp, SidecarStamp: scanned.SidecarStamp,
		Metadata: says.Or(earlier.Metadata), NameTitle: cmp.Or(earlier.NameTitle, TitleOfFile(scanned.Path)),
		PosterSHA256: earlier.PosterSHA256, SiteKeys: []string{},
	}
	if scanned.Poster != nil {
		row.PosterSHA256 = scanned.Poster.SHA256
	}
	switch {
	case !scanned.IsSiteVideo(c.Info.Duration):
	case len(scanned.SiteKeys) > 0:
		row.SiteKeys = scanned.SiteKeys
	case earlier.SHA256 == c.SHA256:
		row.SiteKeys = earlier.SiteKeys
	}
	if err := tx.q.SaveScannedFile(ctx, row); err != nil {
		return earlier, fmt.Errorf("record the scan of %s: %w", scanned.Path, err)
	}
	return earlier, nil
}

// fileNames returns the titles that a video's files would give it by their names alone.
func (tx *Tx) fileNames(ctx context.Context, video Entry, path string) ([]string, error) {
	scans, err := tx.q.ListScannedFiles(ctx, video.ID)
	if err != nil {
		return nil, fmt.Errorf("list the scanned files of video %s: %w", video.ID, err)
	}
	// An earlier release recorded no scans.
	main, err := tx.mediaOf(ctx, storage.Video(video.ID))
	if err != nil && !db.NoRows(err) {
		return nil, err
	}
	names := []string{TitleOfFile(path), TitleOfFile(main.Key)}
	for _, scan := range scans {
		names = append(names, scan.NameTitle)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(scans, func(scan librarydb.ScannedFile) bool { return scan.Metadata.Title == name })
	}), nil
}

// TitleOfFile is the title of a file that nothing describes.
func TitleOfFile(path string) string {
	name := filepath.Base(path)
	return cmp.Or(tidy(strings.TrimSuffix(name, filepath.Ext(name))), tidy(name), name)
}

// takePoster makes a poster the thumbnail, in place of a frame or of the same file's earlier poster.
func (tx *Tx) takePoster(ctx context.Context, video *Entry, poster *storage.File, earlierSHA256 string) error {
	if poster == nil {
		return nil
	}
	owner := storage.Video(video.ID)
	thumbnail, err := tx.shared.GetFile(ctx, owner.Kind, owner.ID, storage.Thumbnail)
	if err != nil && !db.NoRows(err) {
		return fmt.Errorf("read the thumbnail of video %s: %w", video.ID, err)
	}
	if err == nil && video.SiteThumbnail && thumbnail.SHA256 != earlierSHA256 {
		return nil
	}
	if err := tx.files.Move(ctx, storage.Owner{Kind: poster.OwnerKind, ID: poster.OwnerID}, owner, storage.Thumbnail); err != nil {
		return err
	}
	video.SiteThumbnail = true
	if err := tx.q.SetVideoPreviews(ctx, librarydb.SetVideoPreviewsParams{ID: video.ID, Tiles: video.Tiles, SiteThumbnail: true}); err != nil {
		return fmt.Errorf("save the poster of video %s: %w", video.ID, err)
	}
	return nil
}

func (tx *Tx) saveStatement(ctx context.Context, video *Entry, news statement) error {
	shown, unedited := video.Metadata, video.Metadata
	if video.Unedited != nil {
		unedited = *video.Unedited
	}
	news.applyTo(&shown, &unedited)
	if isSame(shown, video.Metadata) && (video.Unedited == nil || isSame(unedited, *video.Unedited)) {
		return nil
	}
	video.Metadata = shown
	if video.Unedited != nil {
		video.Unedited = &unedited
	}
	err := tx.q.DescribeVideo(ctx, librarydb.DescribeVideoParams{
		ID: video.ID, Metadata: shown, Unedited: video.Unedited, SortTitle: sortTitle(shown.Title), Terms: terms(shown),
	})
	if err != nil {
		return fmt.Errorf("save the details of video %s: %w", video.ID, err)
	}
	return nil
}

// statement is what one source says about a video.
type statement struct {
	now protocol.Metadata
	// before is what the same file said at its last scan, if isRevision is set.
	before     protocol.Metadata
	isRevision bool
	// fileNames are the titles that count as none.
	fileNames []string
}

// applyTo changes a video's metadata, as it is shown and as it would be without
// the user's edits. A field in which the two differ is the user's.
func (s statement) applyTo(shown, unedited *protocol.Metadata) {
	if slices.Contains(s.fileNames, unedited.Title) {
		s.before.Title = unedited.Title
	}
	s.applyTags(shown, unedited)
	s.now.Tags = nil

	now, before := reflect.ValueOf(s.now), reflect.ValueOf(s.before)
	shownFields, uneditedFields := reflect.ValueOf(shown).Elem(), reflect.ValueOf(unedited).Elem()
	for i := range now.NumField() {
		given := uneditedFields.Field(i)
		isUsers := !isSame(shownFields.Field(i).Interface(), given.Interface())
		isOpen := given.IsZero() || isSame(given.Interface(), before.Field(i).Interface())
		if isOpen && !isUsers && !now.Field(i).IsZero() {
			shownFields.Field(i).Set(now.Field(i))
			given.Set(now.Field(i))
		}
	}
}

// applyTags goes tag by tag, so that the user's own and the source's both hold.
func (s statement) applyTags(shown, unedited *protocol.Metadata) {
	if len(s.now.Tags) == 0 || (len(unedited.Tags) > 0 && !s.isRevision) {
		return
	}
	shownTags, givenTags := slices.Clone(shown.Tags), slices.Clone(unedited.Tags)
	for _, tag := range s.before.Tags {
		isTag := func(other string) bool { return other == tag }
		if !slices.Contains(s.now.Tags, tag) && slices.Contains(shownTags, tag) && slices.Contains(givenTags, tag) {
			shownTags, givenTags = slices.DeleteFunc(shownTags, isTag), slices.DeleteFunc(givenTags, isTag)
		}
	}
	for _, tag := range s.now.Tags {
		if !slices.Contains(s.before.Tags, tag) && !slices.Contains(shownTags, tag) && !slices.Contains(givenTags, tag) {
			shownTags, givenTags = append(shownTags, tag), append(givenTags, tag)
		}
	}
	shown.Tags, unedited.Tags = shownTags, givenTags
}

// isSame compares values as they are stored, since equal times may differ in memory.
func isSame(a, b any) bool {
	first, _ := json.Marshal(a) // metadata is stored as JSON
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
