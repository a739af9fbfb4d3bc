package cli

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vbauerster/mpb/v8"
)

func TestCleanLeavesNothingThatATerminalObeys(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "\uFFFD[2Ja b \uFFFD\uFFFD\uFFFDc", clean("\x1b[2Ja\rb\n\u009b\u202e\xffc"))
	assert.Equal(t, "青鷺 👩‍🔬 é", clean("青鷺 👩‍🔬 é"))
}

func TestTableAlignsByWidthOnScreen(t *testing.T) {
	t.Parallel()
	var rows table
	rows.row("青鷺", 1)
	rows.row("heron", 2)
	rows.field("absent", "")
	var out bytes.Buffer
	rows.write(&out)
	assert.Equal(t, "青鷺   1\nheron  2\n", out.String())
}

// A row that wrapped would make every redraw leave a line behind.
func TestBoardRowNeverWraps(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("青鷺\n", 60)
	for width := minBoardWidth; width < 200; width++ {
		var line strings.Builder
		require.NoError(t, boardRow{label: long, note: long, done: 9, total: 5}.draw(&line, mpb.BarStyle().Build(), width))
		assert.LessOrEqual(t, runewidth.StringWidth(line.String()), width)
		assert.NotContains(t, line.String(), "\n")
	}
}

func TestShellWordSurvivesAShell(t *testing.T) {
	t.Parallel()
	for _, word := range []string{"", "plain/path.py", "my videos", "it's", "a$HOME`id`b", "~x*"} {
		out, err := exec.Command("sh", "-c", "printf %s "+shellWord(word)).Output()
		require.NoError(t, err)
		assert.Equal(t, word, string(out))
	}
}
