package ytdlp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
)

const (
	// maxTabs is the most lists that are read side by side.
	maxTabs = 6
	// maxDepth is how deep lists may lie within lists.
	maxDepth = 6
)

// Options say what to list, and how.
type Options struct {
	Program Program
	URLs    []string
	// Loose says that the URLs are links to add, not a crawler's. One that fails
	// is then a failed item, and one that names a video in a playlist is that video.
	Loose bool
	// Dir is an existing folder for yt-dlp's files, which the caller removes.
	Dir      string
	Settings crawler.Settings
	Secrets  crawler.Secrets
	// Pages makes yt-dlp's requests, and Media those of its downloads.
	Pages, Media http.RoundTripper
	// Downloader joins what yt-dlp has downloaded. A dry run needs none.
	Downloader *download.Downloader
	// Seen reports whether a source id needs no download. It may be nil.
	Seen func(ctx context.Context, sourceID string) (bool, error)
}

// listing gives the videos under some URLs, one at a time.
//
// A channel's tabs take turns. Each has its new videos at its top, so a run that
// stops where the new ones end has been through all of them.
type listing struct {
	Options
	log  protocol.Sink
	proc *process

	// lanes take turns, and the first is next. Each is a list, and after it the
	// lists within it that are being read.
	lanes [][]*list
	// visited has the links that have led to a list, since one may list itself.
	visited map[string]bool
	// givesVideos has the extractors whose links have turned out to be videos.
	givesVideos map[string]bool
	// unfinished is why a list could not be read to its end, if one could not.
	unfinished error
	// wasNewestFirst is what the latest page said.
	wasNewestFirst bool
	// video is the one that was resolved last.
	video video
	// fetching is the source id of the video that yt-dlp downloaded last.
	fetching string
}

var _ protocol.Fetcher = (*listing)(nil)

// Open is a [protocol.Opener]. It starts yt-dlp.
func (o Options) Open(ctx context.Context, log protocol.Sink) (protocol.Listing, error) {
	proc, err := start(ctx, o, log.Log)
	if _, crashed := errors.AsType[*crash](err); crashed {
		return nil, halt(err)
	} else if err != nil {
		return nil, err
	}
	roots := make([]*entry, len(o.URLs))
	for i, link := range o.URLs {
		if err := proc.call(ctx, "add", fields{"url": link}, &roots[i]); err != nil {
			proc.stop()
			return nil, forListing(err)
		}
	}
	return &listing{
		Options: o, log: log, proc: proc, lanes: [][]*list{{holding(roots...)}},
		visited: map[string]bool{}, givesVideos: map[string]bool{},
	}, nil
}

func (l *listing) Close(bool) { l.proc.stop() }

// Next gives one candidate a page, and says that it is at its end only in an
// empty one, since resolving a candidate may bring more.
func (l *listing) Next(ctx context.Context) (protocol.Page, error) {
	for len(l.lanes) > 0 {
		c, found, err := l.step(ctx)
		if err != nil {
			return protocol.Page{}, err
		}
		if found {
			l.lanes = append(l.lanes[1:], l.lanes[0])
			l.wasNewestFirst = l.newestFirst()
			return protocol.Page{Candidates: []protocol.Candidate{c}, NewestFirst: l.wasNewestFirst}, nil
		}
	}
	if l.unfinished != nil {
		return protocol.Page{}, halt(l.unfinished)
	}
	return protocol.Page{Last: true, NewestFirst: l.wasNewestFirst}, nil
}

// step takes one entry from the first lane. After an error it can be called again.
func (l *listing) step(ctx context.Context) (c protocol.Candidate, found bool, err error) {
	lane := l.lanes[0]
	from := lane[len(lane)-1]
	if err := l.readAhead(ctx, from, 1); err != nil {
		return c, false, err
	}
	if len(from.ahead) == 0 {
		l.lanes[0] = lane[:len(lane)-1]
		l.lanes = slices.DeleteFunc(l.lanes, func(lane []*list) bool { return len(lane) == 0 })
		return c, false, nil
	}

	e := from.ahead[0]
	opened, err := l.openIfUnsure(ctx, e)
	if err != nil {
		return c, false, err
	}
	if opened.Kind == kindList {
		return c, false, l.descend(ctx, from, opened)
	}
	from.ahead = from.ahead[1:]
	// An entry is named the same in every run, whether or not that opens it. But
	// the user's own URL may lead to another video each time.
	if e.depth == 0 {
		e = opened
	}
	c = e.candidate()
	from.noteVideo(c.PublishedAt)
	return c, true, nil
}

