package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
)

const tryTimeout = 30 * time.Second

// tryItem finds out whether an item leads to a video.
func (t *trial) tryItem(ctx context.Context, e *entry) error {
	limited, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	kind, size, err := t.look(limited, e.item)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = fault.New(fault.NetworkError, "no answer within %s", tryTimeout)
	}
	if f, ok := fault.As(err); ok {
		e.Reason, e.Message = string(f.Reason), f.Message
		return nil
	}
	e.Ok, e.Message, e.SizeBytes = err == nil, kind, max(size, 0)
	return err
}

func (t *trial) look(ctx context.Context, item protocol.Item) (kind string, size int64, err error) {
	switch local := item.MediaLocalFile != ""; {
	case local && t.opts.Media != nil:
		file, err := os.Stat(item.MediaLocalFile)
		if err != nil {
			return "", 0, fault.New(fault.Incomplete, "media_local_file was removed after it was printed")
		}
		_, err = t.opts.Media.Probe(ctx, item.MediaLocalFile)
		return "video file", file.Size(), err
	case !local && item.MediaURL != "" && t.opts.Client != nil:
		peeked, err := download.Peek(ctx, t.opts.Client, item.MediaURL, item.MediaHeader())
		if peeked.Kind == download.KindFile {
			return "video file", peeked.Size, err
		}
		return strings.ToUpper(peeked.Kind) + " stream", 0, err
	}
	return "not tried", 0, nil
}

// judgeLinks only warns while some item works: every real site has dead links.
func (t *trial) judgeLinks() {
	severity := model.SeverityError
	if slices.ContainsFunc(t.entries, func(e *entry) bool { return e.Ok }) {
		severity = model.SeverityWarning
	}
	for i, e := range t.entries {
		// An invalid item has been reported already.
		if !e.Ok && !e.invalid {
			t.problem(severity, 0, fmt.Sprintf("%s: %s", itemLabel(i+1, e.item), e.Message), cmp.Or(t.opts.FixItem, fixFor(fault.Reason(e.Reason), e.item)))
		}
	}
}

func fixFor(reason fault.Reason, item protocol.Item) string {
	if item.MediaLocalFile != "" {
		return "Print media_local_file only once the video is whole and closed, and leave the file in place."
	}
	switch reason {
	case fault.NotAVideo:
		return "Put the link to the video file or playlist in media_url, and the page that plays it in detail_url. " +
			"If the link is right, the site may want the page's Referer or Cookie in headers."
	case fault.HTTPError, fault.LinkExpired:
		const fix = "Check that media_url is the whole link, query included, and is fetched just before it is yielded. "
		if item.MediaHeader().Get("Referer") == "" && item.NoReferer {
			return fix + `No Referer was sent: if the site wants one, put it in the "headers" of "media".`
		}
		if item.MediaHeader().Get("Referer") == "" {
			return fix + "No Referer was sent: add detail_url, which is sent as one."
		}
		return fix + "If the site refuses it, put the Cookie and User-Agent with which the page was fetched in headers."
	case fault.NotFound, fault.SourceError:
		return "Open the video's page. If it plays there, the crawler's way of finding its link is wrong."
	case fault.SignInNeeded:
		return "The video is only for those who sign in: give the crawler cookies, or a config that signs it in."
	case fault.PrivateAddress:
		return "If the site is on your own network, pass --allow-private."
	case fault.NetworkError:
		return "Check the host in media_url. If the site needs a proxy, pass --proxy."
	case fault.LiveStream:
		return "Skip live streams: only finished videos can be stored."
	case fault.DRM:
		return "Skip videos under DRM: they cannot be stored."
	}
	return "Use a link to a plain video file or a finished stream, if the site has one."
}
