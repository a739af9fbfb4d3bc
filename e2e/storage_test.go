package e2e

import (
	"bytes"
	"encoding/csv"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/storage/backend/backendtest"
)

func TestImportAFolderAndRescanIt(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	dir, spec := t.TempDir(), footage()
	heron := encode(t, spec)
	mine := write(t, filepath.Join(dir, "birds/Grey heron.mp4"), heron)
	write(t, filepath.Join(dir, "notes.txt"), []byte("not a video"))

	first := u.do("video", "import", dir).run()
	require.Len(t, first.Items, 1)
	video := *first.Items[0].Video
	assert.Equal(t, []string{"Grey heron", mine}, []string{video.Title, *video.MediaPath})
	api.get("videos/" + video.ID + "/preview").is(200)
	api.recordWithChildren("crawl-folder", first.RunID)
	assert.Empty(t, u.do("video", "import", dir).run().Items, "unchanged files are skipped")

	moved := filepath.Join(dir, "moved.mp4")
	require.NoError(t, os.Rename(mine, moved))
	write(t, filepath.Join(dir, "new.mp4"), newClip(t))
	rescan := u.do("video", "import", dir).run()
	assert.Equal(t, []int{1, 1, 0}, []int{rescan.Imported, rescan.Duplicates, rescan.Failed})
	assert.Equal(t, heron, api.get("videos/"+video.ID+"/media").is(200).body, "a moved file is followed")

	s := newSite(t)
	assert.Equal(t, video.ID, u.crawl(s.listing(s.file("a", reencode(t, spec)))).video("a").ID, "a crawl skips what the user owns")

	u.do("video", "delete", video.ID)
	assert.Equal(t, heron, read(t, moved), "the user's file is never deleted")
	assert.Len(t, filesIn(t, dir), 3)
}

// play fetches a range of each video again and again until the command ends.
func play(t *testing.T, api *client, clips map[string][]byte, during *process) {
	t.Helper()
	await(t, "the command to end", func() bool {
		ended := during.ended()
		for id, clip := range clips {
			assert.Equal(t, clip[100:], api.get("videos/"+id+"/media", "Range", "bytes=100-").is(206).body)
			api.get("videos/" + id + "/thumbnail").is(200)
		}
		return ended
	})
}

func put(t *testing.T, s backend.Store, key string, content []byte) {
	t.Helper()
	require.NoError(t, s.Put(t.Context(), backend.NewUpload(key, int64(len(content)), hash(content)), bytes.NewReader(content)))
}

func keysIn(t *testing.T, s backend.Store) (keys []string) {
	t.Helper()
	for entry, err := range s.List(t.Context()) {
		require.NoError(t, err)
		if entry.Key != storage.MarkKey {
			keys = append(keys, entry.Key)
		}
	}
	return keys
}

// keysOf fetches the four files of each video, and its versions, and returns their keys.
func (c *client) keysOf(videos []model.Video) (keys []string) {
	c.t.Helper()
	for _, v := range videos {
		for part, ext := range map[string]string{"media": v.Extension, "thumbnail": "jpg", "preview": "mp4", "sprite": "jpg"} {
			sum := hash(c.get("videos/" + v.ID + "/" + part).is(200).body)
			if keys = append(keys, backend.Key(sum, ext)); part == "media" {
				assert.Equal(c.t, v.SHA256, sum, "the file of %s", v.SourceID)
			}
		}
		for _, version := range v.Versions {
			keys = append(keys, backend.Key(hash(c.get("copies/"+version.ID+"/media").is(200).body), version.Extension))
		}
	}
	return keys
}

