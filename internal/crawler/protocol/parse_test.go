package protocol_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
)

// parse reads a valid item with the given fields added or replaced.
func parse(t *testing.T, fields string) (protocol.Item, []string) {
	t.Helper()
	item, warnings, err := protocol.ParseItem([]byte(`{"source_id":"a","title":"A","media_url":"https://cdn.test/a.mp4",` + fields + `}`))
	require.NoError(t, err, fields)
	return item, warnings
}

func TestEveryFieldSurvivesStorage(t *testing.T) {
	t.Parallel()
	const printed = `{"source_id":"a","title":"A","media_url":"https://cdn.test/a.mp4?x=1%2B2","media_local_file":"a.mp4",
		"thumbnail_url":"https://cdn.test/a.jpg","thumbnail_local_file":"a.jpg","detail_url":"https://site.test/海#top","author":"B",
		"tags":["x","y, z"],"category":"C","duration_seconds":1.5,"description":"D\nE","published_at":"2026-01-31T12:00:00Z",
		"quality":"HD","headers":{"A":"1"},"media_headers":{"B":"2"},"thumbnail_headers":{"C":"3"}}`
	item, warnings, err := protocol.ParseItem([]byte(printed))
	require.NoError(t, err)
	assert.Empty(t, warnings)
	stored, err := json.Marshal(item)
	require.NoError(t, err)
	assert.JSONEq(t, printed, string(stored))
}

func TestNestedItem(t *testing.T) {
	t.Parallel()
	item, _, err := protocol.ParseItem([]byte(`{"item":{"Source_ID":7,"title":1984,"detail_url":"https://site.test/v/7",
		"media":{"url":"../7 b.mp4","headers":{"X-Try":2,"Gone":null}},"thumbnail":{"local_file":"7.jpg"},"extra":[1]}}`))
	require.NoError(t, err)
	assert.Equal(t, protocol.Item{
		SourceID: "7", MediaURL: "https://site.test/7%20b.mp4",
		MediaHeaders: map[string]string{"X-Try": "2"}, ThumbnailLocalFile: "7.jpg",
		Metadata: protocol.Metadata{Title: "1984", DetailURL: "https://site.test/v/7"},
	}, item)
}

func TestNullAndNaNMeanAbsent(t *testing.T) {
	t.Parallel()
	item, warnings := parse(t, `"author":null,"duration_seconds":NaN,"tags":[NaN,"NaN"],"quality":-Infinity,"headers":"","published_at":""`)
	assert.Empty(t, warnings)
	assert.Equal(t, protocol.Item{SourceID: "a", MediaURL: "https://cdn.test/a.mp4", Metadata: protocol.Metadata{Title: "A", Tags: []string{"NaN"}}}, item)
}

func TestBrokenTextIsRepaired(t *testing.T) {
	t.Parallel()
	item, _ := parse(t, "\"title\":\"a\\u0000b\\ud800c\xffd\x00e\tf\"")
	assert.Equal(t, "ab\uFFFDc\uFFFDde\tf", item.Title)
}

func TestLongTextIsCutBetweenCharacters(t *testing.T) {
	t.Parallel()
	item, warnings := parse(t, `"title":"`+strings.Repeat("海", 2000)+`"`)
	assert.Equal(t, strings.Repeat("海", 1365), item.Title)
	assert.Equal(t, []string{"title has 6000 bytes, and was cut to 4096"}, warnings)
}

func TestTagsAsOneString(t *testing.T) {
	t.Parallel()
	item, _ := parse(t, `"tags":"sea, blue sky,,海，sea"`)
	assert.Equal(t, []string{"sea", "blue sky", "海"}, item.Tags)
}

func TestDurations(t *testing.T) {
	t.Parallel()
	for printed, want := range map[string]float64{
		`754`: 754, `"754.5"`: 754.5, `"12:34"`: 754, `"1:02:03"`: 3723, `"90:00"`: 5400, `"PT1H2M3S"`: 3723,
		`"P0DT45S"`: 45, `"12 min"`: 720, `"1h 5m"`: 3900, `"3分20秒"`: 200, `1e2`: 100,
	} {
		item, warnings := parse(t, `"duration_seconds":`+printed)
		assert.Empty(t, warnings, printed)
		assert.InDelta(t, want, item.DurationSeconds, 0, printed)
	}
}

