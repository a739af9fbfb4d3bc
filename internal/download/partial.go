package download

import (
	"bytes"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"os"
	"slices"
	"sync"
)

const (
	// overlap is how many bytes are fetched twice and compared wherever the
	// bodies of two answers meet. It catches what headers do not: a changed
	// file with no validators, and a body that starts elsewhere than it claims.
	overlap = 4 << 10
	// minRange is the least that a further connection is opened for.
	minRange = 1 << 20
)

var errMismatch = errors.New("two answers disagree about the same bytes")

// proof is how surely a file's size is known.
type proof int

const (
	byClosing     proof = iota // the connection just ended
	byFraming                  // a chunked or compressed body ended properly
	byDeclaration              // Content-Length or Content-Range gave it
)

// record is what a partial file's companion says about it.
type record struct {
	Identity identity  `json:"identity"`
	Checksum *checksum `json:"checksum,omitempty"`
	// Size is what the file will have, or -1.
	Size  int64 `json:"size"`
	Proof proof `json:"proof"`
	// Solo means that the server takes badly to several connections.
	Solo   bool           `json:"solo,omitempty"`
	Ranges []*storedRange `json:"extents"`
}

// storedRange is a range that is on disk. It grows until it meets the next.
type storedRange struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	// CRC stands in for fsync: bytes lost with the power are noticed on resume.
	CRC uint32 `json:"crc"`
	// Closed is set once the range has reached the end of the file, or has
	// been seen to run on into the next.
	Closed bool `json:"closed,omitempty"`

	busy bool
}

// partial is a file that several connections fill, and that outlives them.
// The record's plain fields change only while no connection is writing.
type partial struct {
	file  *os.File
	meter *meter

	mu sync.Mutex
	record
	planned []int64 // where connections that await their answer will start
}

// openPartial picks up what an earlier attempt left at path, if it is intact.
func openPartial(path string, m *meter) (*partial, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	p := &partial{file: file, meter: m}
	saved, _ := os.ReadFile(p.recordPath())
	if json.Unmarshal(saved, &p.record) != nil || !p.intact() {
		p.record = record{}
	}
	m.add(p.held())
	return p, nil
}

func (p *partial) recordPath() string { return p.file.Name() + ".json" }

func (p *partial) intact() bool {
	for i, e := range p.Ranges {
		if e == nil || e.End < e.Start || e.End > p.limit(i) || i == 0 && e.Start != 0 {
			return false
		}
		sum := crc32.NewIEEE()
		n, err := io.Copy(sum, io.NewSectionReader(p.file, e.Start, e.End-e.Start))
		if err != nil || n != e.End-e.Start || sum.Sum32() != e.CRC {
			return false
		}
	}
	return true
}

// save writes the record, and is safe to interrupt.
func (p *partial) save() error {
	p.mu.Lock()
	saved, err := json.Marshal(p.record)
	p.mu.Unlock()
	if err != nil {
		return err
	}
	temporary := p.recordPath() + ".new"
	if err := os.WriteFile(temporary, saved, 0o600); err != nil {
		return err
	}
	return os.Rename(temporary, p.recordPath())
}

// close leaves the record for a later attempt, or nothing if nothing arrived.
func (p *partial) close() {
	if p.held() > 0 {
		_ = p.save() // the previous record is still true
	} else {
		_ = os.Remove(p.recordPath())
		_ = os.Remove(p.file.Name())
	}
	_ = p.file.Close()
}

// reset empties the file and takes r as its record.
func (p *partial) reset(r record) error {
	p.meter.add(-p.held())
	r.Solo = p.Solo
	p.record = r
	return p.file.Truncate(0)
}

// limit is where range i must stop.
func (p *partial) limit(i int) int64 {
	switch {
	case i+1 < len(p.Ranges) && p.Ranges[i+1] != nil:
		return p.Ranges[i+1].Start
	case p.Size >= 0:
		return p.Size
	}
	return math.MaxInt64
}

