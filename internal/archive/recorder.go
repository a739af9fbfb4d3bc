package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/h2non/filetype"

	"github.com/reelin-dev/reelin/internal/httpx"
)

const (
	// maxRequestBody is how much of a request's body is kept and compared.
	maxRequestBody = 1 << 20
	// passiveBytes is how far a passive recorder reads on: enough for a redirect
	// or an error page.
	passiveBytes = 64 << 10
	// streamTime is how long a body of no stated length is read on. It may have
	// no end.
	streamTime = 30 * time.Second
)

// Wrap returns a transport that records each exchange of next. The records are
// on disk by the time that the caller sees the end of the body, or closes it.
//
// A request is made unconditional unless the archive holds the page that a 304
// would stand for.
func (w *Writer) Wrap(next http.RoundTripper) http.RoundTripper {
	return &recorder{w: w, next: next}
}

type recorder struct {
	w    *Writer
	next http.RoundTripper
}

func (r *recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	x, err := r.begin(req)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	var address atomic.Pointer[net.Addr]
	ctx := req.Context()
	if !r.w.opts.Proxied {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
			address.Store(new(info.Conn.RemoteAddr()))
		}})
	}
	resp, err := r.next.RoundTrip(x.req.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	if a := address.Load(); a != nil {
		x.address, _, _ = net.SplitHostPort((*a).String())
	}
	x.proto, x.status, x.header = resp.Proto, resp.StatusCode, resp.Header.Clone()
	if x.header == nil {
		x.header = http.Header{}
	}
	_, x.reason, _ = strings.Cut(resp.Status, " ")
	if len(resp.TransferEncoding) > 0 {
		x.header["X-Archive-Orig-Transfer-Encoding"] = resp.TransferEncoding
	}
	x.media = isMedia(x)

	if !hasBody(req.Method, x.status) || (resp.ContentLength == 0 && resp.Body == http.NoBody) {
		if err := r.w.store(x, &spool{}, ""); err != nil {
			_ = resp.Body.Close()
			return nil, err
		}
		return resp, nil
	}
	resp.Body = &recordedBody{recorder: r, x: x, body: resp.Body, length: resp.ContentLength, payload: spool{dir: r.w.dir}}
	return resp, nil
}

func (r *recorder) begin(req *http.Request) (*exchange, error) {
	if err := r.w.Err(); err != nil {
		return nil, err
	}
	x := &exchange{url: targetURI(req.URL), target: req.URL.RequestURI(), at: now(), req: req.Clone(req.Context())}
	if req.Header.Get("If-None-Match") != "" || req.Header.Get("If-Modified-Since") != "" {
		r.w.mu.Lock()
		_, held := r.w.known.byURL(x.url)
		r.w.mu.Unlock()
		if !held && indexMethod(req.Method) == "" {
			x.req.Header.Del("If-None-Match")
			x.req.Header.Del("If-Modified-Since")
		}
	}
	var err error
	x.reqBody, x.reqDigest, err = peekBody(x.req)
	x.reqCut = len(x.reqBody) == maxRequestBody
	return x, err
}

// peekBody returns the start of a request's body and its digest, and leaves the
// body whole for the next reader.
func peekBody(req *http.Request) ([]byte, string, error) {
	if req.Body == nil || req.Body == http.NoBody {
		return nil, "", nil
	}
	start, err := io.ReadAll(io.LimitReader(req.Body, maxRequestBody))
	if err != nil {
		return nil, "", fmt.Errorf("read the request's body: %w", err)
	}
	req.Body = readCloser{io.MultiReader(bytes.NewReader(start), req.Body), req.Body}
	if len(start) == 0 {
		return nil, "", nil
	}
	sum, err := digestOf(bytes.NewReader(start))
	return start, sum, err
}

