package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"
)

// rangeTime is how long both servers together are asked for ranges of one size.
const rangeTime = 3 * time.Second

// timeRanges asks both servers in turn for the same parts of the same file.
func timeRanges(ctx context.Context, reelin, peer server) error {
	var newest strings.Builder
	if _, err := reelin.get(ctx, query{}.api(1), "", &newest); err != nil {
		return err
	}
	media := "/api/v1/videos/" + gjson.Get(newest.String(), "videos.0.id").String() + "/media"
	fmt.Printf("\nRange requests at random offsets, one at a time. Speeds are medians in MB/s.\n%-10s %8s %10s %6s\n", "", "reelin", "ServeFile", "ratio")
	for _, size := range []int{64 << 10, 256 << 10, 1 << 20, 4 << 20, 32 << 20} {
		var took [2]timings
		for began := time.Now(); time.Since(began) < rangeTime; {
			offset := rand.IntN(filmBytes - size)
			// Whichever comes second finds the bytes in the processor's cache.
			for _, i := range rand.Perm(2) {
				var got counter
				t, err := []server{reelin, peer}[i].get(ctx, media, fmt.Sprintf("bytes=%d-%d", offset, offset+size-1), &got)
				if err != nil {
					return err
				} else if int(got) != size {
					return fmt.Errorf("asked for %d bytes and got %d", size, got)
				}
				took[i] = append(took[i], t)
			}
		}
		ours, theirs := float64(size)/took[0].percentile(50)/1000, float64(size)/took[1].percentile(50)/1000
		fmt.Printf("%-10s %8.0f %10.0f %6.2f\n", humanize.IBytes(uint64(size)), ours, theirs, ours/theirs)
	}
	return nil
}

// counter is a writer that only counts.
type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}
