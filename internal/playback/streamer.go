package playback

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/problem"
)

const (
	// ahead is how many segments a job makes past the last that was asked for.
	ahead = 3
	// reach is how many segments away a job may be, and still be quicker than a new one.
	reach = 2

	defaultIdle = 10 * time.Second
	// maxWait is how long a request waits for its segment. Players ask again.
	maxWait = 90 * time.Second
)

var errStopped = problem.Unavailable("the server is stopping")

// Config configures a Streamer.
type Config struct {
	Media *media.Tools
	// Dir is on the disk that holds the cache. It is made when it is first needed.
	Dir        string
	CacheBytes int64
	// Jobs is how many ffmpegs may run at once, at least 1.
	Jobs int
}

// Streamer makes segments on demand. It is safe for concurrent use.
type Streamer struct {
	cfg Config
	// idle is how long a job lasts once nobody asks for its segments.
	idle    time.Duration
	running sync.WaitGroup

	mu      sync.Mutex
	closed  bool
	cache   cache
	jobs    []*job
	waiters []*waiter // in the order in which they came
	tidying *time.Timer
}

// job is one run of ffmpeg. The Streamer's lock guards it.
type job struct {
	plan *Plan
	// It is making the segment next, and will wait after wanted.
	next, wanted int
	asked        time.Time
	// wake has room for one signal that wanted has grown.
	wake chan struct{}
	stop context.CancelFunc
}

// waiter is a request for a segment that is not there yet.
type waiter struct {
	plan  *Plan
	index int
	// job is nil until one is free.
	job     *job
	done    chan struct{}
	segment *Segment
	err     error
}

// NewStreamer starts nothing until a segment is asked for.
func NewStreamer(cfg Config) *Streamer {
	return &Streamer{cfg: cfg, idle: defaultIdle, cache: cache{maxBytes: cfg.CacheBytes}}
}

// Close ends every job, and empties the cache.
func (s *Streamer) Close() {
	s.mu.Lock()
	s.closed = true
	s.answer(func(*waiter) bool { return true }, nil, errStopped)
	for len(s.jobs) > 0 {
		s.end(s.jobs[0])
	}
	s.cache.expire(time.Now())
	if s.tidying != nil {
		s.tidying.Stop()
	}
	s.mu.Unlock()
	s.running.Wait()
}

// Segment returns one of a plan's segments, and has the next few made meanwhile.
func (s *Streamer) Segment(ctx context.Context, plan *Plan, index int) (*Segment, error) {
	if index < 0 || index >= len(plan.starts) {
		return nil, problem.NotFound("segment", fmt.Sprint(index))
	}
	w := &waiter{plan: plan, index: index, done: make(chan struct{})}
	s.request(w)
	select {
	case <-w.done:
	case <-ctx.Done():
		s.giveUp(w, ctx.Err())
	case <-time.After(maxWait):
		s.giveUp(w, problem.Unavailable("this part of the video was not ready within %s; ask again", maxWait))
	}
	return w.segment, w.err
}

func (s *Streamer) request(w *waiter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.segment = s.cache.get(segmentKey{w.plan.key(), w.index})
	switch {
	case s.closed:
		w.err = errStopped
		close(w.done)
	case w.segment != nil:
		if j := s.jobMaking(w.plan, w.index+1, w.index+1+ahead); j != nil {
			j.ask(w.index)
		}
		close(w.done)
	default:
		s.waiters = append(s.waiters, w)
		s.dispatch()
	}
}

// giveUp leaves w alone if it has just got its answer.
func (s *Streamer) giveUp(w *waiter, why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer(func(other *waiter) bool { return other == w }, nil, why)
	s.dispatch()
}

// answer gives a segment or an error to the waiters that match.
func (s *Streamer) answer(match func(*waiter) bool, segment *stored, err error) {
	s.waiters = slices.DeleteFunc(s.waiters, func(w *waiter) bool {
		if !match(w) {
			return false
		}
		if w.err = err; err == nil {
			w.segment = segment.open()
		}
		if w.job != nil {
			w.job.asked = time.Now()
		}
		close(w.done)
		return true
	})
}

// jobMaking returns a job of the plan that is at a segment between from and to, or nil.
func (s *Streamer) jobMaking(plan *Plan, from, to int) *job {
	for _, j := range s.jobs {
		if j.plan.key() == plan.key() && from <= j.next && j.next <= to {
			return j
		}
	}
	return nil
}

func (s *Streamer) isAwaited(j *job) bool {
	return slices.ContainsFunc(s.waiters, func(w *waiter) bool { return w.job == j })
}

