package web_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/media/mediatest"
	"github.com/reelin-dev/reelin/internal/testenv"
)

// slowScript lists two videos. Asked for exactly 7, it lists none and waits to be stopped.
const slowScript = plainScript + `
import json, sys, time
job = json.load(open(sys.argv[2]))
print("looking at <b>the harbour</b>", file=sys.stderr, flush=True)
if job["unique_target"] == 7:
    time.sleep(600)
for name in "dawn", "late":
    print(json.dumps({"type": "item", "source_id": name, "title": f"<i>{name}</i>", "media_url": job["config"]["site"] + "/" + name}))
print(json.dumps({"type": "done"}))
`

// serve runs the binary, worker and all, and returns its address.
func serve(t *testing.T) string {
	address := testenv.FreeAddress(t)
	cmd := exec.CommandContext(t.Context(), testenv.Binary(t), "serve",
		"--data", t.TempDir(), "--database-url", testenv.Database(t), "--listen", address, "--token", adminToken)
	cmd.Stderr, cmd.WaitDelay = t.Output(), patience
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	require.Eventually(t, func() bool {
		resp, err := http.Get("http://" + address + "/readyz")
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	}, patience, 50*time.Millisecond)
	return "http://" + address
}

func TestWithAWorker(t *testing.T) {
	t.Parallel()
	base := serve(t)
	clip, err := os.ReadFile(mediatest.Clip(t, mediatest.Spec{Seed: 1}))
	require.NoError(t, err)
	var lateIsUp atomic.Bool
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/late" && !lateIsUp.Load() {
			http.NotFound(w, r)
			return
		}
		http.ServeContent(w, r, "clip.mp4", time.Time{}, bytes.NewReader(clip))
	}))
	t.Cleanup(origin.Close)

	t.Run("from a pasted script to a retry", func(t *testing.T) {
		t.Parallel()
		b := signedIn(t, base, adminToken)
		b.open("/new-crawler")
		b.fill("source", slowScript)
		b.click("#new summary")
		b.fill("secrets.config", `{"site": "`+origin.URL+`"}`)
		b.click("[name=allow_private]")
		b.click("#check")
		b.see("#report li:has(.completed)", "<i>dawn</i>")
		b.see("#report li:has(.failed)", "404")
		b.click("#add")
		b.see("h1", "Harbour cams")

		b.click("[data-open=set-schedule]")
		b.click("#set-schedule [name=allow_private]")
		b.click("label:has([value=cron])")
		b.fill("cron", "0 3 1 1 *")
		b.fill("time_zone", "Mars/Olympus")
		b.click("#set-schedule .primary")
		b.seeProblem("time_zone", "is not a time zone")
		b.fill("time_zone", "Asia/Tokyo")
		b.click("#set-schedule .primary")
		b.see("#schedule", "0 3 1 1 * in Asia/Tokyo")
		b.click("#hold")
		b.see("#schedule .pill", "Paused")
		b.click("[data-open=set-schedule]")
		b.click("label:has([value=interval])")
		b.click("#set-schedule .primary")
		b.see("#schedule dl", "Every day")
		b.see("#schedule dl", "Private addresses too")
		b.click("#unschedule")
		b.see("#schedule", "only when asked")

		b.click("[name=allow_private]")
		b.click("#check")
		b.see("#report li:has(.completed)", "<i>dawn</i>")
		b.click("#run")
		b.see("#state", "Completed")
		b.see("#summary", "1 of 10 imported")
		b.see("#log", "looking at <b>the harbour</b>")
		lateIsUp.Store(true)
		b.click("#retry")
		b.see("#items", `The same file as "<i>dawn</i>"`)
		b.click("#retry-of a")
		b.see("#retried-by", "a later run")
		require.False(t, value[bool](b, `!!$("#retry")`))
	})

	t.Run("pause, resume and cancel", func(t *testing.T) {
		t.Parallel()
		b := signedIn(t, base, adminToken)
		b.open("/new-crawler")
		b.fill("source", slowScript+"# another\n")
		b.click("#new summary")
		b.fill("id", "slow")
		b.click("#add")
		b.fill("unique_target", "7")
		b.click("#run")
		b.see("#log", "looking at")
		b.click("#pause")
		b.see("#state", "Paused")
		b.click("#resume")
		b.see("#state", "Running")
		b.click("#cancel")
		b.confirm()
		b.see("#state", "Cancelled")
	})

	t.Run("a folder that is scanned again", func(t *testing.T) {
		t.Parallel()
		dir := filepath.Dir(mediatest.Clip(t, mediatest.Spec{Seed: 17, Seconds: 1}))
		b := signedIn(t, base, adminToken)
		b.open("/import")
		b.fill("paths", dir)
		b.fill("schedule.interval_seconds", "604800")
		b.click("#folder button")
		b.see("#state", "Completed")
		b.until(`$("#items img").naturalWidth > 0`)
		b.open("/import")
		b.see("#saved", "Every week")
	})

	t.Run("imports, and keeping a copy anyway", func(t *testing.T) {
		t.Parallel()
		original := renamed(t, mediatest.Clip(t, mediatest.Spec{Seed: 2, Seconds: 4, Width: 320, Height: 180}), "Tide & time.mp4")
		small := mediatest.Clip(t, mediatest.Spec{Seed: 2, Seconds: 4})
		smaller := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, small) }))
		t.Cleanup(smaller.Close)

		b := signedIn(t, base, adminToken)
		b.open("/import")
		b.do(chromedp.SetUploadFiles(chromedp.CSS("#upload input"), []string{writeFile(t, "empty.mp4", nil), original}))
		b.see("#upload .bad", "The upload is empty")
		b.see("#upload li:has(.imported)", "Tide & time")
		b.click("#upload a[href^='/videos/']")
		b.see("h1", "Tide & time")

		b.open("/import")
		b.fill("paths", "Videos")
		b.click("#folder button")
		b.seeProblem("paths", "not an absolute path")
		b.fill("urls", "\n"+smaller.URL+"/small.mp4\n")
		b.click("[name=allow_private]")
		b.click("#links .primary")
		b.see("#items", "perceptual")
		b.click("#items a[href]")
		b.click("#copies button")
		b.see("#items li:has(.imported)", "small")
		b.click("#items a[href]")
		b.see("#copies", "Kept apart")
		b.see("#copies", "Tide & time")
	})
}

func renamed(t *testing.T, path, name string) string {
	t.Helper()
	to := filepath.Join(filepath.Dir(path), name)
	require.NoError(t, os.Rename(path, to))
	return to
}
