package spider_test

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/spider"
)

func field(name string, steps ...spider.Step) spider.Field {
	return spider.Field{Name: name, Steps: steps}
}

// rows applies a rule to the site's root and returns the rows as JSON.
func (s *site) rows(t *testing.T, rule spider.Rule) (string, *record) {
	t.Helper()
	rule.Pattern = "/$"
	all := []map[string]any{}
	l := s.crawl(t, spider.Config{
		Rules: []spider.Rule{rule}, Discovery: spider.Discovery{Off: true}, Retries: -1,
		Save: func(_ context.Context, row spider.Row) error { all = append(all, row.Values); return nil },
	})
	text, err := json.Marshal(all)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), s.URL, ""), l
}

func TestFieldsRepeatNestChainAndFilter(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/": `<base href=/clips/>
		<li><h2> Tide
			pools! </h2><a href=tide>watch</a><i>sea</i><i>rocks</i><p><b>Ann</b> (1999)</p>
			<script>player({"sources":[{"h":720,"note":"<em>best</em> one"},{"h":360}]});</script></li>
		<li><h2>Bare!</h2></li>
		<li>An advert</li>`})
	got, _ := s.rows(t, spider.Rule{
		Each:    []spider.Step{spider.CSS("li")},
		Filters: []spider.Filter{spider.Remove("!")},
		Fields: []spider.Field{
			{Name: "title", Steps: []spider.Step{spider.CSS("h2")}, Required: true, Filters: []spider.Filter{spider.Replace(regexp.MustCompile(`(\w+)!`), "${1}?!")}},
			{Name: "url", Steps: []spider.Step{spider.CSS("a"), spider.Attr("href")}, Absolute: true},
			{Name: "tags", Steps: []spider.Step{spider.XPath(".//i")}, Repeat: true},
			{Name: "by", Steps: []spider.Step{spider.CSS("p")}, Fields: []spider.Field{
				field("name", spider.CSS("b")),
				{Name: "year", Steps: []spider.Step{spider.Regexp(`\(\d+\)`)}, Filters: []spider.Filter{spider.Trim("()")}},
			}},
			{Name: "sources", Steps: []spider.Step{spider.CSS("script"), spider.Between("player(", ");"), spider.JSON("$.sources")}, Repeat: true, Fields: []spider.Field{
				field("height", spider.JSON("h")),
				{Name: "note", Steps: []spider.Step{spider.JSON("note")}, Filters: []spider.Filter{spider.StripTags()}},
			}},
		},
	})
	assert.JSONEq(t, `[
		{"title": "Tide pools?", "url": "/clips/tide", "tags": ["sea", "rocks"], "by": {"name": "Ann", "year": "1999"},
		 "sources": [{"height": "720", "note": "best one"}, {"height": "360", "note": null}]},
		{"title": "Bare?", "url": null, "tags": [], "by": null, "sources": []}]`, got)
}

func TestFieldsFromAFurtherRequest(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{
		"/":           `<p id=7></p><p id=8></p><p id=9></p>`,
		"/robots.txt": "User-agent: *\nDisallow: /api/9",
		"/api/7":      redirect(http.StatusFound, "/v2/7.json"),
		"/v2/7.json":  `{"file": "7.mp4", "seconds": 12.50}`,
	})
	api := spider.Fetch(func(id string) spider.Request { return spider.Request{URL: "api/" + id} })
	file := field("file", spider.Attr("id"), api, spider.JSON("file"))
	file.Absolute = true
	got, l := s.rows(t, spider.Rule{
		Each:   []spider.Step{spider.CSS("p")},
		Fields: []spider.Field{file, field("seconds", spider.Attr("id"), api, spider.JSON("seconds"))},
	})
	assert.JSONEq(t, `[{"file": "/v2/7.mp4", "seconds": "12.50"}, {"file": null, "seconds": null}, {"file": null, "seconds": null}]`, got)
	assert.Equal(t, []int{1, 1, 0}, []int{s.count("/api/7"), s.count("/api/8"), s.count("/api/9")})
	require.Len(t, l.of(spider.PageError), 1)
	assert.ErrorContains(t, l.of(spider.PageError)[0].Err, "/api/8: status 404")
}

func TestABrokenPageIsReportedAndTheCrawlGoesOn(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/": strings.Repeat("<div>", 5000) + "\x00\xff" + linksTo("/next"), "/next": "<h1>fine"})
	var titles []any
	l := s.crawl(t, spider.Config{
		Rules: []spider.Rule{{Fields: []spider.Field{field("title", spider.CSS("h1"))}}},
		Save: func(_ context.Context, row spider.Row) error {
			titles = append(titles, row.Values["title"])
			return nil
		},
	})
	assert.Equal(t, []any{nil, "fine"}, titles)
	assert.Len(t, l.of(spider.PageError), 1)
}

func TestHooksAndEventsComeInOrder(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/": func(w http.ResponseWriter, r *http.Request) {
		typed("text/html", "<h1>"+r.Header.Get("X-Own")+"</h1>"+linksTo("/repeat"))(w, r)
	}})
	var calls []string
	called := func(name string) error { calls = append(calls, name); return nil }
	title := field("title", spider.CSS("h1"))
	title.After = func(_ context.Context, _ *spider.Page, v any) (any, error) {
		return v.(string) + "+field", called("field")
	}
	c, _ := s.crawler(t, spider.Config{
		Seeds: []string{}, IgnoreRobots: true,
		Rules: []spider.Rule{{
			Fields: []spider.Field{title},
			Before: func(context.Context, *spider.Page) error { return called("before rule") },
			After: func(_ context.Context, _ *spider.Page, rows []spider.Row) ([]spider.Row, error) {
				return append(rows, spider.Row{}), called("after rule")
			},
		}},
		Save: func(_ context.Context, row spider.Row) error { return called("save " + row.Values["title"].(string)) },
		Hooks: spider.Hooks{
			Prepare: func(context.Context) error { return called("prepare") },
			Start: func(context.Context) ([]spider.Request, error) {
				return []spider.Request{{URL: s.URL}}, called("start")
			},
			IsRepeat: func(*spider.Request) bool { return called("is repeat") == nil },
			BeforeFetch: func(_ context.Context, r *spider.Request) error {
				r.Header.Set("X-Own", "own")
				return called("before fetch")
			},
			AfterFetch: func(context.Context, *spider.Page) error { return called("after fetch") },
			BeforeSave: func(_ context.Context, row *spider.Row) error {
				if row.Values == nil {
					return spider.ErrSkip
				}
				return called("before save")
			},
			AfterSave:  func(context.Context, spider.Row) error { return called("after save") },
			BeforeQuit: func(context.Context, error) { _ = called("before quit") },
		},
	})
	c.On(func(e spider.Event) { _ = called(strings.ToUpper(e.Kind.String())) })
	require.NoError(t, c.Run(t.Context()))
	assert.Equal(t, []string{
		"CRAWL_START", "prepare", "start", "QUEUED", "before fetch", "FETCH_START", "HEADERS", "after fetch",
		"before rule", "field", "after rule", "before save", "save own+field", "after save",
		"DISCOVERED", "COMPLETE", "is repeat", "DUPLICATE", "before quit", "CRAWL_END",
	}, calls)
}

func TestAHookSkipsARequestOrAPage(t *testing.T) {
	t.Parallel()
	s := serve(t, routes{"/": linksTo("/before", "/after"), "*": linksTo("/never")})
	skip := func(url, target string) error {
		if url == s.URL+target {
			return spider.ErrSkip
		}
		return nil
	}
	l := s.crawl(t, spider.Config{Hooks: spider.Hooks{
		BeforeFetch: func(_ context.Context, r *spider.Request) error { return skip(r.URL, "/before") },
		AfterFetch:  func(_ context.Context, p *spider.Page) error { return skip(p.URL, "/after") },
	}})
	assert.Equal(t, []string{"/", "/after"}, s.asked())
	assert.Len(t, l.of(spider.Skipped), 2)
}
