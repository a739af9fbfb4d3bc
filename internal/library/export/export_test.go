package export

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// library stands where the API would, and counts what is asked of it.
type library struct {
	t             *testing.T
	dir           string
	video         model.Video
	media, poster string
	opened        int
	copy          bool
	template      Template
}

func setup(t *testing.T) *library {
	t.Parallel()
	l := &library{t: t, dir: filepath.Join(t.TempDir(), "out"), poster: "poster", template: mustParse(t, "", "")}
	l.video = model.Video{ID: "v1", CrawlerID: "birds", SourceID: "17", Title: "Heron: a study", Extension: "mp4"}
	l.setMedia("the video")
	return l
}

func (l *library) setMedia(content string) {
	path := filepath.Join(l.t.TempDir(), "stored")
	require.NoError(l.t, os.WriteFile(path, []byte(content), 0o644))
	l.media, l.video.MediaPath = content, &path
	l.video.SHA256, l.video.SizeBytes = fmt.Sprintf("%x", sha256.Sum256([]byte(content))), int64(len(content))
}

func mustParse(t testing.TB, layout model.ExportLayout, text string) Template {
	template, err := ParseTemplate(layout, text)
	require.NoError(t, err)
	return template
}

func baseName(t testing.TB, v model.Video) string {
	return mustParse(t, "", "").base(v, episode{}, "out")
}

func (l *library) open() *Folder {
	serve := func(content string) func(context.Context, model.Video) (io.ReadCloser, error) {
		return func(context.Context, model.Video) (io.ReadCloser, error) {
			if l.opened++; content == "" {
				return nil, fs.ErrNotExist
			}
			return io.NopCloser(strings.NewReader(content)), nil
		}
	}
	require.NoError(l.t, MakeFolder(l.dir))
	folder, err := OpenFolder(l.dir, Options{
		Template: l.template, Media: serve(l.media), Thumbnail: serve(l.poster), Copy: l.copy,
		Subtitle: func(_ context.Context, _ model.Video, id string) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(id)), nil
		},
	})
	require.NoError(l.t, err)
	return folder
}

func (l *library) export() (Result, error) {
	folder := l.open()
	defer folder.Close()
	return folder.Add(l.t.Context(), l.video)
}

func (l *library) mustExport(want Outcome) Result {
	l.t.Helper()
	result, err := l.export()
	require.NoError(l.t, err)
	require.Equal(l.t, want, result.Outcome)
	return result
}

