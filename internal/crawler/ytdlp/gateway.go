package ytdlp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/internal/httpx"
)

const (
	// idleLimit is how long yt-dlp may work on a command with no request under way.
	idleLimit = 5 * time.Minute
	// unreadLimit is how long yt-dlp may leave an answer unread. It holds one of its
	// host's connections, which yt-dlp's next request may be waiting for.
	unreadLimit = 2 * time.Minute
	// shortPause is the longest Retry-After that a request sits out unseen.
	shortPause = 5 * time.Second
	// maxRequests bounds any command but a download, against a list that never ends.
	maxRequests = 2000
	// maxRemembered is more URLs than resolving one video takes.
	maxRemembered = 100
)

var (
	errNoCommand = errors.New("yt-dlp has no command to make a request for")
	errUnread    = fmt.Errorf("yt-dlp left an answer unread for %s", unreadLimit)
	errIdle      = fmt.Errorf("yt-dlp did nothing for %s", idleLimit)
	errEndless   = fmt.Errorf("yt-dlp made %d requests for one answer", maxRequests)
)

// gateway passes on the requests that yt-dlp sends to its proxy, and tells each
// command what became of its own.
type gateway struct {
	mu      sync.Mutex
	current *traffic
	// got has the latest URLs that a plain GET has brought.
	got []string
}

// traffic is the requests of one command.
type traffic struct {
	// ctx ends with the command, and with it any answer that yt-dlp has left
	// unread, which would keep one of its host's connections.
	ctx   context.Context
	abort context.CancelCauseFunc
	idle  *time.Timer
	next  http.RoundTripper
	// admit is set for a download, and is given the bytes so far. After an error
	// from it, every request is refused.
	admit func(bytes int64) error

	mu             sync.Mutex
	requests, open int
	bytes          int64
	refusal        error
	// lastErr is why the latest request got no answer, if it did not.
	lastErr error
	// retryAfter is what the latest answer asked for.
	retryAfter time.Duration
}

// begin starts a command's traffic, which the caller must end.
func (g *gateway) begin(ctx context.Context, next http.RoundTripper, admit func(int64) error) *traffic {
	t := &traffic{next: next, admit: admit}
	t.ctx, t.abort = context.WithCancelCause(httpx.WithMaxWait(ctx, shortPause))
	t.idle = time.AfterFunc(idleLimit, func() { t.abort(errIdle) })
	g.mu.Lock()
	defer g.mu.Unlock()
	g.current = t
	return t
}

func (t *traffic) end() {
	t.idle.Stop()
	t.abort(errNoCommand)
}

func (g *gateway) RoundTrip(req *http.Request) (*http.Response, error) {
	g.mu.Lock()
	t := g.current
	g.mu.Unlock()
	if t == nil || t.ctx.Err() != nil {
		return nil, errNoCommand
	}
	if t.refused() != nil {
		// yt-dlp tries again after an error, but not after this.
		return &http.Response{StatusCode: http.StatusForbidden, ProtoMajor: 1, ProtoMinor: 1, Header: http.Header{}, Body: http.NoBody}, nil
	}
	t.opened()
	resp, err := t.next.RoundTrip(req.WithContext(t.ctx))
	t.answered(resp, err)
	if err != nil {
		t.closed()
		return nil, err
	}
	if req.Method == http.MethodGet && resp.StatusCode < http.StatusBadRequest {
		g.noteGot(*req.URL)
	}
	resp.Body = t.watch(resp.Body)
	return resp, nil
}

func (g *gateway) noteGot(link url.URL) {
	if link.Scheme == "https" {
		link.Host = strings.TrimSuffix(link.Host, ":443") // the proxy has added it
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.got = append(g.got[max(0, len(g.got)-maxRemembered):], link.String())
}

func (g *gateway) hasGot(link string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Contains(g.got, link)
}

func (t *traffic) opened() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle.Stop()
	t.open++
	t.requests++
	if t.requests > maxRequests && t.admit == nil {
		t.abort(errEndless)
	}
}

func (t *traffic) answered(resp *http.Response, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastErr, t.retryAfter = err, 0
	if err == nil {
		t.retryAfter, _ = httpx.RetryAfter(resp)
	}
}

func (t *traffic) closed() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open--
	if t.open == 0 && t.ctx.Err() == nil {
		t.idle.Reset(idleLimit)
	}
}

func (t *traffic) last() (retryAfter time.Duration, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.retryAfter, t.lastErr
}

// watch returns a body that is counted, and is closed by the end of the command.
func (t *traffic) watch(body io.ReadCloser) io.ReadCloser {
	r, w := io.Pipe()
	go func() {
		defer t.closed()
		defer body.Close()
		defer context.AfterFunc(t.ctx, func() { w.CloseWithError(errNoCommand) })()
		_, err := io.Copy(countingWriter{w, t}, body)
		w.CloseWithError(err)
	}()
	return r
}

type countingWriter struct {
	pipe    *io.PipeWriter
	traffic *traffic
}

func (w countingWriter) Write(p []byte) (int, error) {
	if err := w.traffic.count(len(p)); err != nil {
		return 0, err
	}
	defer time.AfterFunc(unreadLimit, func() { w.pipe.CloseWithError(errUnread) }).Stop()
	return w.pipe.Write(p)
}

func (t *traffic) count(bytes int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.bytes += int64(bytes)
	if t.admit != nil && t.refusal == nil {
		t.refusal = t.admit(t.bytes)
	}
	return t.refusal
}

func (t *traffic) refused() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.refusal
}

// offline is the transport of a yt-dlp that has no business on the web.
type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) { return nil, errNoCommand }
