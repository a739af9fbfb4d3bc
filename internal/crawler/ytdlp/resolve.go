package ytdlp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/ytdlp/infojson"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
)

// video is the plugin's answer to "resolve".
type video struct {
	Info infojson.Info
	// Parts are the picture, and then the sound in each language if that comes apart.
	Parts []part
	// HandPicked says that the user's arguments had a say in the formats.
	HandPicked bool `json:"hand_picked"`
	Thumbnail  link
	Subtitles  []subtitle
}

type link struct {
	URL     string
	Headers map[string]string
}

// part is one format of a video.
type part struct {
	link
	Protocol    string
	ManifestURL string `json:"manifest_url"`
	Language    string
	// ACodec is "none" for a silent picture, and empty if yt-dlp does not know.
	ACodec string
	// Special says that it takes more than its link and headers to download.
	Special bool
}

type subtitle struct {
	link
	Language, Label, Data string
}

func (l *listing) Resolve(ctx context.Context, c protocol.Candidate) (protocol.Item, error) {
	e := c.Locator.(*entry)
	known := protocol.Item{Metadata: e.Info.Metadata()}
	opened, err := l.openVideo(ctx, e)
	if err != nil {
		if e.isLink() {
			known.Title, known.DetailURL = cmp.Or(known.Title, httpx.Redact(e.Info.URL)), e.pageURL()
		}
		return known, err
	}
	known.Metadata = opened.Info.Metadata()

	l.video = video{}
	if err := l.proc.call(ctx, "resolve", fields{"handle": e.Handle, "max_height": l.Settings.MaxHeight}, &l.video); err != nil {
		return known, forListing(err)
	}
	item, err := l.item(l.video)
	if err != nil {
		return known, err
	}
	if e.resolved {
		return item, nil
	}
	e.resolved = true
	return l.underSeenID(ctx, c, item)
}

// openVideo opens an entry that was taken for a video. If it is a list of one, e
// becomes that one. A longer list is read next.
func (l *listing) openVideo(ctx context.Context, e *entry) (*entry, error) {
	for {
		opened, err := l.open(ctx, e)
		if err != nil || opened.Kind != kindList {
			return opened, err
		}
		inner := &list{entry: opened}
		if err := l.readAhead(ctx, inner, 2); err != nil {
			return nil, err
		}
		switch {
		case len(inner.ahead) == 0:
			return nil, fault.New(fault.NotAVideo, "yt-dlp finds no video there")
		case len(inner.ahead) == 1 && e.depth < maxDepth:
			*e = *inner.ahead[0]
			continue
		case e.resolved:
			return nil, fault.New(fault.SourceError, "it has become a list of videos")
		case !l.mayEnter(e):
		case len(l.lanes) == 0:
			l.lanes = [][]*list{{inner}}
		default:
			// Its lane has had its turn, and is now the last.
			last := len(l.lanes) - 1
			l.lanes[last] = append(l.lanes[last], inner)
		}
		return nil, protocol.ErrNoItem
	}
}

// underSeenID looks for the item under the other ids that a download archive may have for it.
func (l *listing) underSeenID(ctx context.Context, c protocol.Candidate, item protocol.Item) (protocol.Item, error) {
	for _, id := range append([]string{item.SourceID, l.video.Info.ArchiveID()}, l.video.Info.OldArchiveIDs...) {
		if id == cmp.Or(c.SourceID, item.SourceID) {
			continue // the run looks for that one
		}
		if infojson.SaysNothing(id) {
			continue
		}
		switch seen, err := l.seen(ctx, protocol.SourceID(id)); {
		case err != nil:
			return item, err
		case seen && c.SourceID != "":
			return item, protocol.ErrNoItem
		case seen:
			item.SourceID = protocol.SourceID(id)
			return item, nil
		}
	}
	return item, nil
}

// item returns a video's item. It has a MediaURL if our downloader can fetch it.
func (l *listing) item(v video) (protocol.Item, error) {
	picture := v.Parts[0]
	printed := map[string]any{
		"source_id": v.Info.SourceID(), "title": cmp.Or(v.Info.Title, v.Info.ID), "duration_seconds": v.Info.Duration,
		"media_url": picture.URL, "media_headers": picture.Headers,
		"thumbnail_url": v.Thumbnail.URL, "thumbnail_headers": v.Thumbnail.Headers,
		"chapters": v.Info.Chapters,
	}
	var audio, subtitles []map[string]any
	for _, p := range v.Parts[1:] {
		audio = append(audio, map[string]any{"url": p.URL, "headers": p.Headers, "language": p.Language})
	}
	for _, s := range v.Subtitles {
		subtitles = append(subtitles, map[string]any{"url": s.URL, "headers": s.Headers, "text": s.Data, "language": s.Language, "label": s.Label})
	}
	printed["subtitles"] = subtitles
	// An extractor may have made up a manifest, or asked for it in a way of its own.
	byManifest := v.isForManifest() && l.proc.gateway.hasGot(picture.ManifestURL)
	switch {
	case byManifest:
		printed["media_url"] = picture.ManifestURL
	case v.hasPlainLinks():
		printed["audio"] = audio
	}
	// It is checked and bounded as a script's item is.
	text, err := json.Marshal(printed)
	if err != nil {
		return protocol.Item{}, fmt.Errorf("encode the item: %w", err)
	}
	item, warnings, err := protocol.ParseItem(text)
	if err != nil {
		return item, fault.New(fault.InvalidItem, "yt-dlp's answer cannot be used: %v", err)
	}
	for _, warning := range warnings {
		l.log.Log(fmt.Sprintf("warning: item %.80q: %s", item.SourceID, warning))
	}
	title := item.Title
	item.Metadata = v.Info.Metadata()
	item.Title = title
	item.NoReferer = true // yt-dlp has named the headers that the site wants
	if !byManifest && !v.hasPlainLinks() {
		item.MediaURL = ""
	}
	return item, nil
}

// hasPlainLinks reports whether each part is a file or an HLS playlist.
func (v video) hasPlainLinks() bool {
	return !slices.ContainsFunc(v.Parts, func(p part) bool {
		return p.Special || !p.isHLS() && p.Protocol != "http" && p.Protocol != "https"
	})
}

// isForManifest reports whether our downloader should pick the parts from their
// one manifest. DASH fragments have no other link, and only an HLS master playlist
// tells whether a picture with no codecs has a sound of its own.
func (v video) isForManifest() bool {
	picture := v.Parts[0]
	isUnclearHLS := picture.isHLS() && picture.ACodec == "" && len(v.Parts) > 1
	return !v.HandPicked && !slices.ContainsFunc(v.Parts, func(p part) bool {
		isDASH := p.Protocol == "http_dash_segments" && p.URL == p.ManifestURL
		return p.Special || p.ManifestURL != picture.ManifestURL || !isDASH && !isUnclearHLS
	})
}

func (p part) isHLS() bool { return strings.HasPrefix(p.Protocol, "m3u8") }
