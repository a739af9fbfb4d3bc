package archive_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/nlnwa/gowarc/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/archive"
	"github.com/reelin-dev/reelin/internal/httpx"
)

func setup(t *testing.T, opts archive.Options) (site, dir string, c *crawl) {
	t.Helper()
	t.Parallel()
	dir = t.TempDir()
	return newSite(t), dir, newCrawl(t, dir, opts)
}

func TestChunkedResponseAgreesWithItsHeaders(t *testing.T) {
	site, dir, c := setup(t, archive.Options{})
	require.Equal(t, story, c.get(site+"/chunks/xxx"))
	require.NoError(t, c.Close())

	records := strictRecords(t, dir)
	require.Equal(t, "warcinfo request response", kinds(records))
	assert.NotContains(t, records[2].block, "\nTransfer-Encoding")
	assert.Contains(t, records[2].block, "\nContent-Length: "+strconv.Itoa(len(story))+"\r\n")
	assert.True(t, strings.HasSuffix(records[2].block, "\r\n\r\n"+story))
	assert.Equal(t, "127.0.0.1", records[2].Get(gowarc.WarcIPAddress))
	assert.Equal(t, records[2].Get(gowarc.WarcRecordID), records[1].Get(gowarc.WarcConcurrentTo))
	assert.Equal(t, story, read(t, openWhole(t, dir), site+"/chunks/xxx").body)
}

func TestOneBodyInOtherChunksIsARevisit(t *testing.T) {
	site, dir, c := setup(t, archive.Options{})
	c.get(site + "/chunks/xx")
	c.get(site + "/chunks/xxxxxxx")
	require.NoError(t, c.Close())

	records := strictRecords(t, dir)
	require.Equal(t, "warcinfo request response request revisit", kinds(records))
	first, second := records[2], records[4]
	assert.Equal(t, first.Get(gowarc.WarcPayloadDigest), second.Get(gowarc.WarcPayloadDigest))
	assert.Equal(t, first.Get(gowarc.WarcRecordID), second.Get(gowarc.WarcRefersTo))
	assert.Equal(t, first.Get(gowarc.WarcDate), second.Get(gowarc.WarcRefersToDate))
	assert.Equal(t, story, read(t, openWhole(t, dir), site+"/chunks/xxxxxxx").body)
}

func TestOneBodyFetchedManyTimesAtOnceIsStoredOnce(t *testing.T) {
	site, dir, c := setup(t, archive.Options{})
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() { c.get(fmt.Sprint(site, "/noise/200000?", i)) })
	}
	wg.Wait()
	require.NoError(t, c.Close())
	all := kinds(strictRecords(t, dir))
	assert.Equal(t, 1, strings.Count(all, "response"))
	assert.Equal(t, 15, strings.Count(all, "revisit"))
}

func TestLaterCrawlRevisitsAndRevalidates(t *testing.T) {
	site, dir, c := setup(t, archive.Options{})
	assert.Equal(t, story, c.get(site+"/cached", "If-None-Match", `"1"`), "a 304 would leave the archive without the page")
	c.get(site + "/page/1")
	require.NoError(t, c.Close())

	c = newCrawl(t, dir, archive.Options{})
	assert.Empty(t, c.get(site+"/cached", "If-None-Match", `"1"`))
	c.get(site + "/page/1")
	require.NoError(t, c.Close())

	var profiles []string
	for _, record := range strictRecords(t, dir) {
		profiles = append(profiles, record.GetAll(gowarc.WarcProfile)...)
	}
	assert.Equal(t, []string{gowarc.ProfileServerNotModifiedV1_1, gowarc.ProfileIdenticalPayloadDigestV1_1}, profiles)
	got := read(t, openWhole(t, dir), site+"/cached")
	assert.Equal(t, []any{http.StatusNotModified, http.StatusOK, story}, []any{got.Status, got.code, got.body})
}

func TestCompressedBodyIsKeptAsSent(t *testing.T) {
	site, dir, c := setup(t, archive.Options{})
	sent := c.get(site + "/gzip")
	got := read(t, openWhole(t, dir), site+"/gzip")
	assert.Equal(t, sent, got.body)
	assert.Equal(t, []string{"gzip"}, httpx.Codings(got.header))
}

func TestBodyClosedEarlyIsStillWhole(t *testing.T) {
	site, dir, c := setup(t, archive.Options{})
	_, err := c.do(request(t, site+"/noise/2500000", ""), 10)
	require.NoError(t, err)
	c.get(site + "/moved")
	r := openWhole(t, dir)
	assert.True(t, noise(2_500_000) == read(t, r, site+"/noise/2500000").body)
	assert.Contains(t, read(t, r, site+"/moved").body, "Found")
}

func TestCutBodiesAreMarked(t *testing.T) {
	site, dir, c := setup(t, archive.Options{BodyBytes: 100_000, Passive: true})
	_, err := c.do(request(t, site+"/broken", ""), 1<<20)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Len(t, c.get(site+"/noise/100001"), 100_001, "the caller still gets it all")
	c.get(site + "/noise/100000")
	_, err = c.do(request(t, site+"/noise/90000", ""), 10)
	require.NoError(t, err)
	assert.Len(t, c.get(site+"/video.mp4"), videoSize)
	require.NoError(t, c.Close())

	strictRecords(t, dir)
	r := openWhole(t, dir)
	for path, want := range map[string][]any{
		"/broken":       {"disconnect", len(story)},
		"/noise/100001": {"length", 100_000},
		"/noise/100000": {"", 100_000},
		"/noise/90000":  {"unspecified", 10},
		"/video.mp4":    {"length", 0},
	} {
		got := read(t, r, site+path)
		assert.Equal(t, want, []any{got.Truncated, len(got.body)}, path)
	}
}

