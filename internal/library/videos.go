package library

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Video returns one video. Unlike a list, it says if the file is missing from this host's disks.
func (l *Library) Video(ctx context.Context, id string) (model.Video, error) {
	entry, err := l.Kept(ctx, id)
	if err != nil {
		return model.Video{}, err
	}
	videos, err := l.describe(ctx, []librarydb.Video{entry.Video})
	if err != nil {
		return model.Video{}, err
	}
	video := videos[0]
	if video.MediaPath == nil {
		return video, nil
	}
	if file, err := l.mediaOf(ctx, storage.Video(id)); err == nil && l.vault.Missing(ctx, file) {
		video.Missing = new(true)
	}
	return video, nil
}

// Videos returns those of the given videos that are in the library, by id. One
// that was merged away stands for the video that it went into.
func (l *Library) Videos(ctx context.Context, ids []string) (map[string]*model.Video, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	rows, err := l.q.GetVideos(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read videos: %w", err)
	}
	var asked []string
	var kept []librarydb.Video
	for _, row := range rows {
		video, err := l.survivor(ctx, Entry{row})
		if _, gone := problem.As(err); gone {
			continue
		} else if err != nil {
			return nil, err
		}
		if video.Kept() {
			asked = append(asked, row.ID)
			kept = append(kept, video.Video)
		}
	}
	videos, err := l.describe(ctx, kept)
	if err != nil {
		return nil, err
	}
	byID := make(map[string]*model.Video, len(videos))
	for i, id := range asked {
		byID[id] = &videos[i]
	}
	return byID, nil
}

func (l *Library) describe(ctx context.Context, rows []librarydb.Video) ([]model.Video, error) {
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	files, err := l.shared.ListFiles(ctx, dbgen.OwnerKindVideo, ids)
	if err != nil {
		return nil, fmt.Errorf("list the files of videos: %w", err)
	}
	filesOf := map[string][]storage.File{}
	for _, f := range files {
		filesOf[f.OwnerID] = append(filesOf[f.OwnerID], f)
	}
	versionsOf, err := l.describeVersions(ctx, ids)
	if err != nil {
		return nil, err
	}
	tracksOf, err := l.tracksOf(ctx, ids...)
	if err != nil {
		return nil, err
	}

	videos := make([]model.Video, len(rows))
	for i, row := range rows {
		if videos[i], err = l.describeVideo(row, filesOf[row.ID]); err != nil {
			return nil, fmt.Errorf("describe video %s: %w", row.ID, err)
		}
		videos[i].Versions = append([]model.Version{}, versionsOf[row.ID]...)
		if err := describeTracks(&videos[i], tracksOf[row.ID]); err != nil {
			return nil, err
		}
	}
	return videos, nil
}

func (l *Library) describeVideo(row librarydb.Video, files []storage.File) (model.Video, error) {
	video := model.Video{
		ID: row.ID, CrawlerID: row.CrawlerID, SourceID: row.SourceID, RunID: row.RunID, Tags: []string{},
		SHA256: row.SHA256, SizeBytes: row.SizeBytes, DurationSeconds: row.DurationSeconds,
		Width: row.Info.Width, Height: row.Info.Height, MIMEType: row.Info.MIME, Extension: row.Info.Ext,
		Pinned: row.Pinned, CreatedAt: row.CreatedAt,
	}
	if (Entry{row}).AwaitsPreviews() {
		video.AwaitsPreviews = new(true)
	}
	for _, f := range files {
		switch f.Role {
		case storage.Media:
			video.Store, video.MediaPath = f.Store, l.pathOf(f)
		case storage.Thumbnail:
			video.ThumbnailPath = l.pathOf(f)
		case storage.Preview:
			video.PreviewPath = l.pathOf(f)
		}
	}
	// The metadata's fields go by their JSON names, so that none is listed here.
	metadata, err := json.Marshal(row.Metadata)
	if err != nil {
		return video, err
	}
	err = json.Unmarshal(metadata, &video)
	return video, err
}

// pathOf is nil for a file in a remote store.
func (l *Library) pathOf(f storage.File) *string {
	if path, local := l.vault.Path(f); local {
		return &path
	}
	return nil
}

func (l *Library) describeVersions(ctx context.Context, videoIDs []string) (map[string][]model.Version, error) {
	rows, err := l.q.ListVersions(ctx, videoIDs)
	if err != nil {
		return nil, fmt.Errorf("list the versions of videos: %w", err)
	}
	files, err := l.filesOfCopies(ctx, rows)
	if err != nil {
		return nil, err
	}
	versions := map[string][]model.Version{}
	for _, c := range rows {
		id := strconv.FormatInt(c.ID, 10)
		versions[c.VideoID] = append(versions[c.VideoID], model.Version{
			ID: id, SHA256: c.SHA256, SizeBytes: c.SizeBytes, DurationSeconds: c.Info.Duration,
			Width: c.Info.Width, Height: c.Info.Height, MIMEType: c.Info.MIME, Extension: c.Info.Ext,
			Store: files[id].Store, MediaPath: l.pathOf(files[id]), Note: c.Note,
		})
	}
	return versions, nil
}

// SpriteVTT returns the WebVTT index of a video's sprite sheet, which it
// expects at spriteURL.
func (l *Library) SpriteVTT(ctx context.Context, id, spriteURL string) ([]byte, error) {
	video, err := l.Kept(ctx, id)
	if err != nil {
		return nil, err
	}
	if video.Tiles == nil {
		return nil, problem.NotFound("sprite sheet for video", id)
	}
	return video.Tiles.VTT(spriteURL), nil
}
