package download

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/reelin-dev/reelin/internal/download/container"
	"github.com/reelin-dev/reelin/internal/download/manifest"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

const (
	// sampleBytes is how much of a kept segment is compared with the server's
	// before a stream is resumed.
	sampleBytes = 64 << 10
	// rehireAfter is how many files must arrive before a connection that the
	// server turned away is tried again.
	rehireAfter = 16
)

// stream is the download of an HLS or DASH presentation.
type stream struct {
	job  *job
	dir  string
	keys keyring

	mu               sync.Mutex
	queue            []*unit
	workers, arrived int
	seconds          float64 // of all tracks together
	doneSeconds      float64
	doneBytes        int64
}

// track is a listing laid out on disk.
type track struct {
	dir      string
	segments []*segment
	units    []*unit
	rounded  bool
	plain    bool
	window   manifest.Window
}

// unit is what one transfer fetches: a segment, or several that lie side by
// side in one resource.
type unit struct {
	link     *link
	window   manifest.Range
	path     string
	segments []*segment
}

func (d *Downloader) fetchStream(ctx context.Context, j *job, ws *workspace, doc *document) (File, error) {
	periods, err := j.plan(ctx, doc)
	if err != nil {
		return File{}, err
	}
	s := &stream{job: j, dir: ws.join("segments"), keys: keyring{job: j}}
	var tracks []*track // each period's picture, then its sound
	for _, p := range periods {
		tracks = append(tracks, s.layOut(p.picture, len(tracks), "segment"), s.layOut(p.sound, len(tracks)+1, "audio segment"))
	}
	for _, t := range tracks {
		if err := s.prepare(ctx, t); err != nil {
			return File{}, err
		}
	}
	if err := s.fetchAll(ctx); err != nil {
		return File{}, err
	}

	j.meter.expect(s.doneBytes)
	var file File
	err = j.persist(ctx, nil, func() (err error) {
		if err := j.disk.check(2 * s.doneBytes); err != nil {
			return err
		}
		j.meter.wait("joining the segments")
		a := assembly{media: d.media, dir: ws.join("assembly"), bytes: s.doneBytes}
		if file.Path, err = a.assemble(ctx, tracks); err != nil {
			return errors.Join(err, os.RemoveAll(a.dir))
		}
		file.SHA256, file.Size, err = backend.HashFile(file.Path)
		return err
	})
	if f, ok := fault.As(err); ok {
		_ = os.RemoveAll(s.dir) // these segments would fail the same way again
		return File{}, about("the stream "+doc.link.String(), f)
	}
	return file, err
}

// layOut groups a listing's segments into units. The track's folder is named
// after the listing's shape and not its URLs, which change with each token.
func (s *stream) layOut(l listing, index int, noun string) *track {
	shape := sha256.New()
	for _, m := range l.Segments {
		fmt.Fprintln(shape, m.Duration, m.Range, m.Init != nil)
	}
	t := &track{dir: filepath.Join(s.dir, fmt.Sprintf("%d-%x", index, shape.Sum(nil)[:8])), rounded: l.Rounded, plain: l.Plain, window: l.Window}
	add := func(m manifest.Segment, name string) *segment {
		var u *unit
		if n := len(t.units); n > 0 && t.units[n-1].adjoins(m) {
			u = t.units[n-1]
			u.window.Length += m.Range.Length
		} else {
			u = &unit{link: l.from.to(m.URL), window: m.Range, path: filepath.Join(t.dir, fmt.Sprint(n))}
			t.units = append(t.units, u)
		}
		seg := &segment{Segment: m, name: name, unit: u}
		u.segments = append(u.segments, seg)
		return seg
	}
	inits := map[*manifest.Segment]*segment{}
	for i, m := range l.Segments {
		name := fmt.Sprintf("%s %d of %d", noun, i+1, len(l.Segments))
		if m.Init != nil && inits[m.Init] == nil {
			inits[m.Init] = add(*m.Init, "the header of "+name)
		}
		seg := add(m, name)
		seg.init = inits[m.Init]
		t.segments = append(t.segments, seg)
		s.seconds += m.Duration
	}
	return t
}

func (u *unit) adjoins(m manifest.Segment) bool {
	return u.window.Length > 0 && m.Range.Length > 0 && m.Range.Offset == u.window.End() && m.URL.String() == u.link.url.String()
}

// prepare queues t's units, and keeps those of an earlier attempt only if the
// server still has the same video under these names.
func (s *stream) prepare(ctx context.Context, t *track) error {
	s.queue = append(s.queue, t.units...)
	if len(t.units) == 0 {
		return nil
	}
	same, err := s.isUnchanged(ctx, t)
	if err != nil {
		return err
	}
	if !same {
		if err := os.RemoveAll(t.dir); err != nil {
			return err
		}
	}
	return s.job.persist(ctx, nil, func() error { return os.MkdirAll(t.dir, 0o700) })
}

