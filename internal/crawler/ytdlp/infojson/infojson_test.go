package infojson

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
)

const heron = `{
 "id": "abc123", "extractor_key": "Youtube", "_type": "video",
 "title": " Grey heron ", "description": "At the weir.", "channel": "Birds", "uploader": "someone",
 "tags": ["heron", 2024, "heron"], "categories": ["Animals", "Travel"],
 "timestamp": 1714613400, "upload_date": "20240502", "release_date": "19990101", "duration": 12.5,
 "chapters": [{"start_time": 0, "end_time": 4, "title": "Waiting"}],
 "webpage_url": "https://example.org/watch?v=abc123"
}`

func parse(t *testing.T, text string) Info {
	t.Helper()
	info, err := Parse([]byte(text))
	require.NoError(t, err)
	return info
}

func TestAVideoIsDescribedHoweverItsFileWasSaved(t *testing.T) {
	for _, text := range []string{heron, "\uFEFF" + strings.ReplaceAll(heron, "\n", "\r\n") + "\r\n\r\n"} {
		info := parse(t, text)
		require.True(t, info.IsVideo())
		require.Equal(t, "youtube abc123", info.SourceID())
		require.Equal(t, []Chapter{{Title: "Waiting", End: 4}}, info.Chapters)
		require.Equal(t, protocol.Metadata{
			Title: "Grey heron", Description: "At the weir.", Author: "Birds", Tags: []string{"heron", "2024"}, Category: "Animals",
			DetailURL: "https://example.org/watch?v=abc123", PublishedAt: new(time.Date(2024, 5, 2, 1, 30, 0, 0, time.UTC)),
		}, info.Metadata())
	}
}

func TestAFieldOfTheWrongTypeCostsOnlyItself(t *testing.T) {
	info := parse(t, `{"duration": "long", "tags": {}, "channel": [], "id": 9007199254740993, "ie_key": "Vimeo", "timestamp": 1e15, "upload_date": 20240502}`)
	require.Equal(t, "vimeo 9007199254740993", info.SourceID())
	require.Equal(t, protocol.Metadata{PublishedAt: new(time.Date(2024, 5, 2, 0, 0, 0, 0, time.UTC))}, info.Metadata())
}

func TestWhatIsNoDescriptionIsRefused(t *testing.T) {
	for _, text := range []string{"", "[]", `"heron"`, heron[:50]} {
		_, err := Parse([]byte(text))
		require.Error(t, err, text)
	}
	require.False(t, parse(t, `{"_type": "playlist", "id": "birds"}`).IsVideo())
}

func TestVideosThatAreNamedAfterTheirFileDoNotShareAnID(t *testing.T) {
	id := func(links ...string) string {
		info := Info{ID: "video", ExtractorKey: "Generic"}
		for _, link := range links {
			info.Formats = append(info.Formats, Format{URL: link})
		}
		return info.SourceID()
	}
	const small, large = "https://example.org/1/small.mp4", "https://example.org/1/video.mp4"
	require.Regexp(t, `^generic video~\w+$`, id(large))
	require.NotEqual(t, id(large), id("https://example.org/2/video.mp4"))
	require.Equal(t, id(small, large), id(large, small))
	require.Equal(t, id(large+"?expires=1&sig=a"), id(large+"?expires=2&sig=b"))
	require.Empty(t, id())
}

// requireStorable fails if Postgres or a seen list could not hold what data describes.
func requireStorable(t *testing.T, data []byte) {
	info, err := Parse(data)
	if err != nil {
		return
	}
	id, metadata := info.SourceID(), info.Metadata()
	require.Equal(t, protocol.SourceID(id), id)
	for _, text := range append(metadata.Tags, metadata.Title, metadata.Author, metadata.Description) {
		require.True(t, utf8.ValidString(text) && !strings.ContainsRune(text, 0), "%q", text)
	}
	_, err = json.Marshal(metadata)
	require.NoError(t, err)
}

func TestAnyValueInAnyFieldCanBeStored(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []any{nil, true, -1, 1e300, "", "a\x00\nb", strings.Repeat("é", 5000), []any{1, nil, "x"}, map[string]any{"url": 1}}
	for range 200 {
		var fields map[string]any
		require.NoError(t, json.Unmarshal([]byte(heron), &fields))
		for _, name := range []string{"id", "extractor_key", "title", "tags", "timestamp", "upload_date", "chapters", "webpage_url", "formats"} {
			if random.IntN(3) == 0 {
				fields[name] = values[random.IntN(len(values))]
			}
		}
		data, err := json.Marshal(fields)
		require.NoError(t, err)
		_, err = Parse(data)
		require.NoError(t, err)
		requireStorable(t, data)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(heron))
	f.Fuzz(requireStorable)
}

func TestAnArchivesLineForAStockFileNameStandsForNoVideo(t *testing.T) {
	for line, want := range map[string]bool{
		"generic video": true, "generic MASTER": true, "generic video_720p": true, "html5mediaembed index-2": true, "generic 1": true,
		"generic heron-at-dawn": false, "generic 48213": false, "generic video~3fa2": false, "youtube video": false,
	} {
		require.Equal(t, want, SaysNothing(line), line)
	}
}