// files returns the contents of the crawler's folder by name.
func (l *library) files() map[string]string {
	entries, err := os.ReadDir(filepath.Join(l.dir, "birds"))
	require.NoError(l.t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(l.dir, "birds", entry.Name()))
		require.NoError(l.t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

func (l *library) write(name, content string) {
	require.NoError(l.t, os.MkdirAll(filepath.Join(l.dir, "birds"), 0o755))
	require.NoError(l.t, os.WriteFile(filepath.Join(l.dir, "birds", name), []byte(content), 0o644))
}

const heron = "Heron - a study [v1]"

func TestLocalVideoIsLinkedWithItsSidecars(t *testing.T) {
	l := setup(t)
	result := l.mustExport(Linked)
	assert.Equal(t, map[string]string{heron + ".mp4": "the video", heron + "-poster.jpg": "poster", heron + ".nfo": string(movieNFO(l.video))}, l.files())
	a, err := os.Stat(result.Path)
	require.NoError(t, err)
	b, err := os.Stat(*l.video.MediaPath)
	require.NoError(t, err)
	assert.True(t, os.SameFile(a, b))
}

func TestVideoIsCopiedWhenItCannotBeLinked(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*library){
		"remote store": func(l *library) { l.video.MediaPath = nil },
		"other host":   func(l *library) { l.video.MediaPath = new(filepath.Join(l.dir, "absent")) },
		"other file":   func(l *library) { require.NoError(l.t, os.Truncate(*l.video.MediaPath, 1)) },
		"asked to":     func(l *library) { l.copy = true },
	} {
		t.Run(name, func(t *testing.T) {
			l := setup(t)
			change(l)
			l.mustExport(Copied)
			assert.Equal(t, "the video", l.files()[heron+".mp4"])
		})
	}
}

func TestDamagedCopyLeavesNothing(t *testing.T) {
	l := setup(t)
	l.copy, l.media = true, "the vidEo"
	_, err := l.export()
	require.ErrorIs(t, err, backend.ErrMismatch)
	assert.Empty(t, l.files())
}

func TestSecondExportFetchesNothing(t *testing.T) {
	l := setup(t)
	l.copy = true
	l.mustExport(Copied)
	l.opened = 0
	l.mustExport(Unchanged)
	assert.Zero(t, l.opened)
}

func TestExportCarriesOnAfterACrash(t *testing.T) {
	l := setup(t)
	l.copy = true
	l.write(heron+".mp4", "the video")
	l.write(journalName+".part", "half a fi")
	require.NoError(t, os.WriteFile(filepath.Join(l.dir, journalName), []byte(`{"name":"birds/Her`), 0o644))
	l.mustExport(Unchanged)
	assert.Len(t, l.files(), 3)

	l.setMedia("a better copy")
	l.mustExport(Copied)
}

func TestForeignVideoIsNotOverwritten(t *testing.T) {
	l := setup(t)
	l.write(heron+".mp4", "own video")
	_, err := l.export()
	require.ErrorIs(t, err, ErrForeign)
	assert.Equal(t, map[string]string{heron + ".mp4": "own video"}, l.files())
}

func TestEditedSidecarIsKept(t *testing.T) {
	l := setup(t)
	l.mustExport(Linked)
	l.write(heron+".nfo", "my notes")
	l.video.Description = "new"
	assert.Equal(t, []string{filepath.Join(l.dir, "birds", heron+".nfo")}, l.mustExport(Unchanged).Kept)

	l.video.Title = "Egret"
	l.mustExport(Renamed)
	assert.Equal(t, "my notes", l.files()[heron+".nfo"])
}

func TestBetterCopyReplacesTheOldExport(t *testing.T) {
	l := setup(t)
	l.mustExport(Linked)
	old := *l.video.MediaPath
	l.setMedia("a better copy")
	l.video.Extension, l.poster = "webm", "new poster"
	l.mustExport(Linked)
	assert.Equal(t, map[string]string{heron + ".webm": "a better copy", heron + "-poster.jpg": "new poster", heron + ".nfo": string(movieNFO(l.video))}, l.files())
	assert.FileExists(t, old)
}

func TestPosterFollowsWhenTheThumbnailIsMade(t *testing.T) {
	l := setup(t)
	l.poster = ""
	l.mustExport(Linked)
	assert.Len(t, l.files(), 2)
	l.poster = "poster"
	l.mustExport(Unchanged)
	assert.Len(t, l.files(), 3)
}

func TestOneExportAtATime(t *testing.T) {
	l := setup(t)
	defer l.open().Close()
	_, err := OpenFolder(l.dir, Options{})
	require.ErrorContains(t, err, "another export")
}

func TestNames(t *testing.T) {
	t.Parallel()
	for title, want := range map[string]string{
		"../../etc/passwd":           "etc-passwd",
		`What? A "big" <bird>|\*`:    "What A 'big' bird--",
		"two\nlines\x00\xff\u202e. ": "two lines",
		"nul.txt":                    "_nul.txt",
		"Cafe\u0301":                 "Café",
		"...":                        "17",
		strings.Repeat("鹭", 120):     strings.Repeat("鹭", 49),
		strings.Repeat("कि", 120):    strings.Repeat("कि", 24),
	} {
		assert.Equal(t, "birds/"+want+" [v1]", baseName(t, model.Video{ID: "v1", CrawlerID: "birds", SourceID: "17", Title: title}))
	}
}

func TestIDsThatDifferOnlyInCaseGetDifferentNames(t *testing.T) {
	t.Parallel()
	assert.False(t, strings.EqualFold(baseName(t, model.Video{ID: "ab"}), baseName(t, model.Video{ID: "aB"})))
}

func FuzzNamesAreSafe(f *testing.F) {
	rng, pieces := rand.New(rand.NewPCG(1, 1)), []string{".", " ", "/", `\`, ":", "CON", "鹭", "\u0301", "\xff", "\x00", "\u200d", "a", "🦆", "?"}
	for range 200 {
		var text string
		for range 1 << rng.IntN(9) {
			text += pieces[rng.IntN(len(pieces))]
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v := model.Video{ID: text, CrawlerID: text, SourceID: text, Title: text, Extension: text}
		parts := strings.Split(baseName(t, v)+"."+extension(v), "/")
		require.Len(t, parts, 2)
		for _, part := range parts {
			require.True(t, utf8.ValidString(part) && part != "" && len(part) <= 240, part)
			require.False(t, strings.ContainsAny(part, `<>:"\|?*`) || strings.ContainsFunc(part, unicode.IsControl), part)
			require.Equal(t, strings.Trim(part, " ."), part)
			require.NotRegexp(t, windowsDevice, part)
		}
	})
}

