package download

import (
	"github.com/dustin/go-humanize"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/text/units"
)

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
		return fault.New(fault.TooLarge, "the video is over the limit of %s", units.Size(MaxFileBytes))
	}
	return nil
}