// readAhead reads a list until it has n entries ahead, or has ended.
func (l *listing) readAhead(ctx context.Context, from *list, n int) error {
	for len(from.ahead) < n && !from.ended {
		e := &entry{depth: from.depth + 1}
		err := forListing(l.proc.call(ctx, "next", fields{"handle": from.Handle}, e))
		if _, failed := fault.As(err); failed {
			// The other lists are still read.
			l.unfinished = cmp.Or(l.unfinished, fmt.Errorf("the list %.80q could not be read to its end: %w", from.Info.Title, err))
		} else if err != nil {
			return err
		}
		if from.ended = e.Kind == ""; !from.ended {
			from.ahead = append(from.ahead, e)
		}
	}
	return nil
}

// openIfUnsure opens a link that may lead to a list, and else returns e. Opening
// is most of the cost of resolving, which does not repeat it.
func (l *listing) openIfUnsure(ctx context.Context, e *entry) (*entry, error) {
	isVideo := e.Kind == kindLinkToVideo || e.Info.Duration > 0 || l.givesVideos[e.Info.Extractor()]
	if !e.isLink() || isVideo && e.depth > 0 {
		return e, nil
	}
	if seen, err := l.seen(ctx, e.likelyID()); seen || err != nil {
		return e, err
	}
	opened, err := l.open(ctx, e)
	switch {
	case err == nil:
		l.givesVideos[e.Info.Extractor()] = opened.Kind == kindVideo && e.depth > 0
		return opened, nil
	case !isOfOneEntry(err), e.depth == 0 && !l.Loose && e.Kind == kindLink && !isOfAVideo(err):
		return nil, err
	}
	return e, nil // resolving it will fail its item
}

// isOfOneEntry reports whether other entries may fare better than the one that gave err.
func isOfOneEntry(err error) bool {
	if again, ok := errors.AsType[*protocol.Again](err); ok {
		err = again.Err
	}
	_, ok := fault.As(err)
	return ok
}

// isOfAVideo reports whether err is one that no channel or playlist gives.
func isOfAVideo(err error) bool {
	f, ok := fault.As(err)
	return ok && slices.Contains([]fault.Reason{fault.NotYetLive, fault.LiveStream, fault.DRM, fault.Filtered}, f.Reason)
}

func (l *listing) open(ctx context.Context, e *entry) (*entry, error) {
	opened := &entry{depth: e.depth}
	err := l.proc.call(ctx, "open", fields{"handle": e.Handle}, opened)
	return opened, forListing(err)
}

func (l *listing) seen(ctx context.Context, id string) (bool, error) {
	if l.Seen == nil || id == "" {
		return false, nil
	}
	return l.Seen(ctx, id)
}

// descend goes into the list that from's next entry has turned out to be. If
// from has only a few entries, they are tabs, and each gets a lane.
func (l *listing) descend(ctx context.Context, from *list, opened *entry) error {
	mayBeTabs := from.entry != nil && from.depth == 0 && from.videos+from.lists == 0 && !l.Loose
	if mayBeTabs {
		if err := l.readAhead(ctx, from, maxTabs+1); err != nil {
			return err
		}
	}
	link := from.ahead[0]
	from.ahead = from.ahead[1:]
	from.lists++
	if mayBeTabs && from.ended {
		for _, tab := range from.ahead {
			l.lanes = append(l.lanes, []*list{holding(tab)})
		}
		l.lanes[0] = []*list{holding()}
	}
	if l.mayEnter(link) {
		l.lanes[0] = append(l.lanes[0], &list{entry: opened})
	}
	return nil
}

// mayEnter is called once for each entry that is a list, or a link to one.
func (l *listing) mayEnter(e *entry) bool {
	if e.depth >= maxDepth {
		l.log.Log(fmt.Sprintf("warning: the list %.80q is left out, since it lies within %d others", e.Info.Title, maxDepth))
		return false
	}
	if !e.isLink() {
		return true
	}
	again := l.visited[e.Info.URL]
	l.visited[e.Info.URL] = true
	return !again
}

// newestFirst reports whether the outermost list of every lane has the newest first.
func (l *listing) newestFirst() bool {
	return !l.Loose && l.unfinished == nil && !slices.ContainsFunc(l.lanes, func(lane []*list) bool {
		i := slices.IndexFunc(lane, func(in *list) bool { return in.entry != nil })
		// A list that has come whole costs nothing to go through.
		return i >= 0 && (!lane[i].newestFirst() || lane[i].Whole && lane[i].depth == 0)
	})
}
