package temporal_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/reelin-dev/reelin/internal/stack/temporal"
	"github.com/reelin-dev/reelin/internal/testenv"
)

const victimEnv = "EMBEDDED_TEST_DATABASE"

// TestMain doubles as a server for a test to kill.
func TestMain(m *testing.M) {
	url := os.Getenv(victimEnv)
	if url == "" {
		os.Exit(m.Run())
	}
	if err := beVictim(context.Background(), url); err != nil {
		log.Fatal(err)
	}
}

// beVictim starts a workflow that no worker takes, says so, and waits.
func beVictim(ctx context.Context, url string) error {
	server, err := temporal.Start(ctx, temporal.Config{DatabaseURL: url, Log: quiet()})
	if err != nil {
		return err
	}
	c, err := temporal.Dial(ctx, server.Endpoint("default"), quiet())
	if err != nil {
		return err
	}
	if _, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: "orphan", TaskQueue: queue}, greeting, "heir"); err != nil {
		return err
	}
	fmt.Println("started")
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func TestWorkResumesAfterAKill(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	victim := exec.CommandContext(t.Context(), os.Args[0])
	victim.Env = append(os.Environ(), victimEnv+"="+url)
	_, err := victim.StdinPipe()
	require.NoError(t, err)
	output, err := victim.StdoutPipe()
	require.NoError(t, err)
	victim.Stderr = victim.Stdout
	require.NoError(t, victim.Start())
	said, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "started\n", said, "the server itself prints nothing")
	require.NoError(t, victim.Process.Kill())
	require.Error(t, victim.Wait())

	began := time.Now()
	assert.Equal(t, "hello heir", start(t, temporal.Config{DatabaseURL: url}).result(t, "orphan"))
	t.Logf("resumed in %v", time.Since(began))
}
