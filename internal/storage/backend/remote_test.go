package backend_test

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/storage/backend/backendtest"
)

// conformRemotely runs the cases that need a network between store and server.
func conformRemotely(t *testing.T, server *backendtest.Server, configure func(name string) backend.Config) {
	b := newBlob(1, 300_000)
	filled := func(t *testing.T) backend.Config {
		cfg := configure(t.Name())
		require.NoError(t, b.put(t.Context(), open(t, cfg)))
		return cfg
	}

	t.Run("a seek fetches only what follows", func(t *testing.T) {
		var fetched atomic.Int64
		s := through(t, filled(t), nil, func(resp *http.Response) { fetched.Add(resp.ContentLength) })
		assert.Equal(t, b.data[b.size-100:], readFrom(t, s, b.key, b.size-100))
		assert.EqualValues(t, 100, fetched.Load())
	})

	t.Run("reading outlasts dropped connections", func(t *testing.T) {
		b.requireIn(t, through(t, filled(t), nil, func(resp *http.Response) {
			resp.Body = struct {
				io.Reader
				io.Closer
			}{io.MultiReader(io.LimitReader(resp.Body, 100_000), iotest.ErrReader(io.ErrClosedPipe)), resp.Body}
		}))
	})

	t.Run("another range than asked for is refused", func(t *testing.T) {
		s := through(t, filled(t), nil, func(resp *http.Response) { resp.Header.Set("Content-Range", "bytes 0-99/300000") })
		r, err := s.Open(t.Context(), b.key)
		require.NoError(t, err)
		defer r.Close()
		_, err = r.Seek(-100, io.SeekEnd)
		require.NoError(t, err)
		_, err = io.ReadAll(r)
		require.ErrorContains(t, err, "the server sent range")
	})

	t.Run("an upload damaged on the way is not kept", func(t *testing.T) {
		s := through(t, configure(t.Name()), func(req *http.Request) {
			if body, _ := io.ReadAll(req.Body); len(body) > 0 {
				body[len(body)/2] ^= 1
				req.Body = io.NopCloser(bytes.NewReader(body))
			}
		}, nil)
		err := b.put(t.Context(), s)
		require.Error(t, err)
		require.NotErrorIs(t, err, backend.ErrMismatch)
		_, permanent := fault.As(err)
		assert.False(t, permanent, err)
		assert.Empty(t, list(t, s))
	})

	t.Run("a refused upload is typed", func(t *testing.T) {
		big := newBlob(2, 6<<20)
		for status, want := range map[int]string{413: "too_large", 415: "store_error", 401: "outage", 403: "outage", 507: "outage"} {
			err := big.put(t.Context(), open(t, backendtest.Refusing(t, configure(t.Name()), 1<<20, status)))
			require.ErrorContains(t, err, `store "attic"`)
			got := "unclear"
			if f, ok := fault.As(err); ok {
				got = string(f.Reason)
			} else if fault.IsOutage(err) {
				got = "outage"
			}
			assert.Equal(t, want, got, "%d: %v", status, err)
			assert.Equal(t, status == 403, backend.IfOthersWork("attic", err) != nil, "%d: %v", status, err)
		}
	})

	t.Run("wrong credentials", func(t *testing.T) {
		cfg := filled(t)
		cfg.Password, cfg.SecretKey = "hunter2", "hunter2"
		requireAllFail(t, open(t, cfg), b, "hunter2")
	})

	t.Run("a server that is away", func(t *testing.T) {
		cfg := filled(t)
		s := open(t, cfg)
		server.Stop()
		requireAllFail(t, s, b, cmp.Or(cfg.Password, cfg.SecretKey))
		server.Start()
		b.requireIn(t, s)
	})
}

func requireAllFail(t *testing.T, s backend.Store, b blob, secret string) {
	_, statErr := s.Stat(t.Context(), b.key)
	_, openErr := s.Open(t.Context(), b.key)
	var listErr error
	for _, listErr = range s.List(t.Context()) {
	}
	for _, err := range []error{b.put(t.Context(), s), statErr, openErr, listErr, s.Delete(t.Context(), b.key)} {
		require.ErrorContains(t, err, "127.0.0.1")
		require.ErrorContains(t, err, `store "attic"`)
		require.True(t, fault.IsOutage(err), err)
		require.NotErrorIs(t, err, fs.ErrNotExist)
		require.NotContains(t, err.Error(), secret)
	}
}

func readFrom(t *testing.T, s backend.Store, key string, offset int64) []byte {
	r, err := s.Open(t.Context(), key)
	require.NoError(t, err)
	defer r.Close()
	_, err = r.Seek(offset, io.SeekStart)
	require.NoError(t, err)
	data, err := io.ReadAll(r)
	require.NoError(t, err)
	return data
}

// through returns the store behind a proxy that meddles with uploads and with
// the answers to ranged reads.
func through(t *testing.T, cfg backend.Config, upload func(*http.Request), download func(*http.Response)) backend.Store {
	target, err := url.Parse(cmp.Or(cfg.Endpoint, cfg.URL))
	require.NoError(t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host
			if upload != nil && r.Out.Method == http.MethodPut && r.Out.Body != nil {
				upload(r.Out)
			}
		},
		ModifyResponse: func(resp *http.Response) error {
			if download != nil && resp.StatusCode == http.StatusPartialContent {
				download(resp)
			}
			return nil
		},
	})
	t.Cleanup(proxy.Close)
	moved := strings.NewReplacer("http://"+target.Host, proxy.URL)
	cfg.Endpoint, cfg.URL = moved.Replace(cfg.Endpoint), moved.Replace(cfg.URL)
	return open(t, cfg)
}

func TestSecretEchoedByServerIsHidden(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<Error><Code>Refused</Code><Message>expected hunter2</Message></Error>", http.StatusForbidden)
	}))
	defer server.Close()
	s := open(t, backend.Config{Type: "s3", Endpoint: server.URL, Bucket: "videos", Region: "here", AccessKey: "me", SecretKey: "hunter2"})
	require.ErrorContains(t, newBlob(1, 1).put(t.Context(), s), "expected (hidden)")
}
