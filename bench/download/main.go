// Download compares reelin's downloader with yt-dlp on a slow CDN, and with
// curl on a fast one. Both are on loopback, and each tool is its own process.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/media"
)

const videoSeconds = 200

func main() {
	link := flag.String("fetch", "", "download this link to ./video, and do nothing else")
	rounds := flag.Int("rounds", 3, "how often each tool runs; the median is shown")
	flag.Parse()
	tools, err := media.New(media.Config{})
	switch {
	case err != nil:
	case *link != "":
		err = fetch(context.Background(), tools, *link)
	default:
		err = compare(context.Background(), tools, *rounds)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// fetch is reelin's entry. It prints the SHA-256, as curl's pipeline does.
func fetch(ctx context.Context, tools *media.Tools, link string) error {
	client, err := httpx.New(httpx.Options{AllowPrivate: true})
	if err != nil {
		return err
	}
	d, err := download.New(download.Config{Dir: "partial", Media: tools})
	if err != nil {
		return err
	}
	file, err := d.Fetch(ctx, client, download.Request{Key: "video", URL: link})
	if err != nil {
		return err
	}
	fmt.Println(file.SHA256)
	return os.Rename(file.Path, "video")
}

// tool is a command that downloads the link appended to it into ./video or ./video.mp4.
type tool struct {
	name string
	argv []string
}

// result is one download.
type result struct {
	wire, wall, cpu time.Duration
	peakBytes       int64
	sha256          string // if the tool printed one
}

type bench struct {
	tools  *media.Tools
	dir    string
	cdn    *cdn
	url    string
	rounds int
}

func compare(ctx context.Context, tools *media.Tools, rounds int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ytdlp, err := findYtdlp()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "reelin-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := makeVideo(ctx, tools, dir); err != nil {
		return err
	}
	b := bench{tools: tools, dir: dir, cdn: newCDN(dir), rounds: rounds}
	server := httptest.NewServer(b.cdn)
	defer server.Close()
	b.url = server.URL

	reelin := tool{"reelin", []string{self, "-fetch"}}
	plain := tool{"yt-dlp", []string{ytdlp, "--ignore-config", "--no-cache-dir", "--no-update", "--proxy", "", "--quiet", "-o", "video.mp4"}}
	parallel := tool{"yt-dlp -N 8", slices.Concat(plain.argv, []string{"-N", "8"})}
	curl := tool{"curl|tee|sha256sum", []string{"sh", "-c", `curl -sS --noproxy '*' "$0" | tee video | sha256sum`}}

	fmt.Printf("Medians of %d. \"wire\" is first request to last byte, \"wall\" the whole process.\n", rounds)
	if err := b.race(ctx, "62 MB file, 80 ms and 4 MB/s a connection", "/slow/v.mp4", reelin, plain, parallel); err != nil {
		return err
	}
	if err := b.race(ctx, "the same as HLS in 100 segments", "/slow/v.m3u8", reelin, plain, parallel); err != nil {
		return err
	}
	return b.race(ctx, "2 GB, unthrottled", "/huge.mp4", reelin, curl)
}

func findYtdlp() (string, error) {
	home, _ := os.UserHomeDir()
	prefix := filepath.Join(home, ".cache", "reelin", "bench")
	for _, name := range []string{filepath.Join(prefix, "bin", "yt-dlp"), "yt-dlp"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("yt-dlp is missing; install it with: micromamba create -p %s -c conda-forge yt-dlp", prefix)
}

// makeVideo loops two seconds of a test card into v.mp4 and v.m3u8.
func makeVideo(ctx context.Context, tools *media.Tools, dir string) error {
	for _, args := range []string{
		"-f lavfi -i testsrc2=s=640x360:d=2,noise=alls=60:allf=t -c:v libx264 -preset ultrafast -g 50 " +
			"-b:v 2480k -minrate 2480k -maxrate 2480k -bufsize 250k DIR/loop.mp4",
		"-stream_loop 99 -i DIR/loop.mp4 -c copy -movflags +faststart DIR/v.mp4",
		"-i DIR/v.mp4 -c copy -hls_time 2 -hls_playlist_type vod DIR/v.m3u8",
	} {
		job := media.Job{Args: strings.Fields(args)}
		for i, arg := range job.Args {
			job.Args[i] = strings.Replace(arg, "DIR", dir, 1)
		}
		if err := tools.FFmpeg(ctx, job); err != nil {
			return err
		}
	}
	return nil
}

// race runs the tools in turn, and prints each beside the first.
func (b bench) race(ctx context.Context, title, path string, tools ...tool) error {
	results := make([][]result, len(tools))
	for range b.rounds {
		for i, t := range tools {
			r, err := b.run(ctx, t, path)
			if err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
			if i > 0 && r.sha256 != "" && r.sha256 != results[0][0].sha256 {
				return fmt.Errorf("%s and %s got different files", tools[0].name, t.name)
			}
			results[i] = append(results[i], r)
		}
	}
	fmt.Printf("\n%s\n%-20s %8s %8s %8s %8s %8s %9s\n", title, "", "wire", "ratio", "wall", "ratio", "CPU", "peak RSS")
	ours := median(results[0])
	for i, t := range tools {
		r := median(results[i])
		fmt.Printf("%-20s %7.2fs %7.2fx %7.2fs %7.2fx %7.2fs %6d MB\n", t.name, r.wire.Seconds(), r.wire.Seconds()/ours.wire.Seconds(),
			r.wall.Seconds(), r.wall.Seconds()/ours.wall.Seconds(), r.cpu.Seconds(), r.peakBytes/1e6)
	}
	return nil
}

func median(results []result) result {
	of := func(field func(result) time.Duration) time.Duration {
		return field(slices.SortedFunc(slices.Values(results), func(a, b result) int { return cmp.Compare(field(a), field(b)) })[len(results)/2])
	}
	return result{
		wire:      of(func(r result) time.Duration { return r.wire }),
		wall:      of(func(r result) time.Duration { return r.wall }),
		cpu:       of(func(r result) time.Duration { return r.cpu }),
		peakBytes: slices.MaxFunc(results, func(a, b result) int { return cmp.Compare(a.peakBytes, b.peakBytes) }).peakBytes,
	}
}

func (b bench) run(ctx context.Context, t tool, path string) (result, error) {
	dir, err := os.MkdirTemp(b.dir, "run-")
	if err != nil {
		return result{}, err
	}
	defer os.RemoveAll(dir)
	cmd := exec.CommandContext(ctx, t.argv[0], slices.Concat(t.argv[1:], []string{b.url + path})...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	start := time.Now()
	out, err := cmd.Output()
	if err != nil {
		return result{}, err
	}
	r := result{wall: time.Since(start), wire: b.cdn.lap(), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	r.sha256, _, _ = strings.Cut(strings.TrimSpace(string(out)), " ")
	if r.peakBytes = cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; runtime.GOOS == "linux" {
		r.peakBytes *= 1024
	}
	if strings.HasPrefix(path, "/slow/") {
		err = b.checkVideo(ctx, dir)
	}
	return r, err
}

func (b bench) checkVideo(ctx context.Context, dir string) error {
	files, _ := filepath.Glob(filepath.Join(dir, "video*"))
	if len(files) != 1 {
		return fmt.Errorf("it left %d videos", len(files))
	}
	info, err := b.tools.Probe(ctx, files[0])
	if err == nil && math.Abs(info.Duration-videoSeconds) > 0.5 {
		err = fmt.Errorf("its video lasts %.1f s, not %d", info.Duration, videoSeconds)
	}
	return err
}
