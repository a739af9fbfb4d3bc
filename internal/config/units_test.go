package config

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseSize(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]int64{"0": 0, "1500": 1500, "20MB": 20e6, "1.5 gib": 3 << 29, "2M/s": 2e6} {
		got, err := ParseSize(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "-1", "big", "1,5GB", "10 parsecs", "10EB", "NaN"} {
		_, err := ParseSize(text)
		assert.Error(t, err, text)
	}
}

func TestParseDuration(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]time.Duration{
		"0": 0, "250ms": 250 * time.Millisecond, "1h30m": 90 * time.Minute, "1.5H": 90 * time.Minute,
		"7d": 7 * day, "2 weeks": 14 * day, "1 day, 2 hrs": 26 * time.Hour,
	} {
		got, err := ParseDuration(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "7", "-1h", "1h30", "h", "3 months", "101y"} {
		_, err := ParseDuration(text)
		assert.Error(t, err, text)
	}
}

func TestFormattedUnitsParseBack(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		size := random.Int64N(4096) << random.IntN(40)
		gotSize, err := ParseSize(FormatSize(size))
		require.NoError(t, err)
		require.Equal(t, size, gotSize)

		d := time.Duration(random.Int64N(1<<random.IntN(32))) * time.Millisecond
		gotDuration, err := ParseDuration(FormatDuration(d))
		require.NoError(t, err)
		require.Equal(t, d, gotDuration)
	}
}

func FuzzUnits(f *testing.F) {
	for _, seed := range []string{"1h30m", "2 weeks", "1.5GiB", "9223372036854775808"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, _ := ParseDuration(text)
		size, _ := ParseSize(text)
		require.GreaterOrEqual(t, d, time.Duration(0))
		require.GreaterOrEqual(t, size, int64(0))
	})
}