func TestLibraryMovesToS3(t *testing.T) {
	t.Parallel()
	s3 := backendtest.S3(t)
	u, s, bucket := newUser(t, withStore(t, s3.Config)), newSite(t), s3.Store()
	server := u.serve()
	api := server.client(t)
	a, b := newClip(t), newClip(t)
	r := u.crawl(s.listing(with(s.file("a", a), "title", "=Heron, \"grey\""), s.file("b", b)))
	clips := map[string][]byte{r.video("a").ID: a, r.video("b").ID: b}
	keys := api.keysOf(u.videos())

	migration := u.start("storage", "migrate", "--to", "remote", "--json")
	play(t, api, clips, migration)
	migrated := decode[model.Job](migration.wait(t).exits(0))
	assert.Equal(t, 8, migrated.Changed)
	api.record("storage", migrated.ID)
	assert.Equal(t, []string{filepath.Join(u.data, "library", storage.MarkKey)}, filesIn(t, filepath.Join(u.data, "library")))
	assert.ElementsMatch(t, keys, keysIn(t, bucket))
	assert.Nil(t, u.videos()[0].MediaPath)
	assert.Zero(t, decode[model.Job](u.do("storage", "migrate", "--to", "remote")).Changed)

	t.Run("export", func(t *testing.T) {
		u, dir := u.in(t), t.TempDir()
		u.do("video", "export", dir)
		exported, err := filepath.Glob(filepath.Join(dir, "*", "*.mp4"))
		require.NoError(t, err)
		require.Len(t, exported, 2)
		assert.ElementsMatch(t, [][]byte{a, b}, [][]byte{read(t, exported[0]), read(t, exported[1])})

		rows, err := csv.NewReader(strings.NewReader(u.try("video", "export", "--format", "csv").exits(0).stdout.String())).ReadAll()
		require.NoError(t, err)
		require.Len(t, rows, 3)
		assert.Contains(t, append(rows[1], rows[2]...), `'=Heron, "grey"`)
		assert.Equal(t, 2, strings.Count(u.try("video", "export", "--format", "jsonl").exits(0).stdout.String(), "\n"))
	})

	t.Run("gc removes an unknown file only by force", func(t *testing.T) {
		u, orphan := u.in(t), []byte("of unknown origin")
		put(t, bucket, backend.Key(hash(orphan), "mp4"), orphan)
		put(t, bucket, "notes.txt", []byte("the user's own"))
		job := decode[model.Job](u.do("storage", "gc"))
		assert.Empty(t, job.Removed)
		require.Len(t, job.Kept, 1)
		forced := decode[model.Job](u.do("storage", "gc", "--force"))
		require.Len(t, forced.Removed, 1)
		assert.Equal(t, job.Kept[0].Key, forced.Removed[0].Key)
		assert.ElementsMatch(t, append([]string{"notes.txt"}, keys...), keysIn(t, bucket))
	})

	t.Run("a backup restores into an empty folder", func(t *testing.T) {
		u, heir, dump := u.in(t), newUser(t, withStore(t, s3.Config)), filepath.Join(t.TempDir(), "reelin.dump")
		slow, release := s.held("slow", a)
		unfinished := server.client(t).startRun(server.client(t).register(s.listing(slow)), 1)
		s.awaitHit("slow")
		u.do("backup", dump)
		u.do("run", "cancel", unfinished)
		release()

		heir.do("restore", dump)
		assert.Contains(t, heir.try("restore", dump).exits(1).stderr.String(), heir.data)
		api := heir.serve().client(t)
		assert.Equal(t, u.videos(), heir.videos())
		assert.ElementsMatch(t, keys, api.keysOf(heir.videos()))
		assert.Equal(t, []string{"a", "b"}, heir.seen(r.CrawlerID))
		assert.Equal(t, map[string]string{"slow": "duplicate exact"}, api.awaitRun(unfinished).outcomes(), "an unfinished run carries on")
	})

	t.Run("verify rebuilds a preview and reports a damaged video", func(t *testing.T) {
		u, api, preview := u.in(t), server.client(t), "videos/"+r.video("a").ID+"/preview"
		assert.Empty(t, decode[model.Job](u.do("storage", "verify")).Problems)
		require.NoError(t, bucket.Delete(t.Context(), backend.Key(hash(api.get(preview).body), "mp4")))
		put(t, bucket, backend.Key(hash(b), "mp4"), bytes.Repeat([]byte{0}, len(b)))

		job := decode[model.Job](u.try("storage", "verify", "--json").exits(1))
		repaired := map[string]bool{}
		for _, problem := range job.Problems {
			repaired[problem.VideoID+" "+problem.Role] = problem.Repaired
		}
		assert.Equal(t, map[string]bool{r.video("a").ID + " preview": true, r.video("b").ID + " media": false}, repaired)
		assert.Equal(t, "video/mp4", http.DetectContentType(api.get(preview).is(200).body))
	})
}

func TestRunWaitsForADiskThatIsNotMounted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	disk, aside := filepath.Join(dir, "disk"), filepath.Join(dir, "aside")
	u, s := newUser(t, "REELIN_STORE_DIR="+filepath.Join(disk, "videos")), newSite(t)
	users := write(t, filepath.Join(disk, "videos/_tmp/wedding/take1.mp4"), []byte("the user's own"))
	api := u.serve().client(t)
	u.do("storage", "gc", "--grace", "0", "--force")
	assert.FileExists(t, users)
	await(t, "the store's mark", func() bool { return len(filesIn(t, disk)) == 2 })

	require.NoError(t, os.Rename(disk, aside))
	id := api.startRun(api.register(s.listing(s.file("a", newClip(t)))), 1)
	await(t, "the run to say why it waits", func() bool {
		return strings.Contains(string(api.get("runs/"+id).is(200).body), `store \"local\" is unavailable`)
	})
	assert.Contains(t, u.try("doctor").exits(1).stdout.String(), "Mount its disk")
	assert.NoDirExists(t, disk)

	require.NoError(t, os.Rename(aside, disk))
	assert.Equal(t, 1, api.awaitRun(id).Imported)
}
