// Spider measures the crawler beside Colly and Scrapy: pages per CPU-second,
// how that changes with the size of the crawl, and the memory of a long queue.
// Each crawler is a process of its own, and the site's CPU is not counted.
//
// `reelin crawl` has its queue in Postgres. Its time includes that of the
// database and of Temporal, and of starting and stopping both.
package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const connections = 16

//go:embed peer.py
var scrapySpider []byte

func main() {
	as := flag.String("as", "", "crawl the URL given as `crawler` (used by the benchmark itself)")
	runs := flag.Int("runs", 3, "runs of each crawler, of which the median counts")
	only := flag.String("only", "", "run one `part`: speed, scale or memory")
	with := flag.String("with", "", "in the part speed, run only Colly and the crawlers whose name has this `text`")
	flag.Parse()
	if *as != "" {
		if err := crawlAs(*as, flag.Arg(0)); err != nil {
			log.Fatal(err)
		}
		return
	}
	if err := run(*only, *with, *runs); err != nil {
		log.Fatal(err)
	}
}

// A crawler is a command line in which startURL stands for the site.
type crawler struct {
	name string
	args []string
	// head is added to each page that it is served.
	head string
}

const startURL = "START_URL"

// recipe follows every link. With videos it also searches each page for them,
// as `reelin crawl URL` does.
const recipe = `name: Videos %[1]t
config: {url: "http://127.0.0.1/"}
start: ${config.url}
videos: %[1]t
politeness: {delay: 0s, host_concurrency: %[2]d}
`

func run(only, with string, runs int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "reelin-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	script, links, videos := filepath.Join(dir, "peer.py"), filepath.Join(dir, "links.yaml"), filepath.Join(dir, "videos.yaml")
	for path, text := range map[string][]byte{
		script: scrapySpider, links: fmt.Appendf(nil, recipe, false, connections), videos: fmt.Appendf(nil, recipe, true, connections),
	} {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return err
		}
	}
	binary, data := cmp.Or(os.Getenv("REELIN_TEST_BINARY"), "../bin/reelin"), filepath.Join(dir, "data")
	// Making a data folder is no part of a crawl.
	if out, err := exec.Command(binary, "storage", "gc", "--data", data).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	home, _ := os.UserHomeDir()
	python := cmp.Or(os.Getenv("SCRAPY_PYTHON"), filepath.Join(home, ".cache/reelin/bench/bin/python"))
	var (
		colly   = crawler{name: "Colly", args: []string{self, "-as", "colly", startURL}}
		scrapy  = crawler{name: "Scrapy", args: []string{python, script, startURL}}
		library = crawler{name: "spider package", args: []string{self, "-as", "library", startURL}}
		command = crawler{name: "reelin spider", args: []string{
			binary, "spider", startURL, "--allow-private", "--json", "--delay", "0", "--concurrency", strconv.Itoa(connections),
		}}
	)
	// It waits for the Postgres that it starts, whose CPU time then counts as its own.
	product := func(name, file string) crawler {
		return crawler{name: name, args: []string{binary, "crawl", file, "--allow-private", "--data", data, "--config", `{"url": "` + startURL + `"}`}}
	}
	// The finder builds a tree only of a page whose tags or scripts hint at a video.
	hinted := product("  with videos, in full", videos)
	hinted.head = `<script>var page = {"player": false, "kind": "cards"};</script>`
	all := []crawler{scrapy, library, command, product("reelin crawl", links), product("  with videos", videos), hinted}
	all = append([]crawler{colly}, slices.DeleteFunc(all, func(c crawler) bool { return !strings.Contains(c.name, with) })...)
	for _, part := range []struct {
		name string
		run  func() error
	}{
		{"speed", func() error { return speed(all, runs) }},
		{"scale", func() error { return scale(command) }},
		{"memory", func() error {
			return memory(crawler{name: library.name, args: []string{self, "-as", "queue", startURL}})
		}},
	} {
		if only == "" || only == part.name {
			if err := part.run(); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	return nil
}

// speed compares each crawler with the first. They take turns, so that a
// change in the machine's load touches all alike.
func speed(crawlers []crawler, runs int) error {
	const pages = 3000
	cpu := make([][]time.Duration, len(crawlers))
	for range runs {
		for i, c := range crawlers {
			used, err := c.measure(meshSite(pages, c.head))
			if err != nil {
				return err
			}
			cpu[i] = append(cpu[i], used.cpu)
		}
	}
	fmt.Printf("%d pages of %d KB with %d links, %d connections, median of %d\n", pages, pageBytes/1000, linksPerPage, connections, runs)
	var peer float64
	for i, c := range crawlers {
		slices.Sort(cpu[i])
		rate := pages / cpu[i][runs/2].Seconds()
		peer = cmp.Or(peer, rate)
		fmt.Printf("  %-24s %5.0f pages per CPU-second  %5.2f× %s\n", c.name, rate, rate/peer, crawlers[0].name)
	}
	return nil
}

func scale(c crawler) error {
	var first time.Duration
	for _, pages := range []int{10_000, 100_000} {
		used, err := c.measure(meshSite(pages, c.head))
		if err != nil {
			return err
		}
		each := used.cpu / time.Duration(pages)
		first = cmp.Or(first, each)
		fmt.Printf("%s, %6d pages: %v of CPU a page (%.2f×), peak %d MB\n", c.name, pages, each.Round(time.Microsecond), float64(each)/float64(first), used.peakMB)
	}
	return nil
}

func memory(c crawler) error {
	used, err := c.measure(listingSite())
	if err != nil {
		return err
	}
	fmt.Printf("%s, %d URLs queued in memory: peak %d MB resident\n", c.name, queuedURLs, used.peakMB)
	return nil
}

type usage struct {
	cpu    time.Duration
	peakMB int64
}

// measure crawls s, and fails unless every page was fetched.
func (c crawler) measure(s *site) (usage, error) {
	defer s.Close()
	cmd := exec.Command(c.args[0])
	for _, arg := range c.args[1:] {
		cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, startURL, s.URL+"/page/0"))
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", c.name, err, &stderr)
	}
	if missed := s.missed(); missed > 0 {
		return usage{}, fmt.Errorf("%s missed %d pages", c.name, missed)
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	return usage{cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peak / 1e6}, nil
}
