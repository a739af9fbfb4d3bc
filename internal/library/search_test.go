package library_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/library/librarytest"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/storage"
)

// shelve adds visible videos that have no files.
func shelve(t *testing.T, r *ingesttest.Rig, items ...protocol.Item) {
	t.Helper()
	for i, item := range items {
		librarytest.Add(t, r.Pool, library.Candidate{
			Origin: library.Origin{CrawlerID: "site", Metadata: item.Metadata},
			SHA256: rand.Text(), SizeBytes: int64(i % 3), Info: media.Info{Duration: item.DurationSeconds},
		}, &media.Tiles{})
	}
}

func titles(t *testing.T, r *ingesttest.Rig, s library.Search, limit int) (all []string) {
	t.Helper()
	for req := (page.Request{Limit: limit}); ; {
		list, err := r.Library.Search(t.Context(), s, req)
		require.NoError(t, err)
		for _, video := range list.Videos {
			all = append(all, video.Title)
		}
		if list.NextCursor == nil {
			return all
		}
		req.Cursor = *list.NextCursor
	}
}

func TestSearchFindsWordsAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	shelve(t, r,
		protocol.Item{Metadata: protocol.Metadata{Title: "Crème brûlée at home", Author: "Noor", Tags: []string{"cooking"}}},
		protocol.Item{Metadata: protocol.Metadata{Title: "春天的北京公园4K"}},
		protocol.Item{Metadata: protocol.Metadata{Title: "東京タワーのガイド"}},
		protocol.Item{Metadata: protocol.Metadata{Title: "Утро в лесу 🌲"}},
		protocol.Item{Metadata: protocol.Metadata{Title: `100% "it's" a\b & (c)`}},
	)
	for query, want := range map[string]string{
		"CREME": "Crème", "brul hom": "Crème", "noor cook": "Crème", "ｈｏｍｅ": "Crème",
		"北京": "春天", "园": "春天", "北京公园 4k": "春天", "タワー": "東京", "ｶﾞｲﾄﾞ": "東京", "УТРО": "Утро", "🌲": "Утро",
		`it's a\b & (c`: "100%", "100%": "100%",
		"北园": "", "カイト": "", "home tokyo": "", "%": "", `' | !:*`: "",
	} {
		got := titles(t, r, library.Search{Text: query}, 10)
		if want == "" {
			assert.Empty(t, got, query)
		} else if assert.Len(t, got, 1, query) {
			assert.Contains(t, got[0], want, query)
		}
	}
}

func TestPagesCoverEachOrderOnceDespiteTies(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	for _, title := range []string{"b", "A", "é", "a", "C"} {
		shelve(t, r, protocol.Item{DurationSeconds: float64(len(title)) / 3, Metadata: protocol.Metadata{Title: title, Tags: []string{strings.ToLower(title)}}})
	}
	for sort, want := range map[model.VideoSort]string{
		"newest": "CaéAb", "oldest": "bAéaC", "title": "AabCé", "longest": "éCaAb", "largest": "CaéAb",
	} {
		assert.Equal(t, want, strings.Join(titles(t, r, library.Search{Sort: sort}, 2), ""), sort)
	}
	assert.Equal(t, []string{"a", "A"}, titles(t, r, library.Search{Tag: "a"}, 1))
	assert.Equal(t, []string{"é"}, titles(t, r, library.Search{MinDuration: 0.5}, 1))
	assert.Empty(t, titles(t, r, library.Search{CrawlerID: "other"}, 1))
}

func TestHitsAreFoundHoweverFarApart(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	// Around 3,000 videos from a cursor, the search changes its method.
	hits := []int{1, 2, 3, 2999, 3000, 3001, 6001, 6002, 6500}
	_, err := r.Pool.Exec(t.Context(), `
		INSERT INTO videos (id, state, item_id, run_id, crawler_id, source_id, sha256, size_bytes, duration_seconds, height, info,
		                    metadata, sort_title, terms)
		SELECT n, 'ready', 0, '', '', '', n, n, n, 0, '{}', jsonb_build_object('title', n::text), to_char(n, '0000'),
		       CASE WHEN n = ANY ($1::integer[]) THEN 'heron' ELSE '' END::tsvector
		FROM generate_series(1, 6500) AS n`, hits)
	require.NoError(t, err)
	for sort, ascending := range map[model.VideoSort]bool{"newest": false, "oldest": true, "title": true, "longest": false, "largest": false} {
		want := strings.Fields(strings.Trim(fmt.Sprint(hits), "[]"))
		if !ascending {
			slices.Reverse(want)
		}
		for limit := 1; limit <= 6; limit++ {
			assert.Equal(t, want, titles(t, r, library.Search{Text: "heron", Sort: sort}, limit), "%s by %d", sort, limit)
		}
	}
}

func TestADeletedVideoIsGoneAtOnceThoughItsFileStays(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	shelve(t, r, protocol.Item{Metadata: protocol.Metadata{Title: "The user's own"}})
	id, path := r.Videos()[0].ID, filepath.Join(t.TempDir(), "own.mp4")
	require.NoError(t, os.WriteFile(path, []byte("footage"), 0o600))
	file, err := storage.HashInPlace(path)
	require.NoError(t, err)
	file.OwnerKind, file.OwnerID = dbgen.OwnerKindVideo, id
	require.NoError(t, r.Vault.InTx(t.Context(), func(tx *storage.Tx) error { return tx.Refer(t.Context(), file) }))
	for range 2 {
		content, err := r.Library.Open(t.Context(), id, storage.Media)
		require.NoError(t, err)
		require.NoError(t, iotest.TestReader(content, []byte("footage")))
		require.NoError(t, content.Close())
	}

	require.NoError(t, r.Library.Delete(t.Context(), id))
	_, err = r.Library.Open(t.Context(), id, storage.Media)
	require.ErrorContains(t, err, "is in the trash")
	assert.Empty(t, titles(t, r, library.Search{}, 1))
}

func TestAnEditIsSearchable(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	shelve(t, r, protocol.Item{Metadata: protocol.Metadata{Title: "Before"}})
	id := r.Videos()[0].ID
	video, err := r.Library.Edit(t.Context(), id, model.VideoPatch{Title: new(" After\x00 "), Tags: &[]string{"x", " x", ""}, Pinned: new(true)})
	require.NoError(t, err)
	assert.Equal(t, []string{"x"}, video.Tags)
	assert.Equal(t, []string{"After"}, titles(t, r, library.Search{Text: "after", Pinned: new(true)}, 10))
	assert.Empty(t, titles(t, r, library.Search{Text: "before"}, 10))

	_, err = r.Library.Edit(t.Context(), id, model.VideoPatch{Title: new("  ")})
	assert.EqualError(t, err, "title must not be blank")
}
