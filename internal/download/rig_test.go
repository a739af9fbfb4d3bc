package download

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a downloader, a client and one misbehaving server.
type rig struct {
	*Downloader
	t      *testing.T
	url    string
	client *httpx.Client

	mu       sync.Mutex
	requests []*http.Request
}

// handler also learns which request for its path this is, counted from 1.
type handler func(w http.ResponseWriter, r *http.Request, nth int)

func newRig(t *testing.T, h handler) *rig {
	t.Helper()
	d, err := New(Config{Dir: t.TempDir(), Media: mediatest.Tools(t)})
	require.NoError(t, err)
	d.backoff = time.Millisecond
	g := &rig{Downloader: d, t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		g.requests = append(g.requests, r)
		g.mu.Unlock()
		h(w, r, len(g.seen(r.URL.Path)))
	}))
	t.Cleanup(server.Close)
	g.url = server.URL
	g.use(httpx.Options{AllowPrivate: true})
	return g
}

func (g *rig) use(opts httpx.Options) {
	client, err := httpx.New(opts)
	require.NoError(g.t, err)
	g.t.Cleanup(client.Close)
	g.client = client
}

// seen returns the requests for path so far.
func (g *rig) seen(path string) []*http.Request {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.requests), func(r *http.Request) bool { return r.URL.Path != path })
}

func (g *rig) fetch(path string) (File, error) { return g.fetchWith(path, Request{}) }

func (g *rig) fetchWith(path string, req Request) (File, error) {
	req.Key, req.URL = "key", g.url+path
	return g.Fetch(g.t.Context(), g.client, req)
}

// gets requires that path downloads to exactly want.
func (g *rig) gets(path string, want []byte) {
	g.t.Helper()
	file, err := g.fetch(path)
	require.NoError(g.t, err)
	requireFile(g.t, want, file)
}

// fails requires that path is refused for reason, in words that hold each of says.
func (g *rig) fails(path string, reason fault.Reason, says ...string) {
	g.t.Helper()
	_, err := g.fetch(path)
	requireFault(g.t, err, reason, says...)
}

func requireFile(t *testing.T, want []byte, file File) {
	t.Helper()
	got, err := os.ReadFile(file.Path)
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, got), "got %d bytes that differ from the source's %d", len(got), len(want))
	sum := sha256.Sum256(want)
	assert.Equal(t, File{Path: file.Path, SHA256: hex.EncodeToString(sum[:]), Size: int64(len(want))}, file)
}

func requireFault(t *testing.T, err error, reason fault.Reason, says ...string) {
	t.Helper()
	require.Error(t, err)
	require.Equal(t, reason, reasonOf(err), "%v", err)
	for _, words := range says {
		assert.ErrorContains(t, err, words)
	}
}

// noise is a file in no format, so that only HTTP can tell where it ends.
func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	data[0] = 0
	return data
}

// boxed is noise in the framing of a faststart MP4.
func boxed(seed byte, size int) []byte {
	box := func(kind string, body []byte) []byte {
		return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(8+len(body))), []byte(kind), body)
	}
	return slices.Concat(box("ftyp", []byte("isom\x00\x00\x00\x00")), box("moov", nil), box("mdat", noise(seed, size-32)))
}

// serve answers as a correct server does.
func serve(w http.ResponseWriter, r *http.Request, data []byte) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

// cut promises all of data, and drops the connection after n bytes.
func cut(w http.ResponseWriter, data []byte, n int) {
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	_, _ = w.Write(data[:n])
	drop(w)
}

func drop(w http.ResponseWriter) {
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// unsized sends body with no length, and ends it by closing the connection.
func unsized(w http.ResponseWriter, body []byte) {
	w.Header().Set("Transfer-Encoding", "identity")
	_, _ = w.Write(body)
}

// chunked sends body with no length, and ends it properly.
func chunked(w http.ResponseWriter, body []byte) {
	_ = http.NewResponseController(w).Flush()
	_, _ = w.Write(body)
}

// claim sends body as the bytes from first on of a file of the given size.
func claim(w http.ResponseWriter, first, size int, body []byte) {
	w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", first, first+len(body)-1, size))
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(http.StatusPartialContent)
	_, _ = w.Write(body)
}

// rangeStart is the first byte that r asks for.
func rangeStart(r *http.Request) (first int) {
	_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &first)
	return first
}

// rationed drops the connection once it has carried quota bytes.
type rationed struct {
	http.ResponseWriter
	quota int
}

func (w *rationed) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p[:min(len(p), w.quota)])
	if w.quota -= n; n < len(p) {
		drop(w.ResponseWriter)
	}
	return n, err
}
