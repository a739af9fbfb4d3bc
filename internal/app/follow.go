package app

import (
	"context"
	"reflect"
	"time"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

const (
	// A follower hears of a change within followRest, and of download progress,
	// which is not announced, within followRest + followPoll.
	followRest = 150 * time.Millisecond
	followPoll = 300 * time.Millisecond
	// followBeat is the longest silence, so that proxies keep the stream open.
	followBeat = 15 * time.Second
)

// Follower hears of a run as it goes. An error from it ends the following.
type Follower interface {
	// Item is called once for each item that ends, in order.
	Item(item runs.EndedItem) error
	// Run is called at the start and when the run has changed.
	Run(run model.Run) error
}

// FollowRun reports a run until it is over, beginning with the items that
// ended after the given tick.
func (a *App) FollowRun(ctx context.Context, id string, tick int64, follower Follower) error {
	watch := a.Ledger.Watch(id)
	defer watch.Close()
	var last model.Run
	var lastSent time.Time
	for {
		// The run is read first, so that its last state follows its last item.
		run, err := a.storedRun(ctx, id)
		if err != nil {
			return err
		}
		if tick, err = a.reportItems(ctx, id, tick, follower); err != nil {
			return err
		}
		if !reflect.DeepEqual(run, last) || time.Since(lastSent) > followBeat {
			if err := follower.Run(run); err != nil || run.FinishedAt != nil {
				return err
			}
			last, lastSent = run, time.Now()
		}
		if err := httpx.Sleep(ctx, followRest); err != nil {
			return err
		}
		poll, cancel := context.WithTimeout(ctx, followPoll)
		_ = watch.Wait(poll) // the next read notices if ctx has ended
		cancel()
	}
}

func (a *App) reportItems(ctx context.Context, id string, tick int64, follower Follower) (int64, error) {
	for {
		items, err := a.Ledger.EndedAfter(ctx, id, tick)
		if err != nil || len(items) == 0 {
			return tick, err
		}
		for _, item := range items {
			if err := follower.Item(item); err != nil {
				return tick, err
			}
			tick = item.Tick
		}
	}
}
