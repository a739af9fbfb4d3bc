package download

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/internal/httpx"
)

const (
	bufferBytes = 256 << 10
	tick        = 100 * time.Millisecond
	saveEvery   = 500 * time.Millisecond

	// A file is split when it has at least minSplit bytes, arrives at under
	// fastEnough bytes a second and would take longer than worthSplitting.
	minSplit       = 8 << 20
	fastEnough     = 100e6
	worthSplitting = 500 * time.Millisecond

	// maxUnsized is how long a body of unknown size may keep coming.
	maxUnsized = 2 * time.Hour
)

// connections are those of one attempt at a transfer. The attempt starts
// with one, tries a second, and adds more only once that has been accepted.
// It gives connections up again when other requests queue for the host.
type connections struct {
	*transfer
	target *link // past the redirects

	running, allowed int
	ended            chan ending
	accepted         chan struct{}
	proven           bool // the server honours ranges

	began, saved time.Time
	// How much was on disk at each of these moments.
	heldBefore, heldAtTick, heldAtSave int64
}

// ending is how a connection stopped.
type ending struct {
	err     error
	refused bool // before any byte was taken from it
}

// pull runs one attempt, until the file is complete or no connection is left.
func (t *transfer) pull(ctx context.Context) error {
	if err := t.job.disk.check(0); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	src, err := t.open(ctx)
	if err != nil {
		return err
	}
	c := &connections{
		transfer: t, target: src.link, running: 1, allowed: t.job.client.Connections(),
		ended: make(chan ending), accepted: make(chan struct{}, 1),
		began: time.Now(), heldBefore: t.partial.held(),
	}
	if t.partial.Solo || src.coded || strings.EqualFold(src.resp.Header.Get("Accept-Ranges"), "none") {
		c.allowed = 1
	}
	go func() { c.ended <- ending{err: t.drain(src)} }()

	var hasher sync.WaitGroup
	if t.hashed {
		hasher.Go(func() {
			for t.hashMore(ctx) == nil && httpx.Sleep(ctx, tick/10) == nil { // run reports any error
			}
		})
	}
	err = c.supervise(ctx)
	cancel()
	for ; c.running > 0; c.running-- {
		if end := <-c.ended; errors.Is(end.err, errMismatch) {
			err = end.err
		}
	}
	hasher.Wait()
	t.giveUpOne.Store(false)
	t.tainted = errors.Is(err, errMismatch)
	t.partial.Solo = t.partial.Solo || t.tainted || t.crowded && c.allowed == 1
	return err
}

func (c *connections) supervise(ctx context.Context) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		var err error
		select {
		case <-c.accepted:
			c.proven = true
		case <-ticker.C:
			err = c.onTick()
		case end := <-c.ended:
			c.running--
			c.giveUpOne.Store(false)
			err = c.onEnd(end)
		}
		if c.partial.progress().complete && !errors.Is(err, errMismatch) {
			return nil
		}
		if err != nil {
			return err
		}
		c.addConnections(ctx)
	}
}

// onTick does what is due while the connections work. It records progress for the
// event of a crash: at a steady pace, and as soon as the bytes stop coming.
func (c *connections) onTick() error {
	c.giveUpOne.Store(c.proven && c.running > 1 && c.job.client.Spare(c.target.url) < 0)
	now := c.partial.progress()
	if now.size < 0 && time.Since(c.began) > maxUnsized {
		return errLive(c.link)
	}
	paused := now.held == c.heldAtTick
	c.heldAtTick = now.held
	if now.held == c.heldAtSave || !paused && time.Since(c.saved) < saveEvery {
		return nil
	}
	c.saved, c.heldAtSave = time.Now(), now.held
	if err := c.partial.save(); err != nil {
		return err
	}
	return c.job.disk.check(0)
}

