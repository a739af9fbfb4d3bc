package units_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reelin-dev/reelin/internal/text/units"
)

func TestSize(t *testing.T) {
	t.Parallel()
	for bytes, want := range map[int64]string{-1: "0 B", 999: "999 B", 1_234_567: "1.2 MB", 25e9: "25 GB"} {
		assert.Equal(t, want, units.Size(bytes))
	}
}

func TestLength(t *testing.T) {
	t.Parallel()
	for seconds, want := range map[float64]string{0: "0:00", 7.4: "0:07", 59.6: "1:00", 723: "12:03", 3599.9: "1:00:00", 3723: "1:02:03", 36_610: "10:10:10"} {
		assert.Equal(t, want, units.Length(seconds))
	}
}

func TestCount(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "1 copy", units.Count(1, "copy"))
	assert.Equal(t, "0 copies", units.Count(0, "copy"))
	assert.Equal(t, "1,200 videos", units.Count(1200, "video"))
}
