package clamd_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/media/clamd"
	"github.com/reelin-dev/reelin/internal/media/clamd/clamdtest"
)

func TestScan(t *testing.T) {
	t.Parallel()
	flagged := bytes.Repeat([]byte("A recipe for plum jam.\n"), 30_000)
	client := clamd.New("unix://" + clamdtest.Start(t, flagged))

	t.Run("a hit names its signature", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "jam.txt")
		require.NoError(t, os.WriteFile(path, flagged, 0o600))
		err := client.ScanFile(t.Context(), path)
		assert.True(t, fault.Is(err, fault.Infected), err)
		assert.ErrorContains(t, err, clamdtest.Signature)
	})
	t.Run("clean and empty files pass", func(t *testing.T) {
		assert.NoError(t, client.Scan(t.Context(), bytes.NewReader(flagged[1:])))
		assert.NoError(t, client.Scan(t.Context(), strings.NewReader("")))
	})
	t.Run("a file above the limit does not pass", func(t *testing.T) {
		err := client.Scan(t.Context(), bytes.NewReader(make([]byte, 4*clamdtest.MaxBytes)))
		assert.True(t, fault.Is(err, fault.TooLarge), err)
	})
	t.Run("an unreadable file is our trouble", func(t *testing.T) {
		broken := errors.New("bad sector")
		assert.ErrorIs(t, client.Scan(t.Context(), iotest.ErrReader(broken)), broken)
	})
	t.Run("cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		assert.ErrorIs(t, client.Scan(ctx, bytes.NewReader(flagged)), context.Canceled)
	})
}

func TestMissingDaemonIsNoVerdict(t *testing.T) {
	t.Parallel()
	err := clamd.New(filepath.Join(t.TempDir(), "none")).Scan(t.Context(), strings.NewReader("x"))
	assert.ErrorContains(t, err, "--clamd")
	assert.True(t, fault.IsOutage(err), err)
}

func TestFileThatTheDaemonSkipsDoesNotPass(t *testing.T) {
	t.Parallel()
	const limit = 100_000
	flagged := bytes.Repeat([]byte("Plum jam.\n"), 2*limit/10)
	for _, settings := range []string{"MaxFileSize 100000", "MaxScanSize 100000", "MaxFileSize 100000\nAlertExceedsMax yes"} {
		t.Run(settings, func(t *testing.T) {
			t.Parallel()
			client := clamd.New(clamdtest.Start(t, flagged, settings))
			require.NoError(t, client.Scan(t.Context(), bytes.NewReader(flagged[:limit/2])))
			for _, size := range []int{limit + 1, len(flagged)} {
				err := client.Scan(t.Context(), bytes.NewReader(flagged[:size]))
				assert.True(t, fault.Is(err, fault.TooLarge), "%d bytes: %v", size, err)
			}
		})
	}
}

func TestDaemonThatCannotShowWhatItScansIsAnOutage(t *testing.T) {
	t.Parallel()
	client := clamd.New(clamdtest.Start(t, []byte("Plum jam."), "ScanArchive no"))
	err := client.Scan(t.Context(), strings.NewReader("Apple pie."))
	assert.True(t, fault.IsOutage(err), err)
	assert.ErrorContains(t, err, "ScanArchive")
}
