package web

import (
	"math"
	"net/http"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
)

const queueSize = 20

type reviewPage struct {
	// Pair is nil if nothing awaits a decision.
	Pair  *pair
	Queue []model.Copy
}

// pair is a video and its copy on one timeline, which starts with the earlier
// of the two. Times are in seconds.
type pair struct {
	model.Copy
	Length            float64
	VideoAt, CopyAt   float64
	SharedAt, Sharing float64
}

func align(c model.Copy) *pair {
	offset := c.Evidence.OffsetSeconds
	p := &pair{Copy: c, VideoAt: max(0, -offset), CopyAt: max(0, offset), SharedAt: math.Abs(offset)}
	videoEnd := p.VideoAt + c.Video.DurationSeconds
	copyEnd := p.CopyAt + c.DurationSeconds
	p.Length = max(videoEnd, copyEnd)
	p.Sharing = max(0, min(videoEnd, copyEnd)-p.SharedAt)
	return p
}

// Middle is where the timeline opens: at its edges, the shared part may begin with a cut or a fade.
func (p pair) Middle() float64 { return p.SharedAt + p.Sharing/2 }

// Playable reports whether the copy's file is still there.
func (p pair) Playable() bool { return p.OtherVideoID != nil || hasFile(p.Copy) }

// hasFile reports whether a merged copy still has its file.
func hasFile(c model.Copy) bool { return c.Version || c.HeldUntil != nil || c.Path != nil }

// review shows the copy that the path names, or else the newest flagged one.
func (p *Pages) review(r *http.Request) (view, error) {
	flagged, err := p.app.Library.Copies(r.Context(), "", model.CopyStateFlagged, page.Request{Limit: queueSize})
	if err != nil {
		return view{}, err
	}
	data := reviewPage{Queue: flagged.Copies}
	if id := r.PathValue("id"); id != "" {
		named, err := p.app.Library.Copy(r.Context(), id)
		if err != nil {
			return view{}, err
		}
		data.Pair = align(named)
	} else if len(data.Queue) > 0 {
		data.Pair = align(data.Queue[0])
	}
	return view{name: "review", Title: "Review", Section: "review", Data: data}, nil
}