// isUnchanged compares the end of the last whole unit on disk with the
// server's. The first might be an intro that many videos share.
func (s *stream) isUnchanged(ctx context.Context, t *track) (bool, error) {
	for _, u := range slices.Backward(t.units) {
		kept, end, ok := tailOfComplete(u.path)
		if !ok {
			continue
		}
		s.job.worked.Store(true)
		n := int64(len(kept))
		var fresh []byte
		sample := &transfer{
			job: s.job, link: u.link, path: filepath.Join(t.dir, "sample"),
			window: manifest.Range{Offset: u.window.Offset + end - n, Length: n},
			inspect: func(_ context.Context, r *io.SectionReader) (_ container.Verdict, err error) {
				fresh, err = io.ReadAll(r)
				return container.Whole, err
			},
		}
		_ = os.Remove(sample.path)
		file, err := sample.run(ctx)
		s.job.meter.add(-file.Size)
		if reasonOf(err) == fault.Incomplete { // it is shorter now
			return false, nil
		}
		return bytes.Equal(kept, fresh), about(u.segments[0].name, err)
	}
	return true, nil // a unit that is only partly there is checked as it resumes
}

// tailOfComplete returns the last bytes and the size of a finished transfer.
func tailOfComplete(path string) (tail []byte, size int64, ok bool) {
	if _, err := os.Stat(path); err != nil {
		return nil, 0, false
	}
	p, err := openPartial(path, &meter{})
	if err != nil {
		return nil, 0, false
	}
	defer p.close()
	if now := p.progress(); !now.complete || now.size == 0 {
		return nil, 0, false
	}
	tail = make([]byte, min(p.Size, sampleBytes))
	_, err = p.file.ReadAt(tail, p.Size-int64(len(tail)))
	return tail, p.Size, err == nil
}

var errGaveWay = errors.New("the server wants fewer connections")

// fetchAll works through the queue with as many connections as the host may
// have, and with fewer while it turns some away.
func (s *stream) fetchAll(ctx context.Context) error {
	g, ctx := errgroup.WithContext(ctx)
	var work func() error
	work = func() error {
		for u := s.next(); u != nil; u = s.next() {
			size, err := s.fetch(ctx, u)
			if errors.Is(err, errGaveWay) {
				if s.retire(u) {
					return nil
				}
				size, err = s.fetch(ctx, u)
			}
			if err != nil {
				return err
			}
			if s.record(u, size) {
				g.Go(work)
			}
		}
		return nil
	}
	s.workers = s.job.client.Connections()
	for range s.workers {
		g.Go(work)
	}
	return g.Wait()
}

// next returns a unit to fetch, or nil to a worker that is no longer needed.
func (s *stream) next() *unit {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 {
		s.workers--
		return nil
	}
	u := s.queue[0]
	s.queue = s.queue[1:]
	return u
}

// record updates the estimate of the size, and reports whether to add a worker.
func (s *stream) record(u *unit, size int64) (rehire bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.doneBytes += size
	for _, seg := range u.segments {
		s.doneSeconds += seg.Duration
	}
	if s.doneSeconds > 0 {
		s.job.meter.expect(int64(min(float64(s.doneBytes)*s.seconds/s.doneSeconds, MaxFileBytes)))
	}
	s.arrived++
	if rehire = s.arrived%rehireAfter == 0 && s.workers < s.job.client.Connections(); rehire {
		s.workers++
	}
	return rehire
}

// retire hands u back to the queue. The last worker may not retire.
func (s *stream) retire(u *unit) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.workers == 1 {
		return false
	}
	s.workers--
	s.queue = slices.Insert(s.queue, 0, u)
	return true
}

// giveWay ends a transfer whose error may mean that there are too many at
// once. The last one stays, and retries in earnest.
func (s *stream) giveWay(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	refused := reasonOf(err) == fault.NetworkError ||
		hasStatus(err, http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable)
	if refused && s.workers > 1 {
		return errGaveWay
	}
	return err
}

func (s *stream) fetch(ctx context.Context, u *unit) (size int64, err error) {
	t := &transfer{
		job: s.job, link: u.link, window: u.window, path: u.path,
		giveWay: s.giveWay,
		inspect: func(ctx context.Context, r *io.SectionReader) (container.Verdict, error) {
			return container.Unknown, s.examine(ctx, u, r)
		},
	}
	file, err := t.run(ctx)
	if seg := u.segments[0]; seg.Optional && hasStatus(err, http.StatusNotFound) {
		seg.absent = true
		return 0, nil
	}
	return file.Size, about(u.name(), err)
}

func (u *unit) name() string {
	if n := len(u.segments); n > 1 {
		return fmt.Sprintf("%s, with the %d after it", u.segments[0].name, n-1)
	}
	return u.segments[0].name
}
