package export

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
)

// tree lists all that is in the folder but the journal. An empty folder ends in a slash.
func (l *library) tree() (names []string) {
	require.NoError(l.t, fs.WalkDir(os.DirFS(l.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if inside, _ := os.ReadDir(filepath.Join(l.dir, name)); entry.IsDir() && len(inside) == 0 {
			names = append(names, name+"/")
		} else if !entry.IsDir() && name != journalName {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func (l *library) remove(ids ...string) []string {
	folder := l.open()
	defer folder.Close()
	kept, err := folder.Remove(ids)
	require.NoError(l.t, err)
	return kept
}

func TestRemovalSparesWhatTheUserChanged(t *testing.T) {
	l := setup(t)
	l.mustExport(Linked)
	l.write(heron+".nfo", "my notes")
	l.write("mine.txt", "mine")
	// Another time alone is no change.
	require.NoError(t, os.Chtimes(filepath.Join(l.dir, "birds", heron+"-poster.jpg"), time.Time{}, time.Unix(1e9, 0)))

	assert.Equal(t, []string{filepath.Join(l.dir, "birds", heron+".nfo")}, l.remove("v1"))
	assert.Equal(t, map[string]string{heron + ".nfo": "my notes", "mine.txt": "mine"}, l.files())
	assert.FileExists(t, *l.video.MediaPath)
	folder := l.open()
	defer folder.Close()
	assert.Empty(t, folder.Others())
}

func TestFileImportedFromTheFolderIsNeverMovedOrRemoved(t *testing.T) {
	l := setup(t)
	l.video.MediaPath = new(l.mustExport(Linked).Path)
	l.video.Title = "Egret"
	l.mustExport(Linked)
	l.remove("v1")
	assert.Equal(t, map[string]string{heron + ".mp4": "the video"}, l.files())
}

func TestEditRenamesACopyAndReachesJellyfin(t *testing.T) {
	l := setup(t)
	l.copy = true
	l.mustExport(Copied)
	l.media, l.video.Title = "", "Egret"
	l.mustExport(Renamed)
	assert.Equal(t, []string{"birds/Egret [v1]-poster.jpg", "birds/Egret [v1].mp4", "birds/Egret [v1].nfo"}, l.tree())

	l.video.Description = "new"
	before := time.Now()
	l.mustExport(Unchanged)
	nfo, err := os.Stat(filepath.Join(l.dir, "birds/Egret [v1].nfo"))
	require.NoError(t, err)
	assert.Greater(t, nfo.ModTime().Sub(before), time.Minute)
	journal, err := os.ReadFile(filepath.Join(l.dir, journalName))
	require.NoError(t, err)
	assert.Equal(t, 3, strings.Count(string(journal), `"name"`))
}

func TestSubtitlesLieBesideTheVideo(t *testing.T) {
	l := setup(t)
	l.video.Subtitles = []model.Subtitle{
		{ID: "a", Language: "en"}, {ID: "b", Language: "en"}, {ID: "a", Language: "pt-BR", Forced: true},
		{ID: "d", Language: "de", Label: "../SDH"}, {ID: "e", Language: "und"},
	}
	l.mustExport(Linked)
	files := l.files()
	for suffix, want := range map[string]string{".en": "a", ".2.en": "b", ".pt-BR.forced": "a", ".SDH.de": "d", "": "e"} {
		assert.Equal(t, want, files[heron+suffix+".vtt"], suffix)
	}
	l.video.Subtitles = []model.Subtitle{{ID: "new", Language: "en"}}
	l.mustExport(Unchanged)
	assert.Len(t, l.files(), 4)
	assert.Equal(t, "new", l.files()[heron+".en.vtt"])
}

func TestShows(t *testing.T) {
	l := setup(t)
	l.template = mustParse(t, model.ExportLayoutShows, "")
	l.video.Author, l.video.Title = "AC/DC", "Recap of S01E02"
	l.video.PublishedAt = new(time.Date(2024, 5, 1, 21, 30, 0, 0, time.FixedZone("", -4*60*60)))
	for _, id := range []string{"v1", "v2"} {
		l.video.ID = id
		l.mustExport(Linked)
	}
	l.remove("v1")
	l.mustExport(Unchanged)
	const second = "AC-DC/Season 2024/S2024E050102 - Recap of S01~E02 [v2]"
	assert.Equal(t, []string{second + "-thumb.jpg", second + ".mp4", second + ".nfo", "AC-DC/poster.jpg", "AC-DC/tvshow.nfo"}, l.tree())
	for name, want := range map[string]string{
		second + ".nfo":    `(?s)<episodedetails>.*S01E02.*<season>2024<.*<episode>50102<.*<aired>2024-05-01<`,
		"AC-DC/tvshow.nfo": `(?s)<tvshow>.*<title>AC/DC<`,
	} {
		text, err := os.ReadFile(filepath.Join(l.dir, name))
		require.NoError(t, err)
		assert.Regexp(t, want, string(text))
	}

	l.template = mustParse(t, "", "")
	l.mustExport(Renamed)
	l.remove()
	assert.Len(t, l.tree(), 3)
	l.remove("v2")
	assert.Empty(t, l.tree())
}

func TestEpisodesNeverShareANumber(t *testing.T) {
	t.Parallel()
	numbers, given := newEpisodes(&journal{}), map[episode]bool{}
	for i := range 500 {
		given[numbers.of(model.Video{ID: fmt.Sprint(i), CreatedAt: time.Date(2024, 5, 1+i%3, 0, 0, 0, 0, time.UTC)}, "a").episode] = true
	}
	assert.Len(t, given, 500)
}

func TestNamesThatPlayersMisread(t *testing.T) {
	t.Parallel()
	for given, want := range map[[2]string]string{
		{"nasa", "Mars sample return"}:   "nasa/Mars sam-ple return",
		{"nasa", "Sample sample_SAMPLE"}: "nasa/Sam-ple sam-ple_SAM-PLE",
		{"nasa", "Samples, resampled"}:   "nasa/Samples, resampled",
		{"nasa", "Dune-Trailer 2"}:       "nasa/Dune- Trailer 2",
		{"nasa", "NASA: Launch"}:         "nasa/_NASA - Launch",
		{"nasa", "NASA"}:                 "nasa/_NASA",
		{"nasa", "NASA launches"}:        "nasa/NASA launches",
		{"Clips", "A"}:                   "Clips_/A",
		{"shorts", "A"}:                  "shorts_/A",
		{"my-sample", "A"}:               "my-sam-ple/A",
		{"film-trailers", "A"}:           "film- trailers/A",
	} {
		assert.Equal(t, want+" [v1]", baseName(t, model.Video{ID: "v1", CrawlerID: given[0], Title: given[1]}))
	}
}

func TestTemplates(t *testing.T) {
	t.Parallel()
	v := model.Video{ID: "v1", CrawlerID: "birds", Title: "../{id}", CreatedAt: time.Date(2024, 5, 1, 0, 0, 0, 0, time.UTC)}
	for text, want := range map[string]string{
		"{author}/{ Date } {title}":            "birds/2024-05-01 {id} [v1]",
		`{category}\{year}/{month}-{day}.{id}`: "Unknown/2024/05-01.v1",
		"{id}":                                 "v1",
		"x [{id}]/x [{id}]":                    "x [v1]/x [v1]",
		"Out - {year}":                         "_Out - 2024 [v1]",
	} {
		assert.Equal(t, want, mustParse(t, "", text).base(v, episode{}, "out"), text)
	}
	for text, mistake := range map[string]string{
		"../{title}": "within the folder", "/{title}": "within the folder", "{titel}": "no field {titel}", "{title": "in braces",
		"%(title)s": "in braces", "{title}.{ext}": "leave out {ext}", "{episode}": "layout shows", strings.Repeat("a/", 8) + "a": "8 parts",
	} {
		_, err := ParseTemplate("", text)
		assert.ErrorContains(t, err, mistake, text)
	}
	_, err := ParseTemplate(model.ExportLayoutShows, "{title}")
	assert.ErrorContains(t, err, "series' folder")
}

func FuzzTemplatesStayInTheFolder(f *testing.F) {
	names := slices.Sorted(maps.Keys(fields))
	for i, name := range names {
		for _, text := range []string{"..", "/", "", strings.Repeat("sample 鹭", 40), strings.Repeat("-trailer", 40), ". ."} {
			f.Add(fmt.Sprintf("{%s}/.{%s}{title}{title}", name, names[(i+1)%len(names)]), text, i%2 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, text, value string, shows bool) {
		template, err := ParseTemplate(map[bool]model.ExportLayout{true: model.ExportLayoutShows}[shows], text)
		if err != nil {
			return
		}
		v := model.Video{ID: "v1", CrawlerID: value, SourceID: value, Title: value, Author: value, Category: value}
		base := template.base(v, episode{}, "out")
		require.True(t, filepath.IsLocal(base) && filepath.Clean(base) == base, base)
		require.Contains(t, filepath.Base(base), "v1")
		for part := range strings.SplitSeq(base, "/") {
			require.LessOrEqual(t, len(part), maxBaseBytes, part)
			require.NotRegexp(t, `(?i)^\.|\bsample\b|-trailer`, part)
		}
	})
}
