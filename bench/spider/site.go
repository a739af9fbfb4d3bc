package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
)

const (
	pageBytes    = 30_000
	linksPerPage = 40
	listings     = 10_000
	queuedURLs   = 1_000_000
)

// A site serves /page/0 to /page/N-1 on loopback.
type site struct {
	*httptest.Server
	fetched []atomic.Bool
}

func serve(pages int, body func(page int) []byte) *site {
	s := &site{fetched: make([]atomic.Bool, pages)}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/page/"))
		if err != nil || page < 0 || page >= pages {
			http.NotFound(w, r)
			return
		}
		s.fetched[page].Store(true)
		content := body(page)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		_, _ = w.Write(content)
	}))
	return s
}

func (s *site) missed() (n int) {
	for i := range s.fetched {
		if !s.fetched[i].Load() {
			n++
		}
	}
	return n
}

// meshSite has pages of cards, each with a link and some marked-up prose. Two
// links of a page make a tree that reaches every page; the rest go anywhere.
func meshSite(pages int, head string) *site {
	const sentence = `<p class="note">The tide goes out, and <em>small pools</em> stay behind among the rocks &amp; weed, each with its own snails.</p>`
	prose := strings.Repeat(sentence, pageBytes/linksPerPage/len(sentence))
	return serve(pages, func(page int) []byte {
		rnd := rand.New(rand.NewPCG(uint64(page), 0))
		b := fmt.Appendf(make([]byte, 0, pageBytes), "<!DOCTYPE html><html><head><title>Page %d</title>%s</head><body>", page, head)
		for i := range linksPerPage {
			to := rnd.IntN(pages)
			if i < 2 {
				to = (2*page + 1 + i) % pages
			}
			b = fmt.Appendf(b, `<div class="card"><h2><a href="/page/%d">Page %[1]d</a></h2>%s</div>`, to, prose)
		}
		return append(b, strings.Repeat("\n", max(pageBytes-len(b), 0))...)
	})
}

// listingSite has an index of listings, which link to queuedURLs further URLs
// of 100 bytes, over half of them random.
func listingSite() *site {
	return serve(1+listings, func(page int) (b []byte) {
		if page == 0 {
			for i := range listings {
				b = fmt.Appendf(b, `<a href="/page/%d"></a>`, i+1)
			}
			return b
		}
		rnd := rand.New(rand.NewPCG(uint64(page), 0))
		for range queuedURLs / listings {
			b = fmt.Appendf(b, `<a href="/catalogue/%016x/`, rnd.Uint64())
			for range 40 {
				b = append(b, "abcdefghijklmnopqrstuvwxyz----"[rnd.IntN(30)])
			}
			b = append(b, `?from=list"></a>`...)
		}
		return b
	})
}
