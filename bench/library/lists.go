package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

// pageSize is that of the library's page. The API is asked for as many.
const pageSize = 60

// query has the parameters of the library's page.
type query map[string]string

func (q query) with(name, value string) query {
	changed := query{}
	maps.Copy(changed, q)
	changed[name] = value
	return changed
}

func (q query) encode() string {
	values := url.Values{}
	for name, value := range q {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values.Encode()
}

func (q query) page() string { return "/?" + q.encode() }

func (q query) api(limit int) string {
	q = q.with("limit", fmt.Sprint(limit))
	q["min_height"] = strings.TrimSuffix(q["picture"], "p")
	q["min_duration_seconds"] = map[string]string{"medium": "240", "long": "1200"}[q["length"]]
	q["max_duration_seconds"] = map[string]string{"short": "240", "medium": "1200"}[q["length"]]
	q["picture"], q["length"] = "", ""
	return "/api/v1/videos?" + q.encode()
}

type list struct {
	name string
	query
}

func lists(c *corpus) []list {
	return []list{
		{"newest", query{}},
		{"oldest", query{"sort": "oldest"}},
		{"by title", query{"sort": "title"}},
		{"longest", query{"sort": "longest"}},
		{"largest", query{"sort": "largest"}},
		{"commonest word", query{"q": c.latin[0]}},
		{"commonest word, by title", query{"q": c.latin[0], "sort": "title"}},
		{"50th word", query{"q": c.latin[49]}},
		{"50th word, longest", query{"q": c.latin[49], "sort": "longest"}},
		{"rare word", query{"q": c.latin[5000]}},
		{"no such word", query{"q": "zzz"}},
		{"one letter", query{"q": "b"}},
		{"three words", query{"q": strings.Join(c.latin[:3], " ")}},
		{"word of old videos only", query{"q": oldWord}},
		{"common words, never together", query{"q": oldWord + " " + newWord, "sort": "largest"}},
		{"Chinese, commonest word", query{"q": c.chinese[0]}},
		{"Chinese, rare word", query{"q": c.chinese[2000]}},
		{"Chinese, one character", query{"q": string([]rune(c.chinese[1])[0]), "sort": "title"}},
		{"Chinese, two words", query{"q": c.chinese[0] + c.chinese[1]}},
		{"Japanese, commonest word", query{"q": c.japanese[0], "sort": "longest"}},
		{"Japanese, rare word", query{"q": c.japanese[2000]}},
		{"Japanese, a phrase", query{"q": c.japanese[0] + "の" + c.japanese[1]}},
		{"Japanese, one kana", query{"q": "の", "sort": "oldest"}},
		{"oldest crawler", query{"crawler_id": crawlerID(0)}},
		{"crawler, by title", query{"crawler_id": crawlerID(7), "sort": "title"}},
		{"commonest tag", query{"tag": c.latin[0]}},
		{"rare tag, largest", query{"tag": c.latin[1500], "sort": "largest"}},
		{"commonest author", query{"author": c.author(0)}},
		{"pinned, by title", query{"pinned": "true", "sort": "title"}},
		{"2160p", query{"picture": "2160p"}},
		{"2160p, over 20 min, by title", query{"picture": "2160p", "length": "long", "sort": "title"}},
		{"under 4 min, largest", query{"length": "short", "sort": "largest"}},
		{"word, 1080p, 4 to 20 min", query{"q": c.latin[9], "picture": "1080p", "length": "medium"}},
	}
}

func timeLists(ctx context.Context, reelin server, words *corpus, samples int) error {
	fmt.Printf("Pages of %d videos, %d requests each. Times are p95 in ms, and last/first is of medians.\n", pageSize, samples)
	fmt.Printf("%-30s %7s %8s %10s %9s %11s %10s %11s\n", "", "videos", "API p50", "API first", "API last", "HTML first", "HTML last", "last/first")
	var worst, worstRatio float64
	for _, l := range lists(words) {
		count, cursor, err := findLastPage(ctx, reelin, l.query)
		if err != nil {
			return err
		}
		last := l.with("cursor", cursor)
		t, err := sample(ctx, reelin, samples, func() []string { return []string{l.api(pageSize), last.api(pageSize), l.page(), last.page()} })
		if err != nil {
			return err
		}
		ratio := max(t[1].percentile(50)/t[0].percentile(50), t[3].percentile(50)/t[2].percentile(50))
		fmt.Printf("%-30s %7d %8.1f %10.1f %9.1f %11.1f %10.1f %11.2f\n", l.name, count, t[0].percentile(50),
			t[0].percentile(95), t[1].percentile(95), t[2].percentile(95), t[3].percentile(95), ratio)
		worst, worstRatio = max(worst, t[0].percentile(95), t[1].percentile(95), t[2].percentile(95), t[3].percentile(95)), max(worstRatio, ratio)
	}
	fmt.Printf("worst p95 %.1f ms, worst last/first %.2f\n\n", worst, worstRatio)

	r := rand.New(rand.NewPCG(2, 2))
	t, err := sample(ctx, reelin, 10*samples, func() []string {
		return []string{randomSearch(r, words).api(pageSize), randomSearch(r, words).page(), "/crawlers", "/review"}
	})
	if err != nil {
		return err
	}
	for i, name := range []string{"random searches, API", "random searches, HTML", "the crawlers' page", "the review page"} {
		fmt.Printf("%-30s p50 %5.1f  p95 %5.1f  slowest %5.1f ms of %d\n", name, t[i].percentile(50), t[i].percentile(95), t[i].percentile(100), len(t[i]))
	}
	return nil
}

// sample times each of some paths n times. They take turns, so that other work
// on the machine slows them alike.
func sample(ctx context.Context, s server, n int, paths func() []string) ([]timings, error) {
	var all []timings
	if s.cpu != nil {
		s.cpu.lap()
	}
	for range n {
		for i, path := range paths() {
			took, err := s.get(ctx, path, "", io.Discard)
			if err != nil {
				return nil, err
			}
			if s.cpu != nil {
				took = s.cpu.lap()
			}
			if i == len(all) {
				all = append(all, nil)
			}
			all[i] = append(all[i], took)
		}
	}
	return all, nil
}

// randomSearch has one to three words, the last perhaps half typed, in any order and with any filters.
func randomSearch(r *rand.Rand, c *corpus) query {
	oneOf := func(values ...string) string { return values[r.IntN(len(values))] }
	language := [][]string{c.latin, c.latin, c.chinese, c.japanese}[r.IntN(4)]
	var text []rune
	for range 1 + zipf(r, 3) {
		text = append(text, []rune(" "+language[zipf(r, len(language))])...)
	}
	return query{
		"q": string(text[:max(2, len(text)-r.IntN(4))]), "sort": oneOf("", "oldest", "title", "longest", "largest"),
		"length": oneOf("", "", "", "short", "medium", "long"), "picture": oneOf("", "", "", "720p", "1080p", "2160p"),
	}
}

// findLastPage counts a list's videos, and returns the cursor that has one full
// page after it.
func findLastPage(ctx context.Context, s server, q query) (count int, cursor string, err error) {
	const stride = 1000
	cursors := []string{""}
	for {
		page, err := fetch(ctx, s, q.with("cursor", cursors[len(cursors)-1]), stride)
		if err != nil {
			return 0, "", err
		}
		if count += page.videos; page.next == "" {
			break
		}
		cursors = append(cursors, page.next)
	}
	skip := count - pageSize
	if skip <= 0 {
		return count, "", nil
	}
	page, err := fetch(ctx, s, q.with("cursor", cursors[(skip-1)/stride]), (skip-1)%stride+1)
	return count, page.next, err
}

// listPage is as much of a list as it takes to walk it. Decoding the videos
// would double the time that the walks take.
type listPage struct {
	videos int
	// next is empty on the last page.
	next string
}

func fetch(ctx context.Context, s server, q query, limit int) (listPage, error) {
	var body bytes.Buffer
	_, err := s.get(ctx, q.api(limit), "", &body)
	return listPage{bytes.Count(body.Bytes(), []byte(`"sha256":`)), gjson.GetBytes(body.Bytes(), "next_cursor").String()}, err
}
