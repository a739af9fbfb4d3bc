package archive

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// maxPartials bounds the files being pieced together, each of which holds a
// file descriptor. Past it, ranges are stored as they came.
const maxPartials = 256

// partials are the files of which only some ranges have been fetched so far.
type partials struct {
	mu    sync.Mutex
	files map[string]*partial
}

type partial struct {
	mu    sync.Mutex
	via   *recorder
	x     *exchange // the first piece's
	total int64
	data  spool
	have  []span // sorted and apart
	done  bool
}

// span is the bytes from start up to end.
type span struct{ start, end int64 }

// addPiece takes a range, or a media file that broke off, and stores the file
// as one 200 answer when its last byte is in: replay tools cannot join ranges.
// It returns false if the answer is no such piece, and is to be stored as it is.
func (r *recorder) addPiece(x *exchange, data *spool, length int64, cut string) (bool, error) {
	start, total := int64(0), length
	switch {
	case indexMethod(x.req.Method) != "":
		return false, nil
	case x.status == http.StatusPartialContent:
		var last int64
		_, err := fmt.Sscanf(x.header.Get("Content-Range"), "bytes %d-%d/%d", &start, &last, &total)
		if err != nil || start < 0 || last >= total || data.size > last-start+1 {
			return false, nil
		}
	case x.status != http.StatusOK || cut == "" || !x.media:
		return false, nil
	}
	if total <= 0 || total > r.w.opts.BodyBytes {
		return false, nil
	}
	// Pieces of two versions of a file must never be joined.
	key := strings.Join([]string{
		x.url, strconv.FormatInt(total, 10), x.header.Get("ETag"), x.header.Get("Last-Modified"), x.header.Get("Content-Encoding"),
	}, "\n")
	p := r.w.ranges.get(key, &partial{via: r, x: x, total: total, data: spool{dir: r.w.dir}})
	if p == nil {
		return false, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done {
		return true, nil
	}
	if _, err := io.Copy(io.NewOffsetWriter(&p.data, start), data.reader()); err != nil {
		return true, r.w.fail(fmt.Errorf("keep a range of a file: %w", err))
	}
	p.add(span{start, start + data.size})
	if len(p.gaps()) > 0 {
		return true, nil
	}
	r.w.ranges.remove(key)
	return true, p.store()
}

func (ps *partials) get(key string, fresh *partial) *partial {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.files == nil {
		ps.files = map[string]*partial{}
	}
	if ps.files[key] == nil && len(ps.files) < maxPartials {
		ps.files[key] = fresh
	}
	return ps.files[key]
}

func (ps *partials) remove(key string) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	delete(ps.files, key)
}

func (ps *partials) all() []*partial {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return slices.Collect(maps.Values(ps.files))
}

func (p *partial) add(s span) {
	all := slices.Concat(p.have, []span{s})
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	p.have = all[:1]
	for _, s := range all[1:] {
		if last := &p.have[len(p.have)-1]; s.start <= last.end {
			last.end = max(last.end, s.end)
		} else {
			p.have = append(p.have, s)
		}
	}
}

func (p *partial) gaps() []span {
	var gaps []span
	var at int64
	for _, s := range slices.Concat(p.have, []span{{p.total, p.total}}) {
		if s.start > at {
			gaps = append(gaps, span{at, s.start})
		}
		at = s.end
	}
	return gaps
}

// store writes the file as if one plain GET had fetched it, up to its first gap.
func (p *partial) store() error {
	p.done = true
	defer p.data.close()
	whole := *p.x
	whole.status, whole.reason = http.StatusOK, ""
	whole.req, whole.header = p.x.req.Clone(context.Background()), p.x.header.Clone()
	whole.req.Header.Del("Range")
	whole.req.Header.Del("If-Range")
	whole.header.Del("Content-Range")
	whole.header.Set("Content-Length", strconv.FormatInt(p.total, 10))
	whole.header.Set("X-Archive-Joined-Ranges", "true")
	cut := ""
	if gaps := p.gaps(); len(gaps) > 0 {
		p.data.size, cut = gaps[0].start, cutUnspecified
	}
	return p.via.w.store(&whole, &p.data, cut)
}

// Complete fetches the missing ranges of the files that were fetched in part,
// as a browser fetches a video. Call it before closing the wrapped transport.
// A file that cannot be completed is stored by Close, marked as truncated.
func (w *Writer) Complete(ctx context.Context) {
	for _, p := range w.ranges.all() {
		p.mu.Lock()
		gaps := p.gaps()
		p.mu.Unlock()
		if len(gaps) == 0 {
			continue
		}
		req := p.x.req.Clone(ctx)
		req.Header.Del("If-Range")
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", gaps[0].start, gaps[len(gaps)-1].end-1))
		resp, err := p.via.RoundTrip(req)
		if err == nil {
			_, err = io.Copy(io.Discard, resp.Body)
			_ = resp.Body.Close()
		}
		if err != nil && ctx.Err() == nil {
			w.opts.Warn(fmt.Errorf("only part of %s is archived: %w", req.URL.Path, err))
		}
	}
}

func (w *Writer) flushPartials() {
	for _, p := range w.ranges.all() {
		p.mu.Lock()
		if !p.done {
			_ = p.store() // the writer remembers a failure
		}
		p.mu.Unlock()
	}
}
