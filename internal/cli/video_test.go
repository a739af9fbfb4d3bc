package cli

import (
	"encoding/json"
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
)

func TestListsAreComplete(t *testing.T) {
	t.Parallel()
	const total = 2*pageSize + 5
	u := newUser(t)
	u.remote(routes{"GET /videos": func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer sesame", r.Header.Get("Authorization"))
		from, _ := strconv.Atoi(r.FormValue("cursor"))
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		var page model.VideoList
		for i := from; i < min(from+limit, total); i++ {
			page.Videos = append(page.Videos, model.Video{ID: strconv.Itoa(i)})
		}
		if from+limit < total {
			page.NextCursor = new(strconv.Itoa(from + limit))
		}
		answer(http.StatusOK, page)(w, r)
	}})
	videos := parse[model.VideoList](t, u.run("video", "list", "--json").stdout).Videos
	require.Len(t, videos, total)
	assert.Equal(t, strconv.Itoa(total-1), videos[total-1].ID)
	assert.Len(t, parse[model.VideoList](t, u.run("video", "list", "--json", "--limit", "1001").stdout).Videos, 1001)
}

func TestEmptyListsAreArrays(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.remote(routes{"GET /": answer(http.StatusOK, struct{}{})})
	for name, args := range map[string][]string{
		"videos": {"video", "list"}, "copies": {"video", "copies"}, "runs": {"run", "list"},
		"crawlers": {"crawler", "list"}, "webhooks": {"webhook", "list"},
	} {
		assert.JSONEq(t, `{"`+name+`": []}`, u.run(append(args, "--json")...).stdout)
		got := u.run(args...)
		assert.Empty(t, got.stdout, name)
		assert.NotEmpty(t, got.stderr, name)
	}
}

func TestAChangeOfManyVideosNeedsThemNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.remote(routes{})
	for want, args := range map[string][]string{
		"needs ID, a filter":       {"delete", "--limit", "3"},
		"--tag is empty":           {"delete", "--crawler", "birds", "--tag", ""},
		"ids or filters, not both": {"restore", "a", "--tag", "owls"},
		"are for one ID":           {"edit", "--all", "--title", "Heron"},
		"something to change":      {"edit", "--author", "Noor"},
	} {
		got := u.run(append([]string{"video"}, args...)...)
		assert.Equal(t, exitUsage, got.code, want)
		assert.Contains(t, got.stderr, want)
	}
}

func TestDeleteGoesOnPastAnUnknownID(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.remote(routes{"POST /videos/delete": answer(http.StatusOK, model.BulkResult{
		Videos: []model.BulkVideo{{ID: "a"}, {ID: "c"}}, Refused: []model.BulkRefusal{{ID: "b", Detail: "there is no video b"}},
	})})
	assert.Equal(t, outcome{exitFailed, "deleted a\ndeleted c\n", "reelin: there is no video b\n"}, u.run("video", "delete", "a", "b", "c"))
}

func TestLinkListsInEveryShape(t *testing.T) {
	t.Parallel()
	const link, item = "https://example.org/a.mp4", `{"title": "b"}`
	for _, text := range []string{
		"# mine\n\n  " + link + "  \n" + item + "\n" + `{"type": "done"}`,
		`"` + link + `"` + "\n" + item,
		"[\n\"" + link + "\",\n" + item + "\n]\n",
	} {
		var got linkList
		require.NoError(t, got.parse([]byte(text)), text)
		assert.Equal(t, linkList{[]string{link}, []json.RawMessage{json.RawMessage(item)}}, got, text)
	}
	assert.ErrorContains(t, new(linkList).parse([]byte(link+"\n\nexample.org/b.mp4")), `line 3: "example.org/b.mp4" is not an http`)
	assert.ErrorContains(t, new(linkList).parse([]byte(`["`+link+`", 7]`)), "entry 2:")
}

func TestSeenImportReadsAListAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	handler, bodies := record(answer(http.StatusOK, model.Count{Count: 1}))
	u.remote(routes{"GET /crawlers/birds": answer(http.StatusOK, model.Crawler{}), "POST /crawlers/birds/seen": handler})
	u.stdin = "\uFEFFa/1\r\n\r\n青 鷺 \r\n"
	assert.Equal(t, outcome{0, "Added 1 source id; 1 listed already.\n", ""}, u.run("crawler", "seen", "import", "birds"))
	assert.JSONEq(t, `{"source_ids": ["a/1", "青 鷺"]}`, <-bodies)
}
