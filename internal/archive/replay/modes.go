package replay

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/elazarl/goproxy"

	"github.com/reelin-dev/reelin/internal/archive"
	"github.com/reelin-dev/reelin/internal/httpx"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// Choice says which capture answers a request that has several.
type Choice struct {
	// At picks the capture closest to it, as does a request's Accept-Datetime.
	// Zero picks the latest.
	At time.Time
	// InOrder gives the nth request for a URL its nth capture, as a rerun needs.
	InOrder bool
}

// Replay answers from r alone and never touches the network. A request with no
// capture is reported to missed, and gets a 404.
func Replay(r *archive.Reader, choice Choice, missed func(*http.Request)) http.RoundTripper {
	var mu sync.Mutex
	served := map[archive.Entry]int{} // by a request's first capture
	return transportFunc(func(req *http.Request) (*http.Response, error) {
		at, err := acceptDatetime(req, choice.At)
		if err != nil {
			return nil, err
		}
		req = req.Clone(req.Context())
		captures, err := wholeCaptures(r, req)
		if err != nil {
			return nil, err
		}
		capture, found := archive.Closest(captures, at)
		if !found {
			missed(req)
			return refusal(req, http.StatusNotFound, httpx.Redact(req.URL.String())+" is not in the archive"), nil
		}
		if choice.InOrder && at.IsZero() {
			mu.Lock()
			capture = captures[min(served[captures[0]], len(captures)-1)]
			served[captures[0]]++
			mu.Unlock()
		}
		return serve(r, capture, req)
	})
}

// Patch answers with a capture made at or after since, or the request's
// Accept-Datetime, and passes every other request to a transport that records.
func Patch(r *archive.Reader, record http.RoundTripper, since time.Time) http.RoundTripper {
	return transportFunc(func(req *http.Request) (*http.Response, error) {
		at, err := acceptDatetime(req, since)
		if err != nil {
			return nil, err
		}
		req = req.Clone(req.Context())
		captures, err := wholeCaptures(r, req)
		if err != nil {
			return nil, err
		}
		// A server's bad moment is worth a second try.
		captures = slices.DeleteFunc(captures, func(e archive.Entry) bool { return e.Time.Before(at) || httpx.PassingStatus(e.Status) })
		if capture, found := archive.Closest(captures, at); found {
			if resp, err := serve(r, capture, req); err == nil {
				return resp, nil
			}
		}
		req.Header.Del("Accept-Datetime")
		return record.RoundTrip(req)
	})
}

var errDatetime = errors.New(`the Accept-Datetime header is not a date such as "Tue, 09 Jun 2026 12:00:00 GMT"`)

func acceptDatetime(req *http.Request, otherwise time.Time) (time.Time, error) {
	value := req.Header.Get("Accept-Datetime")
	if value == "" {
		return otherwise, nil
	}
	at, err := http.ParseTime(value)
	if err != nil {
		return at, errDatetime
	}
	return at, nil
}

func wholeCaptures(r *archive.Reader, req *http.Request) ([]archive.Entry, error) {
	captures, err := r.Captures(req)
	if len(captures) == 0 && req.Method == http.MethodHead {
		captures, err = r.Captures(&http.Request{Method: http.MethodGet, URL: req.URL})
	}
	return slices.DeleteFunc(captures, func(e archive.Entry) bool { return !e.Whole() }), err
}

// serve fits a capture to a request, which need not be the one that made it.
func serve(r *archive.Reader, capture archive.Entry, req *http.Request) (*http.Response, error) {
	resp, err := r.Response(req.Context(), capture)
	if err != nil {
		return nil, err
	}
	resp.Request = req
	resp.Header.Set("Memento-Datetime", capture.Time.Format(http.TimeFormat))
	accepted := strings.ToLower(req.Header.Get("Accept-Encoding"))
	if slices.ContainsFunc(httpx.Codings(resp.Header), func(coding string) bool { return !strings.Contains(accepted, coding) }) {
		err = httpx.Decode(resp)
	}
	switch {
	case err != nil:
	case req.Method == http.MethodHead:
		err = resp.Body.Close()
		resp.Body = http.NoBody
		resp.ContentLength, _ = strconv.ParseInt(resp.Header.Get("Content-Length"), 10, 64)
	case resp.StatusCode == http.StatusOK:
		err = cutRange(resp, req.Header.Get("Range"))
	}
	if err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

// cutRange narrows a whole answer to one range. It leaves the answer whole for
// any other kind of Range header, as a server may.
func cutRange(resp *http.Response, header string) error {
	spec, isRange := strings.CutPrefix(header, "bytes=")
	from, to, _ := strings.Cut(spec, "-")
	first, firstErr := strconv.ParseInt(from, 10, 64)
	last, lastErr := strconv.ParseInt(to, 10, 64)
	total := resp.ContentLength
	switch {
	case !isRange || total <= 0:
		return nil
	case from == "" && lastErr == nil && last > 0:
		first, last = max(total-last, 0), total-1
	case firstErr == nil && to == "":
		last = total - 1
	case firstErr != nil || lastErr != nil || last < first:
		return nil
	}
	last = min(last, total-1)
	resp.StatusCode, resp.Status, resp.ContentLength = http.StatusPartialContent, "", last-first+1
	resp.Header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", first, last, total))
	if first >= total {
		resp.StatusCode, resp.ContentLength, first = http.StatusRequestedRangeNotSatisfiable, 0, 0
		resp.Header.Set("Content-Range", fmt.Sprintf("bytes */%d", total))
	}
	resp.Header.Set("Content-Length", strconv.FormatInt(resp.ContentLength, 10))
	_, err := io.CopyN(io.Discard, resp.Body, first)
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.LimitReader(resp.Body, resp.ContentLength), resp.Body}
	return err
}

// failure is the proxy's own answer to a request that got none.
func failure(req *http.Request, err error) *http.Response {
	status := http.StatusBadGateway
	switch {
	case errors.Is(err, httpx.ErrPrivateAddress):
		status = http.StatusForbidden
	case errors.Is(err, errDatetime):
		status = http.StatusBadRequest
	case archive.FailureStatus(err) == archive.StatusTimeout:
		status = http.StatusGatewayTimeout
	}
	return refusal(req, status, err.Error())
}

func refusal(req *http.Request, status int, reason string) *http.Response {
	resp := goproxy.NewResponse(req, "text/plain; charset=utf-8", status, "reelin: "+reason+"\n")
	resp.Header.Set("Proxy-Status", "reelin")
	return resp
}
