// Package clamdtest runs a real clamd whose only signature is for a harmless file.
package clamdtest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/media/clamd"
	"github.com/reelin-dev/reelin/internal/testenv"
)

const (
	// Signature is the name under which the daemon reports the flagged file.
	Signature = "Harmless.Test"
	// MaxBytes is the longest stream that the daemon takes.
	MaxBytes = 2 << 20
)

// Start returns the address of a daemon that flags exactly these bytes. The
// settings are further lines of clamd.conf.
func Start(t *testing.T, flagged []byte, settings ...string) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "clamd") // t.TempDir can be too long for a socket
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket, config := filepath.Join(dir, "socket"), filepath.Join(dir, "clamd.conf")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "test.hsb"),
		fmt.Appendf(nil, "%x:%d:%s\n", sha256.Sum256(flagged), len(flagged), Signature), 0o600))
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil,
		"%s\nForeground yes\nDatabaseDirectory %s\nLocalSocket %s\nStreamMaxLength %d\n", strings.Join(settings, "\n"), dir, socket, MaxBytes), 0o600))

	daemon := exec.CommandContext(t.Context(), testenv.Program(t, "clamd"), "--config-file", config)
	require.NoError(t, daemon.Start())
	t.Cleanup(func() { _ = daemon.Wait() })
	require.Eventually(t, func() bool { return clamd.New(socket).Ping(t.Context()) == nil }, time.Minute, 20*time.Millisecond)
	return socket
}