func TestRangesReplayWhole(t *testing.T) {
	site, dir, c := setup(t, archive.Options{Media: true, Passive: true})
	video := site + "/video.mp4"
	_, err := c.do(request(t, video, ""), 700_000) // a download that is then resumed
	require.NoError(t, err)
	var wg sync.WaitGroup
	for _, span := range []string{"2000000-", "600000-1499999", "1500000-2100000"} {
		wg.Go(func() { c.get(video, "Range", "bytes="+span) })
	}
	wg.Wait()
	require.NoError(t, c.Close())

	require.Equal(t, "warcinfo request response", kinds(strictRecords(t, dir)))
	got := read(t, openWhole(t, dir), video)
	assert.Equal(t, http.StatusOK, got.code)
	assert.True(t, got.body == noise(videoSize))
}

func TestCompleteFetchesWhatABrowserLeftOut(t *testing.T) {
	site, dir, c := setup(t, archive.Options{Media: true})
	_, err := c.do(request(t, site+"/video.mp4", "", "Range", "bytes=0-"), 5000)
	require.NoError(t, err)
	c.get(site+"/video.mp4", "Range", "bytes=-100")
	c.Complete(t.Context())
	require.NoError(t, c.Close())
	assert.True(t, read(t, openWhole(t, dir), site+"/video.mp4").body == noise(videoSize))
}

func TestRangesOfTwoVersionsAreNotJoined(t *testing.T) {
	site, dir, c := setup(t, archive.Options{Media: true})
	c.get(site+"/video.mp4", "Range", "bytes=0-999", "Version", "1")
	c.get(site+"/video.mp4", "Range", "bytes=1000-", "Version", "2")
	require.NoError(t, c.Close())
	entries := openWhole(t, dir).Entries()
	require.Len(t, entries, 2)
	assert.False(t, entries[0].Whole() || entries[1].Whole())
}

func TestSecretsStayOutUnlessAskedFor(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	const login = "user=ann&password=hunter2"
	for secrets, want := range map[bool]int{false: 0, true: 5} {
		dir := t.TempDir()
		c := newCrawl(t, dir, archive.Options{Secrets: secrets})
		_, err := c.do(request(t, strings.Replace(site, "//", "//ann:hunter2@", 1)+"/echo", login,
			"Authorization", "hunter2", "Cookie", "a=hunter2", "X-Api-Key", "hunter2", "Proxy-Authorization", "hunter2"), 100)
		require.NoError(t, err)
		require.NoError(t, c.Close())

		all := ""
		for _, record := range strictRecords(t, dir) {
			all += record.String() + record.block
		}
		for _, name := range []string{"reelin.cdxj", "crawl.log", "crawl.jsonl"} {
			all += strings.Join(lines(t, dir, name), "")
		}
		assert.Equal(t, want, strings.Count(all, "hunter2"))

		require.NoError(t, os.Remove(filepath.Join(dir, "reelin.cdxj")))
		for body, captures := range map[string]int{login: 1, "user=bob": 0, "": 0} {
			found, err := openWhole(t, dir).Captures(request(t, site+"/echo", body))
			require.NoError(t, err)
			assert.Len(t, found, captures, body)
		}
	}
}

func lines(t *testing.T, dir, name string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

func TestRotationAndTwoWritersKeepOneSortedIndex(t *testing.T) {
	site, dir, first := setup(t, archive.Options{FileBytes: 4000})
	second := newCrawl(t, dir, archive.Options{FileBytes: 4000})
	for i := range 20 {
		first.get(fmt.Sprint(site, "/page/", 100-i))
		second.get(fmt.Sprint(site, "/page/", i))
	}
	require.NoError(t, newCrawl(t, dir, archive.Options{}).Close(), "a third leaves their open files alone")
	require.NoError(t, first.Close())
	require.NoError(t, second.Close())

	assert.Greater(t, len(warcs(t, dir)), 6)
	for _, name := range warcs(t, dir) {
		info, err := os.Stat(name)
		require.NoError(t, err)
		assert.LessOrEqual(t, info.Size(), int64(4000))
	}
	assert.Equal(t, len(warcs(t, dir)), strings.Count(kinds(strictRecords(t, dir)), "warcinfo"))
	index := lines(t, dir, "reelin.cdxj")
	assert.Len(t, index, 40)
	assert.True(t, slices.IsSorted(index))
}

func TestWriteFailureStopsTheFetching(t *testing.T) {
	site, dir, c := setup(t, archive.Options{})
	require.NoError(t, os.Remove(dir))
	_, err := c.do(request(t, site+"/page/1", ""), 100)
	assert.ErrorContains(t, err, "write to the archive in "+dir)
	_, err = c.do(request(t, site+"/page/2", ""), 100)
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.ErrorIs(t, c.Close(), os.ErrNotExist)
}

func TestLogHasTwelveColumnsWhateverTheText(t *testing.T) {
	site, dir, c := setup(t, archive.Options{})
	c.get(site + "/moved")
	c.Log(archive.Line{Status: archive.StatusRobots, URL: "http://a.test/x y\nz", MIME: "a b"})
	log := lines(t, dir, "crawl.log")
	require.Len(t, log, 3)
	assert.Regexp(t, `^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z   200 +15 \S+/page/new R \S+/moved text/html #000 \d{17}\+\d+ sha256:\w{64} \S+/moved -$`, log[1])
	assert.Equal(t, []string{"-9998", "-", "http://a.test/x%20y%0Az", "-", "-", "a%20b", "#000", "-", "-", "-", "-"}, strings.Fields(log[2])[1:])
}
