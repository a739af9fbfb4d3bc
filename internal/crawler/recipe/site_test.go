package recipe_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/recipe"
	"github.com/reelin-dev/reelin/internal/httpx"
)

const origin = "https://example.org"

// pages maps a request, as [label] writes it, to the body of its answer, or to a handler.
type pages map[string]any

// label returns the path and query of a request, or its whole URL if it goes
// elsewhere than to origin, and then its body.
func label(r *http.Request) string {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
	}
	return strings.TrimSpace(strings.TrimPrefix(r.URL.String(), origin) + " " + string(body))
}

// A visit is a crawl of some pages, which are served from memory.
type visit struct {
	pages pages
	err   error
	idle  []string

	mu      sync.Mutex
	fetched []string // less robots.txt
	// yields has "title|media_url" for an item and JSON for a row, without origin.
	yields, warnings []string
	finds            []recipe.FoundVideo
	documents        []recipe.Document
}

func (v *visit) RoundTrip(r *http.Request) (*http.Response, error) {
	name, w := label(r), httptest.NewRecorder()
	if r.URL.Path != "/robots.txt" {
		v.note(&v.fetched, name)
	}
	switch page := v.pages[name].(type) {
	case string:
		if strings.HasPrefix(page, "<") && !strings.HasPrefix(page, "<?xml") {
			w.Header().Set("Content-Type", "text/html")
		}
		fmt.Fprint(w, page)
	case func(http.ResponseWriter, *http.Request):
		page(w, r)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	resp := w.Result()
	resp.Request = r
	return resp, nil
}

func (v *visit) note(list *[]string, entry string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	*list = append(*list, strings.ReplaceAll(entry, origin, ""))
	slices.Sort(*list)
}

// crawl runs a recipe to its end.
func (p pages) crawl(t *testing.T, text string) *visit {
	t.Helper()
	r, err := recipe.Parse([]byte(text), nil)
	require.NoError(t, err)
	r.Politeness.Delay, r.Requests.Retries = new(time.Duration), new(0)
	client, err := httpx.New(httpx.Options{})
	require.NoError(t, err)
	defer client.Close()

	v, known := &visit{pages: p}, map[string]bool{}
	crawl, err := r.Crawl(t.Context(), recipe.Env{
		HTTP: client.Via(func(http.RoundTripper) http.RoundTripper { return v }),
		Warn: func(err error) { v.note(&v.warnings, err.Error()) },
		Item: func(_ context.Context, find recipe.FoundVideo) error {
			if id := find.Item.SourceID; !known[id] {
				known[id], v.finds = true, append(v.finds, find)
				v.note(&v.yields, find.Item.Title+"|"+find.Item.MediaURL)
			}
			return find.Problem
		},
		Row: func(_ context.Context, row recipe.Row) error {
			v.note(&v.yields, recipe.Text(row.Values))
			return nil
		},
		Document: func(_ context.Context, d recipe.Document) error {
			v.documents = append(v.documents, d)
			v.note(&v.yields, fmt.Sprint(d.Values["url"], " of ", d.Values["page_title"], " by ", d.Values["author"]))
			return nil
		},
	})
	require.NoError(t, err)
	defer crawl.Close()
	v.err = crawl.Run(t.Context())
	v.idle = crawl.Report()
	return v
}

func links(refs ...string) string {
	return `<a href="` + strings.Join(refs, `"></a><a href="`) + `"></a>`
}

func redirect(to string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, to, http.StatusFound) }
}

func typed(contentType, body string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	}
}
