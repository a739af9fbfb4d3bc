package download

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

func serving(data []byte) handler {
	return func(w http.ResponseWriter, r *http.Request, _ int) { serve(w, r, data) }
}

func (g *rig) leftovers() []os.DirEntry {
	entries, err := os.ReadDir(g.dir)
	require.NoError(g.t, err)
	return entries
}

func TestStatusGivesReasonAndRetries(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		link, body string
		status     int
		reason     fault.Reason
		requests   int
	}{
		{"/v.mp4", "", 404, fault.HTTPError, 1},
		{"/v.mp4?token=a", "", 404, fault.HTTPError, 1},
		{"/v.mp4", "", 403, fault.HTTPError, 1},
		{"/v.mp4?id=7", "", 403, fault.HTTPError, 1},
		{"/v.mp4", "", 410, fault.HTTPError, 1},
		{"/v.mp4", "", 304, fault.HTTPError, 1},
		{"/v.mp4", "", 302, fault.HTTPError, 1},
		{"/v.mp4", "", 501, fault.HTTPError, 1},
		{"/v.mp4", "", 500, fault.HTTPError, 5},
		{"/v.mp4", "", 429, fault.HTTPError, 5},
		{"/v.mp4", "", 204, fault.NotAVideo, 5},
		{"/v.mp4", "Request has expired", 403, fault.LinkExpired, 1},
		{"/v.mp4?X-Amz-Signature=a", "", 403, fault.LinkExpired, 1},
		{"/v.mp4?X-Goog-Signature=a", "<Code>ExpiredToken</Code>", 400, fault.LinkExpired, 1},
		{"/v.mp4?md5=a&expires=1", "", 410, fault.LinkExpired, 1},
		{"/v.mp4?x=1700000000", "", 401, fault.LinkExpired, 1},
		{"/1700000000/v.mp4", "", 403, fault.LinkExpired, 1},
	} {
		t.Run(strconv.Itoa(tc.status)+tc.link+tc.body, func(t *testing.T) {
			t.Parallel()
			g := newRig(t, func(w http.ResponseWriter, _ *http.Request, _ int) {
				w.WriteHeader(tc.status)
				_, _ = io.WriteString(w, tc.body)
			})
			g.fails(tc.link, tc.reason)
			path, _, _ := strings.Cut(tc.link, "?")
			assert.Len(t, g.seen(path), tc.requests)
			assert.Empty(t, g.leftovers())
		})
	}
}

func TestWhatIsNoVideoIsRefusedByContent(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ body, says string }{
		"page":            {"<!DOCTYPE html><title>\n Sign  in &amp; watch </title>", `titled "Sign in & watch"`},
		"late title":      {"\ufeff\n<html><script>" + strings.Repeat("x", 50_000) + "</script><TITLE>Gone</TITLE>", `"Gone"`},
		"GBK page":        {`<html><meta charset="gbk"><title>` + "\xca\xd3\xc6\xb5</title>", "视频"},
		"player page":     {"<html><title>Player</title><script>s=`\n#EXTM3U\n`</script>", `"Player"`},
		"untitled page":   {"<html><body>Hello</body></html>", "no title"},
		"answer from API": {`{"error":"quota","retry":"http://a/b?token=secret"}`, `quota\",\"retry\":\"http://a/b\"}`},
		"picture":         {"\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR", "image/png"},
		"nothing":         {"", "empty"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newRig(t, func(w http.ResponseWriter, r *http.Request, _ int) {
				w.Header().Set("Content-Type", "video/mp4")
				serve(w, r, []byte(tc.body))
			})
			g.fails("/v.mp4", fault.NotAVideo, tc.says)
			_, err := Peek(t.Context(), g.client, g.url+"/v.mp4", nil)
			requireFault(t, err, fault.NotAVideo, tc.says)
			assert.Empty(t, g.leftovers())
		})
	}
}

func TestRealVideos(t *testing.T) {
	t.Parallel()
	t.Run("truncated faststart MP4 that still probes", func(t *testing.T) {
		t.Parallel()
		data, err := os.ReadFile(mediatest.Clip(t, mediatest.Spec{Args: []string{"-movflags", "+faststart"}}))
		require.NoError(t, err)
		newRig(t, serving(data)).gets("/v", data)
		newRig(t, serving(data[:len(data)-1])).fails("/v", fault.Incomplete, "only a part")
	})
	t.Run("Common Encryption", func(t *testing.T) {
		t.Parallel()
		key := strings.Repeat("ab", 16)
		data, err := os.ReadFile(mediatest.Clip(t, mediatest.Spec{Args: []string{
			"-encryption_scheme", "cenc-aes-ctr", "-encryption_key", key, "-encryption_kid", key,
		}}))
		require.NoError(t, err)
		newRig(t, serving(data)).fails("/v", fault.DRM)
	})
}