// onEnd lowers the number of connections after one has failed, and returns an error
// if the attempt is over.
func (c *connections) onEnd(end ending) error {
	if !resumable(end.err) {
		return end.err
	}
	c.allowed = max(1, c.allowed-1)
	if end.refused && c.running > 0 {
		c.allowed, c.crowded = min(c.allowed, c.running), true
	}
	if c.running > 0 {
		return nil
	}
	c.crowded = c.crowded || c.proven && c.partial.progress().size >= minSplit && end.refused
	if _, ok := errors.AsType[*passingError](end.err); !ok && end.refused {
		return passing(end.err) // the link that redirected here may still work
	}
	return end.err
}

// addConnections starts the connections that are allowed and useful.
func (c *connections) addConnections(ctx context.Context) {
	room := min(c.allowed-c.running, c.job.client.Spare(c.target.url))
	switch {
	case c.running == 0:
		room = 1
	case !c.isSlow():
		room = 0
	case !c.proven:
		room = min(room, 2-c.running)
	}
	for range room {
		req, ok := c.partial.resume()
		if !ok {
			if req, ok = c.partial.split(); !ok {
				return
			}
		}
		c.running++
		go func() { c.ended <- c.fetchRange(ctx, req) }()
	}
}

func (c *connections) isSlow() bool {
	now, elapsed := c.partial.progress(), time.Since(c.began)
	if now.size < minSplit || elapsed < tick {
		return false
	}
	perConnection := float64(now.held-c.heldBefore) / elapsed.Seconds() / float64(c.running)
	return perConnection < fastEnough && float64(now.size-now.held) > perConnection*worthSplitting.Seconds()
}

// fetchRange fetches one more range, on a connection of its own.
func (c *connections) fetchRange(ctx context.Context, req rangeRequest) ending {
	src, err := c.join(ctx, req)
	if err != nil || src.storedRange == nil {
		c.partial.release(req)
		return ending{err: err, refused: true}
	}
	select {
	case c.accepted <- struct{}{}:
	default:
	}
	return ending{err: c.drain(src)}
}

// join makes the request. The source has no stored range if that is no longer needed.
func (c *connections) join(ctx context.Context, req rangeRequest) (src source, err error) {
	a, err := c.ask(ctx, c.target, req)
	if err != nil {
		return source{}, err
	}
	defer func() {
		if src.storedRange == nil {
			a.close()
		}
	}()
	if !c.trusts(a, &req) {
		return source{}, errUntrusted(a.link, "another range or another file")
	}
	if req.storedRange != nil {
		return source{a, req}, nil
	}
	head, err := a.body.Peek(overlap)
	if err != nil || a.contentRange.length() <= overlap {
		return source{}, errUntrusted(a.link, "too few bytes")
	}
	if req.storedRange, err = c.partial.startRange(req.from, head); req.storedRange != nil {
		c.job.meter.add(overlap)
	}
	return source{a, req}, err
}

// drain writes src to its range until that is closed or the body ends.
func (t *transfer) drain(src source) error {
	defer t.partial.release(src.rangeRequest)
	defer src.close()
	var body io.Reader = src.body
	if src.contentRange != nil {
		body = io.LimitReader(body, src.contentRange.length())
	}
	e, pos, buf := src.storedRange, src.from, make([]byte, bufferBytes)
	for endBefore := e.End; ; {
		n, readErr := body.Read(buf)
		end := e.End // only this connection changes it
		closed, err := t.partial.put(e, pos, buf[:n])
		if err != nil {
			return err
		}
		if err := t.job.count(e.End - end); err != nil || closed {
			return err
		}
		pos += int64(n)
		switch {
		case readErr == nil:
			if t.giveUpOne.CompareAndSwap(true, false) {
				return nil
			}
		case readErr != io.EOF:
			return readErr
		case pos >= e.End && t.partial.progress().size < 0:
			how := byClosing
			if src.framed() {
				how = byFraming
			}
			t.partial.endAt(e, how)
			return nil
		case src.contentRange != nil && e.End > endBefore: // a server that caps its ranges
			return nil
		default:
			return brokeOff(src.link, io.ErrUnexpectedEOF)
		}
	}
}
