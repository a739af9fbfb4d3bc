package sidecar

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
)

const heronNFO = `<?xml version="1.0" encoding="utf-8" standalone="yes"?>
<movie>
  <title>Héron & egret</title>
  <plot><![CDATA[At the weir.
In May.]]></plot>
  <genre>Nature</genre><genre>Birds</genre>
  <tag>heron</tag>
  <studio>River Films</studio>
  <actor><name>Ada</name><role>Guide</role><thumb>x.jpg</thumb></actor>
  <set><name>Waders</name></set>
  <premiered>2024-05-01</premiered><year>2024</year>
  <url>https://example.org/heron</url>
  <uniqueid type="youtube" default="true">abc123</uniqueid>
</movie>
https://example.org/a-link-for-kodi
`

const heronInfo = `{"id": "abc123", "extractor_key": "Youtube", "title": "Grey heron", "channel": "Birds", "tags": ["weir"],
 "description": "From the site.", "timestamp": 1714600000, "duration": 60, "webpage_url": "https://www.example.org/watch?v=abc123",
 "chapters": [{"start_time": 0, "end_time": 4, "title": "Waiting"}]}`

// read returns what some files say of the video heron.mp4 beside them.
func read(t *testing.T, files map[string]string) protocol.Item {
	t.Helper()
	dir := t.TempDir()
	var names []string
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		names = append(names, name)
	}
	return Find(dir, []string{"heron.mp4"}, names)["heron.mp4"].Read()
}

func TestEachVideoGetsItsOwnSidecars(t *testing.T) {
	sets := Find("/v", []string{"Café.MP4", "talk.mp4", "talk.part 2.mkv", "talk-poster.mp4", "Talk.avi"}, []string{
		"cafe\u0301.INFO.JSON", "Café.MP4.nfo", "Café-fanart.jpg", "Café-poster.png", "Café.srt",
		"talk.en.srt", "talk.part 2.de.forced.vtt", "talk.live_chat.json", "talk-poster.jpg", "Talk.nfo",
		"movie.nfo", "poster.jpg", "other.en.srt",
	})
	for _, set := range sets {
		set.posterPlace = 0
	}
	assert.Equal(t, map[string]*Set{
		"Café.MP4": {
			InfoJSON: "/v/cafe\u0301.INFO.JSON", NFO: "/v/Café.MP4.nfo", Poster: "/v/Café-poster.png",
			Subtitles: map[string]string{"/v/Café.srt": ""},
		},
		"talk.mp4":        {Subtitles: map[string]string{"/v/talk.en.srt": "en"}},
		"talk.part 2.mkv": {Subtitles: map[string]string{"/v/talk.part 2.de.forced.vtt": "de.forced"}},
		"talk-poster.mp4": {Poster: "/v/talk-poster.jpg"},
		"Talk.avi":        {NFO: "/v/Talk.nfo"},
	}, sets)

	alone := Find("/v", []string{"film.mkv", "film-trailer.mp4"}, []string{"fanart.jpg", "movie.nfo", "poster.jpg"})
	assert.Equal(t, []string{"/v/movie.nfo", "/v/poster.jpg"}, []string{alone["film.mkv"].NFO, alone["film.mkv"].Poster})
	assert.Empty(t, alone["film-trailer.mp4"].Stamp())
}

func TestASubtitlesNameGivesItsLanguage(t *testing.T) {
	for words, want := range map[string]protocol.Subtitle{
		"":                      {},
		"pt-BR":                 {Language: "pt-BR"},
		"hi":                    {Language: "hi"},
		"en.hi":                 {Language: "en", Label: "SDH"},
		"default.German.forced": {Language: "German", Forced: true},
		"Commentary.eng":        {Language: "eng", Label: "Commentary"},
	} {
		assert.Equal(t, want, subtitle("", words), words)
	}
}

func TestAnNFOIsReadHoweverItWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(heronNFO)
	require.NoError(t, err)
	latin, err := charmap.ISO8859_1.NewEncoder().String(strings.Replace(heronNFO, "utf-8", "ISO-8859-1", 1))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean": heronNFO, "UTF-16": utf16, "Latin-1": latin,
		"Windows":  "\uFEFF\r\n" + strings.ReplaceAll(heronNFO, "\n", "\r\n"),
		"capitals": strings.ReplaceAll(heronNFO, "title>", "Title>"),
		"episode":  strings.NewReplacer("movie>", "episodedetails>", "premiered>", "aired>").Replace(heronNFO),
	} {
		item := read(t, map[string]string{"heron.nfo": text})
		assert.Empty(t, item.Own.Warnings, name)
		assert.Equal(t, protocol.Metadata{
			Title: "Héron & egret", Author: "River Films", Description: "At the weir.\nIn May.", Category: "Nature",
			Tags: []string{"heron", "Birds", "Ada"}, DetailURL: "https://example.org/heron",
			PublishedAt: new(time.Date(2024, 5, 1, 0, 0, 0, 0, time.UTC)),
		}, item.Metadata, name)
	}
}

func TestTheNFOComesFirstAndTheInfoFillsIn(t *testing.T) {
	item := read(t, map[string]string{
		"heron.info.json": heronInfo,
		"heron.nfo":       "<movie><title>Mine</title><tag>heron</tag><premiered>2024-05-01</premiered><plot/></movie>",
	})
	assert.Equal(t, []string{"Mine", "Birds", "From the site."}, []string{item.Title, item.Author, item.Description})
	assert.Equal(t, []string{"heron", "weir"}, item.Tags)
	assert.EqualValues(t, 1714600000, item.PublishedAt.Unix())
	assert.Equal(t, []protocol.Chapter{{Title: "Waiting", EndSeconds: 4}}, item.Chapters)
}

func TestABrokenSidecarIsNamedAndCostsOnlyItself(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "it is empty",
		"  ___ a release's banner ___":         "not an NFO",
		heronNFO[:150]:                         "it is damaged",
		"<tvshow><title>x</title></tvshow>":    "<tvshow>",
		"<movie>" + strings.Repeat("<a>", 200): "nested",
		"<movie><premiered>01/02/2024</premiered></movie>": "day/month",
	} {
		item := read(t, map[string]string{"heron.nfo": text, "heron.info.json": heronInfo})
		require.Len(t, item.Own.Warnings, 1, text)
		assert.Contains(t, item.Own.Warnings[0], "heron.nfo: ")
		assert.Contains(t, item.Own.Warnings[0], want)
		assert.Equal(t, "Grey heron", item.Title)
	}

	pipe := filepath.Join(t.TempDir(), "heron.info.json")
	require.NoError(t, syscall.Mkfifo(pipe, 0o644))
	assert.Contains(t, Set{InfoJSON: pipe}.Read().Own.Warnings[0], "not a regular file")
}

