package main

import (
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

const (
	latency       = 80 * time.Millisecond
	perConnection = 4e6 // bytes a second
	hugeBytes     = 2e9
)

// cdn serves dir slowly under /slow/, and /huge.mp4 as fast as it can. It times
// a download as the network sees it, whatever a tool does before and after.
type cdn struct {
	dir   string
	block pattern

	mu          sync.Mutex
	first, last time.Time
}

func newCDN(dir string) *cdn {
	c := &cdn{dir: dir, block: make(pattern, 1<<20+1)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(c.block)
	return c
}

func (c *cdn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	if c.first.IsZero() {
		c.first = time.Now()
	}
	c.mu.Unlock()

	if r.URL.Path == "/huge.mp4" {
		http.ServeContent(w, r, "huge.mp4", time.Time{}, io.NewSectionReader(c.block, 0, hugeBytes))
	} else {
		time.Sleep(latency)
		http.StripPrefix("/slow", http.FileServer(http.Dir(c.dir))).ServeHTTP(&throttled{ResponseWriter: w, due: time.Now()}, r)
	}

	c.mu.Lock()
	c.last = time.Now()
	c.mu.Unlock()
}

// lap returns the time from the first request to the last byte, and starts anew.
func (c *cdn) lap() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	d := c.last.Sub(c.first)
	c.first = time.Time{}
	return d
}

type throttled struct {
	http.ResponseWriter
	due time.Time
}

func (w *throttled) Write(p []byte) (int, error) {
	w.due = w.due.Add(time.Duration(float64(len(p)) / perConnection * float64(time.Second)))
	time.Sleep(time.Until(w.due))
	return w.ResponseWriter.Write(p)
}

// pattern repeats itself without end.
type pattern []byte

func (b pattern) ReadAt(p []byte, off int64) (n int, _ error) {
	for n < len(p) {
		n += copy(p[n:], b[(off+int64(n))%int64(len(b)):])
	}
	return n, nil
}
