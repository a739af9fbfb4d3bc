package ytdlp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/text/lang"
	"github.com/reelin-dev/reelin/internal/text/units"
)

const (
	// reportEvery is how often a download shows its progress.
	reportEvery = time.Second
	// oneSegment is a playlist of the first part, whose length it leaves open.
	oneSegment = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:0,\n0\n#EXT-X-ENDLIST\n"
)

// Fetch has yt-dlp download the parts of the video that was resolved last, and
// joins them. Called again after a wait, it carries on.
func (l *listing) Fetch(ctx context.Context, _ protocol.Candidate, item protocol.Item) (protocol.Item, error) {
	dir := filepath.Join(l.Dir, "parts")
	// Only the video that was being fetched may build on what is there.
	if l.fetching != item.SourceID {
		l.fetching = item.SourceID
		if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
			return item, fmt.Errorf("make a folder for yt-dlp's download: %w", err)
		}
	}
	languages, _ := lang.List(l.Settings.AudioLanguages) // it was checked when it was set
	sounds, err := l.fetchParts(ctx, dir, item.Title, languages)
	if err != nil {
		return item, err
	}
	picture := "0"
	switch {
	case len(sounds) > 0:
	case l.video.Parts[0].isHLS():
		// As a stream of one segment, it is made an MP4 like any other stream.
		picture = "0.m3u8"
		if err := os.WriteFile(filepath.Join(dir, picture), []byte(oneSegment), 0o600); err != nil {
			return item, fmt.Errorf("write a playlist for yt-dlp's download: %w", err)
		}
	default:
		item.MediaLocalFile = filepath.Join(dir, picture)
		return item, nil
	}

	joined := filepath.Join(dir, "joined")
	err = l.Downloader.Join(ctx, dir, picture, sounds, languages, joined)
	if wait, ok := fault.AsWait(err); ok {
		return item, &protocol.Again{After: wait.For, Err: fault.New(fault.TooLarge, "%s", wait.Cause)}
	}
	item.MediaLocalFile = joined
	return item, err
}

// fetchParts downloads each wanted part to a file in dir that is named after its number.
func (l *listing) fetchParts(ctx context.Context, dir, title string, languages []string) (sounds []download.Sound, err error) {
	var reported time.Time
	t := l.proc.gateway.begin(ctx, l.Media, func(bytes int64) error {
		if time.Since(reported) >= reportEvery {
			reported = time.Now()
			l.log.Progress(protocol.Progress{Message: fmt.Sprintf("yt-dlp has %s of %.60q", units.Size(bytes), title)})
		}
		return l.Downloader.Admit(bytes, download.SizeFilter{Max: l.Settings.MaxSizeBytes})
	})
	defer t.end()
	for i, p := range l.video.Parts {
		if i > 0 && !l.video.isWantedSound(i, languages) {
			continue
		}
		name := strconv.Itoa(i)
		path, err := filepath.Abs(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		err = l.proc.callWith(ctx, t, "fetch", fields{"part": i, "path": path}, &struct{}{})
		if refusal := t.refused(); refusal != nil && ctx.Err() == nil {
			return nil, refusal
		}
		if f, ok := errors.AsType[*failure](err); ok && f.Status == http.StatusForbidden && f.network == nil {
			return nil, fault.New(fault.LinkExpired, "the site refuses the video's link; yt-dlp says: %s", f)
		} else if err != nil {
			return nil, forListing(err)
		}
		if i > 0 {
			sounds = append(sounds, download.Sound{URL: name, Language: lang.Tag(p.Language)})
		}
	}
	return sounds, nil
}

// isWantedSound reports whether a part is in one of the languages. With no
// languages all are wanted, and where none matches, the first.
func (v video) isWantedSound(i int, languages []string) bool {
	matches := func(p part) bool {
		return slices.ContainsFunc(languages, func(tag string) bool { return lang.Matches(tag, lang.Tag(p.Language)) })
	}
	return len(languages) == 0 || matches(v.Parts[i]) || i == 1 && !slices.ContainsFunc(v.Parts[1:], matches)
}
