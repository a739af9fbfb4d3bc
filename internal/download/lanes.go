package download

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/internal/fault"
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

// crew is the connections, or lanes, of one attempt at a transfer. It starts
// with one, tries a second, and adds more only once that has been accepted.
// It gives lanes up again when other requests queue for the host.
type crew struct {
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

// ending is how a lane stopped.
type ending struct {
	err     error
	refused bool // before any byte was taken from it
}

// pull runs one attempt, until the file is complete or no lane is left.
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
	c := &crew{
		transfer: t, target: src.link, running: 1, allowed: t.job.client.Connections(),
		ended: make(chan ending), accepted: make(chan struct{}, 1),
		began: time.Now(), heldBefore: t.part.held(),
	}
	if t.part.Solo || src.coded || strings.EqualFold(src.resp.Header.Get("Accept-Ranges"), "none") {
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
	t.shed.Store(false)
	t.tainted = errors.Is(err, errMismatch)
	t.part.Solo = t.part.Solo || t.tainted || t.crowded && c.allowed == 1
	return err
}

func (c *crew) supervise(ctx context.Context) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		var err error
		select {
		case <-c.accepted:
			c.proven = true
		case <-ticker.C:
			err = c.patrol()
		case end := <-c.ended:
			c.running--
			c.shed.Store(false)
			err = c.react(end)
		}
		if c.part.progress().complete && !errors.Is(err, errMismatch) {
			return nil
		}
		if err != nil {
			return err
		}
		c.hire(ctx)
	}
}

// patrol does what is due while the lanes work. It records progress for the
// event of a crash: at a steady pace, and as soon as the bytes stop coming.
func (c *crew) patrol() error {
	c.shed.Store(c.proven && c.running > 1 && c.job.client.Spare(c.target.url) < 0)
	now := c.part.progress()
	if now.size < 0 && time.Since(c.began) > maxUnsized {
		return errLive(c.link)
	}
	paused := now.held == c.heldAtTick
	if c.heldAtTick = now.held; now.held == c.heldAtSave || !paused && time.Since(c.saved) < saveEvery {
		return nil
	}
	c.saved, c.heldAtSave = time.Now(), now.held
	if err := c.part.save(); err != nil {
		return err
	}
	return c.job.disk.check(0)
}

// react lowers the number of lanes after one has failed, and returns an error
// if the attempt is over.
func (c *crew) react(end ending) error {
	switch reasonOf(end.err) {
	case fault.HTTPError, fault.LinkExpired, fault.NetworkError, fault.Incomplete:
	default:
		return end.err
	}
	if c.allowed = max(1, c.allowed-1); end.refused && c.running > 0 {
		c.allowed, c.crowded = min(c.allowed, c.running), true
	}
	if c.running > 0 {
		return nil
	}
	c.crowded = c.crowded || c.proven && c.part.progress().size >= minSplit && end.refused
	if _, ok := errors.AsType[*passingError](end.err); !ok && end.refused {
		return passing(end.err) // the link that redirected here may still work
	}
	return end.err
}

// hire starts the lanes that are allowed and useful.
func (c *crew) hire(ctx context.Context) {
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
		pc, ok := c.part.resume()
		if !ok {
			if pc, ok = c.part.split(); !ok {
				return
			}
		}
		c.running++
		go func() { c.ended <- c.lane(ctx, pc) }()
	}
}

func (c *crew) isSlow() bool {
	now, elapsed := c.part.progress(), time.Since(c.began)
	if now.size < minSplit || elapsed < tick {
		return false
	}
	perLane := float64(now.held-c.heldBefore) / elapsed.Seconds() / float64(c.running)
	return perLane < fastEnough && float64(now.size-now.held) > perLane*worthSplitting.Seconds()
}

// lane fetches one more piece.
func (c *crew) lane(ctx context.Context, pc piece) ending {
	src, err := c.join(ctx, pc)
	if err != nil || src.extent == nil {
		c.part.release(pc)
		return ending{err: err, refused: true}
	}
	select {
	case c.accepted <- struct{}{}:
	default:
	}
	return ending{err: c.drain(src)}
}

// join requests pc. The source has no extent if the piece is no longer needed.
func (c *crew) join(ctx context.Context, pc piece) (src source, err error) {
	a, err := c.ask(ctx, c.target, pc)
	if err != nil {
		return source{}, err
	}
	defer func() {
		if src.extent == nil {
			a.close()
		}
	}()
	if !c.trusts(a, &pc) {
		return source{}, errUntrusted(a.link, "another range or another file")
	}
	if pc.extent != nil {
		return source{a, pc}, nil
	}
	head, err := a.body.Peek(overlap)
	if err != nil || a.span.length() <= overlap {
		return source{}, errUntrusted(a.link, "too few bytes")
	}
	if pc.extent, err = c.part.plant(pc.from, head); pc.extent != nil {
		c.job.meter.add(overlap)
	}
	return source{a, pc}, err
}

// drain writes src to its extent until that is closed or the body ends.
func (t *transfer) drain(src source) error {
	defer t.part.release(src.piece)
	defer src.close()
	var body io.Reader = src.body
	if src.span != nil {
		body = io.LimitReader(body, src.span.length())
	}
	e, pos, buf := src.extent, src.from, make([]byte, bufferBytes)
	for endBefore := e.End; ; {
		n, readErr := body.Read(buf)
		end := e.End // only this lane changes it
		closed, err := t.part.put(e, pos, buf[:n])
		if err != nil {
			return err
		}
		if err := t.job.count(e.End - end); err != nil || closed {
			return err
		}
		pos += int64(n)
		switch {
		case readErr == nil:
			if t.shed.CompareAndSwap(true, false) {
				return nil
			}
		case readErr != io.EOF:
			return readErr
		case pos >= e.End && t.part.progress().size < 0:
			how := byClosing
			if src.framed() {
				how = byFraming
			}
			t.part.endAt(e, how)
			return nil
		case src.span != nil && e.End > endBefore: // a server that caps its ranges
			return nil
		default:
			return brokeOff(src.link, io.ErrUnexpectedEOF)
		}
	}
}
