package archive_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/archive"
	"github.com/reelin-dev/reelin/internal/domainscan/scantest"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/testenv"
	"github.com/reelin-dev/reelin/spider"
	"github.com/reelin-dev/reelin/spider/chromium"
)

func pages(t *testing.T, bodies map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, ok := bodies[r.URL.Path]; {
		case r.URL.Path == "/silent":
			<-r.Context().Done()
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/target", http.StatusFound)
		case ok:
			http.ServeContent(w, r, r.URL.Path, time.Time{}, strings.NewReader(strings.ReplaceAll(body, "SITE", "http://"+r.Host)))
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// archiveCrawl returns the folder, and each logged URL's status and hop path.
func archiveCrawl(t *testing.T, cfg spider.Config) (string, map[string]string) {
	t.Helper()
	dir := t.TempDir()
	w, err := archive.Create(t.Context(), dir, archive.Options{})
	require.NoError(t, err)
	client, err := httpx.New(httpx.Options{AllowPrivate: true, Resolver: scantest.Resolver(), Wrap: w.Wrap})
	require.NoError(t, err)
	defer client.Close()
	cfg.Transport, cfg.Retries = client.Transport(), -1
	crawler, err := spider.New(cfg)
	require.NoError(t, err)
	w.Watch(crawler)
	require.NoError(t, crawler.Run(t.Context()))
	require.NoError(t, w.Close())

	outcomes, objects := map[string]string{}, lines(t, dir, "crawl.jsonl")
	for i, text := range lines(t, dir, "crawl.log") {
		columns := strings.Fields(text)
		require.Len(t, columns, 12)
		var line archive.Line
		require.NoError(t, json.Unmarshal([]byte(objects[i]), &line))
		require.Equal(t, []string{fmt.Sprint(line.Status), line.URL}, []string{columns[1], columns[3]})
		outcomes[strings.TrimPrefix(line.URL, cfg.Seeds[0])] = columns[1] + " " + columns[4]
	}
	return dir, outcomes
}

func TestEveryOutcomeIsToldApart(t *testing.T) {
	t.Parallel()
	site := pages(t, map[string]string{
		"/":            `<html><img src=a.png><a href=secret></a><a href=moved></a><a href=silent></a><a href=none></a><a href="http://elsewhere.test/"></a>`,
		"/robots.txt":  "User-agent: *\nDisallow: /secret",
		"/sitemap.xml": `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>SITE/listed</loc></url></urlset>`,
		"/a.png":       noise(100_000), "/target": story, "/listed": story,
	})
	closed := "http://" + testenv.FreeAddress(t) + "/"
	dir, outcomes := archiveCrawl(t, spider.Config{
		Seeds: []string{site, "http://gone.test/", closed}, Discovery: spider.Discovery{Sitemaps: true}, Timeout: 3 * time.Second,
	})
	for path, want := range map[string]string{
		"/": "200 -", "/robots.txt": "200 P", "/sitemap.xml": "200 I", "/listed": "200 IM", "/a.png": "200 E",
		"/moved": "302 L", "/target": "200 LR", "/none": "404 L", "/secret": "-9998 L", "/silent": "-4 L",
		"http://elsewhere.test/": "-5000 L", "http://gone.test/": "-1 -", closed: "-2 -",
	} {
		assert.Equal(t, want, outcomes[path], path)
	}
	strictRecords(t, dir)
	assert.True(t, noise(100_000) == read(t, openWhole(t, dir), site+"/a.png").body)

	_, outcomes = archiveCrawl(t, spider.Config{Seeds: []string{site}, Quota: spider.Quota{URLs: 1}})
	assert.Equal(t, "-5003 L", outcomes["/none"])
}

func TestRenderedPageComesWithItsPartsAndAScreenshot(t *testing.T) {
	t.Parallel()
	site := pages(t, map[string]string{
		"/":          `<html><script src=app.js></script><p>Plums`,
		"/app.js":    `fetch("/data" + ".json")`,
		"/data.json": `{"ripe": true}`,
	})
	browser, err := chromium.New(testenv.Program(t, "chromium"))
	require.NoError(t, err)
	defer browser.Close()
	renderer := browser.Renderer(chromium.Options{Screenshot: true, Timeout: time.Minute})
	dir, outcomes := archiveCrawl(t, spider.Config{Seeds: []string{site}, Renderer: renderer})
	assert.Equal(t, "200 E", outcomes["/data.json"])
	r := openWhole(t, dir)
	assert.JSONEq(t, `{"ripe": true}`, read(t, r, site+"/data.json").body)
	assert.True(t, strings.HasPrefix(read(t, r, "urn:view:"+site+"/").body, "\x89PNG"))
}
