// Package proxies spreads requests over a changing list of proxies.
package proxies

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	benchFor = time.Minute
	listLife = 5 * time.Minute
)

// ErrNone means that no proxy works. No page is to blame for that.
var ErrNone = errors.New("no proxy is usable")

// A Pool is a RoundTripper that uses its proxies in turn.
type Pool struct {
	list    func(context.Context) ([]string, error)
	connect func(proxy string) (http.RoundTripper, error)

	mu      sync.Mutex
	known   map[string]*proxy
	current []*proxy
	listed  time.Time
	turn    int
}

type proxy struct {
	http.RoundTripper
	benched time.Time // until
	failure error
}

// NewPool returns a pool of the proxies that list names.
func NewPool(list func(context.Context) ([]string, error), connect func(string) (http.RoundTripper, error)) *Pool {
	return &Pool{list: list, connect: connect, known: map[string]*proxy{}}
}

// RoundTrip goes on to the next proxy when one is dead, which is before the
// site has seen the request.
func (p *Pool) RoundTrip(req *http.Request) (*http.Response, error) {
	for {
		via, err := p.pick(req.Context())
		if err != nil {
			return nil, err
		}
		resp, err := via.RoundTrip(req)
		switch {
		case err == nil && resp.StatusCode == http.StatusProxyAuthRequired:
			_ = resp.Body.Close()
			err = errors.New("the proxy refused its user name and password")
		case err == nil:
			return resp, nil
		case !isDead(err):
			return nil, err
		}
		p.mu.Lock()
		via.benched, via.failure = time.Now().Add(benchFor), err
		p.mu.Unlock()
		if req.GetBody != nil {
			req = req.Clone(req.Context())
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

func isDead(err error) bool {
	// This is all that net/http says of a refused CONNECT.
	if strings.HasSuffix(err.Error(), http.StatusText(http.StatusProxyAuthRequired)) {
		return true
	}
	op, ok := errors.AsType[*net.OpError](err)
	if ok && strings.HasPrefix(op.Op, "socks") {
		op, ok = errors.AsType[*net.OpError](op.Err)
	}
	return ok && (op.Op == "proxyconnect" || op.Op == "dial")
}

func (p *Pool) pick(ctx context.Context) (*proxy, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.listed) < listLife {
		if via := p.next(); via != nil {
			return via, nil
		}
	}
	// If the list cannot be had, the last one serves for another while.
	err := p.reload(ctx)
	if via := p.next(); via != nil {
		return via, nil
	}
	if err == nil {
		err = p.current[0].failure
	}
	return nil, fmt.Errorf("%w: %w", ErrNone, err)
}

func (p *Pool) next() *proxy {
	for range p.current {
		p.turn++
		if via := p.current[p.turn%len(p.current)]; time.Now().After(via.benched) {
			return via
		}
	}
	return nil
}

func (p *Pool) reload(ctx context.Context) error {
	p.listed = time.Now()
	urls, err := p.list(ctx)
	if err != nil {
		return err
	}
	if len(urls) == 0 {
		return errors.New("the list is empty")
	}
	var current []*proxy
	for i, url := range urls {
		if url == "" {
			return fmt.Errorf("entry %d of the list is empty", i+1)
		}
		if p.known[url] == nil {
			rt, err := p.connect(url)
			if err != nil {
				return fmt.Errorf("entry %d of the list: %w", i+1, err)
			}
			p.known[url] = &proxy{RoundTripper: rt}
		}
		current = append(current, p.known[url])
	}
	p.current = current
	return nil
}
