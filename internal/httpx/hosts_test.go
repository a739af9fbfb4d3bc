package httpx

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// occupy has n callers hold a slot of one host for d each, and returns how long
// that takes.
func occupy(t *testing.T, h *Hosts, p pace, n int, d time.Duration) time.Duration {
	start := time.Now()
	var all sync.WaitGroup
	for range n {
		all.Go(func() {
			if release, err := h.acquire(t.Context(), "host", p); assert.NoError(t, err) {
				time.Sleep(d)
				release()
			}
		})
	}
	all.Wait()
	return time.Since(start)
}

func TestStricterLimitWins(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := NewHosts(Limits{}, nil)
		assert.Equal(t, 3*time.Second, occupy(t, h, h.pace(0, 0), 24, time.Second))
		assert.Equal(t, 3*time.Second, occupy(t, h, h.pace(100, 0), 24, time.Second))
		assert.Equal(t, 12*time.Second, occupy(t, h, h.pace(2, 0), 24, time.Second))

		h = NewHosts(Limits{RequestsPerSecond: 10}, nil)
		assert.Equal(t, 2*time.Second, occupy(t, h, h.pace(0, 100), 21, 0))
		assert.Equal(t, 10*time.Second, occupy(t, h, h.pace(0, 2), 20, 0))
	})
}

func TestCancelledWaiterGivesUpItsPlace(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := NewHosts(Limits{Connections: 2}, nil)
		release, err := h.acquire(t.Context(), "host", h.pace(0, 0))
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go func() {
			_, err := h.acquire(ctx, "host", h.pace(1, 0))
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		}()
		synctest.Wait()
		assert.Equal(t, -1, h.spare("host", 2))
		assert.Equal(t, time.Second, occupy(t, h, h.pace(0, 0), 1, 0), "a later caller queues behind the stricter one")
		release()
		assert.Equal(t, 2, h.spare("host", 2))
	})
}

func TestPause(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := NewHosts(Limits{}, nil)
		h.pause(t.Context(), "other", time.Minute)
		assert.Zero(t, occupy(t, h, h.pace(0, 0), 1, 0))

		h.pause(t.Context(), "host", time.Minute)
		h.pause(t.Context(), "host", time.Second)
		time.AfterFunc(30*time.Second, func() { h.pause(t.Context(), "host", time.Minute) })
		assert.Equal(t, 90*time.Second, occupy(t, h, h.pace(0, 0), 20, 0))

		h.pause(t.Context(), "host", 1000*time.Hour)
		_, err := h.acquire(t.Context(), "host", h.pace(0, 0))
		require.ErrorIs(t, err, ErrPaused)
		time.Sleep(maxPause)
		assert.Zero(t, occupy(t, h, h.pace(0, 0), 1, 0))
	})
}

func TestARequestThatWillNotWaitIsNotStuckBehindOneThatWill(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := NewHosts(Limits{Connections: 1}, nil)
		h.pause(t.Context(), "host", time.Minute)
		waited := make(chan time.Duration)
		go func() { waited <- occupy(t, h, h.pace(0, 0), 1, 0) }()
		synctest.Wait()

		_, err := h.acquire(WithMaxWait(t.Context(), time.Second), "host", h.pace(0, 0))
		assert.Equal(t, &PauseError{Host: "host", Left: time.Minute}, err)
		assert.Equal(t, time.Minute, <-waited)
	})
}

func TestIdleHostsAreForgotten(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := NewHosts(Limits{}, nil)
		for i := range 10_000 {
			release, err := h.acquire(t.Context(), fmt.Sprint(i), h.pace(0, 0))
			require.NoError(t, err)
			release()
			time.Sleep(time.Minute)
		}
		assert.Less(t, len(h.hosts), 2000)
	})
}

// diary is a Coordinator that writes down its calls.
type diary struct {
	calls []string
	err   error
}

func (d *diary) Acquire(_ context.Context, _ string, connections int, interval time.Duration) (func(), error) {
	d.calls = append(d.calls, fmt.Sprint("acquire ", connections, interval))
	return func() { d.calls = append(d.calls, "release") }, d.err
}

func (d *diary) Pause(_ context.Context, _ string, pause time.Duration) error {
	d.calls = append(d.calls, fmt.Sprint("pause ", pause))
	return nil
}

func TestRetryAfterPausesEveryClientAndWorker(t *testing.T) {
	t.Parallel()
	server := newServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/busy" {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	shared := &diary{}
	opts := Options{AllowPrivate: true, Hosts: NewHosts(Limits{Connections: 1, RequestsPerSecond: 1000}, shared)}
	start := time.Now()
	mustGet(t, newClient(t, opts), server+"/busy")
	mustGet(t, newClient(t, opts), server+"/other")
	assert.GreaterOrEqual(t, time.Since(start), time.Second)
	assert.Equal(t, []string{"acquire 1 1ms", "pause 1s", "release", "acquire 1 1ms", "release"}, shared.calls)

	shared.err = errors.New("no database")
	for range 2 { // the second would hang if the first kept its slot
		_, err := get(t, newClient(t, opts), server)
		require.ErrorIs(t, err, ErrCoordinator)
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]time.Duration{
		"7": 7 * time.Second, "1.5": 1500 * time.Millisecond, "0": 0, "99999999999999999999": 365 * 24 * time.Hour,
		"Mon, 01 Jan 2001 00:00:30 GMT": 30 * time.Second, "Sun, 31 Dec 2000 00:00:00 GMT": 0,
		"": -1, "soon": -1, "-3": -1, "NaN": -1,
	} {
		header := http.Header{"Retry-After": {value}, "Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}}
		got, ok := RetryAfter(&http.Response{StatusCode: http.StatusServiceUnavailable, Header: header})
		assert.Equal(t, []any{max(want, 0), want >= 0}, []any{got, ok}, "%q", value)
		_, ok = RetryAfter(&http.Response{StatusCode: http.StatusOK, Header: header})
		assert.False(t, ok)
	}
}

func TestBackoff(t *testing.T) {
	t.Parallel()
	for n, want := range map[int]time.Duration{1: time.Second, 3: 4 * time.Second, 1000: 64 * time.Second} {
		seen := map[time.Duration]bool{}
		for range 50 {
			got := Backoff(time.Second, n)
			require.InEpsilon(t, want, got, 0.25)
			seen[got] = true
		}
		assert.Greater(t, len(seen), 1)
	}
}
