package media

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"time"
)

// Opener returns the arguments that open one file, after the given input options.
type Opener func(options ...string) []string

// Local opens a file on this host, on the terms of [Input].
func Local(path string) Opener {
	return func(options ...string) []string { return Input(path, options...) }
}

// Source opens a file that may be on another host. It is called for each range that is read.
type Source func(context.Context) (io.ReadSeekCloser, error)

// Read lets programs open a source for as long as use runs. One that is not on
// this host is passed on through a loopback port, so that they fetch only what
// they need and get no credentials. ffmpeg takes a failure to read for the end of
// the file, so that cancels use's context, and is returned.
func (s Source) Read(ctx context.Context, use func(context.Context, Opener) error) error {
	first, err := s(ctx)
	if err != nil {
		return err
	}
	_ = first.Close()
	if file, local := first.(*os.File); local {
		return use(ctx, Local(file.Name()))
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("opening a port for ffmpeg: %w", err)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	path := "/" + rand.Text()
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		if err := s.serve(w, r); err != nil && r.Context().Err() == nil {
			fail(err)
		}
	})
	server := http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it ends with Close
	defer server.Close()

	err = use(ctx, func(options ...string) []string {
		return slices.Concat(options, []string{
			"-protocol_whitelist", "http,tcp", "-format_whitelist", formats, "-http_proxy", "", "-i", "http://" + listener.Addr().String() + path,
		})
	})
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

func (s Source) serve(w http.ResponseWriter, r *http.Request) error {
	file, err := s(r.Context())
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return err
	}
	defer file.Close()
	watched := watchedReader{ReadSeeker: file}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, &watched)
	return watched.err
}

// watchedReader keeps the error that [http.ServeContent] drops.
type watchedReader struct {
	io.ReadSeeker
	err error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.ReadSeeker.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}
