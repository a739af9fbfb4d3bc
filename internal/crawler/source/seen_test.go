package source_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/testenv"
)

// runScript plays the one round of a run of a v1 script, and leaves the run open.
func runScript(t *testing.T, r *ingesttest.Rig, body string) (string, protocol.Outcome) {
	t.Helper()
	d, err := source.Inspect("a.py", []byte("import itertools, json\nCRAWLER_NAME = 'A'\ndef emit(**item): print(json.dumps(item))\n"+body))
	require.NoError(t, err)
	c := dbgen.Crawler{ID: "site", Kind: d.Kind, FileName: d.FileName, Source: d.Source, Settings: crawler.Settings{Python: testenv.Python(t)}}
	id, err := r.Ledger.Create(t.Context(), runs.Crawl(c, model.TriggerManual, model.RunInput{All: new(true)}))
	require.NoError(t, err)
	outcome, err := r.Runner().Run(t.Context(), source.Round{RunID: id, Number: 1, Budget: crawler.MaxTarget})
	require.NoError(t, err)
	return id, outcome
}

func TestItemsWithNoIDAndOnePageAreEachQueued(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	id, _ := runScript(t, r, `
emit(title="No link", detail_url="https://a.test/show")
for n in [1, 2, 3, 1]:
    emit(title="Clip", detail_url="https://a.test/show", media_url=f"/{n}.mp4")
for n in [1, 2]:
    open(f"{n}.mp4", "w").write(str(n))
    emit(title="Clip", detail_url="https://a.test/show", media_local_file=f"{n}.mp4")`)
	run, err := r.Ledger.Run(t.Context(), id)
	require.NoError(t, err)
	assert.Equal(t, [2]int{5, 1}, [2]int{run.Pending, run.Failed})
}

func TestAScriptThatRepeatsItsLastPageIsStopped(t *testing.T) {
	t.Parallel()
	r := ingesttest.New(t)
	var seen []string
	for i := range 120 {
		seen = append(seen, fmt.Sprint(i))
	}
	_, err := dbgen.New(r.Pool).AddSeen(t.Context(), "site", seen)
	require.NoError(t, err)
	id, outcome := runScript(t, r, `
for n in itertools.chain(range(120), range(120), itertools.cycle(["a", "b", "c"])):
    emit(source_id=n, title="Clip", media_url="https://a.test/a.mp4")`)
	assert.Equal(t, protocol.Finished, outcome.Ending)
	assert.Less(t, outcome.Emitted, 400)
	run, err := r.Ledger.Run(t.Context(), id)
	require.NoError(t, err)
	assert.Equal(t, 3, run.Pending, "seen ids, even twice over, do not keep it from the new ones")
}

// download takes the run's waiting items through all their steps, ends the run, and returns it.
func (r *recipeRig) download() model.Run {
	tickets, _, err := r.Ledger.Waiting(r.t.Context(), r.runID, 0)
	require.NoError(r.t, err)
	for _, ticket := range tickets {
		_, err := r.Drive(ticket)
		require.NoError(r.t, err)
	}
	require.NoError(r.t, r.Ledger.Finish(r.t.Context(), r.runID, model.StopReasonSourceExhausted, ""))
	run, err := r.Ledger.Run(r.t.Context(), r.runID)
	require.NoError(r.t, err)
	return run
}

func clip(t *testing.T, seed int) string {
	content, err := os.ReadFile(mediatest.Clip(t, mediatest.Spec{Seed: seed, Seconds: 1}))
	require.NoError(t, err)
	return string(content)
}

func TestALaterRunGetsTheVideosThatAPlaceholderStoodFor(t *testing.T) {
	t.Parallel()
	signIn := clip(t, 1)
	r := newRecipeRig(t, findVideos, crawler.Settings{}, map[string]string{
		"/": links("/w/a", "/w/b", "/w/c"), "/w/a": player("a"), "/w/b": player("b"), "/w/c": player("c"),
		"/a.mp4": signIn, "/b.mp4": signIn, "/c.mp4": signIn,
	})
	r.finish()
	assert.Contains(t, r.download().Warning, "the same short clip, 3 in this run")

	r.set("/a.mp4", clip(t, 2))
	r.newRun(false)
	r.finish()
	run := r.download()
	assert.Equal(t, 1, run.Imported)
	assert.Contains(t, run.Warning, "2 in this run", "the clip is known by now")

	r.set("/b.mp4", clip(t, 3))
	r.set("/c.mp4", clip(t, 4))
	r.newRun(false)
	r.finish()
	assert.Equal(t, []string{"b", "c"}, r.titles())
	assert.Empty(t, r.download().Warning)
	assert.Len(t, r.Videos(), 3, "the placeholder has gone to the trash")
}

func TestCopiesOfAShortVideoAreSeenUntilARecrawl(t *testing.T) {
	t.Parallel()
	short := clip(t, 1)
	r := newRecipeRig(t, findVideos, crawler.Settings{}, map[string]string{
		"/": links("/d.mp4", "/a.mp4", "/b.mp4", "/c.mp4"), "/a.mp4": short, "/b.mp4": short, "/c.mp4": short, "/d.mp4": clip(t, 2), "/e.mp4": short,
	})
	r.finish()
	assert.Empty(t, r.download().Warning)

	r.set("/", links("/d.mp4", "/a.mp4", "/b.mp4", "/c.mp4", "/e.mp4"))
	r.newRun(false)
	r.finish()
	assert.Equal(t, []string{"e"}, r.titles())
	assert.Empty(t, r.download().Warning)

	r.newRun(true)
	r.finish()
	assert.Equal(t, []string{"a", "b", "c", "e"}, r.titles())
}

func TestAPlaceholderIsRecognizedAtOneItemARun(t *testing.T) {
	t.Parallel()
	r := newRecipeRig(t, findVideos, crawler.Settings{}, map[string]string{})
	signIn := clip(t, 1)
	var listed []string
	for _, name := range []string{"/a.mp4", "/b.mp4", "/c.mp4"} {
		listed = append(listed, name)
		r.set(name, signIn)
		r.set("/", links(listed...))
		r.finish()
		assert.Equal(t, len(listed) == 3, r.download().Warning != "", name)
		r.newRun(false)
	}
	r.finish()
	assert.Equal(t, []string{"a", "b", "c"}, r.titles())
}

func TestPagesThatAllShowedOneClipAreFetchedAgain(t *testing.T) {
	t.Parallel()
	const signIn = `<h1>Sign in</h1><video src=/signin.mp4></video>`
	r := newRecipeRig(t, findVideos, crawler.Settings{}, map[string]string{"/": links("/w/a", "/w/b"), "/w/a": signIn, "/w/b": signIn, "/signin.mp4": clip(t, 1)})
	r.finish()
	assert.Equal(t, 1, r.download().Imported)

	r.set("/w/a", player("a"))
	r.set("/w/b", player("b"))
	r.newRun(false)
	r.finish()
	assert.Equal(t, []string{"a", "b"}, r.titles())
	r.newRun(false)
	assert.Equal(t, []string{"/"}, r.finish())
}
