package source_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/finder"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

// feed has an entry for each "guid title", with a session in its enclosure's path.
func feed(session string, entries ...string) string {
	text := "<rss>"
	for _, entry := range entries {
		guid, title, _ := strings.Cut(entry, " ")
		text += "<item><guid>" + guid + "</guid><title>" + title + `</title><enclosure url="/` + session + "/" + title + `.mp4"/></item>`
	}
	return text + "</rss>"
}

func (r *recipeRig) ids() (ids []string) {
	for _, item := range r.Items(r.runID) {
		ids = append(ids, item.SourceID)
	}
	return ids
}

func TestAFeedsGUIDIsTheID(t *testing.T) {
	t.Parallel()
	r := newRecipeRig(t, "start: [SITE/birds, SITE/cats]\nvideos: true\n", crawler.Settings{}, map[string]string{
		"/birds": feed("monday", "1 ash", "2 beech", "same cedar", "same elm"), "/cats": feed("monday", "1 fir"),
	})
	before := finder.SourceID(finder.MediaKey(r.site + "/monday/beech.mp4"))
	require.NoError(t, dbgen.New(r.Pool).MarkSeen(t.Context(), "site", before, nil))
	r.finish()
	assert.Equal(t, []string{"ash", "cedar", "elm", "fir"}, r.titles(), "an id from before guids holds, and a repeated guid hides nothing")
	assert.Equal(t, "1", r.ids()[0])

	r.set("/birds", feed("tuesday", "3 holly", "1 ash", "2 beech"))
	r.set("/cats", feed("tuesday", "1 fir"))
	r.newRun(false)
	r.finish()
	assert.Equal(t, []string{"holly"}, r.titles())
}

func TestAVideoKeepsItsIDWhenABetterSizeIsFoundAndItsFramingPageIsSkipped(t *testing.T) {
	t.Parallel()
	r := newRecipeRig(t, findVideos, crawler.Settings{}, map[string]string{
		"/": `<video src=/a.mp4></video>` + links("/w/1"), "/w/1": `<iframe src=/embed/1></iframe>`, "/embed/1": player("ash"),
	})
	r.finish()
	require.Len(t, r.titles(), 2)
	r.set("/", `<video><source src=/a.mp4 height=360><source src=/b.mp4 height=720></video>`+links("/w/1"))
	r.newRun(false)
	assert.Equal(t, []string{"/"}, r.finish())
	assert.Empty(t, r.titles())
}

func TestAListSearchesThePagesAmongItsLinks(t *testing.T) {
	t.Parallel()
	r := newRecipeRig(t, findVideos, crawler.Settings{}, map[string]string{
		"/w/ash":   `<h1>Ash</h1><video src=/ash.mp4><track src=/en.vtt srclang=en><track kind=chapters src=/c.vtt></video>` + links("/w/other"),
		"/c.vtt":   "WEBVTT\n\n00:00.000 --> 00:02.000\nBuds &amp; leaves\n",
		"/w/beech": `<h1>Beech</h1><iframe src=/embed/1></iframe>`, "/embed/1": player("embedded"),
		"/w/other": player("other"), "/w/empty": "<html><p>Nothing", "/get/7": "\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom",
	})
	var list source.List
	for _, path := range []string{"/w/ash", "/w/beech", "/w/empty", "/get/7"} {
		require.NoError(t, list.AddURL(r.site+path))
	}
	run := runs.Import(crawler.ImportCrawler, model.TriggerImport, model.CrawlerKindList, list.Bytes())
	run.Settings.AllowPrivate = true
	r.runID = play(t, r.Rig, run)
	assert.Equal(t, []string{"Ash", "Beech", "empty", "7"}, r.titles())

	ash, err := dbgen.New(r.Pool).FindItem(t.Context(), r.runID, r.ids()[0])
	require.NoError(t, err)
	assert.Equal(t, []protocol.Chapter{{Title: "Buds & leaves", EndSeconds: 2}}, ash.Data.Chapters)
	require.Len(t, ash.Data.Subtitles, 1)
	assert.Equal(t, r.site+"/en.vtt", ash.Data.Subtitles[0].URL)
}