func TestNFOKeepsTextAsText(t *testing.T) {
	t.Parallel()
	day := time.Date(2024, 2, 29, 21, 30, 0, 0, time.FixedZone("", -4*60*60))
	data := movieNFO(model.Video{ID: "v1", Title: "</title> & \x07鹭", Tags: []string{"a", "b"}, DurationSeconds: 61, PublishedAt: &day, CreatedAt: day})
	var read details
	require.NoError(t, xml.Unmarshal(data, &read))
	assert.Equal(t, "</title> & \ufffd鹭", read.Title)
	for _, want := range []string{
		`<uniqueid type="reelin" default="true">v1</uniqueid>`, "<tag>a</tag>", "<tag>b</tag>", "<runtime>2</runtime>",
		"<premiered>2024-02-29</premiered>", "<dateadded>2024-03-01 01:30:00</dateadded>",
	} {
		assert.Contains(t, string(data), want)
	}
	assert.NotContains(t, string(data), "lockdata")
}

func titled(end error, titles ...string) iter.Seq2[model.Video, error] {
	return func(yield func(model.Video, error) bool) {
		for _, title := range titles {
			if !yield(model.Video{Title: title, Tags: []string{title}}, nil) {
				return
			}
		}
		if end != nil {
			yield(model.Video{}, end)
		}
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	t.Parallel()
	for title, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1", "\tx": "'\tx", "＝1": "'＝1",
		"a, \"b\"\n=c": "a, \"b\"\n=c",
	} {
		var out bytes.Buffer
		require.NoError(t, CSV(&out, titled(nil, title)))
		rows, err := csv.NewReader(&out).ReadAll()
		require.NoError(t, err)
		require.Len(t, rows, 2)
		assert.Equal(t, []string{"title", want, "tags", want}, []string{rows[0][3], rows[1][3], rows[0][6], rows[1][6]})
	}
}

func TestJSONLinesHasOneVideoALine(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	require.NoError(t, JSONLines(&out, titled(nil, "two\nlines", "=1")))
	var titles []string
	for line := range bytes.Lines(out.Bytes()) {
		var v model.Video
		require.NoError(t, json.Unmarshal(line, &v))
		titles = append(titles, v.Title)
	}
	assert.Equal(t, []string{"two\nlines", "=1"}, titles)
}

func TestTablesReportAnInterruptedList(t *testing.T) {
	t.Parallel()
	require.ErrorIs(t, CSV(io.Discard, titled(context.Canceled, "a")), context.Canceled)
	require.ErrorIs(t, JSONLines(io.Discard, titled(context.Canceled, "a")), context.Canceled)
}