// put takes data that belongs at pos, no further on than e's end. It compares
// what is on disk already, writes the rest, and reports whether e is closed.
func (p *partial) put(e *storedRange, pos int64, data []byte) (closed bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	take := func(until int64) []byte {
		n := max(0, min(int64(len(data)), until-pos))
		taken := data[:n]
		data, pos = data[n:], pos+n
		return taken
	}
	if at := pos; !p.holds(at, take(e.End)) {
		return false, errMismatch
	}
	i := slices.Index(p.Ranges, e)
	end := p.limit(i)
	if fresh := take(end); len(fresh) > 0 {
		if _, err := p.file.WriteAt(fresh, e.End); err != nil {
			return false, err
		}
		e.End, e.CRC = pos, crc32.Update(e.CRC, crc32.IEEETable, fresh)
	}
	if i+1 < len(p.Ranges) {
		end += overlap
		if at := pos; !p.holds(at, take(end)) {
			return false, errMismatch
		}
	}
	e.Closed = pos == end
	return e.Closed, nil
}

func (p *partial) holds(pos int64, data []byte) bool {
	if len(data) == 0 {
		return true
	}
	stored := make([]byte, len(data))
	n, _ := p.file.ReadAt(stored, pos)
	return bytes.Equal(stored[:n], data)
}

// endAt closes a file of unknown size where its only range ends.
func (p *partial) endAt(e *storedRange, how proof) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Size, p.Proof, e.Closed = e.End, how, true
}

// reopen forgets the file's size, so that the server is asked what follows.
func (p *partial) reopen() {
	p.Size, p.Identity.Total, p.Checksum = -1, -1, nil
	p.Ranges[len(p.Ranges)-1].Closed = false
}

// rangeRequest is a range to request: from its first byte to just before to, which
// is -1 for the rest of the file.
type rangeRequest struct {
	from, to    int64
	storedRange *storedRange // nil for a range that starts a new one
}

// resume claims the first range that is open and has no connection.
func (p *partial) resume() (rangeRequest, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, e := range p.Ranges {
		if !e.Closed && !e.busy {
			e.busy = true
			return rangeRequest{from: e.End - min(overlap, (e.End-e.Start+3)/4), to: p.reach(i), storedRange: e}, true
		}
	}
	return rangeRequest{}, false
}

// reach is how far a connection that fills range i must read.
func (p *partial) reach(i int) int64 {
	if i+1 < len(p.Ranges) {
		return p.limit(i) + overlap
	}
	return -1
}

// split plans a range from the middle of the widest gap. Whoever is filling
// that gap carries on through it unless the range is started first, so a
// server that refuses the request costs nothing.
func (p *partial) split() (rangeRequest, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var best rangeRequest
	widest := int64(2*minRange - 1)
	for i, e := range p.Ranges {
		cuts := append(slices.Clone(p.planned), p.limit(i))
		slices.Sort(cuts)
		from := e.End
		for _, to := range cuts {
			if to <= from || to > p.limit(i) {
				continue
			}
			if to-from > widest {
				widest, best = to-from, rangeRequest{from: from + (to-from)/2, to: p.reach(i)}
			}
			from = to
		}
	}
	if best.from > 0 {
		p.planned = append(p.planned, best.from)
	}
	return best, best.from > 0
}

// startRange starts a claimed range at pos with overlap bytes, for its neighbour to
// compare. It returns nil if the neighbour has got there first.
func (p *partial) startRange(pos int64, head []byte) (*storedRange, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := 0
	for i+1 < len(p.Ranges) && p.Ranges[i+1].Start <= pos {
		i++
	}
	if p.Ranges[i].End >= pos {
		return nil, nil
	}
	if _, err := p.file.WriteAt(head, pos); err != nil {
		return nil, err
	}
	e := &storedRange{Start: pos, End: pos + int64(len(head)), CRC: crc32.ChecksumIEEE(head), busy: true}
	p.Ranges = slices.Insert(p.Ranges, i+1, e)
	return e, nil
}

// release gives up the claim that resume or split made.
func (p *partial) release(req rangeRequest) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if req.storedRange != nil {
		req.storedRange.busy = false
	}
	p.planned = slices.DeleteFunc(p.planned, func(pos int64) bool { return pos == req.from })
}

// progress is a snapshot of a partial file.
type progress struct {
	held     int64 // bytes on disk
	gapless  int64 // of them, how many lead the file without a gap
	size     int64
	complete bool
}

func (p *partial) progress() progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := progress{size: p.Size, complete: len(p.Ranges) > 0}
	for _, e := range p.Ranges {
		s.held += e.End - e.Start
		if e.Start == s.gapless {
			s.gapless = e.End
		}
		s.complete = s.complete && e.Closed
	}
	return s
}

func (p *partial) held() int64 { return p.progress().held }
