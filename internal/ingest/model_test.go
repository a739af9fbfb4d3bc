package ingest_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/storage/jobs"
)

// TestModel does random things to a real library, and keeps its own account of
// who wants what. After each step, all footage that someone still wants must
// play in its richest form, and no file of the user's may have changed.
// `make soak` makes it 10,000 steps.
func TestModel(t *testing.T) {
	t.Parallel()
	seeds, steps, footages := 1, 80, 2
	if os.Getenv("REELIN_SOAK") != "" {
		seeds, steps, footages = 50, 200, 3
	}
	var clips []*clip
	for footage := range footages {
		for has := range everything + 1 {
			path := variant(t, footage+1, has)
			clips = append(clips, &clip{footage: footage, has: has, path: path, sha256: hashes(t, path)[0]})
		}
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, uint64(seed), clips)
			for range steps {
				w.step()
				w.check()
			}
		})
	}
}

type clip struct {
	footage      int
	has          features
	path, sha256 string
}

// wish is the model's claim. Its crawler is empty for the user.
type wish struct {
	crawler   string
	published time.Time
}

// need is a copy that was accepted, all of which must go on playing.
type need struct{ *clip }

// account is what the model knows of a video.
type account struct {
	id      string
	footage int
	wishes  []*wish
	needs   []*need
	// waived holds the files that the user took away, which a crawl need not bring back.
	waived []*clip
	pinned bool

	// A video that is not live is in the trash until the clock reaches until,
	// or was merged into another.
	live, deleted bool
	until         time.Duration
	mergedInto    *account
	gavePin       bool
}

type world struct {
	*ingesttest.Rig
	t     *testing.T
	rng   *rand.Rand
	jobs  *jobs.Jobs
	clips []*clip

	clock    time.Duration
	accounts []*account
	// keeps holds each crawler's keep_videos.
	keeps map[string]int
	// folder is the user's, and own holds the clip that each of its files is.
	folder string
	own    map[string]*clip
	// foreign holds the hash of each file in a store's folder that is not the library's.
	foreign map[string]string
	serial  int
}

func newWorld(t *testing.T, seed uint64, clips []*clip) *world {
	r := ingesttest.New(t)
	w := &world{
		Rig: r, t: t, rng: rand.New(rand.NewPCG(seed, 1)), clips: clips,
		jobs:  &jobs.Jobs{Pool: r.Pool, Vault: r.Vault, Versions: r.Versions()},
		keeps: map[string]int{}, folder: t.TempDir(), own: map[string]*clip{}, foreign: map[string]string{},
	}
	for _, id := range crawlers {
		w.setKeep(id, 0)
	}
	// One looks like an abandoned upload, and one like a stored video.
	stranger := backend.Key(hashes(t, original(t))[0], "mp4")
	for _, name := range []string{"_tmp/wedding/take1.mp4", stranger} {
		path := filepath.Join(r.Folder("local"), name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		put(t, filepath.Dir(path), filepath.Base(path), clips[0].path)
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -3)))
		w.foreign[path] = clips[0].sha256
	}
	return w
}

func (w *world) clipOf(sha256 string) *clip {
	i := slices.IndexFunc(w.clips, func(c *clip) bool { return c.sha256 == sha256 })
	require.GreaterOrEqual(w.t, i, 0, "a file has bytes that never arrived")
	return w.clips[i]
}

func (w *world) where(keep func(*account) bool) []*account {
	return slices.DeleteFunc(slices.Clone(w.accounts), func(a *account) bool { return !keep(a) })
}

func (w *world) live() []*account { return w.where(func(a *account) bool { return a.live }) }

func (w *world) account(id string) *account {
	if found := w.where(func(a *account) bool { return a.id == id }); len(found) > 0 {
		return found[0]
	}
	return nil
}

// kept returns what a video really plays, its main file first.
func (w *world) kept(a *account) (clips []*clip) {
	for _, sha256 := range w.Played(a.id) {
		clips = append(clips, w.clipOf(sha256))
	}
	return clips
}

func anyCovers(clips []*clip, c *clip) bool {
	return slices.ContainsFunc(clips, func(k *clip) bool { return k.footage == c.footage && k.has.covers(c.has) })
}

func (w *world) check() {
	listed := map[string]model.Video{}
	for _, video := range w.Videos() {
		listed[video.ID] = video
	}
	var wanted []string
	for _, a := range w.live() {
		wanted = append(wanted, a.id)
	}
	require.ElementsMatch(w.t, wanted, slices.Collect(maps.Keys(listed)), "the videos that are wanted, and those that are listed")

	for _, a := range w.live() {
		video, kept := listed[a.id], w.kept(a)
		require.Equal(w.t, video.SHA256, kept[0].sha256, "video %s plays another file than its own", a.id)
		require.Equal(w.t, a.pinned, video.Pinned, "the pin of video %s", a.id)
		require.FileExists(w.t, *video.ThumbnailPath)
		require.FileExists(w.t, *video.PreviewPath)
		for _, n := range a.needs {
			require.True(w.t, anyCovers(kept, n.clip), "video %s has lost some of %03b", a.id, n.has)
		}
	}
	for path, c := range w.own {
		require.Equal(w.t, c.sha256, hashes(w.t, path)[0], path)
	}
	for path, sha256 := range w.foreign {
		require.Equal(w.t, sha256, hashes(w.t, path)[0], path)
	}
}
