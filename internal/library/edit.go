package library

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/searchterm"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// maxTags is the API's limit on a video's tags.
const maxTags = 500

// Edit changes the fields that patch has.
func (l *Library) Edit(ctx context.Context, id string, patch model.VideoPatch) (model.Video, error) {
	err := l.Update(ctx, func(tx *Tx) error {
		video, err := tx.Kept(ctx, id)
		if err != nil {
			return err
		}
		return tx.edit(ctx, video, patch)
	})
	if err != nil {
		return model.Video{}, err
	}
	return l.Video(ctx, id)
}

func (tx *Tx) edit(ctx context.Context, video Entry, patch model.VideoPatch) error {
	setText(&video.Metadata.Title, patch.Title)
	setText(&video.Metadata.Author, patch.Author)
	setText(&video.Metadata.Category, patch.Category)
	setText(&video.Metadata.Description, patch.Description)
	if video.Metadata.Title == "" {
		return problem.Invalid("title", "title must not be blank")
	}
	video.Metadata.Tags = editTags(video.Metadata.Tags, patch)
	if len(video.Metadata.Tags) > maxTags {
		return problem.Invalid("add_tags", "video %s would have more than %d tags", video.ID, maxTags)
	}
	if patch.Pinned != nil {
		video.Pinned = *patch.Pinned
	}
	return tx.saveEdit(ctx, video)
}

// editTags removes before it adds, so that doing both changes a tag's spelling.
func editTags(tags []string, patch model.VideoPatch) []string {
	if patch.Tags != nil {
		tags = tidyTags(*patch.Tags)
	}
	for _, tag := range tidyTags(optional.Value(patch.RemoveTags)) {
		tags = slices.DeleteFunc(tags, spelledLike(tag))
	}
	for _, tag := range tidyTags(optional.Value(patch.AddTags)) {
		if !slices.ContainsFunc(tags, spelledLike(tag)) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// spelledLike matches the tags that a filter takes for the given one.
func spelledLike(tag string) func(string) bool {
	folded := searchterm.Fold(tag)
	return func(other string) bool { return searchterm.Fold(other) == folded }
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
