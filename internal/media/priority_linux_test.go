package media

import (
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOtherProgramsGiveWayOnlyWhileAnUrgentOneRuns(t *testing.T) {
	t.Parallel()
	p := priorities{background: map[int]bool{}}
	start := func(urgent bool) (hasGivenWay func() bool, end func()) {
		cmd := exec.CommandContext(t.Context(), "sleep", "600")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		require.NoError(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() })
		return func() bool {
			const zero = 20 // Linux answers with this less the nice value
			priority, err := syscall.Getpriority(syscall.PRIO_PROCESS, cmd.Process.Pid)
			require.NoError(t, err)
			return zero-priority == lowestPriority
		}, p.add(cmd.Process.Pid, urgent)
	}
	before, _ := start(false)
	assert.False(t, before())
	viewer, leave := start(true)
	during, _ := start(false)
	leave()
	after, _ := start(false)
	assert.Equal(t, []bool{true, false, true, false}, []bool{before(), viewer(), during(), after()})
}
