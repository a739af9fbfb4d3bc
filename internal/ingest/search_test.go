package ingest_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

func TestCopiesThatAreLookedUpAtOnceGiveOneVideo(t *testing.T) {
	t.Parallel()
	r, ctx := ingesttest.New(t), t.Context()
	gate, err := r.Pool.Begin(ctx)
	require.NoError(t, err)
	defer gate.Rollback(ctx)
	_, err = gate.Exec(ctx, "LOCK fingerprint_buckets")
	require.NoError(t, err)

	const copies = 3
	var tickets [copies]runs.Ticket
	var errs [copies]error
	var searching sync.WaitGroup
	for i := range copies {
		clip := mediatest.Clip(t, mediatest.Spec{Seed: 1, Seconds: 5 - 0.2*float64(i)})
		tickets[i] = r.Queue(r.Run(fmt.Sprint("site", i), model.CrawlerKindList, defaults), r.Link("clip", clip))
		_, err := r.Download(ctx, tickets[i], nil)
		require.NoError(t, err)
		searching.Go(func() { _, errs[i] = r.Deduplicate(ctx, tickets[i]) })
	}
	require.Eventually(t, func() bool {
		var waiting int
		err := r.Pool.QueryRow(ctx, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'`).Scan(&waiting)
		return err == nil && waiting == copies
	}, 2*time.Minute, 20*time.Millisecond, "all are in the middle of their look-up")
	require.NoError(t, r.Library.Update(ctx, func(*library.Tx) error { return nil }), "and the library is not locked")
	require.NoError(t, gate.Rollback(ctx))
	searching.Wait()

	require.ElementsMatch(t, []error{nil, ingest.ErrRivalInFlight, ingest.ErrRivalInFlight}, errs)
	for _, winner := range []bool{true, false} {
		for i, ticket := range tickets {
			if (errs[i] == nil) == winner {
				_, err := r.Drive(ticket)
				require.NoError(t, err)
			}
		}
	}
	assert.Len(t, r.Videos(), 1)
	assert.Len(t, r.Copies(), copies-1)
}

func TestACompilationAndItsClipsAreFlaggedWhicheverCameFirst(t *testing.T) {
	t.Parallel()
	const clips, seconds, before = 6, 4, 5
	r := ingesttest.New(t)
	var paths, inputs []string
	for i := range clips {
		paths = append(paths, mediatest.Clip(t, mediatest.Spec{Seed: 1 + i, Seconds: seconds}))
		inputs = append(inputs, "-i", paths[i])
	}
	compilation := mediatest.FFmpeg(t, "all.mp4", append(inputs, "-filter_complex", fmt.Sprint("concat=n=", clips), "-preset", "ultrafast")...)
	places := map[string]float64{}
	for i, path := range paths {
		if i == before {
			r.Import(r.Link("all", compilation), defaults)
		}
		places[r.Import(r.Link("clip", path), defaults).Video.ID] = float64(i * seconds)
	}

	require.Len(t, r.Videos(), clips+1)
	require.Len(t, r.Copies(), clips)
	for _, c := range r.Copies() {
		require.Equal(t, []any{model.CopyStateFlagged, "clip"}, []any{c.State, c.Evidence.Reason})
		require.Len(t, c.Evidence.Stretches, 1)
		start := c.Evidence.Stretches[0].StartSeconds
		if c.Video.Title == "all" {
			start = c.Evidence.Stretches[0].StoredStartSeconds
		}
		require.Contains(t, places, *c.ClipVideoID)
		assert.InDelta(t, places[*c.ClipVideoID], start, 0.6)
	}
}
