package chromium

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/spider"
)

const (
	maxRequests = 2000 // for one page
	parallel    = 6    // as a browser has connections to a host

	// A page is at rest when it has had no request open for a while. One that
	// polls for ever is waited for no longer than maxRest.
	shortRest = 100 * time.Millisecond
	longRest  = 500 * time.Millisecond
	maxRest   = 10 * time.Second
)

// traffic answers the requests of one tab.
type traffic struct {
	tab       context.Context
	requests  context.Context // the crawl's, until the page is finished
	cancel    context.CancelFunc
	rt        http.RoundTripper
	document  fetch.FulfillRequestParams
	loadMedia bool
	slots     chan struct{}
	answering sync.WaitGroup

	mu      sync.Mutex
	frame   cdp.FrameID // the main one, once it has asked for the page
	count   int
	open    int
	changed time.Time
	media   []spider.Request
	left    []string // where the page tried to navigate
}

func intercept(ctx, tab context.Context, p *spider.Page, rt http.RoundTripper, loadMedia bool) (*traffic, error) {
	// The crawl has the page already, so the site is not asked for it again.
	header := p.ResponseHeader.Clone()
	for _, name := range [...]string{"Content-Encoding", "Content-Length", "Content-Disposition"} {
		header.Del(name)
	}
	if p.Text() == string(p.Content) {
		header.Set("Content-Type", p.MIME+"; charset=utf-8")
	}
	t := &traffic{
		tab: tab, rt: rt, loadMedia: loadMedia, slots: make(chan struct{}, parallel),
		document: response(http.StatusOK, header, p.Content),
	}
	t.requests, t.cancel = context.WithCancel(ctx)
	err := chromedp.Listen(tab, t.listen)
	if err == nil {
		_, err = chromedp.Call(tab, fetch.Enable, fetch.EnableParams{})
	}
	if err != nil {
		t.cancel()
		return nil, err
	}
	return t, nil
}

// listen must not wait for the browser. Errors in answering it mean that the
// request or the tab is gone, and are ignored.
func (t *traffic) listen(event any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.requests.Err() != nil {
		return
	}
	switch e := event.(type) {
	case *page.EventJavascriptDialogOpening:
		t.answering.Go(func() {
			_, _ = chromedp.Call(t.tab, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		})
	case *fetch.EventRequestPaused:
		t.open++
		t.answering.Go(func() {
			if answer, ok := t.answer(e); ok {
				answer.RequestID = e.RequestID
				_, _ = chromedp.Call(t.tab, fetch.FulfillRequest, answer)
			} else {
				_, _ = chromedp.Call(t.tab, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: network.ErrorReasonAborted})
			}
			t.mu.Lock()
			defer t.mu.Unlock()
			t.open, t.changed = t.open-1, time.Now()
		})
	}
}

func (t *traffic) answer(e *fetch.EventRequestPaused) (fetch.FulfillRequestParams, bool) {
	t.mu.Lock()
	t.count++
	spent := t.count > maxRequests
	first := e.ResourceType == network.ResourceTypeDocument && t.frame == ""
	leaving := e.ResourceType == network.ResourceTypeDocument && t.frame == e.FrameID
	if first {
		t.frame = e.FrameID
	}
	if leaving && !spent && e.Request.Method == http.MethodGet {
		t.left = append(t.left, e.Request.URL)
	}
	t.mu.Unlock()
	switch {
	case first:
		return t.document, true
	case leaving, spent:
		// Another page is the crawl's to fetch, if it is in scope.
		return fetch.FulfillRequestParams{}, false
	}
	answer, err := t.forward(e)
	return answer, err == nil
}

func (t *traffic) forward(e *fetch.EventRequestPaused) (answer fetch.FulfillRequestParams, err error) {
	var body []byte
	for _, entry := range e.Request.PostDataEntries {
		body = append(body, entry.Bytes...)
	}
	u, err := httpx.Resolve("", e.Request.URL)
	if err != nil {
		return answer, err
	}
	req, err := http.NewRequestWithContext(t.requests, e.Request.Method, u.String(), bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	for name, value := range e.Request.Headers {
		req.Header.Set(name, fmt.Sprint(value))
	}
	if e.ResourceType == network.ResourceTypeMedia {
		if t.report(req); !t.loadMedia {
			return answer, errors.New("media is not loaded")
		}
	}
	t.slots <- struct{}{}
	defer func() { <-t.slots }()
	resp, err := t.rt.RoundTrip(req)
	if err != nil {
		if isMedia(u.Path, "") {
			t.report(req) // It may only have been too large to hand to the page.
		}
		return answer, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 2 && isMedia(u.Path, resp.Header.Get("Content-Type")) {
		t.report(req)
	}
	content, err := io.ReadAll(resp.Body)
	return response(resp.StatusCode, resp.Header, content), err
}

// isMedia reports whether a request is for a media file or a playlist, and not
// for a segment of one.
func isMedia(urlPath, contentType string) bool {
	contentType = strings.ToLower(contentType)
	switch strings.ToLower(path.Ext(urlPath)) {
	case ".m3u8", ".mpd", ".mp4", ".m4v", ".webm", ".mov", ".mkv", ".flv", ".ogv", ".mp3", ".m4a":
		return !strings.HasPrefix(contentType, "text/html")
	case ".ts", ".m4s", ".aac":
		return false
	}
	return strings.Contains(contentType, "mpegurl") || strings.HasPrefix(contentType, "application/dash+xml") ||
		strings.HasPrefix(contentType, "audio/") ||
		strings.HasPrefix(contentType, "video/") && !strings.HasPrefix(contentType, "video/mp2t")
}

func (t *traffic) report(req *http.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	url := req.URL.String()
	if slices.ContainsFunc(t.media, func(r spider.Request) bool { return r.URL == url }) {
		return
	}
	header := req.Header.Clone()
	maps.DeleteFunc(header, func(name string, _ []string) bool { return strings.HasPrefix(name, "Sec-") })
	t.media = append(t.media, spider.Request{URL: url, Header: header})
}

func response(code int, header http.Header, body []byte) fetch.FulfillRequestParams {
	answer := fetch.FulfillRequestParams{ResponseCode: int64(code), ResponsePhrase: "-", Body: body}
	for name, values := range header {
		for _, value := range values {
			answer.ResponseHeaders = append(answer.ResponseHeaders, &fetch.HeaderEntry{Name: name, Value: strings.ToValidUTF8(value, "?")})
		}
	}
	return answer
}

// served reports whether the tab got as far as asking for the page.
func (t *traffic) served() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.frame != ""
}

// rest waits until no request has been open for the length of quiet.
func (t *traffic) rest(ctx context.Context, quiet time.Duration) {
	for start := time.Now(); time.Since(start) < maxRest && httpx.Sleep(ctx, pollEvery) == nil; {
		t.mu.Lock()
		still := t.open == 0 && time.Since(t.changed) >= quiet && time.Since(start) >= quiet
		t.mu.Unlock()
		if still {
			return
		}
	}
}

// finish ends the open requests and tells p what was seen.
func (t *traffic) finish(p *spider.Page) {
	t.mu.Lock()
	t.cancel()
	t.mu.Unlock()
	t.answering.Wait()
	p.Media = t.media
	for _, url := range t.left {
		_ = p.Follow(spider.Request{URL: url}) // Only http and https can be followed.
	}
}
