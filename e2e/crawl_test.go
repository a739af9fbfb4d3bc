package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
)

func TestExactTargetOverSeveralRounds(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	s, first := newSite(t), footage()
	a, b := encode(t, first), newClip(t)
	script := s.listing(
		s.file("a", a), s.item("dead"),
		s.file("a-again", a), s.file("a-smaller", reencode(t, first)), s.file("a-thrice", a), s.file("a-once-more", a),
		s.file("b", b), s.video("c"), s.video("d"),
	)

	r := u.crawl(script, "--target", "3", "--budget", "2")
	assert.Equal(t, "completed target_met", r.ending())
	assert.Equal(t, []int{2, 4, 8}, r.budgets(), "a round of nothing but copies is not the end")
	outcomes := r.outcomes()
	assert.Contains(t, []string{"", "skipped run_ended"}, outcomes["d"])
	delete(outcomes, "d")
	assert.Equal(t, map[string]string{
		"a": "imported", "b": "imported", "c": "imported", "dead": "failed http_error", "a-smaller": "duplicate perceptual",
		"a-again": "duplicate exact", "a-thrice": "duplicate exact", "a-once-more": "duplicate exact",
	}, outcomes)
	assert.Equal(t, r.video("a").ID, r.video("a-again").ID)
	assert.Equal(t, r.video("a").ID, r.video("a-smaller").ID)
	assert.Equal(t, b, read(t, *r.video("b").MediaPath))
	assert.Zero(t, s.hits("d"), "nothing is downloaded that the run cannot keep")
	assert.Equal(t, 1, s.hits("dead"), "a failure is not tried again within its run")
	assert.Equal(t, 1, s.hits("b"))
	assert.Len(t, u.videos("--crawler", r.CrawlerID), 3)
	api.recordWithChildren("crawl-rounds", r.RunID)

	next := u.crawl(r.CrawlerID, "--target", "3")
	assert.Equal(t, "completed source_exhausted", next.ending())
	assert.Equal(t, map[string]string{"d": "imported", "dead": "failed http_error"}, next.outcomes())
}

func TestCopiesInFlightGiveOneVideo(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	s, spec := newSite(t), footage()
	contents := [][]byte{encode(t, spec), reencode(t, spec)}
	var runs []string
	var releases []func()
	for crawler := range 2 {
		var items []object
		for i := range 3 {
			item, release := s.held(fmt.Sprint(crawler, "-", i), contents[i%2])
			items, releases = append(items, item), append(releases, release)
		}
		runs = append(runs, api.startRun(api.register(s.listing(items...)), 3))
	}
	s.awaitHit("0-2")
	s.awaitHit("1-2")
	for _, release := range releases {
		release()
	}

	one, other := api.awaitRun(runs[0]), api.awaitRun(runs[1])
	assert.Equal(t, 1, one.Imported+other.Imported)
	assert.Equal(t, 5, one.Duplicates+other.Duplicates)
	videos := append(u.videos("--crawler", one.CrawlerID), u.videos("--crawler", other.CrawlerID)...)
	require.Len(t, videos, 1)
	assert.Equal(t, videos[0].SHA256, hash(read(t, *videos[0].MediaPath)))
	for _, item := range append(one.Items, other.Items...) {
		assert.Equal(t, videos[0].ID, item.Video.ID, item.SourceID)
	}
}

func TestImportsBeginWhileTheScriptRuns(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	s := newSite(t)
	script := s.script("emit_unseen()\ntime.sleep(3600)", s.video("a"))

	assert.Equal(t, "completed target_met", u.crawl(script, "--target", "1").ending())
}

func TestEmptySourceIsExhausted(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	done := u.tryCrawl(newSite(t).listing()).exits(0)

	assert.Equal(t, "completed source_exhausted", done.run().ending())
	assert.Equal(t, []int{100}, done.run().budgets())
	assert.Equal(t, []any{}, decode[object](done)["items"])
}

func TestScriptThatIgnoresTheSeenFileIsExhausted(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	s := newSite(t)
	script := s.script("for item in ITEMS: emit(item)", s.video("a"), s.item("dead"))

	r := u.crawl(script, "--target", "5", "--budget", "2")
	assert.Equal(t, "completed source_exhausted", r.ending())
	assert.Len(t, r.Rounds, 2)
	assert.Equal(t, 1, s.hits("a"))
}

