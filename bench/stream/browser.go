package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/reelin-dev/reelin/bench/internal/served"
	"github.com/reelin-dev/reelin/internal/model"
)

// patience ends a wait for something that is never going to happen.
const patience = 10 * time.Minute

// watch plays the page's video and seeks to each time. It leaves in window.waits
// the seconds from the page's request to the first frame, and from each seek to its frame.
const watch = `(async (times) => {
	const video = document.querySelector("video");
	const shown = (from) => new Promise(function look(resolve) {
		video.requestVideoFrameCallback((_, {mediaTime}) => Math.abs(mediaTime - from) < 2 ? resolve() : look(resolve));
	});
	video.play().catch(() => {}); // not by autoplay, which could be past the start by now
	await shown(0);
	const waits = [performance.now() / 1000];
	for (const time of times) {
		await new Promise((resolve) => setTimeout(resolve, 1000));
		const began = performance.now();
		video.currentTime = time;
		await shown(time);
		waits.push((performance.now() - began) / 1000);
	}
	video.pause();
	video.currentTime = 0;
	window.waits = waits;
})(%s), true`

func timeBrowser(ctx context.Context, samples []sample) error {
	dir, err := os.MkdirTemp("", "reelin-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := served.Start(filepath.Join(dir, "data"), "--stream-cache", "10MiB") // too small to help a second viewing
	if err != nil {
		return err
	}
	defer server.Stop()
	ids, err := importSamples(server.Data, samples)
	if err != nil {
		return err
	}

	allocator, release := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("autoplay-policy", "no-user-gesture-required"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer release()
	tab, closeTab := chromedp.NewContext(allocator)
	defer closeTab()
	if err := chromedp.Do(tab, chromedp.Navigate(server.URL+"/login?token="+server.Token)); err != nil {
		return err
	}

	fmt.Println("\nSeconds until Chromium shows a frame. Targets: 2 at the start, and 3 after a seek.")
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer w.Flush()
	fmt.Fprintln(w, "file\tserver\tstart\tmedian seek\tworst seek")
	for _, state := range []string{"idle", "importing"} {
		if state == "importing" {
			importing, err := keepBusy(server.Data, filepath.Join(dir, "incoming"), samples[0].path)
			if err != nil {
				return err
			}
			defer served.Stop(importing)
		}
		for i, s := range samples {
			waits, err := watchVideo(tab, server.URL+"/videos/"+ids[i])
			if err != nil {
				return fmt.Errorf("%s: %w", s.kind, err)
			}
			slices.Sort(waits[1:])
			fmt.Fprintf(w, "%s\t%s\t%.2f\t%.2f\t%.2f\n", s.kind, state, waits[0], waits[1+seeks/2], waits[seeks])
		}
	}
	return nil
}

// importSamples imports the samples in place, and returns their videos' ids.
func importSamples(data string, samples []sample) (ids []string, err error) {
	args := []string{"video", "import", "--perceptual=false"}
	for _, s := range samples {
		args = append(args, s.path)
	}
	if _, err := served.Command(data, args...); err != nil {
		return nil, err
	}
	out, err := served.Command(data, "video", "list")
	var list model.VideoList
	if err == nil {
		err = json.Unmarshal(out, &list)
	}
	if err != nil {
		return nil, fmt.Errorf("list the videos: %w", err)
	}
	for _, s := range samples {
		i := slices.IndexFunc(list.Videos, func(v model.Video) bool {
			return v.MediaPath != nil && filepath.Base(*v.MediaPath) == filepath.Base(s.path)
		})
		if i < 0 {
			return nil, fmt.Errorf("%s was not imported", s.path)
		}
		ids = append(ids, list.Videos[i].ID)
	}
	return ids, nil
}

// keepBusy starts an import of more files than the viewing leaves time for: a
// transport stream, cut off at other lengths.
func keepBusy(data, dir, path string) (*exec.Cmd, error) {
	const files, fileBytes, packetBytes = 60, 20 << 20, 188
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	err = os.Mkdir(dir, 0o700)
	for i := 0; i < files && err == nil; i++ {
		size := (min(fileBytes, len(content))/packetBytes - i) * packetBytes
		err = os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".ts")), content[:size], 0o600)
	}
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(served.Binary(), "video", "import", "--data", data, "--perceptual=false", dir)
	return cmd, cmd.Start()
}

func watchVideo(tab context.Context, url string) ([]float64, error) {
	times, _ := json.Marshal(seekTimes()) // plain numbers
	if err := chromedp.Do(tab, chromedp.Navigate(url)); err != nil {
		return nil, err
	}
	if _, err := chromedp.Run(tab, chromedp.Evaluate[bool](fmt.Sprintf(watch, times))); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(tab, patience)
	defer cancel()
	for {
		waits, err := chromedp.Run(ctx, chromedp.Evaluate[[]float64]("window.waits ?? []"))
		if err != nil || len(waits) > 0 {
			return waits, err
		}
		time.Sleep(time.Second)
	}
}
