package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
)

func html(format string, args ...any) []byte {
	return fmt.Appendf([]byte("<!doctype html>"), format, args...)
}

// watchPage adds a new video, and returns the page that plays it.
func (s *site) watchPage(name string) []byte {
	s.video(name + ".mp4")
	return html(`<h1>%s</h1><video controls src="/%[1]s.mp4"></video>`, name)
}

func (r run) importedTitles() (titles []string) {
	for _, item := range r.Items {
		if item.Status == model.ItemStatusImported {
			titles = append(titles, item.Video.Title)
		}
	}
	return titles
}

func TestSiteCrawlSurvivesAKillAndALaterRunSkipsSeenPages(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), newSite(t)
	s.file("", html(`<a href=ash></a><a href=beech></a>`))
	s.file("ash", s.watchPage("ash"))
	_, release := s.held("beech", s.watchPage("beech"))

	first := u.startCrawl(s.URL)
	s.awaitHit("beech")
	before := u.awaitImported(1)
	first.crash(t)
	release()
	r := u.crawl(s.URL)
	assert.Equal(t, before.RunID, r.RunID)
	assert.Equal(t, "completed source_exhausted", r.ending())
	assert.Equal(t, []string{"ash", "beech"}, r.importedTitles())
	assert.Equal(t, []int{1, 1, 2}, []int{s.hits(""), s.hits("ash"), s.hits("beech")}, "only the page in flight is fetched again")

	s.file("", html(`<a href=cedar></a><a href=ash></a><a href=beech></a>`))
	s.file("cedar", s.watchPage("cedar"))
	assert.Equal(t, []string{"cedar"}, u.crawl(s.URL).importedTitles())
	assert.Equal(t, []int{2, 1, 2}, []int{s.hits(""), s.hits("ash"), s.hits("beech")})
}

func TestRecipeThroughTheAPITakesSeedsAndIsArchived(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	s, other := newSite(t), newSite(t)
	_, release := s.held("", s.watchPage("elm"))
	other.file("posted", other.watchPage("fir"))
	other.file("filed", other.watchPage("gum"))
	text := fmt.Sprintf("start: %s\nrules:\n  - item:\n      title: h1\n      media_url: video@src\n", s.URL)
	assert.Contains(t, api.post("crawlers", object{"source": strings.Replace(text, "title", "titel", 1)}).problem(400)["detail"], "line 4")

	seeds := write(t, filepath.Join(t.TempDir(), "seeds.txt"), nil)
	crawler := parse[model.Crawler](api.post("crawlers", object{"source": text, "settings": object{"archive": "pages", "seeds_file": seeds}}).is(201))
	runID := api.startRun(crawler.ID, 10)
	s.awaitHit("")
	api.post("runs/"+runID+"/seeds", object{"urls": []string{other.URL + "/posted"}}).is(200)
	other.awaitHit("posted")
	write(t, seeds, []byte(other.URL+"/filed\n"))
	other.awaitHit("filed")
	release()
	assert.ElementsMatch(t, []string{"elm", "fir", "gum"}, api.awaitRun(runID).importedTitles())
	assert.Contains(t, u.try("run", "seed", runID, s.URL).exits(1).stderr.String(), "has ended")

	dir := t.TempDir()
	files := decode[model.RunFileList](u.do("run", "files", runID, "--save", dir)).Files
	saved, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, saved, len(files))
	assert.Contains(t, u.try("archive", "get", dir, other.URL+"/posted").exits(0).stdout.String(), "<h1>fir</h1>")
}
