package web_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
)

func titled(title string) protocol.Item {
	return protocol.Item{Metadata: protocol.Metadata{Title: title}}
}

func TestReviewShowsTheClipsOfACompilationWhicheverCameFirst(t *testing.T) {
	s := newSite(t)
	early := s.addVideo(titled("Heron"))
	whole := s.addFlagged(early, titled("Best of birds"), model.Evidence{
		Reason: "clip", OffsetSeconds: -65, Stretches: []model.Stretch{{StartSeconds: 65, EndSeconds: 70, StoredEndSeconds: 5}},
	})
	s.addFlagged(whole, titled("Robin"), model.Evidence{Reason: "clip", Speed: 2, Stretches: []model.Stretch{
		{EndSeconds: 1, StoredStartSeconds: 1, StoredEndSeconds: 3},
		{StartSeconds: 1, EndSeconds: 1.5, StoredStartSeconds: 4, StoredEndSeconds: 5},
	}})
	_, err := s.Pool.Exec(t.Context(), `UPDATE videos SET duration_seconds = 120, info = jsonb_set(info, '{duration}', '120') WHERE id = $1`, whole)
	require.NoError(t, err)
	const timesAre = `(([a, b]) => Math.abs($("video").currentTime - a) + Math.abs($(".copy video").currentTime - b) < 0.01)`

	b := s.admin()
	b.open("/review")
	b.see("#why", "B is a part of A")
	b.see("#why", "2.00 times as fast")
	b.until(timesAre + `([2, 0.5])`)
	b.click("#stretches a:last-child")
	b.until(timesAre + `([4.5, 1.25])`)

	b.see("#clips", "Best of birds holds 2 clips")
	b.see("#clips li:last-child", "1:05–1:10")
	b.click("#clips li:last-child a")
	b.see("#why", "A is a part of B")
	b.click("#keep-clips")
	b.see(".empty", "Nothing to review")
}
