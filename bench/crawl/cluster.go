package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/bench/internal/served"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/stack/postgres"
)

const (
	// The slow downloads are copies of one clip, from so many hosts, each of
	// which takes so long to answer.
	slowHosts   = 48
	slowItems   = 192
	slowSeconds = 4

	largeItems = 10_000
	smallItems = 3
	smallRuns  = 5
)

// workers times one run of slow downloads on one worker and on three.
func (b *bench) workers() error {
	var times []time.Duration
	for _, workers := range []int{1, 3} {
		took, err := b.onCluster(workers)
		if err != nil {
			return err
		}
		report(fmt.Sprintf("%d slow downloads, workers: %d", slowItems, workers), "%.1f s", took.Seconds())
		times = append(times, took)
	}
	report("three workers against one", "%.2f× as fast (target 2.5×)", times[0].Seconds()/times[1].Seconds())
	return nil
}

// onCluster starts a server and further workers, which share a store, a
// database and `temporal server start-dev`, and times the run on them.
func (b *bench) onCluster(workers int) (time.Duration, error) {
	dir := filepath.Join(b.dir, fmt.Sprint("cluster-", workers))
	database, err := postgres.Start(context.Background(), postgres.Config{Dir: filepath.Join(dir, "postgres"), Disposable: true})
	if err != nil {
		return 0, err
	}
	defer database.Close()
	temporal, address, err := startTemporal()
	if err != nil {
		return 0, err
	}
	defer served.Stop(temporal)

	shared := []string{"--database-url", database.URL(), "--temporal-address", address, "--store-dir", filepath.Join(dir, "store")}
	s, err := b.serve(filepath.Join(dir, "0"), shared...)
	if err != nil {
		return 0, err
	}
	defer s.Stop()
	for i := 1; i < workers; i++ {
		worker := exec.Command(served.Binary(), slices.Concat([]string{"worker", "--log-level", "warn", "--data", filepath.Join(dir, strconv.Itoa(i))}, shared)...)
		worker.Stderr = os.Stderr
		if err := worker.Start(); err != nil {
			return 0, err
		}
		defer served.Stop(worker)
	}
	time.Sleep(5 * time.Second) // for the workers to start

	// The clip is in the library before the run, so that every item is a download and no more.
	if _, err := s.crawlOnce("first", `emit("first", "/0.mp4")`); err != nil {
		return 0, err
	}
	r, err := s.crawlOnce("slow", slowScript(slowItems))
	if err == nil && r.Duplicates != slowItems {
		err = fmt.Errorf("%d of %d items were downloaded", r.Duplicates, slowItems)
	}
	return lengthOf(r), err
}

func slowScript(items int) string {
	return fmt.Sprintf(`for n in range(%d):
    if str(n) not in seen:
        emit(str(n), f"/0.mp4?item={n}&delay=%d", HOSTS[n %% len(HOSTS)])`, items, slowSeconds)
}

