package recipe

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"time"

	"github.com/h2non/filetype"

	"github.com/reelin-dev/reelin/internal/crawler/finder"
)

const defaultTimeout = 30 * time.Second

func (c *Crawl) transport(next http.RoundTripper) http.RoundTripper {
	next = timed{next, cmp.Or(c.recipe.Requests.Timeout, defaultTimeout)}
	if len(c.recipe.private) > 0 {
		next = discreet{next, c}
	}
	if c.recipe.YieldsItems() {
		next = videoless{next}
	}
	return next
}

// timed bounds an exchange from the moment at which it gets its turn on the host.
type timed struct {
	next  http.RoundTripper
	limit time.Duration
}

// A timeout is known for one by [os.IsTimeout].
type timeout time.Duration

func (t timeout) Error() string { return fmt.Sprint("no whole answer within ", time.Duration(t)) }

func (timeout) Timeout() bool { return true }

func (t timed) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	timer := time.AfterFunc(longestWait, func() { cancel(timeout(t.limit)) })
	end := func() {
		timer.Stop()
		cancel(nil)
	}
	trace := &httptrace.ClientTrace{GetConn: func(string) { timer.Reset(t.limit) }}
	resp, err := t.next.RoundTrip(req.WithContext(httptrace.WithClientTrace(ctx, trace)))
	if err != nil {
		end()
		return nil, err
	}
	inner := resp.Body
	resp.Body = body{inner, func() error {
		defer end()
		return inner.Close()
	}}
	return resp, nil
}

type body struct {
	io.Reader
	close func() error
}

func (b body) Close() error { return b.close() }

// videoless answers with the headers alone where the body is a video, which is
// the downloader's to fetch.
type videoless struct{ next http.RoundTripper }

func (v videoless) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := v.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	kind := strings.ToLower(resp.Header.Get("Content-Type"))
	switch {
	case resp.StatusCode/100 == 3 && req.Method == http.MethodGet && finder.IsLink(resp.Header.Get("Location")):
		// The link that redirects lasts; its target is often signed, and elsewhere.
		resp.StatusCode, kind = http.StatusOK, "video/*"
	case resp.StatusCode != http.StatusOK:
		return resp, nil
	case kind == "", strings.Contains(kind, "octet-stream"), finder.IsLink(req.URL.Path):
		buffered := bufio.NewReader(resp.Body)
		head, _ := buffered.Peek(512) // A short body is told by what there is.
		resp.Body = body{buffered, resp.Body.Close}
		if match, err := filetype.Video(head); err == nil && match != filetype.Unknown {
			kind = match.MIME.Value
		}
	}
	if strings.HasPrefix(kind, "video/") && !strings.Contains(kind, "mpegurl") {
		_ = resp.Body.Close()
		resp.Body, resp.ContentLength, resp.Header = http.NoBody, 0, resp.Header.Clone()
		resp.Header.Del("Content-Encoding")
		resp.Header.Set("Content-Type", kind)
	}
	return resp, nil
}