func TestOnlyThatVeryVideoSharesAKey(t *testing.T) {
	const page, link = "https://example.org/watch?v=abc123", "https://example.org/media/heron.mp4"
	onAnySite := `{"id": "heron", "extractor_key": "Generic", "title": "Heron", "webpage_url": "` + page + `", "url": "` + link + `"}`
	inList := func(id string) string { return strings.Replace(heronInfo, "{", `{"playlist_id": "`+id+`",`, 1) }
	inPost := strings.Replace(inList("abc123"), `"id": "abc123"`, `"id": "first"`, 1)
	item := func(id, title, page, link string) protocol.Item {
		return protocol.Item{SourceID: id, MediaURL: link, Metadata: protocol.Metadata{Title: title, DetailURL: page}}
	}
	for name, c := range map[string]struct {
		info string
		item protocol.Item
		same bool
	}{
		"yt-dlp's id":                    {heronInfo, item("youtube abc123", "x", "", ""), true},
		"the site's id on its page":      {heronInfo, item("abc123", "x", page, ""), true},
		"its title on its own page":      {heronInfo, item("7", "Grey heron", page, ""), true},
		"the same id on another site":    {heronInfo, item("abc123", "Grey heron", "https://example.net/abc123", ""), false},
		"another video of its page":      {heronInfo, item("def456", "Kingfisher", page, ""), false},
		"its own page, from a playlist":  {inList("birds"), item("7", "Grey heron", page, ""), true},
		"its namesake in one post":       {inPost, item("youtube second", "Grey heron", page, ""), false},
		"its link, with no id":           {onAnySite, item("heron-0123456789ab", "x", "", link), true},
		"its link and title":             {onAnySite, item("7", "Heron", "", link), true},
		"its link, used again":           {onAnySite, item("8", "Kingfisher", page, link), false},
		"a page that may have many":      {onAnySite, item("heron", "Heron", page, "https://example.org/2.mp4"), false},
		"an id that many videos are for": {onAnySite, item("generic heron", "x", "", ""), false},
	} {
		keys := read(t, map[string]string{"heron.info.json": c.info}).Own.SiteKeys
		shared := slices.ContainsFunc(c.item.SiteKeys(), func(key string) bool { return slices.Contains(keys, key) })
		assert.Equal(t, c.same, shared, name)
	}
	assert.Subset(t, item("youtube abc123", "", "", "").SiteKeys(), read(t, map[string]string{"heron.nfo": heronNFO}).Own.SiteKeys)

	whole := read(t, map[string]string{"heron.info.json": heronInfo}).Own
	cut := read(t, map[string]string{"heron.info.json": strings.Replace(heronInfo, "{", `{"section_end": 60,`, 1)}).Own
	assert.Equal(t, []bool{true, false, false}, []bool{whole.IsSiteVideo(59.2), whole.IsSiteVideo(30), cut.IsSiteVideo(60)})
}

func TestAContainersTagsAreRead(t *testing.T) {
	assert.Equal(t, protocol.Metadata{
		Title: "Grey heron", Author: "Birds", Description: "At the weir.", DetailURL: "https://example.org/heron",
		PublishedAt: new(time.Date(2024, 5, 1, 0, 0, 0, 0, time.UTC)),
	}, FromTags(map[string]string{
		"title": "Grey heron", "artist": "Birds", "description": "At the weir.", "comment": "https://example.org/heron", "date": "20240501",
	}))
	assert.Zero(t, FromTags(map[string]string{"title": "Untitled", "encoder": "Lavf", "creation_time": "2024-05-01T00:00:00Z", "date": "soon"}))
}

// requireStorable fails if Postgres could not hold what an NFO gives.
func requireStorable(t *testing.T, data []byte) {
	item := protocol.Item{Own: &protocol.OwnFile{}}
	if err := addNFO(&item, data); err != nil {
		require.True(t, utf8.ValidString(Warning("heron.nfo", err)))
	}
	for _, text := range append(item.Tags, item.Title, item.Author, item.Description, item.Category, item.DetailURL) {
		require.True(t, utf8.ValidString(text) && !strings.ContainsRune(text, 0), "%q", text)
	}
	_, err := json.Marshal(item)
	require.NoError(t, err)
}

func TestAnyDamageToAnNFOLeavesWhatCanBeStored(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "\x00", "\xff", "<", "</movie>", "</x>", "<a>", "&#0;", "&", "]]>"}
	for range 2000 {
		text := heronNFO
		for range 1 + random.IntN(3) {
			from := random.IntN(len(text))
			text = text[:from] + pieces[random.IntN(len(pieces))] + text[min(len(text), from+random.IntN(20)):]
		}
		requireStorable(t, []byte(text))
	}
}

func FuzzNFO(f *testing.F) {
	f.Add([]byte(heronNFO))
	f.Fuzz(requireStorable)
}
