package media

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"
)

const (
	// keyframeSpacing is the least time, in seconds, between two keyframes that are listed.
	keyframeSpacing = 0.95
	// maxPreroll is how long before its start, in seconds, a file may have frames.
	// One that was cut without re-encoding hides such frames, which a copy would show.
	maxPreroll = 0.25
)

// Keyframes are the places at which a file's picture can be started.
type Keyframes struct {
	// Times are in seconds from the start of the file, and about a second apart or more.
	Times []float64 `json:"times"`
	// Timed means that every frame says when it is shown, so that it can be
	// copied into another container.
	Timed bool `json:"timed"`
}

// Keyframes reads a whole file, without decoding it.
func (t *Tools) Keyframes(ctx context.Context, open Opener, info Info) (Keyframes, error) {
	found := Keyframes{Timed: true}
	lastDTS := math.Inf(-1)
	visit := func(p packet) {
		at, count := p.shown()-info.Origin, len(found.Times)
		if math.IsNaN(p.pts) || at < -maxPreroll || p.dts < lastDTS {
			found.Timed = false
		}
		if !math.IsNaN(p.dts) {
			lastDTS = p.dts
		}
		if p.key && !math.IsNaN(at) && (count == 0 || at >= found.Times[count-1]+keyframeSpacing) {
			found.Times = append(found.Times, math.Round(at*1000)/1000)
		}
	}
	args := open("-select_streams", strconv.Itoa(info.VideoStream), "-of", "csv=p=0", "-show_entries", packetEntries)
	if err := t.FFprobe(ctx, Job{Args: args, Stdout: &packetWriter{visit: visit}, Timeout: 2 * time.Hour}); err != nil {
		return Keyframes{}, fmt.Errorf("listing the file's keyframes: %w", err)
	}
	return found, nil
}
