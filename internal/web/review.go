package web

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/page"
)

const (
	queueSize = 20
	// maxClips is how many of a video's pairs are searched for the clips that it holds.
	maxClips = 200
)

type reviewPage struct {
	// Pair is nil if nothing awaits a decision.
	Pair *pair
	// Whole is set if one of the pair holds the other and more clips.
	Whole *whole
	Queue []model.Copy
}

// pair is a video and its copy on one timeline, which starts with the earlier
// of the two and runs at the video's speed. Times are in seconds.
type pair struct {
	model.Copy
	Length            float64
	VideoAt, CopyAt   float64
	SharedAt, Sharing float64
	// Speed is how many times as fast the copy plays, and CopyLength its length on the timeline.
	Speed, CopyLength float64
	Stretches         []stretch
}

// stretch is a part that both videos have, with its two places on the timeline.
type stretch struct {
	model.Stretch
	Number int
	// Current is set for the one by which the videos are lined up.
	Current         bool
	VideoAt, CopyAt float64
	Length          float64
}

// align lines the two up by the stretch with the given number, or else by the longest.
func align(c model.Copy, number int) *pair {
	offset, speed, stretches := c.Evidence.OffsetSeconds, library.SpeedOf(c.Evidence), c.Evidence.Stretches
	if len(stretches) > 0 && (number < 1 || number > len(stretches)) {
		number = 1 + slices.Index(stretches, slices.MaxFunc(stretches, func(a, b model.Stretch) int { return cmp.Compare(lengthOf(a), lengthOf(b)) }))
	}
	if len(stretches) > 1 {
		offset = stretches[number-1].StoredStartSeconds - speed*stretches[number-1].StartSeconds
	}
	p := &pair{Copy: c, VideoAt: max(0, -offset), CopyAt: max(0, offset), SharedAt: math.Abs(offset), Speed: speed, CopyLength: speed * c.DurationSeconds}
	videoEnd := p.VideoAt + c.Video.DurationSeconds
	copyEnd := p.CopyAt + p.CopyLength
	p.Length = max(videoEnd, copyEnd)
	p.Sharing = max(0, min(videoEnd, copyEnd)-p.SharedAt)
	for i, s := range stretches {
		placed := stretch{
			Stretch: s, Number: i + 1, Current: i+1 == number,
			VideoAt: p.VideoAt + s.StoredStartSeconds, CopyAt: p.CopyAt + speed*s.StartSeconds, Length: lengthOf(s),
		}
		if placed.Current {
			p.SharedAt, p.Sharing = placed.VideoAt, placed.Length
		}
		p.Stretches = append(p.Stretches, placed)
	}
	return p
}

func lengthOf(s model.Stretch) float64 { return s.StoredEndSeconds - s.StoredStartSeconds }

// Middle is where the timeline opens: at its edges, the shared part may begin with a cut or a fade.
func (p pair) Middle() float64 { return p.SharedAt + p.Sharing/2 }

// Playable reports whether the copy's file is still there.
func (p pair) Playable() bool { return p.OtherVideoID != nil || hasFile(p.Copy) }

// hasFile reports whether a merged copy still has its file.
func hasFile(c model.Copy) bool {
	return c.Missing == nil && c.MovedFrom == nil && (c.Version || c.HeldUntil != nil || c.Path != nil)
}

// isClip reports whether the video with the given id is a part of its pair's other video.
func isClip(c model.Copy, videoID string) bool {
	return c.ClipVideoID != nil && *c.ClipVideoID == videoID
}

// whole is a video with the clips that it holds, in the order in which they play.
type whole struct {
	Title  string
	Length float64
	Clips  []clip
	// Undecided counts the clips that are still flagged.
	Undecided int
}

// clip is a video that is in a whole, fully or in part. Start and End are times in that.
type clip struct {
	CopyID, ID, Title string
	State             model.CopyState
	Start, End        float64
}

// Length is in seconds.
func (c clip) Length() float64 { return c.End - c.Start }

