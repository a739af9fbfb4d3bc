package protocol_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/secret"
)

func itemWith(t *testing.T, fields string) (protocol.Item, []string) {
	t.Helper()
	item, warnings, err := protocol.ParseItem([]byte(`{"title": "A", "detail_url": "https://site.test/a/", "media_url": "v.mp4", ` + fields + `}`))
	require.NoError(t, err)
	return item, warnings
}

func TestSubtitlesInEveryShape(t *testing.T) {
	t.Parallel()
	const link = "https://site.test/a/en.vtt"
	for printed, want := range map[string][]protocol.Subtitle{
		`[{"url": "en.vtt", "language": "en", "label": "SDH", "forced": true}]`: {{URL: link, Language: "en", Label: "SDH", Forced: true}},
		`{"src": "en.vtt", "srclang": "en"}`:                                    {{URL: link, Language: "en"}},
		`[{"text": "WEBVTT", "local_file": "/home/a.srt"}]`:                     {{Text: "WEBVTT"}},
		`{"en": "en.vtt"}`:          {{URL: link, Language: "en"}},
		`{"en": {"url": "en.vtt"}}`: {{URL: link, Language: "en"}},
		`["en.vtt"]`:                {{URL: link}},
		`"en.vtt"`:                  {{URL: link}},
		`""`:                        nil,
		`[]`:                        nil,
		`{}`:                        nil,
	} {
		item, warnings := itemWith(t, `"subtitles": `+printed)
		assert.Equal(t, want, item.Subtitles, printed)
		assert.Empty(t, warnings, printed)
	}
}

func TestAWrongTrackCostsOnlyItself(t *testing.T) {
	t.Parallel()
	item, warnings := itemWith(t, `"subtitles": [{"local_file": "/home/a.srt"}, "en"], "audio": ["aac", {"url": "de.m4a", "lang": "de"}],
		"chapters": [{"title": "No start"}, {"title": "Nest", "start": "1:30", "end_time": 95.5}, {"start_seconds": 0}]`)
	assert.Empty(t, item.Subtitles)
	assert.Equal(t, []protocol.Audio{{URL: "https://site.test/a/de.m4a", Language: "de"}}, item.Audio)
	assert.Equal(t, []protocol.Chapter{{Title: "Nest", StartSeconds: 90, EndSeconds: 95.5}, {}}, item.Chapters)
	assert.Equal(t, []string{
		"an entry of audio is not an object, and was dropped",
		"an entry of subtitles has no url, and was dropped",
		"an entry of chapters has no start_seconds, and was dropped",
	}, warnings)
}

func TestATrackOnAnotherSiteGetsNoLogin(t *testing.T) {
	t.Parallel()
	item, _ := itemWith(t, `"headers": {"Cookie": "a=b", "X-Api-Key": "k", "User-Agent": "u"}`)
	assert.Equal(t, item.MediaHeader(), item.TrackHeader("https://cdn.site.test/en.vtt", nil))
	assert.Equal(t, http.Header{"User-Agent": {"u"}, "Referer": {item.DetailURL}}, item.TrackHeader("https://other.test/en.vtt", nil))
	assert.Equal(t, http.Header{"Cookie": {"c=d"}, "Referer": {item.DetailURL}}, item.TrackHeader("https://other.test/en.vtt", map[string]string{"cookie": "c=d"}))
}

func TestSecretsInTracksAreMasked(t *testing.T) {
	t.Parallel()
	const key = "k9Xv2Qm7Lp4Zr8Tw"
	mask := secret.NewMask(secret.Sources{Others: []string{key}})
	for _, fields := range []string{
		`"subtitles": [{"url": "en.vtt?key=` + key + `", "label": "for ` + key + `"}]`,
		`"audio": [{"url": "de.m4a", "headers": {"X-Key": "` + key + `"}}]`,
	} {
		item, _ := itemWith(t, fields)
		masked := item.Masked(mask)
		assert.NotNil(t, masked.Masking, "the database must know to remove it")
		assert.Equal(t, item.Audio, masked.Audio)
		shown, err := json.Marshal(item.Shown(mask))
		require.NoError(t, err)
		assert.NotContains(t, string(shown), key)
		for i, s := range masked.Subtitles {
			assert.Equal(t, item.Subtitles[i].URL, s.URL, "it has yet to be fetched")
			assert.Equal(t, "for "+secret.Hidden, s.Label)
		}
	}
}