// dispatch finds a job for each waiter that it can.
func (s *Streamer) dispatch() {
	for _, w := range s.waiters {
		if w.job != nil {
			continue
		}
		if w.job = s.jobMaking(w.plan, w.index-reach, w.index); w.job == nil && s.makeRoom() {
			w.job = s.start(w.plan, w.index)
		}
		if w.job != nil {
			w.job.ask(w.index)
		}
	}
}

// makeRoom reports whether another job may start. It ends the job that has gone
// longest unasked, if it must, but never one that someone is waiting for.
func (s *Streamer) makeRoom() bool {
	if len(s.jobs) < s.cfg.Jobs {
		return true
	}
	spare := slices.DeleteFunc(slices.Clone(s.jobs), s.isAwaited)
	if len(spare) == 0 {
		return false
	}
	s.end(slices.MinFunc(spare, func(a, b *job) int { return a.asked.Compare(b.asked) }))
	return true
}

func (j *job) ask(index int) {
	j.wanted, j.asked = max(j.wanted, index+ahead), time.Now()
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

func (s *Streamer) start(plan *Plan, first int) *job {
	// A viewer who seeks, or picks another language, has no use for what was being made ahead.
	for _, other := range slices.Clone(s.jobs) {
		if other.plan.file.SHA256 == plan.file.SHA256 && other.next <= other.wanted && !s.isAwaited(other) {
			s.end(other)
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	j := &job{plan: plan, next: first, wake: make(chan struct{}, 1), stop: stop}
	s.jobs = append(s.jobs, j)
	s.running.Go(func() {
		err := s.run(ctx, j, first)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.answer(func(w *waiter) bool { return w.job == j }, nil, explain(err))
		s.end(j)
		s.dispatch()
	})
	s.tidySoon()
	return j
}

func (s *Streamer) end(j *job) {
	j.stop()
	s.jobs = slices.DeleteFunc(s.jobs, func(other *job) bool { return other == j })
}

// run returns nil only once the last segment is made.
func (s *Streamer) run(ctx context.Context, j *job, first int) error {
	return j.plan.file.Source.Read(ctx, func(ctx context.Context, open media.Opener) error {
		write := func(stream media.Stream) (made int, err error) {
			split := newSplitter(j.plan, first,
				func() (*draft, error) { return newDraft(s.cfg.Dir) },
				func(d *draft) error { return s.publish(ctx, j, d) })
			defer split.discard()
			if err = s.cfg.Media.WriteStream(ctx, open, stream, j.plan.seekFor(first), j.plan.starts[first], split); err == nil {
				err = split.flush()
			}
			return split.next - first, err
		}
		stream := j.plan.stream
		made, err := write(stream)
		if err != nil && made == 0 && stream.Info.HDR && ctx.Err() == nil {
			// Not every ffmpeg can map HDR down, nor has every file the tags that it takes.
			stream.Info.HDR = false
			_, err = write(stream)
		}
		return err
	})
}

// publish hands a job's next segment over, and returns when another is wanted.
func (s *Streamer) publish(ctx context.Context, j *job, d *draft) error {
	key := segmentKey{j.plan.key(), j.next} // only the job itself changes next
	segment, err := d.seal(key)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		segment.release()
		return context.Cause(ctx)
	}
	s.answer(func(w *waiter) bool { return w.plan.key() == key.planKey && w.index == key.index }, segment, nil)
	s.cache.add(segment)
	j.next++
	if s.cache.find(segmentKey{key.planKey, j.next}) >= 0 && !s.isAwaited(j) {
		s.end(j) // it has caught up with an earlier job
	}
	s.dispatch()
	for j.next > j.wanted && j.next < len(j.plan.starts) && ctx.Err() == nil {
		s.mu.Unlock()
		select {
		case <-j.wake:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	return context.Cause(ctx)
}

// tidySoon keeps up the clean-up for as long as there is a job or a segment.
func (s *Streamer) tidySoon() {
	if s.tidying != nil || s.closed || len(s.jobs)+len(s.cache.segments) == 0 {
		return
	}
	const checksPerIdle = 5
	s.tidying = time.AfterFunc(s.idle/checksPerIdle, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, j := range slices.Clone(s.jobs) {
			if time.Since(j.asked) > s.idle && !s.isAwaited(j) {
				s.end(j)
			}
		}
		s.cache.expire(time.Now().Add(-cacheLife))
		s.tidying = nil
		s.tidySoon()
	})
}

// explain words why a job ended before it made a segment.
func explain(err error) error {
	if _, worded := problem.As(err); worded {
		return err
	}
	if fault.IsOutage(err) || errors.Is(err, media.ErrKilled) {
		return problem.Unavailable("the video cannot be converted just now: %v", err)
	}
	return fmt.Errorf("the video cannot be converted for browsers: %w", err)
}
