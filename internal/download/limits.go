package download

import (
	"github.com/dustin/go-humanize"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/text/units"
)

// SizeFilter is a crawler's bounds on a video's size, in bytes. Zero sets no bound.
type SizeFilter struct{ Min, Max int64 }

// Check returns a fault for a video whose size is out of bounds.
func (f SizeFilter) Check(size int64) error {
	if size < f.Min {
		return fault.New(fault.Filtered, "the video has %s bytes, under the crawler's minimum of %s",
			humanize.Comma(size), humanize.Comma(f.Min))
	}
	return f.checkMax(size)
}

// checkMax judges a video that has at least size bytes.
func (f SizeFilter) checkMax(size int64) error {
	if f.Max > 0 && size > f.Max {
		return fault.New(fault.Filtered, "the video is over the crawler's maximum of %s bytes", humanize.Comma(f.Max))
	}
	return nil
}

func checkLimit(size int64) error {
	if size > MaxFileBytes {
		return fault.New(fault.TooLarge, "the video is over the limit of %s", units.Size(MaxFileBytes))
	}
	return nil
}
