// Archive measures the CPU time of archiving a site with `reelin spider
// --archive` and with `wget -r --warc-file`. The site is served from this
// process, so its cost is in neither figure.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/archive"
)

const (
	pages  = 3000
	rounds = 5
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	site := httptest.NewServer(newSite())
	defer site.Close()
	start := site.URL + "/0.html"
	reelin := cmp.Or(os.Getenv("REELIN_TEST_BINARY"), "../bin/reelin")
	commands := func(dir string) [][]string {
		return [][]string{
			{reelin, "spider", start, "--archive", dir, "--delay", "0", "--allow-private"},
			{"wget", "-q", "--no-proxy", "-r", "-l", "inf", "--delete-after", "-nd", "-P", dir, "--warc-cdx", "--warc-file", filepath.Join(dir, "wget"), start},
		}
	}
	var cpu [2][]time.Duration
	var size [2]int64
	for range rounds {
		for i := range cpu {
			dir, err := os.MkdirTemp("", "reelin-bench-")
			if err != nil {
				return err
			}
			took, bytes, err := measure(ctx, dir, commands(dir)[i])
			if err := cmp.Or(err, os.RemoveAll(dir)); err != nil {
				return err
			}
			cpu[i], size[i] = append(cpu[i], took), bytes
		}
	}
	for i, name := range []string{"reelin", "wget"} {
		slices.Sort(cpu[i])
		fmt.Printf("%-7s %.2f CPU-s (median of %d, %.2f to %.2f), %.1f MB of WARC\n",
			name, cpu[i][rounds/2].Seconds(), rounds, cpu[i][0].Seconds(), cpu[i][rounds-1].Seconds(), float64(size[i])/1e6)
	}
	ratio := float64(cpu[0][rounds/2]) / float64(cpu[1][rounds/2])
	fmt.Printf("reelin takes %.2f times wget's CPU for %d pages (target: at most 1)\n", ratio, pages)
	if ratio > 1 {
		return errors.New("the target is missed")
	}
	return nil
}

// measure runs a command, and checks that its archive has every page.
func measure(ctx context.Context, dir string, command []string) (cpu time.Duration, size int64, err error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	if err := cmd.Run(); err != nil {
		return 0, 0, fmt.Errorf("%s: %w", command[0], err)
	}
	files, err := archive.Files(dir)
	if err != nil {
		return 0, 0, err
	}
	for _, f := range files {
		if strings.HasSuffix(f.Name, ".warc.gz") {
			size += f.Size
		}
	}
	r, err := archive.Open(ctx, files, func(err error) { log.Print(err) })
	if err != nil {
		return 0, 0, err
	}
	if found := len(slices.DeleteFunc(r.Entries(), func(e archive.Entry) bool { return e.MIME != "text/html" })); found != pages {
		return 0, 0, fmt.Errorf("%s archived %d of %d pages", command[0], found, pages)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), size, nil
}

// newSite has pages of about 20 KB, each with 20 links and its own text, whose
// words are as unevenly frequent as a language's.
func newSite() http.Handler {
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 20_000)
	for i := range words {
		for range 2 + random.IntN(8) {
			words[i] += string(rune('a' + random.IntN(26)))
		}
	}
	frequent := rand.NewZipf(random, 1.1, 2, uint64(len(words)-1))
	bodies := map[string]string{"/robots.txt": "User-agent: *\nAllow: /\n"}
	for n := range pages {
		var b strings.Builder
		fmt.Fprintf(&b, `<!doctype html><html><head><meta charset="utf-8"><title>Page %d</title></head><body>`, n)
		for link := range 20 {
			b.WriteString(`<div class="entry"><p>`)
			for range 140 {
				b.WriteString(words[frequent.Uint64()] + " ")
			}
			fmt.Fprintf(&b, `</p><a href="/%d.html">more</a></div>`, (n*20+link+1)%pages)
		}
		bodies[fmt.Sprintf("/%d.html", n)] = b.String() + "</body></html>"
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, r.URL.Path, time.Time{}, strings.NewReader(bodies[r.URL.Path]))
	})
}
