package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// site serves clips named 0.mp4, 1.mp4 and so on, and hears scripts' clocks.
type site struct {
	// hosts all serve the same, each at a loopback address of its own.
	hosts []*httptest.Server

	mu        sync.Mutex
	firstLine time.Time
	// delays are from an item's being printed to the request for it.
	delays []time.Duration
}

func newSite(dir string, clips int) (*site, error) {
	if err := makeClips(dir, clips); err != nil {
		return nil, err
	}
	s, files := &site{}, http.FileServer(http.Dir(dir))
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		if at, ok := parseTime(r.FormValue("started")); ok {
			s.firstLine = at
		} else if at, ok := parseTime(r.FormValue("printed")); ok {
			s.delays = append(s.delays, time.Since(at))
		}
		s.mu.Unlock()
		if seconds, err := strconv.Atoi(r.FormValue("delay")); err == nil {
			time.Sleep(time.Duration(seconds) * time.Second)
		}
		files.ServeHTTP(w, r)
	})
	for i := range 1 + slowHosts {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.%d:0", 1+i))
		if err != nil {
			return nil, err
		}
		host := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
		host.Start()
		s.hosts = append(s.hosts, host)
	}
	return s, nil
}

func (s *site) Close() {
	for _, host := range s.hosts {
		host.Close()
	}
}

func parseTime(text string) (time.Time, bool) {
	seconds, err := strconv.ParseFloat(text, 64)
	return time.UnixMicro(int64(seconds * 1e6)), err == nil
}

// take returns what the site has heard since it was last called.
func (s *site) take() (firstLine time.Time, delays []time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delays, s.delays = s.delays, nil
	return s.firstLine, delays
}

// makeClips cuts seeded noise into clips of one second at 64×36.
func makeClips(dir string, clips int) error {
	const width, height, rate = 16, 9, 5
	cmd := exec.Command("ffmpeg", "-v", "error",
		"-f", "rawvideo", "-pix_fmt", "gray", "-s", fmt.Sprint(width, "x", height), "-r", fmt.Sprint(rate), "-i", "pipe:0",
		"-vf", "scale=64:36", "-c:v", "libx264", "-preset", "ultrafast", "-pix_fmt", "yuv420p", "-g", fmt.Sprint(rate),
		"-f", "segment", "-segment_time", "1", "-reset_timestamps", "1", "%d.mp4")
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	cmd.Stdin = io.LimitReader(rand.NewChaCha8([32]byte{}), int64(clips*rate*width*height))
	return cmd.Run()
}

const prelude = `import time; started = time.time()
import json, sys, urllib.request
CRAWLER_NAME = %q
SITE, *HOSTS = %q.split()
urllib.request.urlopen(f"{SITE}/0.mp4?started={started}").read()
job = json.load(open(sys.argv[2]))
seen = set(open(job["seen_source_ids_file"]).read().splitlines())
def emit(source_id, path, host=SITE):
    print(json.dumps({"source_id": source_id, "title": "Clip " + source_id, "media_url": host + path}))
`

// script writes a crawler of the site, and returns its path.
func (b *bench) script(name, body string) (string, error) {
	var urls []string
	for _, host := range b.site.hosts {
		urls = append(urls, host.URL)
	}
	path := filepath.Join(b.dir, name+".py")
	return path, os.WriteFile(path, []byte(fmt.Sprintf(prelude, name, strings.Join(urls, " "))+body+"\n"), 0o600)
}