func TestRoundLimit(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	s, clip := newSite(t), newClip(t)
	var items []object
	for i := range 6 {
		items = append(items, s.file(fmt.Sprint(i), clip))
	}

	r := u.crawl(s.listing(items...), "--target", "2", "--budget", "1", "--max-rounds", "2")
	assert.Equal(t, "completed round_limit", r.ending())
	assert.Equal(t, map[string]string{"0": "imported", "1": "duplicate exact", "2": "duplicate exact"}, r.outcomes())
}

func TestSilentScriptTimesOut(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)

	r := u.tryCrawl(newSite(t).script("time.sleep(3600)"), "--idle-timeout", "1s").exits(1).run()
	assert.Equal(t, "failed script_timeout", r.ending())
	assert.NotEmpty(t, r.Error)
}

func TestScriptFailsThreeTimesWithNoNewItem(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	s := newSite(t)
	s.file("started", nil)
	script := s.script(`visit("started")
emit_unseen()
raise RuntimeError("the listing has moved")`, s.video("a"))

	done := u.tryCrawl(script).exits(1)
	r := done.run()
	assert.Equal(t, "failed script_failed", r.ending())
	assert.True(t, strings.HasSuffix(strings.TrimSpace(r.Error), "RuntimeError: the listing has moved"), r.Error)
	assert.Contains(t, done.stderr.String(), "the listing has moved")
	assert.Equal(t, map[string]string{"a": "imported"}, r.outcomes(), "what it printed before the crash counts")
	assert.Equal(t, 1+3, s.hits("started"))
	api.record("crawl-crashing", r.RunID)
}

func TestMissingModuleGetsTheCommandThatInstallsIt(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)

	done := u.tryCrawl(newSite(t).script("import a_module_that_is_missing")).exits(1)
	assert.Regexp(t, `install.*a.module.that.is.missing`, done.stderr.String())
}

func TestExpiredLinkGetsOneMoreRound(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	s, clip := newSite(t), newClip(t)
	var signed atomic.Int64
	s.handle("sign", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, signed.Add(1)) })
	refuse := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }
	script := s.script(`signature = visit("sign").decode()
for item in unseen():
    emit({**item, "media_url": item["media_url"] + "?expires=1700000000&signature=" + signature})`,
		s.handle("stale-at-first", func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("signature") == "1" {
				refuse(w, r)
			} else {
				serving(clip)(w, r)
			}
		}),
		s.handle("always-stale", refuse))

	r := u.crawl(script)
	assert.Equal(t, "completed source_exhausted", r.ending())
	assert.Equal(t, map[string]string{"stale-at-first": "imported", "always-stale": "failed link_expired"}, r.outcomes())
	assert.Len(t, r.Rounds, 2)
}

func TestDeletedVideoDoesNotComeBack(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	s, spec := newSite(t), footage()
	clip := encode(t, spec)
	script := s.script("for item in ITEMS: emit(item)", s.file("a", clip))
	video := u.crawl(script).video("a")

	u.do("video", "delete", video.ID)
	api.get("videos/" + video.ID + "/media").problem(404)

	assert.Equal(t, map[string]string{"a": "duplicate deleted_before"}, u.crawl(script).outcomes())
	elsewhere := u.crawl(s.listing(s.file("same", clip), s.file("smaller", reencode(t, spec))))
	assert.Equal(t, map[string]string{"same": "duplicate deleted_before", "smaller": "duplicate deleted_before"}, elsewhere.outcomes())
	api.get("videos/" + video.ID).problem(404)

	u.do("crawler", "seen", "forget", video.CrawlerID, "a")
	assert.Equal(t, clip, read(t, *u.crawl(script).video("a").MediaPath), "until its id is forgotten")
}