func TestDates(t *testing.T) {
	t.Parallel()
	day, noon := "2026-01-31T00:00:00Z", "2026-01-31T12:00:00Z"
	for printed, want := range map[string]string{
		`"2026-01-31"`: day, `"2026/1/31"`: day, `20260131`: day, `"2026.01.31"`: day, `"31 January 2026"`: day,
		`"Jan 31, 2026"`: day, `"January 31st, 2026"`: day, `"31/01/2026"`: day, `"01/31/2026"`: day, `"31-01-2026"`: day, `"2026年1月31日"`: day,
		`"02.01.2026"`: "2026-01-02T00:00:00Z", `"2026-01-31 12:00"`: noon, `"2026-01-31T12:00:00"`: noon, `"2026-01-31T21:30-04:00"`: "2026-01-31T21:30:00-04:00",
		`"2026-01-31 20:00:00+08:00"`: "2026-01-31T20:00:00+08:00", `"2026-02-01T12:00:00+24:00"`: noon, `"Sat, 31 Jan 2026 12:00:00 GMT"`: noon, `"Sat, 31 Jan 2026 07:00:00 EST"`: "2026-01-31T07:00:00-05:00",
		`"2026年01月31日 12:00"`: noon, `"20260131T120000Z"`: noon, `1769860800`: noon, `1769860800.25`: noon, `"1769860800000"`: noon,
	} {
		item, warnings := parse(t, `"published_at":`+printed)
		if assert.Empty(t, warnings, printed) {
			assert.Equal(t, want, item.PublishedAt.Format(time.RFC3339), printed)
		}
	}
}

func TestUnreadableOptionalFieldIsDroppedWithAWarning(t *testing.T) {
	t.Parallel()
	clean, _ := parse(t, `"unknown":1`)
	for _, field := range []string{
		`"duration_seconds":"soon"`, `"duration_seconds":-1`, `"duration_seconds":"nan"`, `"duration_seconds":1e999`, `"duration_seconds":"1:75"`,
		`"published_at":"3 days ago"`, `"published_at":"01/02/2026"`, `"published_at":"2026-02-30"`, `"author":{"a":1}`, `"tags":{}`,
		`"tags":[{}]`, `"thumbnail_url":"data:image/png;base64,AA"`, `"detail_url":"/relative"`, `"headers":"Cookie: hush"`,
		`"headers":{"Cookie":"hush\r\nX: y"}`, `"headers":{"a b":"hush"}`,
	} {
		item, warnings := parse(t, field)
		assert.Equal(t, clean, item, field)
		if assert.Len(t, warnings, 1, field) {
			assert.Contains(t, warnings[0], strings.Split(field, `"`)[1])
			assert.NotContains(t, warnings[0], "hush")
		}
	}
}

func TestBadRequiredFieldIsNamed(t *testing.T) {
	t.Parallel()
	for printed, field := range map[string]string{
		`{"source_id":[1],"title":"A","media_url":"http://a.test/"}`:   "source_id",
		`{"source_id":"a","title":" ","media_url":"http://a.test/"}`:   "title",
		`{"source_id":"a","title":["A"],"media_url":"http://a.test/"}`: "title",
		`{"title":"A"}`: "media_url",
		`{"source_id":"a","title":"A","media_url":"a.mp4"}`:                "media_url",
		`{"source_id":"a","title":"A","media_url":"file:///videos/a.mp4"}`: "media_url",
	} {
		item, _, err := protocol.ParseItem([]byte(printed))
		wrong, ok := errors.AsType[*protocol.FieldError](err)
		require.True(t, ok, printed)
		assert.Equal(t, field, wrong.Field)
		assert.NotEmpty(t, wrong.Fix)
		assert.NotEmpty(t, item.SourceID)
	}
}

func TestOwnHeadersReplaceSharedOnes(t *testing.T) {
	t.Parallel()
	item, _ := parse(t, `"detail_url":"https://me:pw@site.test/海#top","headers":{"cookie":"a=1"},"thumbnail_headers":[["referer","https://b.test/"]]`)
	assert.Equal(t, http.Header{"Cookie": {"a=1"}, "Referer": {"https://site.test/%E6%B5%B7"}}, item.MediaHeader())
	assert.Equal(t, http.Header{"Referer": {"https://b.test/"}}, item.ThumbnailHeader())
}

