package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

// serial keeps tests that share a library apart.
var serial atomic.Int64

// footage is a video that no other test has. It is long enough to be
// recognised when it is encoded again.
func footage() mediatest.Spec { return mediatest.Spec{Seed: int(serial.Add(1)), Seconds: 4} }

func encode(t *testing.T, spec mediatest.Spec) []byte { return read(t, mediatest.Clip(t, spec)) }

// reencode gives the same footage in other bytes.
func reencode(t *testing.T, spec mediatest.Spec) []byte {
	spec.Width, spec.Height = 128, 72
	return encode(t, spec)
}

func newClip(t *testing.T) []byte { return encode(t, footage()) }

func hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func write(t *testing.T, path string, content []byte) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, content, 0o644))
	return path
}

// site serves what a test puts on it, and answers 404 to the rest.
type site struct {
	t   *testing.T
	URL string

	mu       sync.Mutex
	handlers map[string]http.HandlerFunc
	requests map[string]int
}

func newSite(t *testing.T) *site { return newSiteAt(t, "127.0.0.1:0") }

func newSiteAt(t *testing.T, address string) *site {
	s := &site{t: t, handlers: map[string]http.HandlerFunc{}, requests: map[string]int{}}
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Path[1:]
	s.mu.Lock()
	s.requests[name]++
	handler := s.handlers[name]
	s.mu.Unlock()
	if handler == nil {
		handler = http.NotFound
	}
	handler(w, r)
}

func (s *site) hits(name string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[name]
}

func (s *site) awaitHit(name string) {
	s.t.Helper()
	await(s.t, "a request for "+name, func() bool { return s.hits(name) > 0 })
}

// item is the line that a script prints for the page with this name.
func (s *site) item(name string) object {
	return object{"type": "item", "source_id": name, "title": "Clip " + name, "media_url": s.URL + "/" + name}
}

func (s *site) handle(name string, handler http.HandlerFunc) object {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[name] = handler
	return s.item(name)
}

func (s *site) file(name string, content []byte) object { return s.handle(name, serving(content)) }

// video adds a new video.
func (s *site) video(name string) object { return s.file(name, newClip(s.t)) }

func serving(content []byte) http.HandlerFunc {
	tag := strconv.Quote(hash(content))
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", tag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}

// held adds a page that answers only once release has been called.
func (s *site) held(name string, content []byte) (item object, release func()) {
	released := make(chan struct{})
	return s.handle(name, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
			serving(content)(w, r)
		case <-r.Context().Done():
		}
	}), sync.OnceFunc(func() { close(released) })
}

const prelude = `import json, os, signal, subprocess, sys, time, urllib.request

CRAWLER_NAME = %q
SITE = %q
ITEMS = json.loads(%s)
with open(sys.argv[2], encoding="utf-8") as file:
    job = json.load(file)
with open(job["seen_source_ids_file"], encoding="utf-8") as file:
    seen = set(file.read().splitlines())

def emit(line):
    print(json.dumps(line))

def visit(name):
    return urllib.request.urlopen(SITE + "/" + name).read()

def unseen():
    return [item for item in ITEMS if item["source_id"] not in seen][: job["candidate_budget"]]

def emit_unseen():
    for item in unseen():
        emit(item)

`

// script writes a crawler with a name of its own: the prelude, then body.
func (s *site) script(body string, items ...object) string {
	s.t.Helper()
	list, err := json.Marshal(append([]object{}, items...))
	require.NoError(s.t, err)
	name := fmt.Sprint("Crawler ", serial.Add(1))
	text := fmt.Sprintf(prelude, name, s.URL, strconv.QuoteToASCII(string(list))) + body + "\n"
	return write(s.t, filepath.Join(s.t.TempDir(), "crawler.py"), []byte(text))
}

// listing writes a well-behaved crawler of the items.
func (s *site) listing(items ...object) string { return s.script("emit_unseen()", items...) }

// with adds fields, given as names and values in turn, to an item.
func with(item object, fields ...any) object {
	for i := 0; i < len(fields); i += 2 {
		item[fields[i].(string)] = fields[i+1]
	}
	return item
}
