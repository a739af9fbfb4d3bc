package download

import (
	"bufio"
	"bytes"
	"crypto"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
)

const (
	// headBytes is how much of a body tells what it is.
	headBytes = 2 << 10
	// preambleBytes is how far into a text a manifest's first tag may lie.
	preambleBytes = 32 << 10
)

// answer is a response whose read errors are faults.
type answer struct {
	resp *http.Response
	link *link // after redirects
	body *bufio.Reader
	// length is the body's, or -1.
	length int64
	// contentRange is the Content-Range, whatever the status says.
	contentRange *contentRange
	// coded means that offsets in body are not offsets on the server.
	coded   bool
	closers []io.Closer
}

// contentRange is a Content-Range. total is -1 when the server does not say.
type contentRange struct{ first, last, total int64 }

func (s *contentRange) length() int64 { return s.last - s.first + 1 }

var contentRangeSyntax = regexp.MustCompile(`(?i)^(?:bytes)?[ =:]*(\d{1,18})\s*-\s*(\d{1,18})\s*/\s*(\d{1,18}|\*)$`)

func parseContentRange(value string) *contentRange {
	m := contentRangeSyntax.FindStringSubmatch(value)
	if m == nil {
		return nil
	}
	s := &contentRange{total: -1}
	s.first, _ = strconv.ParseInt(m[1], 10, 64)
	s.last, _ = strconv.ParseInt(m[2], 10, 64)
	if m[3] != "*" {
		s.total, _ = strconv.ParseInt(m[3], 10, 64)
		s.last = min(s.last, s.total-1) // a common slip by one
	}
	if s.last < s.first {
		return nil
	}
	return s
}

func newAnswer(resp *http.Response, asked *link) *answer {
	a := &answer{
		resp: resp, link: asked, length: resp.ContentLength,
		contentRange: parseContentRange(resp.Header.Get("Content-Range")), coded: len(httpx.Codings(resp.Header)) > 0,
	}
	if resp.Request.Response != nil {
		a.link = asked.to(resp.Request.URL)
	}
	a.readFrom(resp.Body)
	return a
}

func (a *answer) readFrom(body io.ReadCloser) {
	a.body = bufio.NewReaderSize(&faultReader{r: body, link: a.link}, preambleBytes)
	a.closers = append(a.closers, body)
}

func (a *answer) close() {
	for _, c := range a.closers {
		_ = c.Close()
	}
}

// head returns the first bytes of the body without consuming them.
func (a *answer) head() ([]byte, error) {
	head, err := a.body.Peek(headBytes)
	if err == io.EOF {
		err = nil
	}
	return head, err
}

// decode undoes compression, which we never ask for. Object stores also serve
// gzipped files without saying so.
func (a *answer) decode() error {
	if a.coded {
		if err := a.undo(httpx.Codings(a.resp.Header)); err != nil {
			return err
		}
	}
	head, err := a.head()
	if err == nil && isGzip(head) {
		return a.undo([]string{"gzip"})
	}
	return err
}

// isGzip checks the flag bytes too, since encrypted data is sniffed as well.
func isGzip(head []byte) bool {
	return len(head) > 18 && bytes.HasPrefix(head, []byte("\x1f\x8b\x08")) && head[3] < 0x20 && head[8] <= 4
}

func (a *answer) undo(codings []string) error {
	if a.contentRange != nil && a.contentRange.length() != a.contentRange.total {
		return errUntrusted(a.link, "a part of a compressed file")
	}
	layer := &http.Response{Header: http.Header{"Content-Encoding": codings}, Body: io.NopCloser(a.body)}
	err := httpx.Decode(layer)
	a.readFrom(layer.Body)
	a.coded, a.length, a.contentRange = true, -1, nil
	if err != nil {
		return brokeOff(a.link, err)
	}
	return nil
}

// bounds is where the body starts in the resource, and that resource's size or -1.
func (a *answer) bounds() (first, total int64) {
	if a.contentRange != nil {
		return a.contentRange.first, a.contentRange.total
	}
	return 0, a.length
}

