// Crawl measures the built binary from outside: how soon it starts, what an
// item costs in a small run and in a large one, how it copes with a long seen
// list, and how runs share workers. It reads /proc, so it runs on Linux.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/bench/internal/served"
)

const (
	starts = 5
	// newOneIn is the share of new videos in the small run and the large one.
	// The rest are exact copies, or ffmpeg would be all that is measured.
	newOneIn = 100
)

func main() {
	small := flag.Int("small", 200, "items in the small run; the large one has ten times as many, and the full size is 1000")
	allNew := flag.Int("new", 100, "items in the run whose every item is a new video")
	seen := flag.Int("seen", 1_000_000, "ids in the seen list")
	only := flag.String("only", "start,new,scale,seen,workers,fairness,heartbeats", "the parts to run")
	flag.Parse()
	if err := run(*only, *small, *allNew, *seen); err != nil {
		log.Fatal(err)
	}
}

// bench is what the parts share.
type bench struct {
	dir  string
	site *site
}

func run(only string, small, allNew, seen int) error {
	dir, err := os.MkdirTemp("", "reelin-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	site, err := newSite(dir, max(allNew, 10*small/newOneIn+1, 3*smallRuns*smallItems+1))
	if err != nil {
		return err
	}
	defer site.Close()
	b := &bench{dir: dir, site: site}
	parts := map[string]func() error{
		"start": b.start,
		"new":   func() error { return b.allNew(allNew) },
		"scale": func() error { return b.scale(small) },
		"seen":  func() error { return b.seen(seen) },

		"workers":    b.workers,
		"fairness":   b.fairness,
		"heartbeats": b.heartbeats,
	}
	for name := range strings.SplitSeq(only, ",") {
		if parts[name] == nil {
			return fmt.Errorf("there is no part %q", name)
		}
		if err := parts[name](); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// start leaves out the first crawl, which makes the database.
func (b *bench) start() error {
	data := filepath.Join(b.dir, "start")
	script, err := b.script("bench", `for n in range(4):
    emit(f"{job['run_id']}-{n}", f"/0.mp4?printed={time.time()}")
    time.sleep(0.5)`)
	if err != nil {
		return err
	}
	var toScript, toDownload []time.Duration
	for i := range 1 + starts {
		began := time.Now()
		if _, err := served.Command(data, "crawl", script, "--allow-private"); err != nil {
			return err
		}
		if firstLine, delays := b.site.take(); i > 0 {
			toScript, toDownload = append(toScript, firstLine.Sub(began)), append(toDownload, delays...)
		}
	}
	report("warm start to the script's first line", "%s (target 3 s)", spread(toScript))
	report("an item printed to its download", "%s (target 0.5 s)", spread(toDownload))

	s, err := b.serve(data)
	if err != nil {
		return err
	}
	defer s.Stop()
	time.Sleep(20 * time.Second)
	report("resident, idle server", "%d MB (target 250 MB)", s.ResidentMB())
	return nil
}

func (b *bench) allNew(items int) error {
	c, err := b.crawl(items, 1)
	if err == nil {
		c.report(fmt.Sprintf("%d items, all new", items))
	}
	return err
}

func (b *bench) scale(items int) error {
	var costs []cost
	for _, n := range []int{items, 10 * items} {
		c, err := b.crawl(n, newOneIn)
		if err != nil {
			return err
		}
		c.report(fmt.Sprintf("%d items, 1 in %d new", n, newOneIn))
		costs = append(costs, c)
	}
	report("large run against small", "time an item %.2f× (target 1.3×), peak memory %.2f×",
		costs[1].time.Seconds()/costs[0].time.Seconds(), float64(costs[1].peakMB)/float64(costs[0].peakMB))
	return nil
}

// cost is that of one run. Its durations are for an item.
type cost struct {
	time time.Duration
	served.Usage
	peakMB, history int
}

func (c cost) report(name string) {
	fmt.Println(name)
	report("  time an item", "%.0f ms", ms(c.time))
	report("  CPU an item, without ffmpeg", "%.0f ms: reelin with Temporal %.0f, PostgreSQL %.0f (target 80 ms)",
		ms(c.Reelin+c.Postgres), ms(c.Reelin), ms(c.Postgres))
	report("  CPU an item, ffmpeg and Python", "%.0f ms", ms(c.Programs))
	report("  peak resident", "%d MB", c.peakMB)
	report("  longest history", "%d events (target 10,000)", c.history)
}

// crawl runs items through an empty library, and checks what became of them.
func (b *bench) crawl(items, newOneIn int) (c cost, err error) {
	script, err := b.script("bench", fmt.Sprintf(`for n in range(%d):
    if str(n) not in seen:
        emit(str(n), f"/{0 if n %% %d else n // %[2]d}.mp4?item={n}")`, items, newOneIn))
	if err != nil {
		return c, err
	}
	s, err := b.serve(filepath.Join(b.dir, fmt.Sprint("crawl-", items, "-", newOneIn)))
	if err != nil {
		return c, err
	}
	defer s.Stop()
	before := s.Usage()
	r, peakMB, err := s.crawl(script)
	if err != nil {
		return c, err
	}
	if want := (items + newOneIn - 1) / newOneIn; r.Imported != want || r.Duplicates != items-want {
		return c, fmt.Errorf("%d imported and %d duplicates, not %d and %d", r.Imported, r.Duplicates, want, items-want)
	}
	c.Usage = s.Usage().Since(before, items)
	c.time, c.peakMB = r.FinishedAt.Sub(r.StartedAt)/time.Duration(items), peakMB
	c.history, err = s.longestHistory(r.RunID)
	return c, err
}

func (b *bench) seen(ids int) error {
	var list bytes.Buffer
	for n := range ids {
		fmt.Fprintf(&list, "video-%016x\n", uint64(n)*0x9e3779b97f4a7c15)
	}
	file := filepath.Join(b.dir, "seen.txt")
	if err := os.WriteFile(file, list.Bytes(), 0o600); err != nil {
		return err
	}
	script, err := b.script("bench", fmt.Sprintf("assert len(seen) == %d", ids))
	if err != nil {
		return err
	}
	data := filepath.Join(b.dir, "seen")
	if _, err := served.Command(data, "crawler", "add", script, "--id", "seen"); err != nil {
		return err
	}
	began := time.Now()
	if _, err := served.Command(data, "crawler", "seen", "import", "seen", file); err != nil {
		return err
	}
	fmt.Printf("a seen list of %d ids, %d MB\n", ids, list.Len()>>20)
	report("  importing it", "%.1f s", time.Since(began).Seconds())

	s, err := b.serve(data)
	if err != nil {
		return err
	}
	defer s.Stop()
	idleMB := s.ResidentMB()
	r, peakMB, err := s.crawl("seen")
	if err != nil {
		return err
	}
	firstLine, _ := b.site.take()
	report("  a run's start to the script's first line", "%.1f s", firstLine.Sub(r.StartedAt).Seconds())
	report("  resident, before and at the peak", "%d and %d MB", idleMB, peakMB)
	return nil
}

func report(name, format string, args ...any) {
	fmt.Printf("%-44s %s\n", name, fmt.Sprintf(format, args...))
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func spread(times []time.Duration) string {
	slices.Sort(times)
	return fmt.Sprintf("median %.2f s, worst of %d %.2f s", times[len(times)/2].Seconds(), len(times), slices.Max(times).Seconds())
}
