// Package demo serves a small video site on loopback, with the habits of real
// ones: paged listings, hotlink protection, reposts and a dead link. It makes
// its own clips with ffmpeg.
package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/reelin-dev/reelin/examples"
	"github.com/reelin-dev/reelin/internal/media"
)

// Settings with which a crawl of the site meets everything that the site has
// to show, over two rounds, and leaves some videos for a second crawl.
const (
	Target = 8
	Budget = 8
)

// FileName is the name of [Script] under examples/.
const FileName = "demo_site.py"

// Script returns the crawler for the site.
func Script() []byte { return []byte(examples.DemoSite()) }

// Site is the running site.
type Site struct {
	// URL has no trailing slash.
	URL    string
	server *http.Server
}

// Start serves the site. It keeps its clips and its port in dir, so that a
// later start serves the same bytes and, if it can, from the same address.
func Start(ctx context.Context, tools *media.Tools, dir string) (*Site, error) {
	clips, err := filepath.Abs(filepath.Join(dir, "clips"))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(clips, 0o700); err != nil {
		return nil, fmt.Errorf("make the sample site's folder: %w", err)
	}
	videos := catalog()
	if err := (studio{tools: tools, dir: clips}).produce(ctx, videos); err != nil {
		return nil, err
	}
	listener, err := listen(filepath.Join(dir, "port"))
	if err != nil {
		return nil, fmt.Errorf("start the sample site: %w", err)
	}
	site := &Site{
		URL:    "http://" + listener.Addr().String(),
		server: &http.Server{Handler: newHandler(videos, clips), ReadHeaderTimeout: time.Minute},
	}
	go site.server.Serve(listener) //nolint:errcheck // it returns when the site is closed
	return site, nil
}

// listen prefers the last port, which an interrupted crawl still points at.
func listen(portFile string) (net.Listener, error) {
	on := func(port int) (*net.TCPListener, error) {
		return net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	}
	saved, _ := os.ReadFile(portFile)
	port, _ := strconv.Atoi(string(saved)) // 0, any port, at the first start
	listener, err := on(port)
	if err != nil {
		if listener, err = on(0); err != nil {
			return nil, err
		}
	}
	port = listener.Addr().(*net.TCPAddr).Port
	if err := os.WriteFile(portFile, []byte(strconv.Itoa(port)), 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}

// Config returns the settings that point [Script] at the site.
func (s *Site) Config() json.RawMessage { return fmt.Appendf(nil, `{"url":%q}`, s.URL+"/") }

// Close stops the site at once.
func (s *Site) Close() { s.server.Close() }
