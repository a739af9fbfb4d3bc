package web_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
)

func TestThePlayerSeeksAndShowsScrubPictures(t *testing.T) {
	s := newSite(t)
	id := s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "Harbour at dawn"}})
	b := s.admin()
	b.open("/videos/" + id)
	b.until(`$("video").readyState > 0 && $("track").track.cues.length`)

	b.hover(".seek")
	b.until(`$(".tile").checkVisibility() && $(".tile").style.backgroundImage.includes(%s + "/sprite")`, id)
	assert.Equal(t, footage.tiles.Width, value[int](b, `$(".tile").offsetWidth`))
	assert.NotEqual(t, "0px 0px", value[string](b, `$(".tile").style.backgroundPosition`), "the middle is not the first tile")

	b.click(".seek")
	assert.InDelta(t, clipSeconds/2, value[float64](b, `$("video").currentTime`), 0.2)
	b.press(kb.ArrowLeft + "m")
	assert.InDelta(t, clipSeconds/2-5, value[float64](b, `$("video").currentTime`), 0.2)
	b.press("k")
	b.until(`$("video").currentTime > 1.3 && $("video").muted && $("#player.playing.silent")`)
}

func TestAFileThatTheBrowserCannotPlayIsOfferedForDownload(t *testing.T) {
	s := newSite(t)
	id := s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "An old format"}})
	s.putFile(storage.Video(id), storage.Media, []byte("nothing that Chromium decodes"))
	b := s.admin()
	b.open("/videos/" + id)
	b.see(".unplayable", "Download it")

	fileless := s.addEntry(s.candidate(protocol.Item{Metadata: protocol.Metadata{Title: "No file"}}))
	b.open("/videos/" + fileless)
	b.see(".unplayable", "There is no media file")
}

func TestEditPinAndDelete(t *testing.T) {
	s := newSite(t)
	id := s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "Harbour at dawn", Author: "Tide Channel", Tags: []string{"sea"}}})
	b := s.admin()
	b.open("/videos/" + id)
	b.until(`$("video").readyState > 0 && ($("video").currentTime = 4)`)

	b.click("[data-open=edit]")
	b.fill("title", "   ")
	b.click("#edit .primary")
	b.seeProblem("title", "must not be blank")
	b.fill("title", "Harbour at dusk")
	b.fill("tags", "sea\n\n boats, small \n")
	b.click("#edit .primary")
	b.see("h1", "Harbour at dusk")
	b.click("#pin")
	b.see("#pin", "Pinned")
	assert.Equal(t, 4.0, value[float64](b, `$("video").currentTime`), "the player is left alone")

	video, err := s.Library.Video(t.Context(), id)
	require.NoError(t, err)
	assert.Equal(t, []string{"sea", "boats, small"}, video.Tags)
	assert.Equal(t, "Tide Channel", video.Author)
	assert.True(t, video.Pinned)

	b.click("#delete")
	b.see(".empty", "Nothing reeled in yet")
	b.see("#toast", "in the trash")
	b.click("#undo")
	b.seeTitles("Harbour at dusk")
}

func TestReviewPlaysAPairInStep(t *testing.T) {
	s := newSite(t)
	first := s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "The whole talk"}})
	s.addFlagged(first, protocol.Item{Metadata: protocol.Metadata{Title: "With an intro"}}, model.Evidence{OffsetSeconds: -4, Mirrored: true, Explanation: "The colours differ."})
	const lead = `($$("video")[1].currentTime - $$("video")[0].currentTime)`

	b := s.admin()
	b.open("/review")
	b.see("#pair", "A starts 4.0 s into B")
	b.until(`Math.abs(` + lead + ` - 4) < 0.01`)
	assert.Equal(t, "-1 1", value[string](b, `getComputedStyle($(".copy video")).scale`))

	// Before A begins, B plays alone, and then A joins in.
	b.press(kb.ArrowLeft + kb.ArrowLeft + kb.ArrowLeft + kb.ArrowLeft + kb.ArrowLeft)
	b.until(`$$("video.outside").length == 1 && $("video").currentTime == 0`)
	b.click("[data-play]")
	b.until(`$("video").currentTime > 0.5 && $$("video").every(v => !v.paused) && Math.abs(` + lead + ` - 4) < 0.15`)
}

func TestReviewDecisionsLeadToTheNextPair(t *testing.T) {
	s := newSite(t)
	talk, song := s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "A talk"}}), s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "A song"}})
	s.addFlagged(talk, protocol.Item{Metadata: protocol.Metadata{Title: "The talk, dubbed"}}, model.Evidence{})
	sharper := s.addFlagged(song, protocol.Item{Metadata: protocol.Metadata{Title: "The song, sharper"}}, model.Evidence{})

	b := s.admin()
	b.see(".top .count", "2")
	b.open("/review")
	b.see("#pair", "The song, sharper")
	b.click("#keep-b")
	b.see("#pair", "The talk, dubbed")
	b.click("#keep-both")
	b.see(".empty", "Nothing to review")

	b.open("/?sort=title")
	b.seeTitles("A talk", "The song, sharper", "The talk, dubbed")
	b.open("/videos/" + sharper)
	b.click(`#versions [href^="/review/"]`)
	b.see(".decision", "B is a version of A")
	b.until(`$$("video").every(v => v.readyState > 0)`)
	b.click(".decision button")
	b.see("#toast", "The merge is undone")
	b.until(`$("h1").innerText == "A song"`)
}

func TestAPairThatAnotherTabMergedIsNotMergedTheOtherWay(t *testing.T) {
	s := newSite(t)
	song := s.addVideo(protocol.Item{Metadata: protocol.Metadata{Title: "A song"}})
	sharper := s.addFlagged(song, protocol.Item{Metadata: protocol.Metadata{Title: "The song, sharper"}}, model.Evidence{})
	b := s.admin()
	b.open("/review")
	require.NoError(t, s.Versions.Merge(t.Context(), "1", sharper))

	b.click("#keep-a")
	b.see("#toast", "Nothing was changed")
	b.see(".decision", "B is a version of A")
	b.open("/")
	b.seeTitles("The song, sharper")
}
