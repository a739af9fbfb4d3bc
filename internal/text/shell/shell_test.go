package shell_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/text/shell"
)

func TestAQuotedWordSurvivesAShell(t *testing.T) {
	t.Parallel()
	for _, word := range []string{"", "plain/path.py", "my videos", "it's", "a$HOME`id`b", "~x*", "last line\n"} {
		out, err := exec.Command("sh", "-c", "printf %s "+shell.Quote(word)).Output()
		require.NoError(t, err)
		assert.Equal(t, word, string(out))
	}
}
