package archive

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// WrapAndLog is [Writer.Wrap] for a client that is no crawler, such as a
// script's: it also writes a line of the crawl log for each exchange. A
// redirect or else the Referer says where a request came from.
func (w *Writer) WrapAndLog(next http.RoundTripper) http.RoundTripper {
	return &logger{w: w, next: w.Wrap(next)}
}

type originKey struct{}

// Inferred marks the requests made under ctx as guessed from a seed, not linked
// from it, for [Writer.WrapAndLog].
func Inferred(ctx context.Context, seed string) context.Context {
	return context.WithValue(ctx, originKey{}, seed)
}

type logger struct {
	w    *Writer
	next http.RoundTripper
}

func (l *logger) RoundTrip(req *http.Request) (*http.Response, error) {
	line := origin(req)
	resp, err := l.next.RoundTrip(req)
	if err != nil {
		l.finish(line, err)
		return nil, err
	}
	line.Status, line.MIME = resp.StatusCode, resp.Header.Get("Content-Type")
	resp.Body = &loggedBody{ReadCloser: resp.Body, logger: l, line: line}
	return resp, nil
}

func origin(req *http.Request) Line {
	line := Line{URL: req.URL.String(), Started: now()}
	first, redirects := req, 0
	for ; first.Response != nil; redirects++ {
		first = first.Response.Request
	}
	seed, inferred := req.Context().Value(originKey{}).(string)
	switch {
	case inferred:
		line.Seed, line.Via, line.HopPath = seed, seed, "I"
	case first.Referer() != "":
		line.Via, line.HopPath = first.Referer(), "L"
	default:
		line.Seed = first.URL.String()
	}
	if redirects > 0 {
		line.Via = req.Response.Request.URL.String()
		line.HopPath += strings.Repeat("R", redirects)
	}
	return line
}

func (l *logger) finish(line Line, err error) {
	line.DurationMS = time.Since(line.Started).Milliseconds()
	if err != nil {
		line.Status, line.Error = FailureStatus(err), err.Error()
	}
	l.w.Log(line)
}

type loggedBody struct {
	io.ReadCloser
	*logger

	mu     sync.Mutex
	line   Line
	err    error
	closed bool
}

func (b *loggedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.line.Size += int64(n)
	if err != nil && err != io.EOF {
		b.err = err
	}
	return n, err
}

func (b *loggedBody) Close() error {
	err := b.ReadCloser.Close()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		b.closed = true
		b.finish(b.line, b.err)
	}
	return err
}
