package httpx

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// DefaultConnections is the limit on open exchanges with one host.
	DefaultConnections = 8
	// MaxWait is the longest Retry-After that a request sits out, unless
	// [WithMaxWait] sets less. During a longer one, requests to that host fail
	// at once with a [PauseError].
	MaxWait = 15 * time.Minute
	// maxPause keeps one absurd Retry-After from closing a host for good.
	maxPause = time.Hour
)

var (
	// ErrPaused marks a request that did not wait for the end of its host's pause.
	ErrPaused = errors.New("the host asked not to be called")
	// ErrCoordinator marks a failure of the Coordinator, not of the host.
	ErrCoordinator = errors.New("share host limits with other workers")
)

// PauseError is [ErrPaused] with its details.
type PauseError struct {
	Host string
	// Left is how much of the pause remains.
	Left time.Duration
}

func (e *PauseError) Error() string {
	return fmt.Sprintf("%v for another %s", ErrPaused, e.Left.Round(time.Second))
}

func (e *PauseError) Unwrap() error { return ErrPaused }

type maxWaitKey struct{}

// WithMaxWait returns a context whose requests sit out a host's pause only if
// no more than d of it remains.
func WithMaxWait(ctx context.Context, d time.Duration) context.Context {
	return context.WithValue(ctx, maxWaitKey{}, d)
}

func maxWait(ctx context.Context) time.Duration {
	if d, ok := ctx.Value(maxWaitKey{}).(time.Duration); ok {
		return d
	}
	return MaxWait
}

// Limits is how hard the process may press.
type Limits struct {
	// Connections bounds open exchanges with each host. Zero means
	// DefaultConnections.
	Connections int
	// RequestsPerSecond bounds requests to each host. Zero means no bound.
	RequestsPerSecond float64
	// BytesPerSecond bounds all response bodies together. Zero means no bound.
	BytesPerSecond int64
}

// Coordinator extends a host's limits over several processes.
type Coordinator interface {
	// Acquire blocks until fewer than connections slots of host are held and
	// interval has passed since the last one was granted. The slot is held
	// until release is called, once, or its process dies. While the host is
	// paused, Acquire returns a [PauseError] at once.
	Acquire(ctx context.Context, host string, connections int, interval time.Duration) (release func(), err error)
	// Pause grants no slot of host for d, at most MaxWait. It never shortens
	// an earlier pause.
	Pause(ctx context.Context, host string, d time.Duration) error
}

// Hosts holds each host's connection slots, request clock and pause. A process
// has one, shared by all its clients.
type Hosts struct {
	limits    Limits
	shared    Coordinator
	bandwidth *rate.Limiter

	mu      sync.Mutex
	hosts   map[string]*host
	pruneAt int // the size of hosts at which idle entries are dropped
}

type host struct {
	open   int
	queue  []*waiter
	last   time.Time // when the latest request was let through
	paused time.Time
}

type waiter struct {
	connections int
	granted     chan struct{}
}

// pace is one client's limits for every host.
type pace struct {
	connections int
	interval    time.Duration
}

// NewHosts returns the state for one process. shared may be nil.
func NewHosts(limits Limits, shared Coordinator) *Hosts {
	if limits.Connections <= 0 {
		limits.Connections = DefaultConnections
	}
	h := &Hosts{limits: limits, shared: shared, hosts: map[string]*host{}}
	if bps := limits.BytesPerSecond; bps > 0 {
		h.bandwidth = rate.NewLimiter(rate.Limit(bps), int(min(max(bps/10, 1), 1<<20)))
	}
	return h
}

// pace combines a client's own limits with the process's; the stricter wins.
func (h *Hosts) pace(connections int, perSecond float64) pace {
	p := pace{connections: h.limits.Connections}
	if connections > 0 {
		p.connections = min(p.connections, connections)
	}
	for _, r := range []float64{perSecond, h.limits.RequestsPerSecond} {
		if r > 0 {
			p.interval = max(p.interval, time.Duration(min(float64(time.Second)/r, float64(maxPause))))
		}
	}
	return p
}

func hostKey(u *url.URL) string {
	key := strings.ToLower(u.Host)
	return strings.TrimSuffix(strings.TrimSuffix(key, ":80"), ":443")
}

