package journal

import (
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRecordsOfAnySizeAreReadBack(t *testing.T) {
	t.Parallel()
	onDisk, err := Open(filepath.Join(t.TempDir(), "journal"), nil)
	require.NoError(t, err)
	for _, j := range []*Journal{new(Journal), onDisk} {
		source := rand.NewChaCha8([32]byte{})
		rnd, records := rand.New(source), map[int64][]byte{}
		for range 200 {
			record := make([]byte, rnd.IntN(1<<rnd.IntN(18)))
			_, _ = source.Read(record)
			records[j.NextOffset()] = record
			require.NoError(t, j.Append(AppendRecord(nil, record)))
		}
		for offset, want := range records {
			got, err := j.Record(offset)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
		_, err := j.Record(j.NextOffset())
		require.ErrorIs(t, err, errDamaged)
		require.NoError(t, j.Close())
	}
}
