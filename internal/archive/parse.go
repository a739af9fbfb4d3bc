package archive

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"regexp"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/nlnwa/gowarc/v3"
)

// Records are read here, not by gowarc, whose reader copies each block to a
// buffer before it returns: a replayed video has to stream.

const maxHeadBytes = 1 << 20

var (
	errNoRecord = errors.New("no WARC record starts here")
	errLongHead = fmt.Errorf("a header is longer than the limit of %d KiB", maxHeadBytes>>10)
)

const (
	gzipMagic = "\x1f\x8b\x08"
	warcMagic = "WARC/"
)

// stream reads the records of a file in order, compressed or not.
type stream struct {
	source countingReader
	raw    *bufio.Reader
	zip    gzip.Reader
	member *bufio.Reader
	// inMember is set while a gzip member may hold further records.
	inMember bool
}

type countingReader struct {
	r   io.Reader
	n   int64
	err error // a failure to read the file, as opposed to a fault in it
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		c.err = err
	}
	return n, err
}

func newStream(r io.Reader, offset int64) *stream {
	s := &stream{source: countingReader{r: r, n: offset}}
	s.raw, s.member = bufio.NewReader(&s.source), bufio.NewReader(&s.zip)
	return s
}

func (s *stream) offset() int64 { return s.source.n - int64(s.raw.Buffered()) }

// parsed is a record whose block has not been read yet.
type parsed struct {
	fields http.Header
	length int64
	rest   *exactReader
	block  *bufio.Reader
}

// next returns the next record, or [io.EOF]. Call finish before calling it again.
func (s *stream) next() (*parsed, error) {
	if !s.inMember {
		start, err := s.raw.Peek(len(gzipMagic))
		if len(start) == 0 {
			return nil, err
		}
		if strings.HasPrefix(gzipMagic, string(start)) {
			if err := s.zip.Reset(s.raw); err != nil {
				return nil, unexpected(err)
			}
			s.zip.Multistream(false)
			s.member.Reset(&s.zip)
			s.inMember = true
		}
	}
	r := s.current()
	if start, err := r.Peek(len(warcMagic)); !strings.HasPrefix(warcMagic, string(start)) {
		return nil, errNoRecord
	} else if err != nil {
		return nil, unexpected(err)
	}
	_, fields, err := readHead(r)
	if err != nil {
		return nil, unexpected(err)
	}
	length, err := strconv.ParseInt(fields.Get(gowarc.ContentLength), 10, 64)
	if err != nil || length < 0 {
		return nil, errors.New("the record has no valid Content-Length")
	}
	p := &parsed{fields: fields, length: length, rest: &exactReader{r, length}}
	p.block = bufio.NewReaderSize(p.rest, 1024)
	return p, nil
}

func (s *stream) current() *bufio.Reader {
	if s.inMember {
		return s.member
	}
	return s.raw
}

// finish passes the rest of a record. At the end of a gzip member that verifies
// its checksum.
func (s *stream) finish(p *parsed) error {
	if _, err := io.Copy(io.Discard, p.rest); err != nil {
		return err
	}
	for r := s.current(); ; {
		c, err := r.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			s.inMember = false
			return nil
		case err != nil:
			return err
		case c != '\r' && c != '\n':
			return r.UnreadByte()
		}
	}
}

// seekRecord moves to the next place where a record may start.
func (s *stream) seekRecord() {
	for {
		start, _ := s.raw.Peek(len(warcMagic) + 2)
		if len(start) == 0 || bytes.HasPrefix(start, []byte(gzipMagic)) || string(start) == warcMagic+"1." {
			return
		}
		_, _ = s.raw.Discard(1)
	}
}

// exactReader yields n bytes, and an error if there are fewer.
type exactReader struct {
	r io.Reader
	n int64
}

func (e *exactReader) Read(p []byte) (int, error) {
	if e.n == 0 {
		return 0, io.EOF
	}
	n, err := e.r.Read(p[:min(int64(len(p)), e.n)])
	e.n -= int64(n)
	if e.n == 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, unexpected(err)
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// readHead reads a first line and the fields after it, as WARC and HTTP both
// write them. It skips lines that are no field, which old servers did send.
func readHead(r *bufio.Reader) (first string, fields http.Header, err error) {
	fields = http.Header{}
	var line []byte
	var last string
	for size := 0; ; {
		part, err := r.ReadSlice('\n')
		size += len(part)
		if size > maxHeadBytes {
			return "", nil, errLongHead
		}
		line = append(line, part...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		text := strings.TrimRight(string(line), "\r\n")
		name, value, isField := strings.Cut(text, ":")
		switch {
		case first == "":
			first = text
		case text == "":
		case (text[0] == ' ' || text[0] == '\t') && last != "":
			fields[last][len(fields[last])-1] += " " + strings.TrimSpace(text)
		case isField && name != "":
			last = http.CanonicalHeaderKey(strings.TrimSpace(name))
			fields[last] = append(fields[last], strings.TrimSpace(value))
		}
		if text == "" || err != nil {
			return first, fields, err
		}
		line = line[:0]
	}
}

func (p *parsed) is(kind gowarc.RecordType) bool {
	return strings.EqualFold(p.fields.Get(gowarc.WarcType), kind.String())
}

// id reads a field that WARC 1.0 put between angle brackets.
func (p *parsed) id(field string) string { return strings.Trim(p.fields.Get(field), "<>") }

var chunkSize = regexp.MustCompile(`^[0-9a-fA-F]+ *(;[^\r\n]*)?\r\n`)

// response reads a block as an answer whose body is the payload, without
// chunking. A block that holds no HTTP message is a 200 of the record's type,
// with no Proto.
func (p *parsed) response() (*http.Response, error) {
	resp := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {p.fields.Get(gowarc.ContentType)}}}
	if start, _ := p.block.Peek(len("HTTP/")); string(start) == "HTTP/" && !p.is(gowarc.Resource) {
		first, header, err := readHead(p.block)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if _, err := fmt.Sscanf(first, "%s %d", &resp.Proto, &resp.StatusCode); err != nil || resp.StatusCode < 100 || resp.StatusCode > 999 {
			return nil, fmt.Errorf("%.40q is not an HTTP status line", first)
		}
		resp.Header = header
	}
	resp.Status = strconv.Itoa(resp.StatusCode) + " " + http.StatusText(resp.StatusCode)
	resp.ContentLength = p.rest.n + int64(p.block.Buffered())
	resp.Body = io.NopCloser(p.block)
	// Some writers remove the chunks and leave the header.
	if strings.Contains(strings.ToLower(resp.Header.Get("Transfer-Encoding")), "chunked") {
		resp.Header.Del("Transfer-Encoding")
		if start, _ := p.block.Peek(128); chunkSize.Match(start) {
			resp.ContentLength, resp.Body = -1, io.NopCloser(httputil.NewChunkedReader(p.block))
		}
	}
	return resp, nil
}
