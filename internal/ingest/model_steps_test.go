package ingest_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/ingest/ingesttest"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage/jobs"
)

var crawlers = []string{"ash", "beech"}

func pick[T any](w *world, from []T) (T, bool) {
	if len(from) == 0 {
		var none T
		return none, false
	}
	return from[w.rng.IntN(len(from))], true
}

// step does one thing. Each returns false if there is nothing to do it to.
func (w *world) step() {
	steps := []func() bool{
		w.crawl, w.crawl, w.crawl, w.upload, w.importFile, w.moveFile, w.swapFiles,
		w.keep, w.merge, w.merge, w.makeMain, w.removeCrawler, w.migrate, w.wait,
	}
	// These decode nothing, so they can be many.
	steps = append(steps, slices.Repeat([]func() bool{w.undoMerge, w.dropVersion, w.pin, w.delete, w.restore, w.restore, w.retain, w.collect}, 4)...)
	for !steps[w.rng.IntN(len(steps))]() {
	}
}

func (w *world) next() int {
	w.serial++
	return w.serial
}

// arrived accounts for an item. The library says which video it went to.
func (w *world) arrived(item model.Item, c *clip, by *wish) {
	w.t.Logf("  %s: %s %s, %s", item.Title, item.Status, item.Reason, item.Message)
	same := w.where(func(a *account) bool { return a.footage == c.footage })
	if item.Reason == string(fault.DeletedBefore) {
		require.NotEmpty(w.t, by.crawler, "only crawls are barred")
		require.True(w.t, slices.ContainsFunc(same, func(a *account) bool { return a.deleted }), "only a delete bars")
		var id string
		require.NoError(w.t, w.Pool.QueryRow(w.t.Context(), "SELECT video_id FROM items WHERE source_id = $1", item.SourceID).Scan(&id))
		w.account(id).wishes = append(w.account(id).wishes, by)
		return
	}
	require.NotNil(w.t, item.Video)
	a := w.account(item.Video.ID)
	if a == nil {
		a = &account{id: item.Video.ID, footage: c.footage}
		w.accounts = append(w.accounts, a)
	}
	require.Equal(w.t, c.footage, a.footage, "different videos were merged")
	require.Equal(w.t, a.live, item.Status == model.ItemStatusDuplicate, "an item is a duplicate if its video was there")
	if a.mergedInto != nil {
		w.unmerged(a)
	}
	a.live, a.deleted = true, false
	a.wishes = append(a.wishes, by)
	known := by.crawler != "" || strings.HasPrefix(item.Message, "Moved") || strings.HasSuffix(item.Message, "unchanged.")
	if !known || !anyCovers(a.waived, c) {
		a.needs = append(a.needs, &need{c})
	}
}

func (w *world) crawl() bool {
	id, _ := pick(w, crawlers)
	c, _ := pick(w, w.clips)
	w.t.Logf("%s crawls %d/%03b", id, c.footage, c.has)
	by := &wish{crawler: id, published: time.Unix(w.rng.Int64N(1<<30), 0)}
	item := w.Link("crawled", c.path)
	item.PublishedAt = &by.published
	known := slices.ContainsFunc(w.live(), func(a *account) bool { return a.footage == c.footage })
	videos := len(w.accounts)
	w.arrived(w.Crawl(id, defaults, item)[0], c, by)
	require.False(w.t, known && len(w.accounts) > videos, "a copy became a video of its own")
	return true
}

func (w *world) upload() bool {
	c, _ := pick(w, w.clips)
	w.t.Logf("upload %d/%03b", c.footage, c.has)
	w.arrived(w.Upload("uploaded", c.path, defaults), c, &wish{})
	return true
}

func (w *world) rescan() {
	for _, item := range w.ImportFolder(w.folder, defaults) {
		w.arrived(item, w.own[filepath.Join(w.folder, item.Title+".mkv")], &wish{})
	}
}

func (w *world) newPath() string { return filepath.Join(w.folder, fmt.Sprintf("%d.mkv", w.next())) }

func (w *world) importFile() bool {
	if len(w.own) == 3 {
		return false
	}
	c, _ := pick(w, w.clips)
	path := put(w.t, w.folder, filepath.Base(w.newPath()), c.path)
	w.t.Logf("import %d/%03b as %s", c.footage, c.has, filepath.Base(path))
	w.own[path] = c
	w.rescan()
	return true
}

func (w *world) rename(from, to string) {
	w.t.Logf("rename %s to %s", filepath.Base(from), filepath.Base(to))
	require.NoError(w.t, os.Rename(from, to))
	w.own[to] = w.own[from]
	delete(w.own, from)
}

func (w *world) moveFile() bool {
	path, ok := pick(w, slices.Sorted(maps.Keys(w.own)))
	if ok {
		w.rename(path, w.newPath())
		w.rescan()
	}
	return ok
}

