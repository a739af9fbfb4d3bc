package fingerprint

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Hashing, resampling and registration each turn pictures, and must agree on how.
func TestOrientationsAgree(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 2))
	picture := plane{patchSide, make([]byte, patchSide*patchSide)}
	for i := range picture.pix {
		picture.pix[i] = byte(rng.Uint32())
	}
	through := func(t affine) dct {
		c, _ := transformPatch(newResampler(patchSide, t, patchSide, patchSide).resample(picture))
		return c
	}
	plain := through(identity())
	for o := range orientation(orientations) {
		want, got := through(o.affine()), plain.seenAs(o)
		require.Equal(t, want.sign(zigzag).hash, got.sign(zigzag).hash, o)
		cropped := rect{0.1, 0.2, 0.7, 0.6}.affine().after(o.affine())
		assert.Equal(t, o, cropped.orientation())
		assert.False(t, cropped.tilted())
		assert.True(t, cropped.after(cropped.inverse()).near(identity(), wholeFrame(), 1e-9))
	}
}
