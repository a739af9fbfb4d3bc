package spider_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/spider"
	"github.com/reelin-dev/reelin/spider/queuetest"
)

func openQueue(t *testing.T, dir string) *spider.LocalQueue {
	t.Helper()
	q, err := spider.OpenQueue(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = q.Close() })
	return q
}

func TestQueueInMemory(t *testing.T) {
	t.Parallel()
	queuetest.Run(t, func(*testing.T) spider.Queue { return spider.NewQueue() })
}

func TestQueueOnDisk(t *testing.T) {
	t.Parallel()
	queuetest.Run(t, func(t *testing.T) spider.Queue { return openQueue(t, t.TempDir()) })
}

// tree serves n pages, of which page i links to 2i and 2i+1. The root is page 1.
func tree(n int, served func()) routes {
	return routes{"/robots.txt": "", "*": func(w http.ResponseWriter, r *http.Request) {
		i, _ := strconv.Atoi(r.URL.Path[1:])
		var refs []string
		for child := 2 * max(i, 1); child <= min(2*max(i, 1)+1, n); child++ {
			refs = append(refs, fmt.Sprint("/", child))
		}
		if served != nil {
			served()
		}
		typed("text/html", linksTo(refs...))(w, r)
	}}
}

func TestAStoppedCrawlFetchesNoFinishedPageAgain(t *testing.T) {
	t.Parallel()
	s, dir := serve(t, tree(200, nil)), t.TempDir()
	q := openQueue(t, dir)
	c, first := s.crawler(t, spider.Config{Queue: q})
	ctx, cancel := context.WithCancel(t.Context())
	c.On(func(e spider.Event) {
		if e.URL == s.URL+"/100" {
			cancel()
		}
	}, spider.Complete)
	require.ErrorIs(t, c.Run(ctx), context.Canceled)
	require.NoError(t, q.Close())

	s.crawl(t, spider.Config{Queue: openQueue(t, dir)})
	assert.Len(t, s.asked(), 200)
	for _, e := range first.of(spider.Complete) {
		if e.Hop() != spider.HopPrerequisite {
			assert.Equal(t, 1, s.count(strings.TrimPrefix(e.URL, s.URL)), e.URL)
		}
	}
}

func TestAKilledCrawlRepeatsOnlyWhatWasInFlight(t *testing.T) {
	const pages, concurrency = 300, 4
	if seed, dir, ok := strings.Cut(os.Getenv("SPIDER_TEST_CRAWL"), " "); ok {
		c, err := spider.New(spider.Config{Seeds: []string{seed}, Queue: openQueue(t, dir), AllowPrivate: true, Concurrency: concurrency})
		require.NoError(t, err)
		require.NoError(t, c.Run(t.Context()))
		return
	}
	t.Parallel()
	var total atomic.Int64
	halfway, killed := make(chan struct{}), make(chan struct{})
	s, dir := serve(t, tree(pages, func() {
		if total.Add(1) == pages/2 {
			close(halfway)
			<-killed
		}
	})), t.TempDir()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "SPIDER_TEST_CRAWL="+s.URL+" "+dir)
	require.NoError(t, cmd.Start())
	<-halfway
	_, err := spider.OpenQueue(dir)
	assert.ErrorContains(t, err, "in use by another crawl")
	assert.NoError(t, cmd.Process.Kill())
	assert.Error(t, cmd.Wait())
	close(killed)

	s.crawl(t, spider.Config{Queue: openQueue(t, dir)})
	assert.Len(t, s.asked(), pages)
	assert.LessOrEqual(t, total.Load(), int64(pages+concurrency))
}

func TestAQueueCutAnywhereOpensAtAnEarlierCommit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	q := openQueue(t, dir)
	var previous []spider.Result
	for i := range 3 {
		url := fmt.Sprint("http://a.test/", i)
		req := spider.Request{URL: url, Key: url}
		_, err := q.Commit(t.Context(), []spider.Request{req}, previous)
		require.NoError(t, err)
		previous = []spider.Result{{Request: req, Kind: spider.Complete}}
	}
	require.NoError(t, q.Close())
	file := filepath.Join(dir, "queue")
	whole, err := os.ReadFile(file)
	require.NoError(t, err)
	for size := 0; size <= len(whole); size += 3 {
		require.NoError(t, os.WriteFile(file, whole[:size], 0o600))
		q := openQueue(t, dir)
		stats, err := spider.Summarize(t.Context(), q)
		require.NoError(t, err)
		if len(stats.Count) > 0 {
			assert.Equal(t, 1, stats.Count[spider.Queued], "a page is finished only together with its links")
		}
		require.NoError(t, q.Close())
	}
}

func TestAForeignFileIsNotTakenForAQueue(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "queue")
	require.NoError(t, os.WriteFile(file, []byte("my notes"), 0o600))
	_, err := spider.OpenQueue(filepath.Dir(file))
	require.ErrorContains(t, err, "not a crawl queue")
	kept, _ := os.ReadFile(file)
	assert.Equal(t, "my notes", string(kept))
}

func TestAPageWhoseSaveFailsStaysUnfinished(t *testing.T) {
	t.Parallel()
	s, enough := serve(t, tree(40, nil)), errors.New("enough")
	saved, budget := map[string]int{}, 0
	c, _ := s.crawler(t, spider.Config{Rules: []spider.Rule{{}}, Save: func(_ context.Context, row spider.Row) error {
		if budget--; budget < 0 {
			assert.Equal(t, -1, budget, "Save was called after it had failed")
			return enough
		}
		saved[row.Page.URL]++
		return nil
	}})
	for range 2 {
		budget = 15
		require.ErrorIs(t, c.Run(t.Context()), enough)
	}
	budget = 15
	require.NoError(t, c.Run(t.Context()))
	assert.Len(t, saved, 40)
	assert.Equal(t, 5, budget, "no row was saved twice")
}

func TestFreezeDefrostAndStats(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/": linksTo("/a", "/gone", "/b"), "/a": "1234", "/b": "12"})
	q := spider.NewQueue()
	s.crawl(t, spider.Config{Queue: q, Quota: spider.Quota{URLs: 3}})
	var frozen bytes.Buffer
	require.NoError(t, spider.Freeze(t.Context(), q, &frozen))

	thawed := openQueue(t, t.TempDir())
	require.NoError(t, spider.Defrost(t.Context(), thawed, &frozen))
	stats, err := spider.Summarize(t.Context(), thawed)
	require.NoError(t, err)
	assert.Equal(t, map[spider.Kind]int{spider.Complete: 2, spider.NotFound: 1, spider.Queued: 1}, stats.Count)
	assert.Equal(t, spider.Range[int64]{Min: 4, Max: 66, Mean: 29, Sum: 89}, stats.Size)
	assert.Positive(t, stats.Latency.Min)
	assert.Equal(t, stats.Total.Sum, stats.Latency.Sum+stats.Download.Sum)

	s.crawl(t, spider.Config{Queue: thawed})
	assert.Equal(t, []int{1, 1}, []int{s.count("/a"), s.count("/b")})
	assert.ErrorContains(t, spider.Defrost(t.Context(), q, strings.NewReader(`{"url":"x"}`)), "entry 1")
}
