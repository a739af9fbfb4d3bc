package term

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vbauerster/mpb/v8"
)

func TestCleanLeavesNothingThatATerminalObeys(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "\uFFFD[2Ja b \uFFFD\uFFFD\uFFFDc", Clean("\x1b[2Ja\rb\n\u009b\u202e\xffc"))
	assert.Equal(t, "青鷺 👩‍🔬 é", Clean("青鷺 👩‍🔬 é"))
}

func TestTableAlignsByWidthOnScreen(t *testing.T) {
	t.Parallel()
	var rows Table
	rows.Row("青鷺", 1)
	rows.Row("heron", 2)
	rows.Field("absent", "")
	var out bytes.Buffer
	rows.Write(&out)
	assert.Equal(t, "青鷺   1\nheron  2\n", out.String())
}

func TestOnlyYesConfirms(t *testing.T) {
	t.Parallel()
	yes := []string{"y\n", " YES\r\n"}
	for _, answer := range append(yes, "\n", "", "no\n", "yesterday\n") {
		want := slices.Contains(yes, answer)
		var out bytes.Buffer
		assert.Equal(t, want, NewConsole(&out, os.Getenv).Confirm(t.Context(), strings.NewReader(answer), "Erase?"), "%q", answer)
		assert.Equal(t, "Erase? [y/N] ", out.String())
	}
}

// A row that wrapped would make every redraw leave a line behind.
func TestBoardRowNeverWraps(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("青鷺\n", 60)
	for width := minBoardWidth; width < 200; width++ {
		var line strings.Builder
		require.NoError(t, Row{Label: long, Note: long, Done: 9, Total: 5}.draw(&line, mpb.BarStyle().Build(), width))
		assert.LessOrEqual(t, runewidth.StringWidth(line.String()), width)
		assert.NotContains(t, line.String(), "\n")
	}
}