func (w *world) swapFiles() bool {
	paths := slices.Sorted(maps.Keys(w.own))
	if len(paths) < 2 {
		return false
	}
	aside := w.newPath()
	w.rename(paths[0], aside)
	w.rename(paths[1], paths[0])
	w.rename(aside, paths[1])
	w.rescan()
	return true
}

func (w *world) copies(keep func(model.Copy) bool) []model.Copy {
	return slices.DeleteFunc(w.Copies(), func(c model.Copy) bool { return !keep(c) })
}

// waive accounts for the user's taking a file away from its video.
func (w *world) waive(a *account, taken *clip) {
	a.waived = append(a.waived, taken)
	if !a.live {
		a.needs = slices.DeleteFunc(a.needs, func(n *need) bool { return anyCovers([]*clip{taken}, n.clip) })
		return
	}
	kept := w.kept(a)
	a.needs = slices.DeleteFunc(a.needs, func(n *need) bool { return anyCovers([]*clip{taken}, n.clip) && !anyCovers(kept, n.clip) })
}

// keep makes a video of a copy that never was one.
func (w *world) keep() bool {
	copied, ok := pick(w, w.copies(func(c model.Copy) bool {
		return c.Kind == model.CopyKindPerceptual && c.FormerVideoID == nil && (c.Version || c.HeldUntil != nil)
	}))
	if !ok {
		return false
	}
	w.t.Logf("keep copy %s of %s", copied.ID, copied.Video.ID)
	w.arrived(w.Keep(copied.ID), w.clipOf(copied.SHA256), &wish{})
	w.waive(w.account(copied.Video.ID), w.clipOf(copied.SHA256))
	return true
}

func (w *world) merge() bool {
	pair, ok := pick(w, w.copies(func(c model.Copy) bool { return c.OtherVideoID != nil }))
	if !ok {
		return false
	}
	staying, going := w.account(pair.Video.ID), w.account(*pair.OtherVideoID)
	if w.rng.IntN(2) == 0 {
		staying, going = going, staying
	}
	w.t.Logf("merge %s into %s", going.id, staying.id)
	require.NoError(w.t, w.Versions().Merge(w.t.Context(), pair.ID, staying.id))
	going.live, going.mergedInto, going.until = false, staying, w.clock+ingesttest.HoldFor
	going.gavePin = going.pinned && !staying.pinned
	staying.pinned = staying.pinned || going.pinned
	staying.waived = append(staying.waived, going.waived...)
	staying.wishes, staying.needs = append(staying.wishes, going.wishes...), append(staying.needs, going.needs...)
	return true
}

func (a *account) survivor() *account {
	for a.mergedInto != nil {
		a = a.mergedInto
	}
	return a
}

// unmerged accounts for a merge that was undone.
func (w *world) unmerged(a *account) {
	survivor := a.survivor()
	a.live, a.mergedInto = true, nil
	a.wishes = slices.DeleteFunc(a.wishes, func(x *wish) bool { return !slices.Contains(survivor.wishes, x) })
	survivor.wishes = slices.DeleteFunc(survivor.wishes, func(x *wish) bool { return slices.Contains(a.wishes, x) })
	survivor.needs = slices.DeleteFunc(survivor.needs, func(n *need) bool { return slices.Contains(a.needs, n) })
	survivor.pinned = survivor.pinned && !a.gavePin
	if survivor.live && len(survivor.wishes) == 0 {
		survivor.wishes = []*wish{{}}
	}
	// Its versions may have given way to the survivor's files meanwhile.
	kept := w.kept(a)
	a.needs = slices.DeleteFunc(a.needs, func(n *need) bool { return !anyCovers(kept, n.clip) })
	for _, taken := range kept {
		w.waive(survivor, taken)
	}
}

func (w *world) undoMerge() bool {
	a, ok := pick(w, w.where(func(a *account) bool { return a.mergedInto != nil && w.clock < a.until }))
	if !ok {
		return false
	}
	w.t.Logf("undo the merge of %s", a.id)
	if w.tryRestore(a) {
		w.unmerged(a)
		if len(a.wishes) == 0 {
			a.wishes = []*wish{{}}
		}
	}
	return true
}

// tryRestore allows a refusal only where the video's file is in the library anyway.
func (w *world) tryRestore(a *account) bool {
	_, err := w.Versions().Restore(w.t.Context(), a.id)
	if refusal, refused := problem.As(err); refused {
		require.Regexp(w.t, "the same file is in the library|is now the main file", refusal.Detail)
		return false
	}
	require.NoError(w.t, err)
	return true
}

func (w *world) makeMain() bool {
	version, ok := pick(w, w.copies(func(c model.Copy) bool { return c.Version }))
	if !ok {
		return false
	}
	w.t.Logf("make copy %s the main file of %s", version.ID, version.Video.ID)
	_, err := w.Versions().MakeMain(w.t.Context(), version.ID)
	if refusal, refused := problem.As(err); refused {
		require.Contains(w.t, refusal.Detail, "the same file")
		return true
	}
	require.NoError(w.t, err)
	require.Equal(w.t, version.SHA256, w.Played(version.Video.ID)[0])
	return true
}