// isMedia goes by type, and by name where the type says nothing. Playlists are
// not media: they are small, and say what the media was.
func isMedia(x *exchange) bool {
	if x.status != http.StatusOK && x.status != http.StatusPartialContent {
		return false
	}
	switch t := mediaType(x.header.Get("Content-Type")); {
	case strings.Contains(t, "mpegurl"), strings.Contains(t, "dash"):
		return false
	case strings.HasPrefix(t, "video/"), strings.HasPrefix(t, "audio/"), t == "application/mp4":
		return true
	case t == "" || strings.HasSuffix(t, "octet-stream"):
		switch strings.ToLower(path.Ext(x.req.URL.Path)) {
		case ".mp4", ".m4v", ".m4s", ".m4a", ".mov", ".mkv", ".webm", ".ts", ".flv", ".avi", ".mp3", ".aac", ".ogg":
			return true
		}
	}
	return false
}

// recordedBody copies a body as its caller reads it.
type recordedBody struct {
	*recorder
	x      *exchange
	body   io.ReadCloser
	length int64 // -1 if not stated

	mu      sync.Mutex
	payload spool
	done    bool
}

func (b *recordedBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n, err := b.body.Read(p)
	if b.done {
		return n, err
	}
	if failure := b.keep(p[:n], err); failure != nil {
		return 0, failure
	}
	return n, err
}

// keep takes the result of one read, and stores the exchange when it is over.
func (b *recordedBody) keep(p []byte, readErr error) error {
	if b.payload.size == 0 && !b.x.media {
		b.x.media = filetype.IsVideo(p) || filetype.IsAudio(p)
	}
	if b.x.media && !b.w.opts.Media {
		return b.finish(cutLength)
	}
	room := b.w.opts.BodyBytes - b.payload.size
	if _, err := b.payload.Write(p[:min(int64(len(p)), room)]); err != nil {
		b.done = true
		b.payload.close()
		return b.w.fail(err)
	}
	switch {
	case int64(len(p)) > room:
		return b.finish(cutLength)
	case errors.Is(readErr, io.EOF), b.payload.size == b.length && b.length > 0:
		return b.finish("")
	case readErr != nil:
		return b.finish(cutReason(readErr))
	}
	return nil
}

func cutReason(err error) string {
	netErr, ok := errors.AsType[net.Error](err)
	if (ok && netErr.Timeout()) || errors.Is(err, httpx.ErrStalled) {
		return cutTime
	}
	if errors.Is(err, context.Canceled) {
		return cutUnspecified
	}
	return cutDisconnect
}

func (b *recordedBody) finish(cut string) error {
	b.done = true
	defer b.payload.close()
	if cut != cutLength {
		if taken, err := b.addPiece(b.x, &b.payload, b.length, cut); taken || err != nil {
			return err
		}
	}
	return b.w.store(b.x, &b.payload, cut)
}

// Close reads the rest of the body first: a crawler has no use for a picture's
// bytes, but the archive has.
func (b *recordedBody) Close() error {
	if !b.mu.TryLock() { // closed in order to interrupt a Read
		return b.body.Close()
	}
	defer b.mu.Unlock()
	err := b.readOn()
	return errors.Join(err, b.body.Close())
}

func (b *recordedBody) readOn() error {
	if b.done {
		return nil
	}
	if b.x.media && !b.w.opts.Media {
		return b.finish(cutLength)
	}
	limit := b.w.opts.BodyBytes + 1
	switch {
	case mediaType(b.x.header.Get("Content-Type")) == "text/event-stream":
		limit = 0
	case b.w.opts.Passive, b.x.status == http.StatusPartialContent:
		limit = passiveBytes
	}
	if b.length < 0 {
		timeout := time.AfterFunc(streamTime, func() { _ = b.body.Close() })
		defer timeout.Stop()
	}
	buf := make([]byte, 32<<10)
	for !b.done && b.payload.size < limit && b.length < limit {
		n, err := b.body.Read(buf)
		if err := b.keep(buf[:n], err); err != nil {
			return err
		}
	}
	if b.done {
		return nil
	}
	return b.finish(cutUnspecified)
}
