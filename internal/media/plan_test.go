package media

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPlansFitAnyVideo(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 1))
	between := func(low, high float64) float64 { return low * math.Pow(high/low, rng.Float64()) }
	for range 3000 {
		info := Info{
			Width: int(between(2, 8000)), Height: int(between(2, 8000)), FPS: between(0.01, maxFPS),
			VideoStart: between(0.01, 100), VideoDuration: between(0.01, 1e6),
		}
		keys := make([]float64, rng.IntN(37))
		for i := range keys {
			keys[i] = info.VideoStart + rng.Float64()*info.VideoDuration
		}
		slices.Sort(keys)

		plans := []plan{throughPlan(info)}
		if p, ok := seekPlan(info, keys); ok {
			require.LessOrEqual(t, len(p.moments), maxInputs(info))
			plans = append(plans, p)
		}
		for _, p := range plans {
			seconds := float64(p.limit) / p.fps
			require.Positive(t, p.frames, "%+v", info)
			require.LessOrEqual(t, seconds, min(wholeSeconds, info.VideoDuration)+0.002, "%+v", info)
			require.GreaterOrEqual(t, seconds, 0.5*min(previewSeconds, info.VideoDuration), "%+v", info)
			require.IsIncreasing(t, append(p.moments, p.end), "%+v", info)
		}
	}
}

// FuzzPacketWriter checks that how ffprobe's output is cut up does not matter.
func FuzzPacketWriter(f *testing.F) {
	f.Add("0,1.5,N/A,0.04,K_\n\n1,N/A,N/A,N/A,__,side\nx\n0,2", uint8(5))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		parse := func(size int) (streams []int) {
			w := packetWriter{visit: func(p packet) { streams = append(streams, p.stream) }}
			for chunk := range slices.Chunk([]byte(text), size) {
				_, _ = w.Write(chunk)
			}
			return streams
		}
		require.Equal(t, parse(len(text)+1), parse(int(size)+1))
	})
}