// wholeOf returns nil unless the pair is one of several clips of one of its videos.
func (p *Pages) wholeOf(ctx context.Context, c model.Copy) (*whole, error) {
	if c.OtherVideoID == nil || !library.IsPartial(c.Evidence) {
		return nil, nil
	}
	first, second := &whole{Title: c.Video.Title, Length: c.Video.DurationSeconds}, &whole{Title: c.Title, Length: c.DurationSeconds}
	for id, w := range map[string]*whole{c.Video.ID: first, *c.OtherVideoID: second} {
		if isClip(c, id) {
			continue
		}
		pairs, err := p.app.Library.Copies(ctx, id, "", page.Request{Limit: maxClips})
		if err != nil {
			return nil, err
		}
		for _, other := range pairs.Copies {
			if other.OtherVideoID != nil && library.IsPartial(other.Evidence) && !isClip(other, id) {
				w.add(other, id)
			}
		}
	}
	w := first
	if len(second.Clips) > len(first.Clips) {
		w = second
	}
	if len(w.Clips) < 2 {
		return nil, nil
	}
	slices.SortFunc(w.Clips, func(a, b clip) int { return cmp.Compare(a.Start, b.Start) })
	return w, nil
}

// add takes the other video of one of the whole's pairs.
func (w *whole) add(c model.Copy, wholeID string) {
	wholeIsCopy := *c.OtherVideoID == wholeID
	part := clip{CopyID: c.ID, ID: *c.OtherVideoID, Title: c.Title, State: c.State, Start: math.Inf(1)}
	if wholeIsCopy {
		part.ID, part.Title = c.Video.ID, c.Video.Title
	}
	for _, s := range c.Evidence.Stretches {
		start, end := s.StoredStartSeconds, s.StoredEndSeconds
		if wholeIsCopy {
			start, end = s.StartSeconds, s.EndSeconds
		}
		part.Start, part.End = min(part.Start, start), max(part.End, end)
	}
	w.Clips = append(w.Clips, part)
	if c.State == model.CopyStateFlagged {
		w.Undecided++
	}
}

// review shows the copy that the path names, or else the newest flagged one.
func (p *Pages) review(r *http.Request) (view, error) {
	flagged, err := p.app.Library.Copies(r.Context(), "", model.CopyStateFlagged, page.Request{Limit: queueSize})
	if err != nil {
		return view{}, err
	}
	data := reviewPage{Queue: flagged.Copies}
	number, _ := strconv.Atoi(r.URL.Query().Get("stretch")) // anything else means the longest
	if id := r.PathValue("id"); id != "" {
		named, err := p.app.Library.Copy(r.Context(), id)
		if err != nil {
			return view{}, err
		}
		data.Pair = align(named, number)
	} else if len(data.Queue) > 0 {
		data.Pair = align(data.Queue[0], number)
	}
	if data.Pair != nil {
		if data.Whole, err = p.wholeOf(r.Context(), data.Pair.Copy); err != nil {
			return view{}, err
		}
	}
	return view{name: "review", Title: "Review", Section: "review", Data: data}, nil
}

type rescanPage struct {
	// Rescan and Prints are the newest jobs of their kinds, or nil.
	Rescan, Prints *model.Job
}

// rescan has a page to itself, since polling would disturb the videos of a pair.
func (p *Pages) rescan(r *http.Request) (view, error) {
	rescan, err := p.app.Jobs.Newest(r.Context(), model.JobKindRescan)
	if err != nil {
		return view{}, err
	}
	prints, err := p.app.Jobs.Newest(r.Context(), model.JobKindFingerprint)
	if err != nil {
		return view{}, err
	}
	v := view{name: "rescan", Title: "Rescan", Section: "review", Data: rescanPage{Rescan: rescan, Prints: prints}}
	for _, job := range []*model.Job{rescan, prints} {
		if job != nil && job.Status == model.JobStatusRunning {
			v.Poll = 2 * time.Second
		}
	}
	return v, nil
}
