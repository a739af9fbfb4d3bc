package library

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// Edit changes the fields that patch has.
func (l *Library) Edit(ctx context.Context, id string, patch model.VideoPatch) (model.Video, error) {
	err := l.Update(ctx, func(tx *Tx) error {
		video, err := tx.Kept(ctx, id)
		if err != nil {
			return err
		}
		setText(&video.Metadata.Title, patch.Title)
		setText(&video.Metadata.Author, patch.Author)
		setText(&video.Metadata.Category, patch.Category)
		setText(&video.Metadata.Description, patch.Description)
		if video.Metadata.Title == "" {
			return problem.Invalid("title", "title must not be blank")
		}
		if patch.Tags != nil {
			video.Metadata.Tags = tidyTags(*patch.Tags)
		}
		if patch.Pinned != nil {
			video.Pinned = *patch.Pinned
		}
		return tx.saveEdit(ctx, video)
	})
	if err != nil {
		return model.Video{}, err
	}
	return l.Video(ctx, id)
}

// saveEdit stores a video's metadata and pin.
func (tx *Tx) saveEdit(ctx context.Context, video Entry) error {
	err := tx.q.EditVideo(ctx, librarydb.EditVideoParams{
		ID: video.ID, Metadata: video.Metadata, Pinned: video.Pinned,
		SortTitle: sortTitle(video.Metadata.Title), Terms: terms(video.Metadata),
	})
	if err != nil {
		return fmt.Errorf("save video %s: %w", video.ID, err)
	}
	return nil
}

func setText(field, value *string) {
	if value != nil {
		*field = tidy(*value)
	}
}

func tidy(text string) string { return strings.TrimSpace(textfile.Clean(text)) }

func tidyTags(given []string) []string {
	var tags []string
	for _, tag := range given {
		if tag = tidy(tag); tag != "" && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}
