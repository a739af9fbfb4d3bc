// Scan measures how a domain scan grows from 10,000 hosts to 100,000. Each size
// runs in a process of its own, from the list's bytes to the results, on a real
// Postgres. A stub resolver sends every name to a server in the parent process.
// Temporal is left out: it costs one activity for every 500 hosts.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/domainscan"
	"github.com/reelin-dev/reelin/internal/domainscan/scantest"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/stack/postgres"
	"github.com/reelin-dev/reelin/internal/storage"
)

const (
	parallel = 4
	target   = 1.3
	// goneEvery says how many hosts there are for each that does not resolve.
	goneEvery = 5
)

func main() {
	ctx, job := context.Background(), compare
	if len(os.Args) > 1 {
		job = scanHosts
	}
	if err := job(ctx); err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "reelin-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	database, err := postgres.Start(ctx, postgres.Config{Dir: filepath.Join(dir, "postgres")})
	if err != nil {
		return err
	}
	defer database.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" || r.URL.Path == "/robots.txt" {
			fmt.Fprintln(w, "#", r.Host)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	self, err := os.Executable()
	if err != nil {
		return err
	}

	var perHost, memory []float64
	for _, hosts := range []int{10_000, 100_000} {
		cmd := exec.CommandContext(ctx, self, strconv.Itoa(hosts), server.URL[strings.LastIndex(server.URL, ":"):])
		cmd.Env, cmd.Stderr = append(os.Environ(), "DATABASE_URL="+database.URL()), os.Stderr
		began := time.Now()
		if err := cmd.Run(); err != nil {
			return err
		}
		cpu, peak := cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		if runtime.GOOS != "darwin" {
			peak *= 1024
		}
		perHost, memory = append(perHost, cpu.Seconds()*1000/float64(hosts)), append(memory, peak/1e6)
		fmt.Printf("%7d hosts  %.2f CPU-ms a host  %.0f MB at the peak  %v\n", hosts, perHost[len(perHost)-1], peak/1e6, time.Since(began).Round(time.Second))
	}
	fmt.Printf("ten times the hosts: %.2f times the CPU a host, %.2f times the memory (target: at most %.1f each)\n",
		perHost[1]/perHost[0], memory[1]/memory[0], target)
	if max(perHost[1]/perHost[0], memory[1]/memory[0]) > target {
		return errors.New("the target is missed")
	}
	return nil
}

// scanHosts takes the number of hosts and the server's ":port" as arguments.
func scanHosts(ctx context.Context) error {
	hosts, err := strconv.Atoi(os.Args[1])
	if err != nil {
		return err
	}
	var list bytes.Buffer
	for i := range hosts {
		name := "site"
		if i%goneEvery == 0 {
			name = "gone"
		}
		fmt.Fprintf(&list, "%s%d.test%s\n", name, i, os.Args[2])
	}
	pool, err := db.Open(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()
	ledger := domainscan.NewLedger(pool, storage.New(storage.Config{Pool: pool}), nil, httpx.Options{Resolver: scantest.Resolver(), StallTimeout: 5 * time.Minute})
	job, err := ledger.Start(ctx, domainscan.Request{List: list.Bytes(), AllowPrivate: true})
	if err != nil {
		return err
	}
	batches, err := ledger.Next(ctx, job.ID, hosts)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, number := range batches {
		group.Go(func() error { return ledger.RunBatch(ctx, job.ID, number) })
	}
	if err := errors.Join(group.Wait(), ledger.WriteResults(ctx, job.ID, io.Discard)); err != nil {
		return err
	}
	if job, err = ledger.Get(ctx, job.ID); err == nil && job.Up != hosts-hosts/goneEvery {
		err = fmt.Errorf("%d of %d hosts were found to be up", job.Up, hosts)
	}
	return err
}
