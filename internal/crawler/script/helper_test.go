package script

import (
	"context"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/testenv"
)

const prelude = `import json, os, signal, subprocess, sys, time
CRAWLER_NAME = "Test"
job = json.load(open(sys.argv[2]))
def emit(**event): print(json.dumps(event, ensure_ascii=False))
def item(id, **more): emit(**{"type": "item", "source_id": id, "title": "T", "media_url": "http://a.test/v", **more})
def log(*words): print(*words, file=sys.stderr)
`

const v2 = "CRAWLER_PROTOCOL = 'crawler.v2'\n"

func newSpec(t *testing.T, body string) Spec {
	t.Helper()
	return Spec{Source: []byte(prelude + body), FileName: "test.py", Python: testenv.Python(t), Dir: t.TempDir(), Target: 10, Budget: 100}
}

// recorder is a sink that keeps everything.
type recorder struct {
	onItem func(protocol.Item) error

	items    []protocol.Item
	problems []error
	progress []protocol.Progress

	mu  sync.Mutex
	log []string
}

func (r *recorder) Item(_ context.Context, item protocol.Item) error {
	r.items = append(r.items, item)
	if r.onItem != nil {
		return r.onItem(item)
	}
	return nil
}

func (r *recorder) Invalid(_ context.Context, _ protocol.Item, problem error) error {
	r.problems = append(r.problems, problem)
	return nil
}

func (r *recorder) Progress(p protocol.Progress) { r.progress = append(r.progress, p) }

func (r *recorder) Log(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = append(r.log, line)
}

func (r *recorder) logText() string { return strings.Join(r.log, "\n") }

func mustRun(t *testing.T, spec Spec) (protocol.Outcome, *recorder) {
	t.Helper()
	sink := &recorder{}
	outcome, err := Run(t.Context(), spec, sink)
	require.NoError(t, err)
	return outcome, sink
}

// runLimited runs a script under its protocol's limits as changed by adjust.
func runLimited(t *testing.T, spec Spec, sink *recorder, adjust func(*limits)) protocol.Outcome {
	t.Helper()
	outcome, err := run(t.Context(), spec, sink, func(version string, idle time.Duration) limits {
		l := limitsFor(version, idle)
		adjust(&l)
		return l
	})
	require.NoError(t, err)
	return outcome
}

// assertGone waits for the processes whose ids are listed in pids to end.
func assertGone(t *testing.T, pids string) {
	t.Helper()
	require.NotEmpty(t, pids)
	for word := range strings.FieldsSeq(pids) {
		pid, err := strconv.Atoi(word)
		require.NoError(t, err)
		assert.Eventually(t, func() bool {
			stat, _ := os.ReadFile("/proc/" + word + "/stat")
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		}, 30*time.Second, 10*time.Millisecond, "process %d", pid)
	}
}
