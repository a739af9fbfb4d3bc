package download

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/text/units"
)

const (
	// leastRoom is the room, in bytes, below which a disk counts as full.
	leastRoom = 1 << 20
	// A video that does not fit is tried again after spaceDelay. It fails after
	// spaceTries, unless other downloads hold the room that it needs.
	spaceDelay = 10 * time.Second
	spaceTries = 4
	// abandonedAfter is when an idle partial download gives way to one that
	// needs its room. It is longer than any wait for a host.
	abandonedAfter = time.Hour
)

// disk guards the free space where downloads go. The zero disk guards nothing.
type disk struct {
	reserve int64
	measure func() (free, capacity int64, err error)
}

func newDisk(dir string, reserve int64) disk {
	return disk{reserve: reserve, measure: func() (free, capacity int64, err error) {
		var stat syscall.Statfs_t
		err = syscall.Statfs(dir, &stat)
		block := uint64(stat.Bsize)
		return int64(stat.Bavail * block), int64(stat.Blocks * block), err
	}}
}

// spaceError means that writing need more bytes would eat into the reserve.
type spaceError struct{ need, free int64 }

func (e *spaceError) Error() string { return "not enough disk space" }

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
		return fault.New(fault.TooLarge, "the video needs %s, and the whole disk holds %s", units.Size(need), units.Size(capacity))
	case free-need < d.reserve:
		return &spaceError{need: need, free: free}
	}
	return nil
}

func lacksSpace(err error) bool {
	_, low := errors.AsType[*spaceError](err)
	return low || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// waitForSpace decides what follows when the download in dir has run out of
// space. A disk that other files have filled is an outage, since no video would
// fit. Otherwise only this video waits, and not for ever.
func (d *Downloader) waitForSpace(dir string, cause error) error {
	var need, free int64 // a write has failed, unless the cause says more
	if low, ok := errors.AsType[*spaceError](cause); ok {
		need, free = low.need, low.free
	}
	room := free - d.disk.reserve
	own, all := diskUsage(dir), diskUsage(d.dir)
	state := fmt.Sprintf("%s has %s free, and min_free keeps %s", d.dir, units.Size(free), units.Size(d.disk.reserve))
	if room+all < leastRoom {
		return fault.NewOutage("waiting for disk space: %s", state)
	}

	wait := &fault.Wait{For: spaceDelay, Tries: spaceTries, Reason: fault.TooLarge, Cause: "waiting for disk space: " + state}
	if need > 0 {
		wait.Cause = fmt.Sprintf("waiting for disk space: the video needs %s; %s", units.Size(need), state)
	}
	others := all - own
	othersHoldTheRoom := others >= leastRoom && need <= room+others
	if othersHoldTheRoom {
		wait.Tries = 0
	}
	// Downloads that each kept their part of the disk could wait for each other.
	if room < leastRoom || othersHoldTheRoom && own <= others {
		_ = os.RemoveAll(dir) // failing that, Sweep will
	}
	_ = d.Sweep(abandonedAfter) // the next try shows whether it helped
	return wait
}

// diskUsage returns the bytes that the files under dir take. Partial files have holes.
func diskUsage(dir string) (bytes int64) {
	const blockBytes = 512
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil // other downloads come and go meanwhile
		}
		if info, err := entry.Info(); err == nil {
			bytes += info.Sys().(*syscall.Stat_t).Blocks * blockBytes
		}
		return nil
	})
	return bytes
}