func TestSourceIDsAreKeptAsPrinted(t *testing.T) {
	t.Parallel()
	for printed, want := range map[string]string{
		`12345678901234567890123`: "12345678901234567890123", `1.0`: "1.0", `"a/../b"`: "a/../b", `"视频 1"`: "视频 1", `" A "`: " A ", `"\ufffd"`: "\uFFFD",
	} {
		item, warnings := parse(t, `"source_id":`+printed)
		assert.Equal(t, want, item.SourceID)
		assert.Empty(t, warnings)
	}
}

func TestDifferentSourceIDsNeverCollapse(t *testing.T) {
	t.Parallel()
	pieces := []string{"a", "A", "_", " ", "/", `\n`, `\r`, `\u0000`, `\u2028`, `\ud800`, `\ud801`, "\xfe", "\xff", "\uFFFD", strings.Repeat("海", 400)}
	random := rand.New(rand.NewPCG(3, 4))
	printedAs := map[string]string{}
	for range 3000 {
		printed := "x"
		for range random.IntN(4) {
			printed += pieces[random.IntN(len(pieces))]
		}
		item, _ := parse(t, `"source_id":"`+printed+`"`)
		if other, taken := printedAs[item.SourceID]; taken {
			require.Equal(t, other, printed)
		}
		printedAs[item.SourceID] = printed

		require.True(t, utf8.ValidString(item.SourceID) && len(item.SourceID) <= protocol.MaxSourceIDBytes)
		require.False(t, strings.ContainsAny(item.SourceID, "\n\r\x00\u2028"), "%q is not one line", item.SourceID)
	}
}

func TestDerivedIDs(t *testing.T) {
	t.Parallel()
	id := func(detail, media string) string {
		item, _, err := protocol.ParseItem(fmt.Appendf(nil, `{"title":"A","detail_url":%q,"media_url":%q}`, detail, media))
		require.NoError(t, err)
		return item.SourceID
	}
	assert.Equal(t, id("http://a.test/1", "x.mp4"), id("http://a.test/1", "y.mp4"))
	assert.NotEqual(t, id("http://a.test/?v=1", "x.mp4"), id("http://a.test/?v=2", "x.mp4"))
	assert.Equal(t, id("", "http://a.test/x.mp4?expires=1&sig=a"), id("", "http://a.test/x.mp4?expires=2&sig=b"))
	assert.NotEqual(t, id("", "http://a.test/x.mp4?expires=1&id=1"), id("", "http://a.test/x.mp4?expires=1&id=2"))
	assert.NotEqual(t, id("", "http://a.test/get?expires=1&token=a"), id("", "http://a.test/get?expires=1&token=b"))
}

func TestParseSeen(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"a\n7\n#视频 1", "\uFEFFa\r\n\r\n 7\t\r\n \r\n#视频 1\r\na\r\n", `["a", 7, null, "#视频 1"]`} {
		ids, err := protocol.ParseSeen([]byte(file))
		require.NoError(t, err)
		assert.Equal(t, []string{"a", "7", "#视频 1"}, ids)
	}
	_, err := protocol.ParseSeen([]byte(`["a", {}]`))
	assert.ErrorContains(t, err, "entry 2")
}

func TestFirstBudget(t *testing.T) {
	t.Parallel()
	for target, want := range map[int]int{1: 51, 5: 55, 10: 100, 50: 500, 499: 500, 2000: 2000} {
		assert.Equal(t, want, protocol.FirstBudget(target))
	}
}

func FuzzParseItem(f *testing.F) {
	f.Add(`"a"`, `"Jan 31, 2026 7:00 PM EST"`)
	f.Add(`NaN`, `"12:34"`)
	f.Add(`{"url":"//a.test"}`, `[["a","b"]]`)
	f.Fuzz(func(t *testing.T, a, b string) {
		item, warnings, _ := protocol.ParseItem(fmt.Appendf(nil,
			`{"source_id":%[1]s,"title":%[1]s,"media":%[1]s,"detail_url":%[2]s,"published_at":%[2]s,"duration_seconds":%[2]s,"tags":%[2]s,"headers":%[2]s}`, a, b))
		require.Equal(t, protocol.SourceID(item.SourceID), item.SourceID)
		require.NotEmpty(t, item.SourceID)
		for _, text := range append(warnings, item.Title, item.MediaURL, item.DetailURL, strings.Join(item.Tags, "")) {
			require.True(t, utf8.ValidString(text) && !strings.Contains(text, "\x00"), "%q", text)
		}
		_, err := json.Marshal(item)
		require.NoError(t, err)
	})
}
