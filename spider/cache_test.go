package spider_test

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/spider"
)

func TestRevalidation(t *testing.T) {
	t.Parallel()
	validated := func(tag string, modified time.Time, body string) handler {
		return func(w http.ResponseWriter, r *http.Request) {
			if tag != "" {
				w.Header().Set("ETag", tag)
			}
			http.ServeContent(w, r, "page.html", modified, strings.NewReader(body))
		}
	}
	s := serve(t, routes{
		"/":      validated(`"v1"`, time.Time{}, linksTo("/dated")),
		"/dated": validated("", time.Unix(1e9, 0), linksTo("/plain")),
		"/plain": "",
	})
	dir := t.TempDir()
	cache, err := spider.OpenCache(dir)
	require.NoError(t, err)
	kinds := func(refresh func(*spider.Request) bool) (kinds []spider.Kind) {
		l := s.crawl(t, spider.Config{Cache: cache, Refresh: refresh})
		for _, target := range []string{"/", "/dated", "/plain"} {
			kinds = append(kinds, l.outcome(t, target).Kind)
		}
		return kinds
	}
	whole := []spider.Kind{spider.Complete, spider.Complete, spider.Complete}
	assert.Equal(t, whole, kinds(nil))
	assert.Equal(t, []spider.Kind{spider.NotModified, spider.NotModified, spider.Complete}, kinds(nil), "links come from the cached content")
	assert.Equal(t, []spider.Kind{spider.Complete, spider.NotModified, spider.Complete}, kinds(func(r *spider.Request) bool { return r.Hop() == 0 }))

	files, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	require.NoError(t, err)
	for _, file := range files {
		info, err := os.Stat(file)
		require.NoError(t, err)
		require.NoError(t, os.Truncate(file, info.Size()-1))
	}
	assert.Equal(t, whole, kinds(nil), "a damaged entry is fetched afresh")
}

func TestMirrorGivesEachPageItsOwnFileInsideTheFolder(t *testing.T) {
	t.Parallel()
	cache, err := spider.OpenCache(t.TempDir())
	require.NoError(t, err)
	pages := map[string]string{
		"/": "text/html", "/index.html": "text/html", "/about": "text/html", "/about?lang=de": "text/html",
		"/data": "text/plain", "/data/%E6%97%A5.txt": "text/plain", "/..%2F..%2Fout": "text/plain",
		"/%00": "text/plain", "/" + strings.Repeat("%E6%97%A5", 120): "text/plain", "/a." + strings.Repeat("x", 300): "text/plain",
	}
	for target, mime := range pages {
		require.NoError(t, cache.Put(t.Context(), "http://a.test"+target, http.Header{"Content-Type": {mime}}, []byte(target)))
	}
	dir := t.TempDir()
	require.NoError(t, cache.Mirror(t.Context(), dir))

	names := map[string]string{}
	site := os.DirFS(filepath.Join(dir, "a.test"))
	require.NoError(t, fs.WalkDir(site, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		content, err := fs.ReadFile(site, name)
		names[string(content)] = name
		return err
	}))
	assert.Len(t, names, len(pages))
	assert.Equal(t, "about/index.html", names["/about"])
	assert.Equal(t, "data/日.txt", names["/data/%E6%97%A5.txt"])
}
