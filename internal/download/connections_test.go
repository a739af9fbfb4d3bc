package download

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/reelin-dev/reelin/internal/httpx"
)

// slow paces a response so that splitting it pays, until hurry is closed.
type slow struct {
	http.ResponseWriter
	hurry <-chan struct{}
}

func (w slow) Write(p []byte) (int, error) {
	select {
	case <-w.hurry:
	case <-time.After(time.Duration(len(p)) * time.Second / (1 << 20)):
	}
	return w.ResponseWriter.Write(p)
}

func TestLargeSlowFileIsSplit(t *testing.T) {
	t.Parallel()
	data := noise(1, 40<<20)
	hurry := make(chan struct{})
	g := newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
		if nth == httpx.DefaultConnections {
			close(hurry)
		}
		serve(slow{w, hurry}, r, data)
	})
	g.gets("/v.mp4", data)
	assert.GreaterOrEqual(t, len(g.seen("/v.mp4")), httpx.DefaultConnections)
}

func TestSplitFileMakesRoomForAnotherDownload(t *testing.T) {
	t.Parallel()
	large, small := noise(1, 64<<20), noise(2, fileSize)
	full := make(chan struct{})
	g := newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
		if r.URL.Path == "/small" {
			serve(w, r, small)
			return
		}
		if nth == 2 {
			close(full)
		}
		serve(slow{ResponseWriter: w}, r, large)
	})
	g.use(httpx.Options{AllowPrivate: true, Connections: 2})
	ctx, cancel := context.WithCancel(t.Context())
	var done atomic.Int64
	var background sync.WaitGroup
	background.Go(func() {
		_, err := g.Fetch(ctx, g.client, Request{Key: "large", URL: g.url + "/large", Progress: func(p Progress) { done.Store(p.Done) }})
		assert.ErrorIs(t, err, context.Canceled)
	})
	<-full
	g.gets("/small", small)
	assert.Less(t, done.Load(), int64(len(large)/2), "no range had to end first")
	cancel()
	background.Wait()
}

// Each server is slow until a second connection comes, and treats that as named.
func TestSplittingFallsBackToOneConnection(t *testing.T) {
	t.Parallel()
	data, other := noise(1, 12<<20), noise(2, 12<<20)
	for name, answer := range map[string]func(w http.ResponseWriter, r *http.Request){
		"ignores Range": func(w http.ResponseWriter, _ *http.Request) { chunked(w, data) },
		"403":           func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"429":           func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		"reset":         func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"never answers": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"wrong bytes": func(w http.ResponseWriter, r *http.Request) {
			claim(w, rangeStart(r), len(data), data[:len(data)-rangeStart(r)])
		},
		"another file": func(w http.ResponseWriter, r *http.Request) { serve(w, r, other) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hurry := make(chan struct{})
			release := sync.OnceFunc(func() { close(hurry) })
			g := newRig(t, func(w http.ResponseWriter, r *http.Request, _ int) {
				if rangeStart(r) == 0 {
					serve(slow{w, hurry}, r, data)
					return
				}
				time.AfterFunc(200*time.Millisecond, release)
				answer(w, r)
			})
			g.gets("/v.mp4", data)
			assert.Greater(t, len(g.seen("/v.mp4")), 1)
		})
	}
}

func TestServerThatPunishesASecondConnection(t *testing.T) {
	t.Parallel()
	data := noise(1, 12<<20)
	var banned atomic.Bool
	g := newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
		switch {
		case nth == 1:
			w.Header().Set("Content-Length", strconv.Itoa(len(data)))
			for chunk := range slices.Chunk(data, 16<<10) {
				if banned.Load() {
					drop(w)
				}
				_, _ = slow{ResponseWriter: w}.Write(chunk)
			}
		case nth <= 5:
			banned.Store(true)
			w.WriteHeader(http.StatusForbidden)
		default:
			serve(w, r, data)
		}
	})
	g.gets("/v.mp4", data)
}

func TestSplitFileWithDroppingConnections(t *testing.T) {
	t.Parallel()
	data := noise(1, 24<<20)
	hurry := make(chan struct{})
	newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
		if nth == 6 {
			close(hurry)
		}
		serve(&rationed{slow{w, hurry}, 1<<20 + nth*4099}, r, data)
	}).gets("/v.mp4", data)
}
