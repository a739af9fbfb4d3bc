package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const pageFolder = "/saved/"

// A site serves the saved pages, and a stand-in for each video that they name. It
// is also a proxy that goes to no other host.
type site struct {
	*httptest.Server
	dir string
}

func serve(dir string) *site {
	s := &site{dir: dir}
	s.Server = httptest.NewServer(s)
	return s
}

func (s *site) host() string { return s.Listener.Addr().String() }

func (s *site) pageURL(name string) string { return s.URL + pageFolder + url.PathEscape(name) }

const (
	hlsStandIn  = "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nsegment.ts\n#EXT-X-ENDLIST\n"
	dashStandIn = `<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" mediaPresentationDuration="PT4S"><Period>
<AdaptationSet mimeType="video/mp4"><Representation id="1" bandwidth="1"><BaseURL>picture.mp4</BaseURL></Representation></AdaptationSet></Period></MPD>`
	fileStandIn = "\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom"
)

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := func(mimeType string, body []byte) {
		w.Header().Set("Content-Type", mimeType)
		_, _ = w.Write(body)
	}
	name, isPage := strings.CutPrefix(r.URL.Path, pageFolder)
	switch ext := strings.ToLower(path.Ext(r.URL.Path)); {
	case r.Host != s.host():
		http.Error(w, "only loopback is served", http.StatusForbidden)
	case isPage && ext == ".html":
		page, err := os.ReadFile(filepath.Join(s.dir, path.Base(name)))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		answer("text/html; charset=utf-8", s.rewrite(page))
	case ext == ".m3u8":
		answer("application/vnd.apple.mpegurl", []byte(hlsStandIn))
	case ext == ".mpd":
		answer("application/dash+xml", []byte(dashStandIn))
	case slices.Contains([]string{".mp4", ".m4v", ".mov", ".webm", ".ogv", ".flv"}, ext):
		answer("video/mp4", []byte(fileStandIn))
	default:
		http.NotFound(w, r)
	}
}

// address matches the start of a URL, however its slashes are escaped.
var address = regexp.MustCompile(`(?i)(?:https?(:|%3A)|(["'=(]))(/|\\+/|\\u002F|%2F|&#x2F;){2}([a-z0-9-]+\.[a-z0-9.-]+)`)

// rewrite turns https://example.org/a into http://127.0.0.1:PORT/example.org/a.
func (s *site) rewrite(page []byte) []byte {
	return address.ReplaceAllFunc(page, func(match []byte) []byte {
		m := address.FindSubmatch(match)
		colon, opening, slash, host := m[1], m[2], m[3], m[4]
		if bytes.HasSuffix(host, []byte("schema.org")) {
			return match // a vocabulary's name, which nobody fetches
		}
		if opening != nil {
			return fmt.Appendf(nil, "%s%s%[2]s%s%[2]s%[4]s", opening, slash, s.host(), host)
		}
		return fmt.Appendf(nil, "http%s%s%[2]s%s%[2]s%[4]s", colon, slash, s.host(), host)
	})
}

// RoundTrip answers a request without any network.
func (s *site) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	resp := w.Result()
	resp.Request = r
	return resp, nil
}
