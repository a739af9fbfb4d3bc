package ytdlp

import (
	"cmp"
	"regexp"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/ytdlp/infojson"
)

// The kinds of entry. A link has to be opened to learn more.
const (
	kindVideo       = "video"
	kindList        = "list"
	kindLinkToVideo = "link_to_video"
	kindLink        = "link"
)

// entry is one of the user's URLs, or one entry of a list.
type entry struct {
	// Handle names it to the plugin.
	Handle int
	Kind   string
	Info   infojson.Info
	// IDInURL is what a link's extractor takes for its id. It may be only a name.
	IDInURL infojson.Text `json:"id_in_url"`
	// Whole says that all of a list's entries have been fetched already.
	Whole bool

	// depth counts the lists that it is in.
	depth int
	// resolved says that its video has been resolved before.
	resolved bool
}

func (e *entry) isLink() bool { return e.Kind == kindLink || e.Kind == kindLinkToVideo }

// pageURL returns a link's URL, unless that is one which only yt-dlp can open.
func (e *entry) pageURL() string {
	return infojson.Info{WebpageURL: e.Info.URL}.Metadata().DetailURL
}

// likelyID returns the id that yt-dlp would look for in a download archive before opening e.
func (e *entry) likelyID() string {
	info := e.Info
	info.ID = cmp.Or(info.ID, e.IDInURL)
	if infojson.SaysNothing(info.ArchiveID()) {
		return ""
	}
	return info.ArchiveID()
}

func (e *entry) candidate() protocol.Candidate {
	about := e.Info.Metadata()
	c := protocol.Candidate{
		Key: cmp.Or(e.Info.URL, e.Info.WebpageURL), Alias: e.likelyID(), Locator: e,
		Title: about.Title, PublishedAt: about.PublishedAt, DurationSeconds: e.Info.Duration,
	}
	switch id := e.Info.SourceID(); {
	case !e.isLink():
		c.SourceID = id
	case id == "" || id != e.Info.ArchiveID():
	case e.Info.Type == "url":
		c.SourceID = id
	default: // it takes the id of the video that it embeds, and its URL may be signed
		c.Key = id
	}
	return c
}

// list is a channel, a tab, a playlist or a page with several videos, as it is being read.
type list struct {
	*entry
	// ahead has the entries that have been read and not taken.
	ahead []*entry
	ended bool

	// videos and lists count the entries that have been taken.
	videos, lists int
	// descents counts the entries that are older than the one before, less those that are newer.
	descents int
	lastDate *time.Time
}

// holding returns a list that is only there to hold e.
func holding(e ...*entry) *list { return &list{ahead: e, ended: true} }

func (l *list) noteVideo(published *time.Time) {
	l.videos++
	if published != nil && l.lastDate != nil {
		l.descents += l.lastDate.Compare(*published)
	}
	l.lastDate = cmp.Or(published, l.lastDate)
}

var (
	channelWords  = regexp.MustCompile(`(?i)/(@|(channels?|users?|feeds?|c)\b)`)
	playlistWords = regexp.MustCompile(`(?i)playlist|\blists?\b|album|course|series|season|collection|show|\bsets?\b`)
)

// newestFirst reports whether new videos come at the top. Dates tell, where the
// site gives them. Otherwise a playlist is taken to grow at its end, and anything
// else at its top.
func (l *list) newestFirst() bool {
	switch {
	case l.lists >= max(l.videos, 1):
		return false
	case l.descents != 0:
		return l.descents > 0
	}
	page := l.Info.WebpageURL
	return !playlistWords.MatchString(page) && (channelWords.MatchString(page) || !playlistWords.MatchString(l.Info.ExtractorKey))
}