func TestRequestsCarryTheItemsHeaders(t *testing.T) {
	t.Parallel()
	data := noise(1, fileSize)
	g := newRig(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.URL.Path == "/watch" {
			http.SetCookie(w, &http.Cookie{Name: "pass", Value: "new"})
			w.Header().Set("Location", "/видео 1.mp4?sig=a%2Fb+c==&x")
			w.WriteHeader(http.StatusFound)
			return
		}
		serve(w, r, data)
	})
	file, err := g.fetchWith("/watch", Request{Header: http.Header{
		"referer": {"https://site.example/page\n"}, "Cookie": {"pass=old; user=1"},
		"range": {"bytes=5-9"}, "If-None-Match": {"*"}, ":authority": {"x"}, "Accept-Encoding": {"br"},
	}})
	require.NoError(t, err)
	requireFile(t, data, file)
	r := g.seen("/видео 1.mp4")[0]
	assert.Equal(t, "/%D0%B2%D0%B8%D0%B4%D0%B5%D0%BE%201.mp4?sig=a%2Fb+c==&x", r.RequestURI)
	assert.Equal(t, "https://site.example/page", r.Referer())
	assert.Equal(t, "pass=new; user=1", r.Header.Get("Cookie"))
}

func TestBadRequests(t *testing.T) {
	t.Parallel()
	g := newRig(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		http.Redirect(w, r, map[string]string{"/loop": "/loop", "/out": "file:///v.mp4"}[r.URL.Path], http.StatusFound)
	})
	g.fails("/loop", fault.HTTPError, "redirect")
	assert.Len(t, g.seen("/loop"), httpx.MaxRedirects+1)
	g.fails("/out", fault.HTTPError, "not an http")

	_, err := g.fetchWith("/", Request{Header: http.Header{"Cookie": {"secret\r\nX: y"}}})
	requireFault(t, err, fault.InvalidItem, "Cookie")
	assert.NotContains(t, err.Error(), "secret")
	_, err = g.Fetch(t.Context(), g.client, Request{URL: "ftp://site.example/v.mp4"})
	requireFault(t, err, fault.InvalidItem)

	g.use(httpx.Options{})
	g.fails("/private", fault.PrivateAddress, "--allow-private")
	assert.Empty(t, g.seen("/private"))
}

func TestRetryAfterIsWaitedOutAndReported(t *testing.T) {
	t.Parallel()
	data := noise(1, fileSize)
	g := newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
		if nth == 1 {
			w.Header().Set("Retry-After", map[string]string{"/soon": "2", "/tomorrow": "86400"}[r.URL.Path])
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		serve(w, r, data)
	})
	var reports []Progress
	start := time.Now()
	_, err := g.fetchWith("/soon", Request{Progress: func(p Progress) { reports = append(reports, p) }})
	require.NoError(t, err)
	assert.GreaterOrEqual(t, time.Since(start), 2*time.Second)
	assert.Contains(t, reports[0].Waiting, "asked for a pause")
	assert.Equal(t, Progress{Done: fileSize, Total: fileSize}, reports[len(reports)-1])

	require.NoError(t, g.Discard("key"))
	g.fails("/tomorrow", fault.HTTPError, "asked not to be called")
}

func TestALongPauseIsReturnedAsAWait(t *testing.T) {
	t.Parallel()
	data := noise(1, fileSize)
	g := newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
		switch nth {
		case 1:
			cut(w, data, fileSize/2)
		case 2:
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			serve(w, r, data)
		}
	})
	_, err := g.fetch("/v")
	wait, ok := fault.AsWait(err)
	require.True(t, ok, err)
	assert.Contains(t, wait.Cause, wait.Host+" asked for a pause until")
	assert.InDelta(t, 600, wait.For.Seconds(), 120)
	assert.GreaterOrEqual(t, wait.Progress, int64(fileSize/2))

	g.use(httpx.Options{AllowPrivate: true}) // one that knows of no pause
	g.gets("/v", data)
	assert.Positive(t, rangeStart(g.seen("/v")[2]), "it carries on")
}

