// Package chromium renders pages for package spider in the system's Chromium
// or Chrome.
//
// The browser has no network of its own. Each request that a page makes is
// handed to the crawl, so the crawl's address rule, proxy, cookies, robots.txt
// and transport cover it. What cannot be handed over, such as a WebSocket, fails.
package chromium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/reelin-dev/reelin/spider"
)

const (
	maxTabs      = 4
	startTimeout = time.Minute
)

// Options say how a page is rendered. After it loads, the steps run in the
// order of the fields, and each ends when the page's requests have come to rest.
type Options struct {
	// WaitFor is a CSS selector that must come to match.
	WaitFor string
	// WaitUntil is a JavaScript expression that must come true.
	WaitUntil string
	// Scroll scrolls down until the page stops growing, for at most 100 screens.
	Scroll bool
	// Click holds CSS selectors. Every element that matches one is clicked.
	Click []string
	// Script is the body of an async JavaScript function to run in the page.
	Script string
	// Wait is a last, fixed wait.
	Wait time.Duration
	// Screenshot takes a picture of the whole page, down to 16,384 pixels.
	Screenshot bool

	// LoadMedia lets video and audio elements load. Otherwise their requests
	// are only reported, in [spider.Page.Media].
	LoadMedia bool
	// Timeout bounds the steps together, Wait apart. When it passes, the page
	// is taken as it stands and an error is reported. Default 30 seconds.
	Timeout time.Duration
}

// A Browser is one Chromium process, which starts with the first page and
// again if it dies. It renders four pages at a time, each in a fresh profile.
type Browser struct {
	path string
	tabs chan struct{}

	mu      sync.Mutex
	process context.Context // nil until started
	stop    func()
	closed  bool
}

// New returns a browser that runs the program at path. If path is empty, it
// looks for Chromium and Chrome in the usual places. Close it when done.
func New(path string) (*Browser, error) {
	names := []string{path}
	if path == "" {
		names = []string{
			"chromium", "chromium-browser", "google-chrome", "google-chrome-stable",
			"/Applications/Chromium.app/Contents/MacOS/Chromium",
			"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		}
	}
	for _, name := range names {
		if found, err := exec.LookPath(name); err == nil {
			return &Browser{path: found, tabs: make(chan struct{}, maxTabs)}, nil
		}
	}
	return nil, fmt.Errorf("rendering needs Chromium, and %q was not found: install Chromium or Chrome, or give its path", names[0])
}

// Path returns the program that b runs.
func (b *Browser) Path() string { return b.path }

// Renderer returns a renderer that uses b.
func (b *Browser) Renderer(opts Options) spider.Renderer {
	opts.Timeout = cmp.Or(opts.Timeout, 30*time.Second) + opts.Wait
	return &renderer{b, opts}
}

// Close ends the process and removes its files.
func (b *Browser) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed = true; b.process != nil {
		b.stop()
		b.process = nil
	}
}

// running returns the context of a live process.
func (b *Browser) running() (context.Context, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, errors.New("the browser is closed")
	}
	if b.process != nil {
		if b.process.Err() == nil {
			return b.process, nil
		}
		b.stop()
		b.process = nil
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), b.flags()...)
	quiet := func(string, ...any) {}
	process, cancel := chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	stop := func() {
		// Asked to quit, Chromium waits for its children, which would
		// otherwise go on writing to the profile while it is being removed.
		ctx, done := context.WithTimeout(process, 5*time.Second)
		defer done()
		_ = chromedp.Cancel(ctx) // If it will not quit, it is killed.
		cancel()
		release()
	}
	defer time.AfterFunc(startTimeout, cancel).Stop()
	if err := chromedp.Do(process); err != nil {
		stop()
		return nil, fmt.Errorf("start %s: %w", b.path, err)
	}
	b.process, b.stop = process, stop
	return process, nil
}

func (b *Browser) flags() []chromedp.ExecAllocatorOption {
	return append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(b.path),
		chromedp.WindowSize(1280, 800),
		chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Its sandbox refuses root.
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-popup-blocking", false),
		chromedp.Flag("autoplay-policy", "no-user-gesture-required"),
		// These three take the network away. The rule covers IP addresses too.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		// Frames stay in their page's process, where their requests are seen.
		chromedp.Flag("disable-site-isolation-trials", true),
		chromedp.Flag("disable-features", "Translate,IsolateSandboxedIframes,LocalNetworkAccessChecks"),
	)
}
