// Package e2e drives the built binary as its users do: through its command line
// and HTTP, with real Python scripts and a site on loopback.
//
// A stack takes seconds to start, so tests that need none of their own share
// one server. They keep apart by each having its own crawlers and footage.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience bounds every command and every wait. Only a hang reaches it.
const patience = 5 * time.Minute

var common struct {
	once   sync.Once
	dir    string
	server *server
}

func TestMain(m *testing.M) {
	// Much of a test is waiting, so more of them run at once than there are cores.
	_ = flag.Set("test.parallel", "6")
	code := m.Run()
	if s := common.server; s != nil {
		s.signal(syscall.SIGTERM)
		<-s.done
		if code != 0 {
			fmt.Printf("The shared server said:\n%s", s.stderr.tail())
		}
	}
	os.RemoveAll(common.dir)
	os.Exit(code)
}

// shared returns a user of the shared server's data folder, and a client of its API.
func shared(t *testing.T) (*user, *client) {
	t.Helper()
	common.once.Do(func() {
		var err error
		common.dir, err = os.MkdirTemp("", "reelin-e2e-")
		require.NoError(t, err)
		common.server = awaitServer(t, userIn(t, common.dir).launch(serveArgs...))
	})
	require.NotNil(t, common.server, "the shared server did not start")
	return userIn(t, common.dir), common.server.client(t)
}

// await returns once done does, and unlike require.Eventually lets done fail the test.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(150 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waited %v for %s", patience, what)
	}
}
