package finder

import (
	"cmp"
	"slices"

	"github.com/reelin-dev/reelin/spider"
)

// A Lead is an address at which a video is expected. Crawls store it as JSON.
type Lead struct {
	URL  string   `json:"-"`
	Kind LeadKind `json:"kind,omitempty"`
	// Video is what the page that has the lead says of the video.
	Video
	// Fallback is a title for a video that turns out to have none.
	Fallback string `json:"fallback,omitempty"`
	// From is the page that has the lead: the outermost, for frames within frames.
	From string `json:"from,omitempty"`
}

// A LeadKind says what a lead's address is to the page that has it.
type LeadKind string

// The kinds of leads.
const (
	// Preview is the page that a preview clip links to.
	Preview LeadKind = ""
	// Download is a link to download something, whose URL does not say what.
	Download LeadKind = "download"
	// Frame is a frame that is not taken for a player.
	Frame LeadKind = "frame"
	// Perhaps is such a frame on a page that has no other place for a video. It may be on any host.
	Perhaps LeadKind = "perhaps"
	// Player is a player's frame, or the list that a player loads. It may be on any host.
	Player LeadKind = "player"
	// OEmbed is a description of the page's player. It may be on any host.
	OEmbed LeadKind = "oembed"
)

// IsEmbed reports whether the lead is a part of its page, and no link from it.
func (l Lead) IsEmbed() bool { return l.Kind != Preview && l.Kind != Download }

// describe adds what the lead says to what was found at its address.
func (l Lead) describe(p *spider.Page, found *Result) {
	for i := range found.Leads {
		found.Leads[i].From = p.URL
		if l.IsEmbed() {
			found.Leads[i].From = l.From
		}
	}
	switch {
	case l.Kind == Download && p.IsHTML():
		// The words beside the link were about a page.
	case l.Sources != nil:
		if len(found.Videos) == 0 && !found.HasPlayer() {
			found.Videos = []Video{l.Video} // The preview was all that there is.
		}
	case len(found.Videos) == 1:
		v := &found.Videos[0]
		*v = l.Or(*v) // The page around a player knows best.
		v.Title = cmp.Or(v.Title, l.Fallback)
	case len(found.Videos) == 0 && len(found.Leads) == 1 && l.IsEmbed():
		next := &found.Leads[0]
		next.Video = l.Or(next.Video)
		next.Fallback = cmp.Or(l.Fallback, next.Fallback)
	}
}

// HasPlayer reports whether a video is expected in one of the page's frames.
func (r Result) HasPlayer() bool {
	return slices.ContainsFunc(r.Leads, func(l Lead) bool { return l.Kind == Player })
}
