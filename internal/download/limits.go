package download

import (
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/reelin-dev/reelin/internal/fault"
)

func bytesText(n int64) string { return humanize.Bytes(uint64(max(n, 0))) }

// sizeFilter is a crawler's bounds on a video's size. Zero sets no bound.
type sizeFilter struct{ min, max int64 }

// check judges a video's final size.
func (f sizeFilter) check(size int64) error {
	if size < f.min {
		return fault.New(fault.Filtered, "the video has %s bytes, under the crawler's minimum of %s",
			humanize.Comma(size), humanize.Comma(f.min))
	}
	return f.checkSoFar(size)
}

// checkSoFar judges a video that has at least size bytes.
func (f sizeFilter) checkSoFar(size int64) error {
	switch {
	case f.max > 0 && size > f.max:
		return fault.New(fault.Filtered, "the video is over the crawler's maximum of %s bytes", humanize.Comma(f.max))
	case size > MaxFileBytes:
		return fault.New(fault.TooLarge, "the video is over the limit of %s", bytesText(MaxFileBytes))
	}
	return nil
}

// disk guards the free space where downloads go. The zero disk guards nothing.
type disk struct {
	reserve int64
	poll    time.Duration
	measure func() (free, capacity int64, err error)
}

func newDisk(dir string, reserve int64) disk {
	return disk{reserve: reserve, poll: time.Second, measure: func() (free, capacity int64, err error) {
		var fs syscall.Statfs_t
		err = syscall.Statfs(dir, &fs)
		block := uint64(fs.Bsize)
		return int64(fs.Bavail * block), int64(fs.Blocks * block), err
	}}
}

// spaceError means that writing need more bytes would eat into the reserve.
type spaceError struct{ need, free, reserve int64 }

func (e *spaceError) Error() string {
	return fmt.Sprintf("waiting for disk space: %s is free and %s is needed, of which %s is kept in reserve",
		bytesText(e.free), bytesText(e.need+e.reserve), bytesText(e.reserve))
}

// check returns a spaceError if need bytes do not fit now, and a fault if they
// never could.
func (d disk) check(need int64) error {
	if d.measure == nil {
		return nil
	}
	free, capacity, err := d.measure()
	switch {
	case err != nil, capacity == 0: // some network file systems do not say
		return nil
	case need > capacity:
		return fault.New(fault.TooLarge, "the video needs %s, and the whole disk holds %s", bytesText(need), bytesText(capacity))
	case free-need < d.reserve:
		return &spaceError{need: need, free: free, reserve: d.reserve}
	}
	return nil
}

func diskIsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
