package script

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
)

// family starts children that hold stdout open, and prints their process ids
// and its own as an item. On Linux one has left for a session of its own.
const family = `
signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
pids = [os.getpid(), subprocess.Popen(["sleep", "600"]).pid]
if sys.platform == "linux":
    daemon = subprocess.Popen(["/bin/sh", "-c", "/bin/sleep 600 & echo $! >&2; wait"], env={}, start_new_session=True, stderr=subprocess.PIPE)
    pids += [daemon.pid, int(daemon.stderr.readline())]
item(" ".join(map(str, pids)))
`

func TestChildrenEndWithTheScript(t *testing.T) {
	t.Parallel()
	outcome, sink := mustRun(t, newSpec(t, family))
	require.Equal(t, protocol.Outcome{Ending: protocol.Finished, Emitted: 1}, outcome)
	assertGone(t, sink.items[0].SourceID)
}

func TestCancellingEndsAScriptThatIgnoresSignals(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sink := &recorder{onItem: func(protocol.Item) error {
		cancel()
		return nil
	}}
	_, err := Run(ctx, newSpec(t, family+"time.sleep(600)"), sink)
	require.ErrorIs(t, err, context.Canceled)
	assertGone(t, sink.items[0].SourceID)
}

func TestSinkErrorInterruptsTheScriptFirst(t *testing.T) {
	// A job that a shell puts in the background inherits this.
	signal.Ignore(os.Interrupt)
	defer signal.Reset(os.Interrupt)
	full := errors.New("full")
	sink := &recorder{onItem: func(protocol.Item) error { return full }}
	_, err := Run(t.Context(), newSpec(t, `
try:
    while True: item("a")
except KeyboardInterrupt:
    log("tidied up")`), sink)
	require.ErrorIs(t, err, full)
	assert.Len(t, sink.items, 1)
	assert.Equal(t, []string{"tidied up"}, sink.log)
}

func TestNothingOutlivesAKilledWorker(t *testing.T) {
	const role = "SCRIPT_TEST_WORKER_DIR"
	if dir := os.Getenv(role); dir != "" {
		_, _ = Run(t.Context(), Spec{Source: []byte(prelude + family + "time.sleep(600)"), Dir: dir, Budget: 1}, &recorder{
			onItem: func(item protocol.Item) error {
				_, err := fmt.Println(item.SourceID)
				return err
			},
		})
		return
	}
	t.Parallel()
	worker := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	worker.Env = append(os.Environ(), role+"="+t.TempDir())
	stdout, err := worker.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, worker.Start())
	pids, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, worker.Process.Kill())
	require.Error(t, worker.Wait())
	assertGone(t, pids)
}

func TestScriptDiesWithItsSupervisor(t *testing.T) {
	t.Parallel()
	outcome, sink := mustRun(t, newSpec(t, `
item(os.getpid())
os.kill(os.getppid(), signal.SIGKILL)
time.sleep(600)`))
	assert.Equal(t, protocol.Failed, outcome.Ending)
	assertGone(t, sink.items[0].SourceID)
}

func TestCrashBySignalIsNamed(t *testing.T) {
	t.Parallel()
	outcome, _ := mustRun(t, newSpec(t, `item("a"); os.kill(os.getpid(), signal.SIGKILL)`))
	assert.Equal(t, protocol.Outcome{Ending: protocol.Failed, Emitted: 1, Error: "the script was ended by signal 9 (killed)"}, outcome)
}

func TestLimitsStopAScript(t *testing.T) {
	t.Parallel()
	const short = 300 * time.Millisecond
	const chatter = "while True: emit(type='progress'); log('retrying'); time.sleep(0.02)"
	for name, c := range map[string]struct {
		body   string
		adjust func(*limits)
		want   string
	}{
		"silent":          {"time.sleep(600)", func(l *limits) { l.idle = short }, "no event for 300ms"},
		"stdout closed":   {"os.close(1); time.sleep(600)", func(l *limits) { l.idle = short }, "no event for 300ms"},
		"v2 only logs":    {v2 + "while True: log('.'); print('noise'); time.sleep(0.02)", func(l *limits) { l.idle = short }, "no event for 300ms"},
		"only progress":   {chatter, func(l *limits) { l.itemless = short }, "no item for 300ms"},
		"out of run time": {v2 + chatter, func(l *limits) { l.runtime = short }, "run-time limit of 300ms"},
		"heeds deadline":  {v2, func(l *limits) { l.runtime = time.Minute }, "run-time limit of 1m0s"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outcome := runLimited(t, newSpec(t, c.body), &recorder{}, c.adjust)
			assert.Equal(t, protocol.TimedOut, outcome.Ending)
			assert.Contains(t, outcome.Error, c.want)
			assert.False(t, outcome.HeldUp)
		})
	}
}

// idle is long enough for Python to start on a loaded machine.
const idle = 4 * time.Second

func TestSignsOfLifeResetTheIdleLimit(t *testing.T) {
	t.Parallel()
	spec := newSpec(t, `
for _ in range(45): emit(type="progress"); time.sleep(0.1)
for _ in range(45): log("paging"); time.sleep(0.1)`)
	spec.IdleTimeout = idle
	outcome, _ := mustRun(t, spec)
	assert.Equal(t, protocol.Outcome{Ending: protocol.Finished}, outcome)
}

func TestIdleLimitsPauseWhileTheSinkBlocks(t *testing.T) {
	t.Parallel()
	sink := &recorder{onItem: func(item protocol.Item) error {
		if item.SourceID == "0" {
			time.Sleep(idle + time.Second)
		}
		return nil
	}}
	// The script has long exited when its other items are read from the pipe.
	outcome := runLimited(t, newSpec(t, "for i in range(100): item(i)"), sink, func(l *limits) { l.idle, l.itemless = idle, idle })
	assert.Equal(t, protocol.Outcome{Ending: protocol.Finished, Emitted: 100}, outcome)
}

func TestRunTimeSpentOnTheSinkIsOwnedUpTo(t *testing.T) {
	t.Parallel()
	sink := &recorder{onItem: func(protocol.Item) error {
		time.Sleep(idle)
		return nil
	}}
	outcome := runLimited(t, newSpec(t, v2+"item(1); time.sleep(600)"), sink, func(l *limits) { l.runtime = idle })
	assert.Equal(t, protocol.TimedOut, outcome.Ending)
	assert.True(t, outcome.HeldUp)
}

func TestLingeringAfterDoneIsNoFailure(t *testing.T) {
	t.Parallel()
	sink := &recorder{}
	outcome := runLimited(t, newSpec(t, v2+`item(1); emit(type="done", stats={"emitted": 1}); time.sleep(600)`), sink,
		func(l *limits) { l.linger = 100 * time.Millisecond })
	assert.Equal(t, protocol.Outcome{Ending: protocol.Finished, Emitted: 1}, outcome)
	assert.Contains(t, sink.logText(), `still running 100ms after its "done"`)
}
