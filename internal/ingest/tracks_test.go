package ingest_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
)

func subRip(words string) string { return "1\n00:00:01,000 --> 00:00:01,500\n" + words + "\n" }

func textFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// subtitlesOf spells each of a video's subtitles as its language, and its cue's second and text.
func subtitlesOf(t *testing.T, r *ingesttest.Rig, id string) (spelled []string) {
	t.Helper()
	video, err := r.Library.Video(t.Context(), id)
	require.NoError(t, err)
	for _, s := range video.Subtitles {
		vtt, err := r.Library.SubtitleVTT(t.Context(), id, s.ID)
		require.NoError(t, err)
		cue := strings.Split(string(vtt), "\n")
		spelled = append(spelled, s.Language+" "+cue[2][7:8]+" "+cue[3])
	}
	return spelled
}

// sweepTracks runs the clean-up as it would be a week later.
func sweepTracks(t *testing.T, r *ingesttest.Rig) (left int) {
	_, err := r.Pool.Exec(t.Context(), "UPDATE tracks SET saved_at = now() - interval '7 days'")
	require.NoError(t, err)
	require.NoError(t, r.Library.DropUnusedTracks(t.Context()))
	require.NoError(t, r.Pool.QueryRow(t.Context(), "SELECT count(*) FROM tracks").Scan(&left))
	return left
}

func TestSubtitlesFollowTheirVideo(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	clip := mediatest.Clip(t, mediatest.Spec{Seed: 1})
	first := r.Link("Wrens", clip)
	first.Chapters = []protocol.Chapter{{StartSeconds: 1}, {Title: "Nest"}, {Title: "Past the end", StartSeconds: 60}}
	first.Subtitles = []protocol.Subtitle{
		{Language: "eng", URL: r.URL(textFile(t, "en.srt", subRip("wren")))},
		{Language: "de", URL: r.URL(clip + ".vtt")},
		{Language: "fr", Text: "<html>Sign in</html>"},
		{Language: "it", LocalFile: textFile(t, "private.srt", subRip("not for a crawler"))},
	}
	item := r.Import(first, defaults)
	require.Equal(t, model.ItemStatusImported, item.Status, item.Message)
	id := item.Video.ID
	assert.Equal(t, []string{"en 1 wren"}, subtitlesOf(t, r, id))
	assert.Equal(t, []model.Chapter{{Title: "Nest", EndSeconds: 1}, {Title: "Chapter 2", StartSeconds: 1, EndSeconds: 2}}, item.Video.Chapters)
	require.Len(t, item.Video.MissingTracks, 3)
	assert.Contains(t, item.Video.MissingTracks[0].Message, "404")
	log, err := r.Ledger.Logs(t.Context(), item.Video.RunID, 0, page.Request{})
	require.NoError(t, err)
	assert.Contains(t, log.Lines[0].Text, `"Wrens" is kept without its German subtitles`)
	var links int
	require.NoError(t, r.Pool.QueryRow(t.Context(), "SELECT count(*) FROM items WHERE data ? 'subtitles'").Scan(&links))
	assert.Zero(t, links, "their links and headers may be secret")

	again := r.Link("The same file", clip)
	again.Subtitles = []protocol.Subtitle{{Language: "en", Text: subRip("another")}, {Language: "German", Text: subRip("Zaunkönig")}}
	item = r.Import(again, defaults)
	require.Equal(t, model.ItemStatusDuplicate, item.Status)
	want := []string{"de 1 Zaunkönig", "en 1 wren"}
	assert.Equal(t, want, subtitlesOf(t, r, id))
	assert.Len(t, item.Video.MissingTracks, 2)

	require.NoError(t, r.Library.Delete(t.Context(), id))
	sweepTracks(t, r)
	_, err = r.Library.Restore(t.Context(), id)
	require.NoError(t, err)
	assert.Equal(t, want, subtitlesOf(t, r, id))

	require.NoError(t, r.Library.Delete(t.Context(), id))
	r.ExpireTrash()
	assert.Zero(t, sweepTracks(t, r))
}

func TestACopyBringsItsLanguagesInStep(t *testing.T) {
	t.Parallel()
	late := mediatest.Clip(t, mediatest.Spec{Seed: 1, From: 2.5, Seconds: 17.5})
	whole := mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 20})
	r := ingesttest.New(t)
	first, second := r.Link("without its start", late), r.Link("whole", whole)
	first.Subtitles = []protocol.Subtitle{{Language: "en", Text: subRip("late")}, {Language: "de", Text: subRip("spät")}}
	first.Chapters = []protocol.Chapter{{Title: "Nest", StartSeconds: 1}}
	second.Subtitles = []protocol.Subtitle{{Language: "en-GB", Text: subRip("whole")}}
	items := r.Crawl("site", crawler.Settings{}, first, second)
	require.Equal(t, model.ItemStatusDuplicate, items[1].Status, items[1].Message)

	r.ExpireTrash()
	sweepTracks(t, r)
	video := r.Videos()[0]
	require.Equal(t, hashes(t, whole), r.Played(video.ID))
	assert.Equal(t, []string{"de 3 spät", "en-GB 1 whole"}, subtitlesOf(t, r, video.ID))
	assert.InDelta(t, 3.5, video.Chapters[0].StartSeconds, 0.3)
}

func TestTracksInsideAFile(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	words := textFile(t, "en.srt", subRip("<i>wren</i>"))
	chapters := textFile(t, "chapters", ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=500\nEND=1500\ntitle=Nest\n")
	for seed, made := range [][3]string{{"a.mkv", "subrip", "ass"}, {"a.mp4", "mov_text", "mov_text"}} {
		path := mediatest.FFmpeg(t, made[0], slices.Concat(media.Input(mediatest.Clip(t, mediatest.Spec{Seed: seed})),
			[]string{"-i", words, "-i", chapters, "-c:s:0", made[1], "-c:s:1", made[2]},
			strings.Fields("-map 0 -map 1 -map 1 -c:v copy -metadata:s:s:0 language=eng -metadata:s:s:1 language=ger"))...)
		before := hashes(t, path)
		video := r.ImportFolder(filepath.Dir(path), defaults)[0].Video
		assert.Equal(t, []string{"de 1 <i>wren</i>", "en 1 <i>wren</i>"}, subtitlesOf(t, r, video.ID), made[0])
		require.Len(t, video.Chapters, 1, made[0])
		assert.Equal(t, "Nest", video.Chapters[0].Title)
		assert.Equal(t, before, r.Played(video.ID))
	}
}
