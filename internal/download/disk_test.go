package download

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
)

func TestLackOfDiskSpace(t *testing.T) {
	t.Parallel()
	const reserve, size = 1000, 4 * leastRoom
	data := noise(1, size)
	withFree := func(t *testing.T, free int64) *rig {
		g := newRig(t, serving(data))
		g.disk.reserve, g.disk.measure = reserve, func() (int64, int64, error) { return free, 1 << 30, nil }
		return g
	}
	leavePartial := func(g *rig, key string) string {
		require.NoError(g.t, os.MkdirAll(g.path(key), 0o700))
		require.NoError(g.t, os.WriteFile(filepath.Join(g.path(key), "segment"), data, 0o600))
		return g.path(key)
	}
	waitOf := func(g *rig) *fault.Wait {
		_, err := g.fetch("/v")
		wait, ok := fault.AsWait(err)
		require.True(g.t, ok, err)
		assert.Contains(g.t, wait.Cause, "waiting for disk space")
		assert.Equal(g.t, fault.TooLarge, wait.Reason)
		return wait
	}

	t.Run("a disk that other files fill is an outage", func(t *testing.T) {
		t.Parallel()
		g := withFree(t, reserve-1)
		_, err := g.fetch("/v")
		assert.True(t, fault.IsOutage(err), err)
		assert.ErrorContains(t, err, g.dir)
		assert.True(t, fault.IsOutage(g.waitForSpace(g.path("key"), &os.PathError{Op: "write", Err: syscall.ENOSPC})))

		g.disk.reserve = -size
		g.gets("/v", data)
	})
	t.Run("a video that does not fit has a few tries", func(t *testing.T) {
		t.Parallel()
		assert.Equal(t, spaceTries, waitOf(withFree(t, size/2)).Tries)
	})
	t.Run("it waits for the room that other downloads hold", func(t *testing.T) {
		t.Parallel()
		g := withFree(t, size/2)
		other := leavePartial(g, "other")
		assert.Zero(t, waitOf(g).Tries)
		assert.DirExists(t, other)

		require.NoError(t, os.Chtimes(other, time.Time{}, time.Now().Add(-2*abandonedAfter)))
		_ = waitOf(g)
		assert.NoDirExists(t, other, "one that was abandoned gives way")
	})
	t.Run("a download that has filled the disk gives its room back", func(t *testing.T) {
		t.Parallel()
		g := withFree(t, 0)
		own := leavePartial(g, "key")
		assert.Equal(t, spaceTries, waitOf(g).Tries)
		assert.NoDirExists(t, own)
	})
	t.Run("a video larger than the whole disk fails", func(t *testing.T) {
		t.Parallel()
		g := newRig(t, serving(data))
		g.disk.measure = func() (int64, int64, error) { return 10, size - 1, nil }
		g.fails("/v", fault.TooLarge, "whole disk")
	})
}
