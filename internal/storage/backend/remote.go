package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// stallLimit is how long a server may neither send nor take a byte. It leaves
// time to assemble a large upload.
const stallLimit = 3 * time.Minute

// newTransport has no limit on a whole transfer, only on silence. Stores are
// the administrator's own, so the rule on private addresses does not apply.
func newTransport(stall time.Duration) *http.Transport {
	dialer := net.Dialer{Timeout: 30 * time.Second}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watchedConn{conn, stall}, nil
		},
		DisableCompression:  true,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     time.Minute,
	}
}

// watchedConn puts off both deadlines at traffic either way, because the read
// of an answer is already waiting during a long upload.
type watchedConn struct {
	net.Conn
	stall time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall)) // Read reports a dead connection
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Write(p)
}

// parseServer never quotes the URL, which may hold a password.
func parseServer(field, text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("%s must be an http or https URL with no query, such as https://files.example.com", field)
	}
	return u, nil
}

// server words the errors of a remote store.
type server struct {
	name    string
	secrets []string
}

// failure says what went wrong where, with no secret even if the server echoed one.
func (s server) failure(ctx context.Context, doing, key string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	message := fmt.Sprintf("%s %s on %s: %v", doing, cmp.Or(key, "files"), s.name, err)
	for _, secret := range s.secrets {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "(hidden)")
		}
	}
	return &remoteError{message, err}
}

// remoteError has no Unwrap, so that nothing can print the uncensored cause.
type remoteError struct {
	message string
	cause   error
}

func (e *remoteError) Error() string        { return e.message }
func (e *remoteError) Is(target error) bool { return errors.Is(e.cause, target) }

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
		return fmt.Errorf("asked for bytes from %d, but the server sent range %q", offset, got)
	}
	return nil
}

// source checks the arguments of a remote Put and returns what to upload.
func source(ctx context.Context, key string, r io.Reader, size int64, sha256hex string) (io.Reader, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	r = Verified(ctx, r, size, sha256hex)
	if size <= 0 { // no uploader would read it
		if _, err := io.Copy(io.Discard, r); err != nil {
			return nil, fmt.Errorf("storing %s: %w", key, err)
		}
	}
	return r, nil
}