func (w *world) dropVersion() bool {
	version, ok := pick(w, w.copies(func(c model.Copy) bool { return c.Version }))
	if ok {
		w.t.Logf("drop copy %s of %s", version.ID, version.Video.ID)
		require.NoError(w.t, w.Versions().DropVersion(w.t.Context(), version.ID))
		w.waive(w.account(version.Video.ID), w.clipOf(version.SHA256))
	}
	return ok
}

func (w *world) pin() bool {
	a, ok := pick(w, w.live())
	if ok {
		a.pinned = !a.pinned
		w.t.Logf("pin %s: %v", a.id, a.pinned)
		_, err := w.Library.Edit(w.t.Context(), a.id, model.VideoPatch{Pinned: &a.pinned})
		require.NoError(w.t, err)
	}
	return ok
}

func (w *world) delete() bool {
	a, ok := pick(w, w.live())
	if ok {
		w.t.Logf("delete %s", a.id)
		require.NoError(w.t, w.Library.Delete(w.t.Context(), a.id))
		a.live, a.deleted, a.until = false, true, w.clock+ingesttest.HoldFor
	}
	return ok
}

func (w *world) restore() bool {
	a, ok := pick(w, w.where(func(a *account) bool { return !a.live && a.mergedInto == nil && w.clock < a.until }))
	if !ok {
		return false
	}
	w.t.Logf("restore %s", a.id)
	if w.tryRestore(a) {
		a.live, a.deleted = true, false
		if len(a.wishes) == 0 {
			a.wishes = []*wish{{}}
		}
	}
	return true
}

func (w *world) setKeep(id string, videos int) {
	w.keeps[id] = videos
	w.SaveCrawler(id, crawler.Settings{KeepVideos: videos})
}

func (w *world) retain() bool {
	id, _ := pick(w, crawlers)
	w.setKeep(id, w.rng.IntN(3))
	w.t.Logf("%s keeps %d", id, w.keeps[id])
	require.NoError(w.t, w.jobs.Retain(w.t.Context(), id))
	w.retained(id)
	return true
}

// retained accounts for a crawler's retention.
func (w *world) retained(id string) {
	published := func(a *account) (latest time.Time) {
		for _, x := range a.wishes {
			if x.crawler == id && x.published.After(latest) {
				latest = x.published
			}
		}
		return latest
	}
	counted := w.where(func(a *account) bool { return a.live && !a.pinned && !published(a).IsZero() })
	slices.SortFunc(counted, func(a, b *account) int { return published(b).Compare(published(a)) })
	if w.keeps[id] == 0 || len(counted) <= w.keeps[id] {
		return
	}
	for _, a := range counted[w.keeps[id]:] {
		if a.wishes = slices.DeleteFunc(a.wishes, func(x *wish) bool { return x.crawler == id }); len(a.wishes) == 0 {
			a.live, a.until = false, w.clock+ingesttest.HoldFor
		}
	}
}

func (w *world) removeCrawler() bool {
	if w.rng.IntN(3) > 0 {
		return false // or else hardly a video would be the crawlers' alone
	}
	id, _ := pick(w, crawlers)
	w.t.Logf("remove %s, and add another that keeps one video", id)
	w.RemoveCrawler(id)
	w.setKeep(id, 1)
	for _, a := range w.accounts {
		for _, x := range a.wishes {
			if x.crawler == id {
				x.crawler = ""
			}
		}
	}
	return true
}

func (w *world) runJob(request model.JobInput) {
	ctx := w.t.Context()
	job, err := w.jobs.Create(ctx, request, false)
	require.NoError(w.t, err)
	for over := false; !over; {
		over, err = w.jobs.Advance(ctx, job.ID)
		if errors.Is(err, jobs.ErrNeedsRepair) {
			err = w.jobs.Repair(ctx, job.ID, w.GeneratePreviews)
		}
		require.NoError(w.t, err)
	}
	job, err = w.jobs.Get(ctx, job.ID)
	require.NoError(w.t, err)
	require.Equal(w.t, model.JobStatusCompleted, job.Status)
	require.Zero(w.t, job.Failed, "%v", job.Problems)
}

func (w *world) migrate() bool {
	to, _ := pick(w, []string{"local", "other"})
	w.t.Logf("migrate to %s", to)
	w.runJob(model.JobInput{Kind: model.JobKindMigrate, To: &to})
	return true
}

func (w *world) collect() bool {
	w.t.Logf("gc")
	w.runJob(model.JobInput{Kind: model.JobKindGc, GraceSeconds: new(0)})
	for _, id := range crawlers {
		w.retained(id)
	}
	return true
}

func (w *world) wait() bool {
	const some = ingesttest.HoldFor * 6 / 10
	w.t.Logf("time passes")
	w.clock += some
	w.Elapse(some)
	return true
}