func TestSizeFilters(t *testing.T) {
	t.Parallel()
	data := boxed(1, fileSize)
	g := newRig(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		switch r.URL.Path {
		case "/sized":
			serve(w, r, data)
		case "/unsized":
			chunked(w, data)
		case "/endless":
			for r.Context().Err() == nil {
				chunked(w, data)
			}
		case "/huge":
			w.Header().Set("Content-Length", strconv.Itoa(MaxFileBytes+1))
			_, _ = w.Write(data)
		}
	})
	for _, path := range []string{"/sized", "/unsized"} {
		for _, req := range []Request{{Size: SizeFilter{Min: fileSize + 1}}, {Size: SizeFilter{Max: fileSize - 1}}} {
			_, err := g.fetchWith(path, req)
			requireFault(t, err, fault.Filtered)
			assert.Empty(t, g.leftovers())
		}
		_, err := g.fetchWith(path, Request{Size: SizeFilter{Min: fileSize, Max: fileSize}})
		require.NoError(t, err)
		require.NoError(t, g.Discard("key"))
	}
	_, err := g.fetchWith("/endless", Request{Size: SizeFilter{Max: 3 * fileSize}})
	requireFault(t, err, fault.Filtered)
	g.fails("/huge", fault.TooLarge, "200 GB")
}

func TestFinishedFileIsKeptUntilDiscarded(t *testing.T) {
	t.Parallel()
	data := noise(1, fileSize)
	g := newRig(t, serving(data))
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			_, err := g.fetch("/v")
			assert.NoError(t, err)
		})
	}
	all.Wait()
	file, err := g.fetch("/v")
	require.NoError(t, err)
	requireFile(t, data, file)
	assert.Len(t, g.seen("/v"), 1)

	require.NoError(t, os.Truncate(file.Path, 10))
	g.gets("/v", data)

	require.NoError(t, g.Discard("key"))
	require.NoError(t, g.Discard("key"))
	assert.Empty(t, g.leftovers())
}

func TestCancelledFetchResumesAndIsSweptOnlyWhenAbandoned(t *testing.T) {
	t.Parallel()
	data := noise(1, fileSize)
	g := newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
		if nth > 1 {
			serve(w, r, data)
			return
		}
		chunked(w, data[:cutAt])
		<-r.Context().Done()
	})
	stranger := filepath.Join(g.dir, "not-ours")
	require.NoError(t, os.Mkdir(stranger, 0o700))

	ctx, cancel := context.WithCancel(t.Context())
	_, err := g.Fetch(ctx, g.client, Request{Key: "key", URL: g.url + "/v", Progress: func(Progress) {
		assert.NoError(t, g.Sweep(0))
		assert.NoError(t, g.Discard("key"))
		cancel()
	}})
	require.Equal(t, context.Canceled, err)

	require.NoError(t, g.Sweep(time.Hour))
	g.gets("/v", data)
	assert.Positive(t, rangeStart(g.seen("/v")[1]))

	require.NoError(t, os.Chtimes(g.path("key"), time.Time{}, time.Now().Add(-2*time.Hour)))
	require.NoError(t, g.Sweep(time.Hour))
	assert.NoDirExists(t, g.path("key"))
	require.NoError(t, g.Sweep(0))
	assert.DirExists(t, stranger)
}

// A killed process leaves what is on disk while it waits, with no last save.
func TestProgressIsRecordedForACrash(t *testing.T) {
	t.Parallel()
	data := noise(1, fileSize)
	g := newRig(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		chunked(w, data[:cutAt])
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	ctx, cancel := context.WithCancel(t.Context())
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	background.Go(func() { _, _ = g.Fetch(ctx, g.client, Request{Key: "key", URL: g.url + "/v"}) })
	require.Eventually(t, func() bool {
		saved, _ := os.ReadFile(filepath.Join(g.path("key"), "partial.json"))
		return strings.Contains(string(saved), `"end":`+strconv.Itoa(cutAt))
	}, time.Minute, 10*time.Millisecond)

	restarted := newRig(t, serving(data))
	require.NoError(t, os.CopyFS(restarted.dir, os.DirFS(g.dir)))
	restarted.gets("/v", data)
	assert.Equal(t, cutAt-overlap, rangeStart(restarted.seen("/v")[0]))
}

func TestPeekAndSmall(t *testing.T) {
	t.Parallel()
	data := noise(1, fileSize)
	g := newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
		if nth == 1 {
			cut(w, data, 10)
		}
		serve(w, r, data)
	})
	peeked, err := Peek(t.Context(), g.client, g.url+"/v", nil)
	require.NoError(t, err)
	assert.Equal(t, Peeked{Kind: KindFile, Size: fileSize}, peeked)

	got, err := Small(t.Context(), g.client, g.url+"/cover", nil, fileSize)
	require.NoError(t, err)
	assert.True(t, slices.Equal(data, got))
	_, err = Small(t.Context(), g.client, g.url+"/cover", nil, fileSize-1)
	requireFault(t, err, fault.TooLarge)

	got, err = Small(t.Context(), g.client, "data:image/png;base64,aGk=", nil, 2)
	require.NoError(t, err)
	assert.Equal(t, "hi", string(got))
}
