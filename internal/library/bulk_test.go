package library_test

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/library/librarytest"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
)

func shelveBirds(t *testing.T) *ingesttest.Rig {
	t.Parallel()
	r := ingesttest.New(t)
	at := func(text string) *time.Time {
		moment, err := time.Parse(time.RFC3339, text)
		require.NoError(t, err)
		return &moment
	}
	shelve(t, r,
		protocol.Item{Metadata: protocol.Metadata{Title: "clip 56", Author: "Noor", Tags: []string{"Safari"}, PublishedAt: at("2024-05-01T21:30:00-04:00")}},
		protocol.Item{Metadata: protocol.Metadata{Title: "clip 6", Author: "NOOR", Tags: []string{"safari", "owls"}, PublishedAt: at("2024-05-02T00:00:00Z")}},
		protocol.Item{Metadata: protocol.Metadata{Title: "safari park", Author: "Noor", Tags: []string{"safari park"}}},
	)
	return r
}

func TestFiltersTakeVideosAsPeopleMeanThem(t *testing.T) {
	r := shelveBirds(t)
	for title, size := range map[string][2]int{"upright": {480, 854}, "upright and sharp": {720, 1280}} {
		librarytest.Add(t, r.Pool, library.Candidate{
			Origin: library.Origin{Metadata: protocol.Metadata{Title: title}}, SHA256: rand.Text(), Info: media.Info{Width: size[0], Height: size[1]},
		}, nil)
	}
	for want, search := range map[[3]string]library.Search{
		{"clip 6", "clip 56"}:                {Tag: "SAFARI", Sort: model.VideoSortTitle},
		{"clip 6", "clip 56", "safari park"}: {Author: "noor", Sort: model.VideoSortPublished},
		{"clip 6"}:                           {PublishedAfter: "2024-05-02"},
		{"clip 56"}:                          {PublishedBefore: "2024-05-02"},
		{"upright and sharp"}:                {MinHeight: 720},
	} {
		var got [3]string
		found := titles(t, r, search, 1)
		require.Len(t, found, copy(got[:], found))
		assert.Equal(t, want, got)
	}

	tags, err := r.Library.Tags(t.Context(), "SAF", page.Request{Limit: 1})
	require.NoError(t, err)
	assert.Equal(t, []model.Name{{Name: "Safari", Videos: 2}}, tags.Names)
	tags, err = r.Library.Tags(t.Context(), "SAF", page.Request{Cursor: *tags.NextCursor})
	require.NoError(t, err)
	assert.Equal(t, model.NameList{Names: []model.Name{{Name: "safari park", Videos: 1}}}, tags)
	authors, err := r.Library.Authors(t.Context(), "", page.Request{})
	require.NoError(t, err)
	assert.Equal(t, []model.Name{{Name: "Noor", Videos: 3}}, authors.Names)
}

func TestManyVideosChangeAtOnce(t *testing.T) {
	r, ctx := shelveBirds(t), t.Context()
	tagged := func(tag string) model.VideoSelection {
		return model.VideoSelection{Filter: &model.VideoFilter{Tag: &tag}}
	}
	listed := func() []string { return titles(t, r, library.Search{}, 10) }

	for _, empty := range []model.VideoSelection{{}, tagged(""), tagged(" "), {Filter: &model.VideoFilter{Q: new("\t")}}} {
		_, err := r.Library.DeleteMany(ctx, model.BulkInput{Select: empty})
		require.ErrorContains(t, err, "no video is selected")
	}
	halfEmpty := tagged("safari")
	halfEmpty.Filter.Author = new("")
	_, err := r.Library.DeleteMany(ctx, model.BulkInput{Select: halfEmpty})
	require.ErrorContains(t, err, "is empty")
	dry, err := r.Library.DeleteMany(ctx, model.BulkInput{Select: tagged("safari"), DryRun: new(true)})
	require.NoError(t, err)
	require.Len(t, dry.Videos, 2)
	require.Len(t, listed(), 3)

	changes := model.VideoPatch{AddTags: &[]string{"Birds", "OWLS"}, RemoveTags: &[]string{"SAFARI"}, Pinned: new(true)}
	_, err = r.Library.EditMany(ctx, model.BulkEdit{Select: tagged("safari"), Changes: changes})
	require.NoError(t, err)
	video, err := r.Library.Video(ctx, dry.Videos[0].ID)
	require.NoError(t, err)
	assert.Equal(t, []string{"owls", "Birds"}, video.Tags)
	assert.Equal(t, []string{"clip 6", "clip 56"}, titles(t, r, library.Search{Pinned: new(true)}, 10))

	ids := []string{dry.Videos[0].ID, "nobody", dry.Videos[1].ID, dry.Videos[0].ID}
	deleted, err := r.Library.DeleteMany(ctx, model.BulkInput{Select: model.VideoSelection{Ids: &ids}})
	require.NoError(t, err)
	assert.Equal(t, dry.Videos, deleted.Videos)
	require.Len(t, deleted.Refused, 1)
	assert.Contains(t, deleted.Refused[0].Detail, "nobody")
	assert.Equal(t, []string{"safari park"}, listed())

	selection := tagged("birds")
	selection.Filter.PublishedBefore = new("2024-05-02")
	_, err = r.Library.RestoreMany(ctx, model.BulkInput{Select: selection})
	require.NoError(t, err)
	assert.Equal(t, []string{"safari park", "clip 56"}, listed())
}
