// Library times `reelin serve` on a large library: lists and searches, as JSON
// and as pages, and Range requests beside a bare http.ServeFile. The server is
// $REELIN_TEST_BINARY, on a PostgreSQL with the embedded one's settings.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"time"

	"github.com/reelin-dev/reelin/internal/stack/postgres"
)

const token = "the-token-of-the-benchmark"

func main() {
	videos := flag.Int("videos", 100_000, "the size of the library")
	samples := flag.Int("samples", 20, "how often each page is fetched")
	cpu := flag.Bool("cpu", false, "time lists by the CPU that the server and PostgreSQL use, for a busy Linux machine")
	keep := flag.String("keep", "", "keep the library in this `folder`, and use it again if it is there")
	bare := flag.String("bare", "", "serve the file that follows at this `address`, and do nothing else")
	flag.Parse()
	if *bare != "" {
		log.Fatal(http.ListenAndServe(*bare, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, flag.Arg(0)) })))
	}
	if err := run(*keep, *videos, *samples, *cpu); err != nil {
		log.Fatal(err)
	}
}

func run(dir string, videos, samples int, cpu bool) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if dir == "" {
		if dir, err = os.MkdirTemp("", "reelin-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	database, err := postgres.Start(ctx, postgres.Config{Dir: filepath.Join(dir, "postgres")})
	if err != nil {
		return err
	}
	defer database.Close()
	film, err := filepath.Abs(filepath.Join(dir, "film.mp4"))
	if err != nil {
		return err
	}
	words := newCorpus()
	if err := fill(ctx, database.URL(), words, videos, film); err != nil {
		return fmt.Errorf("fill the library: %w", err)
	}

	reelin, err := start(ctx, "/readyz", func(address string) []string {
		return []string{
			cmp.Or(os.Getenv("REELIN_TEST_BINARY"), "../bin/reelin"), "serve",
			"--data", filepath.Join(dir, "data"), "--database-url", database.URL(), "--listen", address, "--token", token,
		}
	})
	if err != nil {
		return err
	}
	defer reelin.stop()
	if cpu {
		if reelin.cpu = (cpuMeter{}); reelin.cpu.lap() == 0 {
			return errors.New("-cpu needs Linux's /proc")
		}
		fmt.Println("Lists are timed by CPU, the server's background work included.")
	}
	peer, err := start(ctx, "/", func(address string) []string { return []string{os.Args[0], "-bare", address, film} })
	if err != nil {
		return err
	}
	defer peer.stop()
	return errors.Join(timeLists(ctx, reelin, words, samples), timeRanges(ctx, reelin, peer))
}

// server is a child process that answers HTTP.
type server struct {
	url  string
	stop func()
	// cpu, if set, times lists in place of the clock.
	cpu cpuMeter
}

// start runs a command on a free address, and waits until a path answers.
func start(ctx context.Context, ready string, command func(address string) []string) (server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return server{}, err
	}
	listener.Close()
	args := command(listener.Addr().String())
	cmd := exec.Command(args[0], args[1:]...)
	if err := cmd.Start(); err != nil {
		return server{}, err
	}
	s := server{url: "http://" + listener.Addr().String(), stop: func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	}}
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if _, err := s.get(ctx, ready, "", io.Discard); err == nil {
			return s, nil
		} else if ctx.Err() != nil || time.Now().After(deadline) {
			s.stop()
			return server{}, fmt.Errorf("%s did not start: %w", args[0], err)
		}
	}
}

// get copies an answer to w, and returns the time from asking to its last byte.
func (s server) get(ctx context.Context, path, byteRange string, w io.Writer) (time.Duration, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	if err != nil {
		return 0, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	want := http.StatusOK
	if byteRange != "" {
		req.Header.Set("Range", byteRange)
		want = http.StatusPartialContent
	}
	began := time.Now()
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != want {
		return 0, fmt.Errorf("GET %s: %s", path, resp.Status)
	}
	_, err = io.Copy(w, resp.Body)
	return time.Since(began), err
}

// timings are those of one kind of request.
type timings []time.Duration

// percentile is in milliseconds, by nearest rank.
func (t timings) percentile(p int) float64 {
	return slices.Sorted(slices.Values(t))[(len(t)*p+99)/100-1].Seconds() * 1000
}
