package backend

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// stallLimit is how long a server may neither send nor take a byte. It leaves
// time to assemble a large upload.
const stallLimit = 3 * time.Minute

// askFirstBytes is the size from which an upload first asks whether the server
// will take it. A refusal that comes halfway is often lost with the connection.
const askFirstBytes = 512 << 10

// newTransport has no limit on a whole transfer, only on silence. Stores are
// the administrator's own, so the rule on private addresses does not apply.
func newTransport(stall time.Duration) http.RoundTripper {
	dialer := net.Dialer{Timeout: 30 * time.Second}
	return askFirst{&http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watchedConn{conn, stall}, nil
		},
		DisableCompression:    true,
		MaxIdleConnsPerHost:   16,
		IdleConnTimeout:       time.Minute,
		ExpectContinueTimeout: time.Second,
	}}
}

type askFirst struct{ next http.RoundTripper }

func (a askFirst) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.ContentLength >= askFirstBytes {
		req = req.Clone(req.Context())
		req.Header.Set("Expect", "100-continue")
	}
	return a.next.RoundTrip(req)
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

// uploadBody checks the arguments of a remote Put and returns what to send.
func uploadBody(ctx context.Context, u Upload, r io.Reader) (io.Reader, error) {
	if err := checkKey(u.Key); err != nil {
		return nil, err
	}
	r = source{Verified(ctx, r, u.Size, u.SHA256)}
	if u.Size <= 0 { // no uploader would read it
		if _, err := io.Copy(io.Discard, r); err != nil {
			return nil, fmt.Errorf("storing %s: %w", u.Key, err)
		}
	}
	return r, nil
}
