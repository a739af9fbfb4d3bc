package playback

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// maxCached bounds the segments in the cache, each of which is an open file.
	maxCached = 2000
	// cacheLife is how long a segment that nobody asks for is kept.
	cacheLife = 10 * time.Minute
	// maxSegmentBytes is 30 s of a Blu-ray disc, several times over.
	maxSegmentBytes = 1 << 30
)

// draft is a segment that is being written. Its file has no name, so it is gone
// once it is closed, however this process ends.
type draft struct {
	file   *os.File
	buffer *bufio.Writer
	size   int64
}

func newDraft(dir string) (*draft, error) {
	const bufferBytes = 64 << 10
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the folder for streams: %w", err)
	}
	file, err := os.CreateTemp(dir, "segment-")
	if err != nil {
		return nil, fmt.Errorf("make a segment's file: %w", err)
	}
	_ = os.Remove(file.Name()) // at worst an empty name stays
	return &draft{file: file, buffer: bufio.NewWriterSize(file, bufferBytes)}, nil
}

func (d *draft) write(data []byte) error {
	if d.size += int64(len(data)); d.size > maxSegmentBytes {
		return fmt.Errorf("a segment is over the limit of %d MiB", maxSegmentBytes>>20)
	}
	_, err := d.buffer.Write(data)
	return err
}

func (d *draft) discard() { _ = d.file.Close() }

// seal returns the finished segment, with one hold on it.
func (d *draft) seal(key segmentKey) (*stored, error) {
	if err := d.buffer.Flush(); err != nil {
		d.discard()
		return nil, err
	}
	s := &stored{key: key, file: d.file, size: d.size, used: time.Now()}
	s.holds.Store(1)
	return s, nil
}

type segmentKey struct {
	planKey
	index int
}

// stored is a finished segment. The cache and each reader have a hold on it.
type stored struct {
	key   segmentKey
	file  *os.File
	size  int64
	used  time.Time
	holds atomic.Int64
}

func (s *stored) release() {
	if s.holds.Add(-1) == 0 {
		_ = s.file.Close()
	}
}

func (s *stored) open() *Segment {
	s.holds.Add(1)
	return &Segment{SectionReader: io.NewSectionReader(s.file, 0, s.size), stored: s}
}

// Segment is MPEG-TS. It must be closed, once.
type Segment struct {
	*io.SectionReader
	stored *stored
}

// Close lets go of the segment.
func (s *Segment) Close() error {
	s.stored.release()
	return nil
}

// cache holds segments, the least recently used first. Its owner locks it.
type cache struct {
	maxBytes, bytes int64
	segments        []*stored
}

func (c *cache) find(key segmentKey) int {
	return slices.IndexFunc(c.segments, func(s *stored) bool { return s.key == key })
}

// get returns nil if the segment is not there.
func (c *cache) get(key segmentKey) *Segment {
	i := c.find(key)
	if i < 0 {
		return nil
	}
	s := c.segments[i]
	s.used = time.Now()
	c.segments = append(slices.Delete(c.segments, i, i+1), s)
	return s.open()
}

// add takes over the hold on s.
func (c *cache) add(s *stored) {
	if i := c.find(s.key); i >= 0 {
		c.remove(i)
	}
	c.segments = append(c.segments, s)
	c.bytes += s.size
	for c.bytes > c.maxBytes || len(c.segments) > maxCached {
		c.remove(0)
	}
}

// expire removes what was last used before a time.
func (c *cache) expire(before time.Time) {
	for len(c.segments) > 0 && !c.segments[0].used.After(before) {
		c.remove(0)
	}
}

func (c *cache) remove(i int) {
	c.bytes -= c.segments[i].size
	c.segments[i].release()
	c.segments = slices.Delete(c.segments, i, i+1)
}
