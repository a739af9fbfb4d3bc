package library

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reelin-dev/reelin/internal/model"
)

func TestEvidenceChainedToItsReverseChangesNothing(t *testing.T) {
	t.Parallel()
	for _, mirrored := range []bool{false, true} {
		for degrees := 0; degrees < 360; degrees += 90 {
			e := model.Evidence{
				OffsetSeconds: 3, Speed: 2, Mirrored: mirrored, TurnedDegrees: degrees,
				Stretches: []model.Stretch{{StartSeconds: 1, EndSeconds: 2, StoredStartSeconds: 5, StoredEndSeconds: 7}},
			}
			same := model.Evidence{Speed: 1, Stretches: []model.Stretch{{StartSeconds: 1, EndSeconds: 2, StoredStartSeconds: 1, StoredEndSeconds: 2}}}
			assert.Equal(t, same, chained(e, reversed(e)))
			assert.Equal(t, e, reversed(reversed(e)))
		}
	}
}
