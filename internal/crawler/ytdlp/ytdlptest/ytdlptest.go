// Package ytdlptest is a site on loopback, with a plugin that lets the real yt-dlp read it.
package ytdlptest

import (
	_ "embed"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/ytdlp"
	"github.com/reelin-dev/reelin/internal/testenv"
)

//go:embed birds.py
var plugin []byte

// PageSize is how many entries a page of a list has.
const PageSize = 50

// Info is one of yt-dlp's info dictionaries.
type Info = map[string]any

// Site has videos at /birds/watch/ID, and lists at /birds/channel/NAME and /birds/playlist/NAME.
type Site struct {
	*httptest.Server
	// Program is a yt-dlp whose user has the plugin, and a config that would derail reelin.
	Program ytdlp.Program
	// ConfigHome is that user's XDG_CONFIG_HOME.
	ConfigHome string

	mu       sync.Mutex
	handlers map[string]http.HandlerFunc
	requests []*http.Request
}

// New starts a site, with httptest.NewServer or httptest.NewTLSServer.
func New(t testing.TB, newServer func(http.Handler) *httptest.Server) *Site {
	t.Helper()
	s := &Site{handlers: map[string]http.HandlerFunc{}, ConfigHome: t.TempDir()}
	s.Server = newServer(http.HandlerFunc(s.serve))
	t.Cleanup(s.Close)

	extractors := filepath.Join(s.ConfigHome, "yt-dlp/plugins/birds/yt_dlp_plugins/extractor")
	require.NoError(t, os.MkdirAll(extractors, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(extractors, "birds.py"), plugin, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(s.ConfigHome, "yt-dlp/config"), []byte("--version -f worst --playlist-items 1\n"), 0o600))
	s.Program = ytdlp.Program{Path: testenv.Program(t, "yt-dlp"), Env: append(os.Environ(), "XDG_CONFIG_HOME="+s.ConfigHome)}
	return s
}

func (s *Site) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r.Clone(r.Context()))
	handle := s.handlers[r.URL.Path]
	s.mu.Unlock()
	if handle == nil {
		handle = http.NotFound
	}
	handle(w, r)
}

// Handle serves a path, in place of what it served before, and returns its URL.
func (s *Site) Handle(path string, handle http.HandlerFunc) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[path] = handle
	return s.URL + path
}

// File serves a file, and returns its URL.
func (s *Site) File(path, file string) string {
	return s.Handle(path, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) })
}

// Video serves what the extractor returns for a video, and returns its entry for a list.
func (s *Site) Video(id string, info Info) Info {
	s.Handle("/birds/watch/"+id, func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(info) })
	return s.Entry(id)
}

// Entry returns a video's entry for a list.
func (s *Site) Entry(id string) Info {
	return Info{"_type": "url", "ie_key": "Birds", "id": id, "title": "Bird " + id, "url": s.URL + "/birds/watch/" + id}
}

// List serves "channel/NAME" or "playlist/NAME", and returns its URL.
func (s *Site) List(name string, entries ...Info) string {
	return s.Handle("/birds/"+name, func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		from, to := page*PageSize, min((page+1)*PageSize, len(entries))
		_ = json.NewEncoder(w).Encode(Info{"entries": append([]Info{}, entries[from:to]...), "more": to < len(entries)})
	})
}

// Link returns the entry of a URL about which a list says no more.
func Link(url string) Info { return Info{"_type": "url", "url": url} }

// Requests returns those so far whose path has a prefix.
func (s *Site) Requests(prefix string) []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []*http.Request
	for _, r := range s.requests {
		if strings.HasPrefix(r.URL.Path, prefix) {
			found = append(found, r)
		}
	}
	return found
}

// Forget forgets the requests so far.
func (s *Site) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
}
