package download

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
)

func TestADownloadDoesNotQueueForLongBehindItsHostsOthers(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		turns := newTurns()
		giveBack, err := turns.take(t.Context(), "busy", 1)
		require.NoError(t, err)
		_, err = turns.take(t.Context(), "other", 1)
		require.NoError(t, err)

		_, err = turns.take(t.Context(), "busy", 1)
		assert.Equal(t, &fault.Wait{Cause: "waiting for a free connection to busy", For: turnDelay, ForTurn: true}, err)

		time.AfterFunc(shortPause/2, giveBack)
		_, err = turns.take(t.Context(), "busy", 1)
		assert.NoError(t, err)
	})
}
