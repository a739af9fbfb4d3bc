package testenv

import (
	"net"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Temporal starts `temporal server start-dev`, with the namespace "default",
// for the length of the test and returns its address. settings are values of
// its dynamic configuration, as KEY=VALUE.
func Temporal(t testing.TB, settings ...string) string {
	t.Helper()
	program, address := Program(t, "temporal"), FreeAddress(t)
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)

	// The shell ends the server when the pipe closes, even if the test panics.
	server := exec.Command("/bin/sh", "-c", `"$@" & read -r _; kill -KILL $!; wait`, "sh",
		program, "server", "start-dev", "--headless", "--ip", host, "--port", port, "--log-level", "never",
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	for _, setting := range settings {
		server.Args = append(server.Args, "--dynamic-config-value", setting)
	}
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := server.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		pipe.Close()
		_ = server.Wait()
	})

	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return false
		}
		conn.Close()
		return exec.Command(program, "operator", "namespace", "describe", "--address", address, "--namespace", "default").Run() == nil
	}, 2*time.Minute, 100*time.Millisecond, "the Temporal server did not come up")
	return address
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
