package archive_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/nlnwa/gowarc/v3"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/archive"
	"github.com/reelin-dev/reelin/internal/httpx"
)

// noise is incompressible, and the same for the same size.
func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8)}).Read(data)
	return "." + string(data[1:])
}

const (
	story     = "<html><title>Plums</title>Plums ripen in August."
	videoSize = 3_000_000
)

// newSite has a route for each quirk.
func newSite(t testing.TB) string {
	mux := http.NewServeMux()
	mux.HandleFunc("/page/", func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, "<html>%s", r.URL.Path) })
	mux.HandleFunc("/noise/{size}", func(w http.ResponseWriter, r *http.Request) {
		var size int
		_, _ = fmt.Sscan(r.PathValue("size"), &size)
		http.ServeContent(w, r, "a.png", time.Time{}, strings.NewReader(noise(size)))
	})
	mux.HandleFunc("/chunks/{size}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		for rest, size := story, len(r.PathValue("size")); rest != ""; rest = rest[min(size, len(rest)):] {
			fmt.Fprint(w, rest[:min(size, len(rest))])
			w.(http.Flusher).Flush()
		}
	})
	mux.HandleFunc("/gzip", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		fmt.Fprint(z, story)
		_ = z.Close()
	})
	mux.HandleFunc("/cached", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "a.html", time.Time{}, strings.NewReader(story))
	})
	mux.HandleFunc("/video.mp4", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "video/mp4")
		w.Header().Set("ETag", `"`+r.Header.Get("Version")+`"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(noise(videoSize)))
	})
	mux.HandleFunc("/broken", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000")
		fmt.Fprint(w, story)
	})
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "hunter2", Path: "/"})
		n, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n, " bytes")
	})
	mux.Handle("/moved", http.RedirectHandler("/page/new", http.StatusFound))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// crawl is a client whose exchanges go to an archive.
type crawl struct {
	*archive.Writer
	t      testing.TB
	client *httpx.Client
}

func newCrawl(t testing.TB, dir string, opts archive.Options) *crawl {
	t.Helper()
	w, err := archive.Create(t.Context(), dir, opts)
	require.NoError(t, err)
	t.Cleanup(func() { _ = w.Close() })
	client, err := httpx.New(httpx.Options{AllowPrivate: true, Wrap: w.WrapAndLog})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return &crawl{w, t, client}
}

func request(t testing.TB, url, body string, header ...string) *http.Request {
	t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	return req
}

// do reads at most limit bytes of the answer.
func (c *crawl) do(req *http.Request, limit int64) (string, error) {
	resp, err := c.client.Do(req)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, limit))
	return string(body), errors.Join(err, resp.Body.Close())
}

func (c *crawl) get(url string, header ...string) string {
	c.t.Helper()
	body, err := c.do(request(c.t, url, "", header...), 1<<30)
	require.NoError(c.t, err)
	return body
}

func open(t testing.TB, path string) (r *archive.Reader, warnings []string) {
	t.Helper()
	files, err := archive.Files(path)
	require.NoError(t, err)
	r, err = archive.Open(t.Context(), files, func(err error) { warnings = append(warnings, err.Error()) })
	require.NoError(t, err)
	return r, warnings
}

func openWhole(t testing.TB, path string) *archive.Reader {
	t.Helper()
	r, warnings := open(t, path)
	require.Empty(t, warnings)
	return r
}

// capture is an answer as the archive gives it back.
type capture struct {
	archive.Entry
	code   int
	header http.Header
	body   string
}

func read(t testing.TB, r *archive.Reader, url string) capture {
	t.Helper()
	e, err := r.Find(url, time.Time{})
	require.NoError(t, err)
	resp, err := r.Response(t.Context(), e)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return capture{e, resp.StatusCode, resp.Header, string(body)}
}

func warcs(t testing.TB, dir string) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(dir, "*.warc.gz"))
	require.NoError(t, err)
	return names
}

// gowarcReaders is held around gowarc's reader, which sets a global in package uuid.
var gowarcReaders sync.Mutex

type rawRecord struct {
	*gowarc.WarcFields
	kind, block string
}

// strictRecords reads a folder with gowarc, which verifies every field and digest.
func strictRecords(t *testing.T, dir string) (records []rawRecord) {
	t.Helper()
	gowarcReaders.Lock()
	defer gowarcReaders.Unlock()
	for _, name := range warcs(t, dir) {
		r, err := gowarc.NewWarcFileReader(name, 0, gowarc.WithStrictValidation())
		require.NoError(t, err)
		for record, err := range r.Records() {
			require.NoError(t, err)
			require.Empty(t, record.Validation)
			require.Equal(t, gowarc.V1_1, record.WarcRecord.Version())
			raw, err := record.WarcRecord.Block().RawBytes()
			require.NoError(t, err)
			block, err := io.ReadAll(raw)
			require.NoError(t, err)
			records = append(records, rawRecord{record.WarcRecord.WarcHeader(), record.WarcRecord.Type().String(), string(block)})
			require.NoError(t, record.Close())
		}
		require.NoError(t, r.Close())
	}
	return records
}

func kinds(records []rawRecord) string {
	var all []string
	for _, r := range records {
		all = append(all, r.kind)
	}
	return strings.Join(all, " ")
}