// framed reports whether a body of unknown size still marks its own end.
func (a *answer) framed() bool {
	return a.contentRange == nil && (len(a.resp.TransferEncoding) > 0 || a.resp.ContentLength >= 0)
}

// faultReader turns read errors into faults, and keeps returning the first.
type faultReader struct {
	r    io.Reader
	link *link
	err  error
}

func (f *faultReader) Read(p []byte) (n int, err error) {
	if f.err == nil {
		var err error
		if n, err = f.r.Read(p); err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a broken connection.
			err = brokeOff(f.link, err)
		}
		f.err = err
	}
	return n, f.err
}

func brokeOff(l *link, err error) error {
	if _, ok := fault.As(err); ok {
		return err
	}
	return networkFault(fault.Incomplete, "the transfer of "+l.String()+" broke off", err)
}

// identity is what must not change while a resource is fetched in ranges.
type identity struct {
	// Total is the resource's size, or -1.
	Total    int64  `json:"total"`
	ETag     string `json:"etag,omitempty"`
	Modified string `json:"modified,omitempty"`
	Coded    bool   `json:"coded,omitempty"`
}

func (a *answer) identity() identity {
	header := a.resp.Header
	id := identity{ETag: url.PathEscape(header.Get("ETag")), Coded: a.coded}
	_, id.Total = a.bounds()
	// Scripts that serve files often stamp them with the time of the request.
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	if date, _ := http.ParseTime(header.Get("Date")); err == nil && date.Sub(modified).Abs() > time.Second {
		id.Modified = modified.UTC().Format(http.TimeFormat)
	}
	return id
}

// tag returns the ETag, which is kept escaped because JSON holds only UTF-8.
func (id identity) tag() string {
	tag, _ := url.PathUnescape(id.ETag)
	return tag
}

// strongTag returns the ETag if it may be used in If-Range.
func (id identity) strongTag() string {
	if tag := id.tag(); strings.HasPrefix(tag, `"`) {
		return tag
	}
	return ""
}

// admits reports whether other may be the same bytes. A validator that only
// one side has proves nothing; the overlap between ranges then decides.
func (id identity) admits(other identity) bool {
	opaque := func(id identity) string { return strings.Trim(strings.TrimPrefix(id.tag(), "W/"), `"`) }
	switch {
	case id.Coded, other.Coded, id.Total >= 0 && other.Total != id.Total:
		return false
	case id.ETag != "" && other.ETag != "" && opaque(id) != opaque(other):
		return false
	case id.strongTag() != "" && other.strongTag() != "":
		return true
	}
	return id.Modified == "" || other.Modified == "" || id.Modified == other.Modified
}

// checksum is a digest of a whole file that its server vouches for.
type checksum struct {
	Hash crypto.Hash `json:"hash"`
	Sum  []byte      `json:"sum"`
}

var digestField = regexp.MustCompile(`(?i)\b(sha-256|md5)=:?([\w+/]+=*)`)

func (a *answer) checksum() *checksum {
	if a.coded || a.contentRange != nil {
		return nil
	}
	h := a.resp.Header
	fields := slices.Concat(h["Repr-Digest"], h["Content-Digest"], h["Digest"], h["X-Goog-Hash"], []string{"md5=" + h.Get("Content-MD5")})
	for _, m := range digestField.FindAllStringSubmatch(strings.Join(fields, ","), 8) {
		c := checksum{Hash: crypto.SHA256}
		if strings.EqualFold(m[1], "md5") {
			c.Hash = crypto.MD5
		}
		if c.Sum, _ = base64.StdEncoding.DecodeString(m[2]); len(c.Sum) == c.Hash.Size() {
			return &c
		}
	}
	return nil
}

func (c *checksum) matches(r io.Reader) (bool, error) {
	h := sha256.New()
	if c.Hash == crypto.MD5 {
		h = md5.New()
	}
	_, err := io.Copy(h, r)
	return bytes.Equal(h.Sum(nil), c.Sum), err
}