func startTemporal() (server *exec.Cmd, address string, err error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	address = free.Addr().String()
	_, port, _ := strings.Cut(address, ":")
	free.Close()
	server = exec.Command("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port, "--log-level", "never",
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false", "--dynamic-config-value", "matching.enableFairness=true")
	if err := server.Start(); err != nil {
		return nil, "", err
	}
	for range 300 {
		if exec.Command("temporal", "operator", "namespace", "describe", "--address", address, "--namespace", "default").Run() == nil {
			return server, address, nil
		}
		time.Sleep(200 * time.Millisecond)
	}
	served.Stop(server)
	return nil, "", fmt.Errorf("no Temporal came up at %s", address)
}

// fairness times small runs of new videos, alone and beside a large run. One
// large run waits for its hosts, and the other keeps the cores busy.
func (b *bench) fairness() error {
	s, err := b.serve(filepath.Join(b.dir, "fairness"))
	if err != nil {
		return err
	}
	defer s.Stop()
	if _, err := s.crawlOnce("first", `emit("first", "/0.mp4")`); err != nil {
		return err
	}
	alone, err := s.timeSmallRuns(0)
	if err != nil {
		return err
	}
	report(fmt.Sprintf("a run of %d new videos, alone", smallItems), "%.2f s", alone.Seconds())

	for i, large := range []struct{ name, script string }{
		{"slow", slowScript(largeItems)},
		{"instant", fmt.Sprintf(`for n in range(%d):
    if str(n) not in seen:
        emit(str(n), f"/0.mp4?item={n}")`, largeItems)},
	} {
		runID, err := s.startRun(large.name, large.script)
		if err != nil {
			return err
		}
		time.Sleep(2 * slowSeconds * time.Second) // for its queue to fill
		beside, err := s.timeSmallRuns(1 + i)
		if err != nil {
			return err
		}
		if _, err := served.Command(s.Data, "run", "cancel", runID); err != nil {
			return err
		}
		report(fmt.Sprintf("  beside %d %s downloads", largeItems, large.name), "%.2f s, %.2f× (target 2×)", beside.Seconds(), beside.Seconds()/alone.Seconds())
	}
	return nil
}

// timeSmallRuns returns the median. Each batch of runs has clips of its own.
func (s *server) timeSmallRuns(batch int) (time.Duration, error) {
	var times []time.Duration
	for i := range smallRuns {
		first := 1 + (batch*smallRuns+i)*smallItems
		r, err := s.crawlOnce("small", fmt.Sprintf(`for n in range(%d, %d):
    emit(str(n), f"/{n}.mp4")`, first, first+smallItems))
		if err != nil {
			return 0, err
		}
		if r.Imported != smallItems {
			return 0, fmt.Errorf("a small run imported %d of %d videos", r.Imported, smallItems)
		}
		times = append(times, lengthOf(r))
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

// heartbeats counts what a run sends to Temporal while its script does nothing.
func (b *bench) heartbeats() error {
	const watched = 30 * time.Second
	s, err := b.serve(filepath.Join(b.dir, "heartbeats"))
	if err != nil {
		return err
	}
	defer s.Stop()
	if _, err := s.startRun("idle", "time.sleep(120)"); err != nil {
		return err
	}
	time.Sleep(5 * time.Second)
	before, err := s.heartbeatsSent()
	if err != nil {
		return err
	}
	time.Sleep(watched)
	after, err := s.heartbeatsSent()
	if err == nil {
		report("heartbeats of a run whose script is idle", "%.2f a second", (after-before)/watched.Seconds())
	}
	return err
}

func (s *server) heartbeatsSent() (sent float64, err error) {
	metrics, err := s.call(http.MethodGet, "/metrics", "")
	for line := range strings.Lines(string(metrics)) {
		if strings.HasPrefix(line, "temporal_request_total") && strings.Contains(line, "RecordActivityTaskHeartbeat") {
			count, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			sent += count
		}
	}
	return sent, err
}

func (s *server) crawlOnce(name, body string) (model.Run, error) {
	script, err := s.script(name, body)
	if err != nil {
		return model.Run{}, err
	}
	r, _, err := s.crawl(script)
	return r, err
}

// startRun does not wait for the run.
func (s *server) startRun(name, body string) (runID string, err error) {
	script, err := s.script(name, body)
	if err != nil {
		return "", err
	}
	if _, err := served.Command(s.Data, "crawler", "add", script, "--id", name); err != nil {
		return "", err
	}
	out, err := s.call(http.MethodPost, "/api/v1/crawlers/"+name+"/runs", `{"all": true, "allow_private": true}`)
	if err != nil {
		return "", err
	}
	var r model.Run
	err = json.Unmarshal(out, &r)
	return r.RunID, err
}

func lengthOf(r model.Run) time.Duration {
	if r.FinishedAt == nil {
		return 0
	}
	return r.FinishedAt.Sub(r.StartedAt)
}
