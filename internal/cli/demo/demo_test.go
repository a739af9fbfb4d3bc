package demo_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/cli/demo"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/recipe"
	"github.com/reelin-dev/reelin/internal/crawler/script"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/testenv"
)

type collector struct {
	t     *testing.T
	items []protocol.Item
}

func (c *collector) Item(_ context.Context, item protocol.Item) error {
	c.items = append(c.items, item)
	return nil
}

func (c *collector) Invalid(_ context.Context, _ protocol.Item, problem error) error { return problem }
func (c *collector) Progress(protocol.Progress)                                      {}
func (c *collector) Log(line string)                                                 { assert.NotContains(c.t, line, "warning") }

func crawl(t *testing.T, spec script.Spec) []protocol.Item {
	t.Helper()
	spec.Dir, spec.Python = t.TempDir(), testenv.Python(t)
	sink := &collector{t: t}
	outcome, err := script.Run(t.Context(), spec, sink)
	require.NoError(t, err)
	require.Equal(t, protocol.Outcome{Ending: protocol.Finished, Emitted: len(sink.items)}, outcome)
	return sink.items
}

// runRecipe returns the items of an example recipe, with the given headers for its own.
func runRecipe(t *testing.T, name string, site *demo.Site, headers map[string]string) (items []protocol.Item) {
	t.Helper()
	text, err := os.ReadFile("../../../examples/" + name + ".yaml")
	require.NoError(t, err)
	r, err := recipe.Parse(text, fmt.Appendf(nil, `{"url": %q}`, site.URL))
	require.NoError(t, err)
	client, err := httpx.New(httpx.Options{AllowPrivate: true})
	require.NoError(t, err)
	defer client.Close()
	crawl, err := r.Crawl(t.Context(), recipe.Env{
		HTTP: client,
		Warn: func(err error) { t.Error(err) },
		Item: func(_ context.Context, find recipe.FoundVideo) error {
			assert.Equal(t, find.Item.DetailURL, find.Item.MediaHeader().Get("Referer"))
			find.Item.Headers, find.Item.ThumbnailHeaders = headers, nil
			items = append(items, find.Item)
			return find.Problem
		},
	})
	require.NoError(t, err)
	defer crawl.Close()
	require.NoError(t, crawl.Run(t.Context()))
	return items
}

func request(t *testing.T, method, url, body string, header http.Header) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	req.Header = header
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp.StatusCode, string(answer)
}

func fetch(t *testing.T, item protocol.Item) (int, string) {
	t.Helper()
	return request(t, http.MethodGet, item.MediaURL, "", item.MediaHeader())
}

// The subtests share one site, since making its clips takes seconds.
func TestSite(t *testing.T) {
	tools := mediatest.Tools(t)
	dir := filepath.Join(t.TempDir(), "100% my: demo")
	site, err := demo.Start(t.Context(), tools, dir)
	require.NoError(t, err)
	defer func() { site.Close() }()
	items := crawl(t, script.Spec{Source: demo.Script(), Config: site.Config(), Budget: 100})
	require.Len(t, items, 16)

	t.Run("the first round falls short of the target", func(t *testing.T) {
		files, dead := map[string]bool{}, 0
		for _, item := range crawl(t, script.Spec{Source: demo.Script(), Config: site.Config(), Budget: demo.Budget}) {
			if status, body := fetch(t, item); status == http.StatusOK {
				files[body] = true
			} else {
				dead++
			}
		}
		assert.Equal(t, 1, dead)
		assert.Len(t, files, demo.Budget-dead-2, "two are exact copies")
		assert.Less(t, len(files), demo.Target)
	})

	t.Run("hotlinks are refused", func(t *testing.T) {
		status, _ := request(t, http.MethodGet, items[0].MediaURL, "", http.Header{"Referer": {"http://other.test/"}})
		assert.Equal(t, http.StatusForbidden, status)
	})

	t.Run("only the re-encoded copy looks like another clip", func(t *testing.T) {
		paths, err := filepath.Glob(filepath.Join(dir, "clips", "*", "clip.mp4"))
		require.NoError(t, err)
		prints := map[string]*fingerprint.Print{}
		alike := map[string]fingerprint.Verdict{}
		for _, path := range paths {
			info, err := tools.Probe(t.Context(), path)
			require.NoError(t, err)
			assert.GreaterOrEqual(t, info.Duration, 6.0)
			sample, err := fingerprint.Extract(t.Context(), tools, path, info)
			require.NoError(t, err)
			name := filepath.Base(filepath.Dir(path))
			for other, stored := range prints {
				match, err := sample.Compare(t.Context(), stored)
				require.NoError(t, err)
				if match.Verdict != fingerprint.Different {
					alike[name+" and "+other] = match.Verdict
				}
			}
			prints[name] = sample.Print()
		}
		assert.Equal(t, map[string]fingerprint.Verdict{"city-mobile and city": fingerprint.Duplicate}, alike)
	})

	t.Run("the requests example finds the same through a proxy", func(t *testing.T) {
		var proxied atomic.Int32
		proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) { proxied.Add(1) }})
		defer proxy.Close()
		source, err := os.ReadFile("../../../examples/css_selectors.py")
		require.NoError(t, err)
		found := crawl(t, script.Spec{
			Source: source, Config: site.Config(), Budget: 100, ProxyURL: proxy.URL,
			WriteSeen: func(w io.Writer) error {
				_, err := io.WriteString(w, items[0].SourceID+"\n")
				return err
			},
		})
		for i := range found {
			found[i].Headers = nil
		}
		assert.Equal(t, items[1:], found)
		assert.Greater(t, int(proxied.Load()), len(found))
	})

	for _, name := range []string{"listing", "json_api", "rendered"} {
		t.Run("the recipe "+name+" finds the same", func(t *testing.T) {
			assert.ElementsMatch(t, items, runRecipe(t, name, site, items[0].Headers))
		})
	}

	t.Run("the API and the sitemap list every video", func(t *testing.T) {
		_, robots := request(t, http.MethodGet, site.URL+"/robots.txt", "", nil)
		_, sitemapURL, _ := strings.Cut(strings.TrimSpace(robots), "Sitemap: ")
		_, sitemap := request(t, http.MethodGet, sitemapURL, "", nil)
		var files []string
		for page := "1"; page != "null"; {
			var answer struct {
				Videos []struct{ File string }
				Next   json.RawMessage `json:"next_page"`
			}
			_, body := request(t, http.MethodPost, site.URL+"/api/videos", `{"page":`+page+`}`, nil)
			require.NoError(t, json.Unmarshal([]byte(body), &answer))
			for _, v := range answer.Videos {
				files = append(files, site.URL+v.File)
			}
			page = string(answer.Next)
		}
		require.Len(t, files, len(items))
		for i, item := range items {
			assert.Equal(t, item.MediaURL, files[i])
			assert.Contains(t, sitemap, "<loc>"+item.DetailURL+"</loc>")
		}
	})

	t.Run("a restart serves the same bytes, even of a clip made anew", func(t *testing.T) {
		_, before := fetch(t, items[0])
		site.Close()
		require.NoError(t, os.RemoveAll(filepath.Join(dir, "clips", items[0].SourceID)))
		site, err = demo.Start(t.Context(), tools, dir)
		require.NoError(t, err)
		_, after := fetch(t, crawl(t, script.Spec{Source: demo.Script(), Config: site.Config(), Budget: 1})[0])
		assert.True(t, before == after, "the clip has changed")
	})
}