func TestKeepItAnyway(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	s, spec := newSite(t), footage()
	smaller := reencode(t, spec)
	original := u.crawl(s.listing(s.file("a", encode(t, spec)))).video("a")
	require.Equal(t, original.ID, u.crawl(s.listing(s.file("smaller", smaller))).video("smaller").ID)
	copies := decode[model.CopyList](u.do("video", "copies", original.ID)).Copies
	require.Len(t, copies, 1)

	kept := decode[model.Decision](u.do("video", "keep", copies[0].ID)).Copy
	assert.EqualValues(t, "kept", kept.State)
	require.NotNil(t, kept.OtherVideoID)
	assert.Equal(t, smaller, api.get("videos/"+*kept.OtherVideoID+"/media").is(200).body)
	assert.Len(t, u.videos("--crawler", kept.CrawlerID), 1)
	assert.Equal(t, 1, s.hits("smaller"), "the held file is used")
	assert.Equal(t, *kept.OtherVideoID, u.crawl(s.listing(s.item("smaller"))).video("smaller").ID, "its bytes now lead to it")
}

func TestTwoFilesWithOneNameAreTwoCrawlers(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	s := newSite(t)
	one := s.listing(s.video("a"))
	s.video("elsewhere")
	text := strings.Replace(string(read(t, one)), s.URL+"/a", s.URL+"/elsewhere", 1)
	other := write(t, filepath.Join(t.TempDir(), filepath.Base(one)), []byte(text))

	first, second := u.crawl(one), u.crawl(other)
	assert.NotEqual(t, first.CrawlerID, second.CrawlerID)
	assert.Equal(t, map[string]string{"a": "imported"}, second.outcomes(), "it has not inherited the seen list")

	require.NoError(t, os.WriteFile(one, append(read(t, one), "# edited\n"...), 0o600))
	edited := u.crawl(one)
	assert.Equal(t, first.CrawlerID, edited.CrawlerID)
	assert.Empty(t, edited.Items)
}

func TestPrivateAddressesNeedTheFlag(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	s := newSite(t)
	byName := with(s.item("by-name"), "media_url", strings.Replace(s.URL, "127.0.0.1", "localhost", 1)+"/by-name")
	script := s.listing(with(s.video("a"), "thumbnail_url", s.URL+"/cover"), byName)

	refused := u.try("crawl", script, "--json").exits(1)
	assert.Equal(t, map[string]string{"a": "failed private_address", "by-name": "failed private_address"}, refused.run().outcomes())
	assert.Contains(t, refused.stderr.String(), "--allow-private")
	assert.Zero(t, s.hits("a")+s.hits("cover")+s.hits("by-name"))

	assert.Equal(t, map[string]string{"a": "imported", "by-name": "failed http_error"}, u.crawl(script).outcomes())
	assert.Equal(t, "failed private_address", u.try("crawl", script, "--json").exits(1).run().outcomes()["by-name"], "the flag is not saved")
}

func TestEachBadItemCostsItselfAlone(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	s, clip := newSite(t), newClip(t)
	items := []object{
		s.file("page", []byte("<!doctype html><title>Please sign in</title>")),
		s.file("empty", nil),
		s.file("cut", clip[:len(clip)/2]),
		with(s.item("untitled"), "title", nil),
		with(s.item("no-link"), "media_url", ""),
	}
	for i := range 6 {
		items = append(items, s.item(fmt.Sprint("dead-", i)))
		if i%3 == 0 {
			items = append(items, s.video(fmt.Sprint("good-", i)))
		}
	}

	r := u.crawl(s.listing(items...), "--target", "all")
	assert.Equal(t, "completed source_exhausted", r.ending())
	assert.Equal(t, []int{2, 11}, []int{r.Imported, r.Failed})
	assert.Equal(t, "not_a_video", r.item("page").Reason)
	assert.Contains(t, r.item("page").Message, "Please sign in")
	assert.Equal(t, "invalid_item", r.item("untitled").Reason)
	assert.Contains(t, r.item("untitled").Message, "title")
	assert.Contains(t, r.item("no-link").Message, "media_url")
	assert.Equal(t, "http_error", r.item("dead-5").Reason)
	assert.Contains(t, r.item("dead-5").Message, "404")
	assert.ElementsMatch(t, []string{"good-0", "good-3"}, u.seen(r.CrawlerID))
}
