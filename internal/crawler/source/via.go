package source

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/finder"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
)

// A Chooser decides whether yt-dlp or the page finder gets a URL. It makes no request.
type Chooser struct {
	Checker
	// Warn is told when a yt-dlp that is installed does not work, and the finder stands in.
	Warn func(error)
}

// ForSite returns the crawler of in.SiteURL.
func (c Chooser) ForSite(ctx context.Context, in model.CrawlerInput) (Definition, error) {
	link, via, render := *in.SiteURL, optional.Value(in.Via), optional.Value(in.Render)
	site, err := ForSite(link, render)
	if err != nil {
		return site, err
	}
	settings := optional.Value(in.Settings)
	switch steered := optional.Value(settings.ScopeFile) != "" || optional.Value(settings.SeedsFile) != ""; {
	case via == model.ViaYtDlp && render:
		return site, errors.New("only the page finder loads pages in a browser, and yt-dlp was asked for")
	case via == "" && (render || steered):
		return site, nil
	}
	wanted, err := c.WantYtdlp(ctx, via, in.Secrets, []string{link})
	if err != nil || !wanted[0] {
		return site, err
	}
	// With the finder's name, either can take the other's place as one crawler.
	return ytdlpSource{}.Inspect("", fmt.Appendf(nil, "name: %q\nyt-dlp: %q\n", site.Name, link))
}

// WantYtdlp reports, for each link, whether yt-dlp gets it. With no via, it gets
// those for which it has an extractor of its own.
func (c Chooser) WantYtdlp(ctx context.Context, via model.Via, secrets *model.Secrets, links []string) ([]bool, error) {
	all := slices.Repeat([]bool{via == model.ViaYtDlp}, len(links))
	if _, err := c.Ytdlp.Find(); via != "" || err != nil || !slices.ContainsFunc(links, mayHaveExtractor) {
		return all, nil
	}
	args := optional.Value(optional.Value(secrets).YtdlpArgs)
	dir, err := c.Scripts.TrialDir()
	if err != nil {
		return nil, fmt.Errorf("make a folder for yt-dlp: %w", err)
	}
	defer os.RemoveAll(dir)
	matches, err := c.Ytdlp.Match(ctx, dir, args, links)
	switch {
	case err == nil:
		return matches, nil
	case args != "" || ctx.Err() != nil:
		return nil, fmt.Errorf("ask yt-dlp whether it knows the site: %w", crawler.Secrets{YtdlpArgs: args}.Mask().Error(err))
	}
	c.Warn(fmt.Errorf("yt-dlp is not used, since it does not work: %w", err))
	return all, nil
}

// mayHaveExtractor spares starting yt-dlp for a video file on a host with no name.
// On a named one, such a link may be a page of a wiki or a file-sharing site.
func mayHaveExtractor(link string) bool {
	u, err := httpx.Resolve("", link)
	if err != nil {
		return false
	}
	_, err = netip.ParseAddr(u.Hostname())
	return err != nil || !finder.IsLink(link)
}
