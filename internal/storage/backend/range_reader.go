package backend

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
)

// rangeReader reads a remote file through one open-ended request, which it
// makes again after a seek, or when the connection drops after some progress.
type rangeReader struct {
	// fetch returns the file from offset on.
	fetch func(offset int64) (io.ReadCloser, error)
	fail  func(error) error
	size  int64

	offset int64
	closed bool

	body       io.ReadCloser
	from, next int64 // where body began, and where it is
}

func (r *rangeReader) Read(p []byte) (int, error) {
	switch {
	case r.closed:
		return 0, fs.ErrClosed
	case r.offset >= r.size:
		return 0, io.EOF
	case r.next != r.offset:
		r.drop()
	}
	if r.body == nil {
		body, err := r.fetch(r.offset)
		if err != nil {
			return 0, r.fail(err)
		}
		r.body, r.from = body, r.offset
	}
	n, err := r.body.Read(p[:min(int64(len(p)), r.size-r.offset)])
	r.offset += int64(n)
	r.next = r.offset
	if err == nil {
		return n, nil
	}
	r.drop()
	switch {
	case n > 0:
		return n, nil
	case r.next > r.from:
		return r.Read(p)
	case errors.Is(err, io.EOF):
		err = io.ErrUnexpectedEOF
	}
	return 0, r.fail(err)
}

func (r *rangeReader) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += r.offset
	case io.SeekEnd:
		offset += r.size
	}
	if offset < 0 {
		return r.offset, errors.New("seek before the start of the file")
	}
	r.offset = offset
	return offset, nil
}

func (r *rangeReader) Close() error {
	r.closed = true
	r.drop()
	return nil
}

func (r *rangeReader) drop() {
	if r.body != nil {
		r.body.Close()
		r.body = nil
	}
}

// checkRange refuses an answer that does not begin at the offset asked for.
func checkRange(header http.Header, offset int64) error {
	if got := header.Get("Content-Range"); offset > 0 && !strings.HasPrefix(got, fmt.Sprintf("bytes %d-", offset)) {
		return fmt.Errorf("%w: asked for bytes from %d, but the server sent range %q", errGarbled, offset, got)
	}
	return nil
}
