package web_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
)

func TestManyVideosAreSelectedAndChanged(t *testing.T) {
	s := newSite(t)
	s.addEntry(s.candidate(protocol.Item{Metadata: protocol.Metadata{Title: "Harbour"}}))
	for i := range 62 {
		s.addEntry(s.candidate(protocol.Item{Metadata: protocol.Metadata{Title: fmt.Sprint("Clip ", i)}}))
	}
	b := s.admin()
	b.open("/?q=clip")
	b.click("#grid [data-pick]")
	b.click("#grid > li:nth-child(2) .card")
	b.see("#selection", "2 selected")
	b.click("[data-open=tag-many]")
	b.fill("tags", "sea & sky, <b>")
	b.click("[value=add_tags]")
	b.see("#toast", "2 videos tagged")

	b.click("#select-all")
	b.see("#selection", "62 selected")
	b.click("#delete-all")
	b.see(".empty", "No video matches")
	b.click("#undo")
	b.see("#heading", "More than 60 videos")

	b.open("/tags")
	b.click(`#names li:last-child a`)
	b.seeTitles("Clip 61", "Clip 60")
	b.click("#grid [data-pick]")
	b.click("#select-all")
	b.click("#delete-all")
	b.see("#toast", "2 videos deleted")
	b.open("/trash")
	b.click("[data-pick]")
	b.click("#select-all")
	b.click("#restore-all")
	b.see(".empty", "The trash is empty")

	b.open("/?q=harbour")
	b.click("#grid [data-pick]")
	b.click("[data-open=export-many]")
	b.fill("folder", t.TempDir())
	b.click("#export-many .primary")
	b.see("#exports", "picked one by one")
}

func TestTheLibraryIsFoundAgainAtTheSamePlaceAndFresh(t *testing.T) {
	s := newSite(t)
	older, oldest := "", s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "Clip to delete"}})
	for i := range 62 {
		if id := s.addEntry(s.candidate(protocol.Item{Metadata: protocol.Metadata{Title: fmt.Sprint("Clip ", i)}})); i == 0 {
			older = id
		}
	}
	const isAtTheEnd = `location.search.includes("q=clip") && scrollY > 1000 && $$("#grid .card").length == %s`
	b := s.admin()
	b.open("/?q=clip")
	b.click("#more")
	b.click("#video-" + oldest + " .card")
	b.see("h1", "Clip to delete")
	_, err := s.Library.Edit(t.Context(), older, model.VideoPatch{Title: new("Clip renamed")})
	require.NoError(t, err)
	value[bool](b, "(history.back(), true)")
	b.see("#video-"+older, "Clip renamed")
	b.until(isAtTheEnd, 63)

	b.click("#video-" + oldest + " .card")
	b.click("#delete")
	b.until(isAtTheEnd, 62)
}

func TestAParameterThatIsNotKnownIsNamed(t *testing.T) {
	s := newSite(t)
	_, _, body := s.get(adminToken, "/?tags=owls")
	assert.Contains(t, body, "no parameter <code>tags</code>")
	status, _, body := s.get(adminToken, "/api/v1/videos?tags=owls")
	assert.Equal(t, 400, status)
	assert.Contains(t, body, `there is no parameter \"tags\"`)
}

func TestARemovedCrawlersNameLeadsToWhatItLeft(t *testing.T) {
	s := newSite(t)
	s.addRun("gone")
	status, _, body := s.get(adminToken, "/crawlers/gone")
	assert.Equal(t, 200, status)
	assert.Contains(t, body, "has been removed")
	status, _, _ = s.get(adminToken, "/crawlers/never")
	assert.Equal(t, 404, status)
}