// acquire waits for the end of the host's pause, for a slot and for the host's
// clock. It holds no slot during a pause, so that a request which would rather
// fail than wait is not stuck behind it.
func (h *Hosts) acquire(ctx context.Context, name string, p pace) (release func(), err error) {
	for {
		release, err := h.acquireUnlessPaused(ctx, name, p)
		pause, paused := errors.AsType[*PauseError](err)
		if !paused || pause.Left > maxWait(ctx) {
			return release, err
		}
		if err := Sleep(ctx, pause.Left); err != nil {
			return nil, err
		}
	}
}

func (h *Hosts) acquireUnlessPaused(ctx context.Context, name string, p pace) (release func(), err error) {
	if left := time.Until(h.pausedUntil(name)); left > 0 {
		return nil, &PauseError{Host: name, Left: left}
	}
	st, err := h.takeSlot(ctx, name, p.connections)
	if err != nil {
		return nil, err
	}
	release = func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		st.open--
		st.grant()
	}
	if err := h.awaitTurn(ctx, name, st, p.interval); err != nil {
		release()
		return nil, err
	}
	if h.shared == nil {
		return release, nil
	}
	releaseShared, err := h.shared.Acquire(ctx, name, p.connections, p.interval)
	if err != nil {
		release()
		if errors.Is(err, ErrPaused) {
			return nil, err
		}
		return nil, fmt.Errorf("%w: %w", ErrCoordinator, err)
	}
	releaseLocal := release
	return func() {
		releaseShared()
		releaseLocal()
	}, nil
}

func (h *Hosts) takeSlot(ctx context.Context, name string, connections int) (*host, error) {
	w := &waiter{connections: connections, granted: make(chan struct{})}
	h.mu.Lock()
	st := h.host(name)
	st.queue = append(st.queue, w)
	st.grant()
	h.mu.Unlock()

	select {
	case <-w.granted:
		return st, nil
	case <-ctx.Done():
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := slices.Index(st.queue, w); i >= 0 {
		st.queue = slices.Delete(st.queue, i, i+1)
	} else {
		st.open-- // granted just as ctx ended
	}
	st.grant()
	return nil, ctx.Err()
}

// grant hands out free slots strictly in order of arrival, so that a client
// with a low limit is not starved by others.
func (st *host) grant() {
	for len(st.queue) > 0 && st.open < st.queue[0].connections {
		close(st.queue[0].granted)
		st.queue = st.queue[1:]
		st.open++
	}
}

// awaitTurn looks again after each sleep, because a pause may have begun.
func (h *Hosts) awaitTurn(ctx context.Context, name string, st *host, interval time.Duration) error {
	for {
		h.mu.Lock()
		now := time.Now()
		pause := st.paused.Sub(now)
		wait := max(pause, st.last.Add(interval).Sub(now))
		if wait <= 0 {
			st.last = now
		}
		h.mu.Unlock()
		switch {
		case wait <= 0:
			return nil
		case pause > 0:
			return &PauseError{Host: name, Left: pause}
		}
		if err := Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func (h *Hosts) pause(ctx context.Context, name string, d time.Duration) {
	until := time.Now().Add(min(d, maxPause))
	h.mu.Lock()
	if st := h.host(name); until.After(st.paused) {
		st.paused = until
	}
	h.mu.Unlock()
	if h.shared != nil {
		// If this fails, each other worker learns of the pause from the host.
		_ = h.shared.Pause(ctx, name, min(d, MaxWait))
	}
}

func (h *Hosts) pausedUntil(name string) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.host(name).paused
}

func (h *Hosts) spare(name string, connections int) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	st := h.host(name)
	if len(st.queue) > 0 || time.Now().Before(st.paused) {
		return -len(st.queue)
	}
	return max(connections-st.open, 0)
}

// host returns name's state, and keeps the table from growing without end
// over a broad crawl. The caller holds mu.
func (h *Hosts) host(name string) *host {
	if st, ok := h.hosts[name]; ok {
		return st
	}
	if len(h.hosts) >= h.pruneAt {
		now := time.Now()
		maps.DeleteFunc(h.hosts, func(_ string, st *host) bool {
			return st.open == 0 && now.After(st.paused) && now.Sub(st.last) > maxPause
		})
		h.pruneAt = 2*len(h.hosts) + 1024
	}
	st := &host{}
	h.hosts[name] = st
	return st
}
