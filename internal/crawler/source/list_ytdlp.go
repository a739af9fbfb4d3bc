package source

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/httpx"
)

// ytdlpLine is a line of a [List] that is no item, but a link for yt-dlp.
type ytdlpLine struct {
	URL string `json:"ytdlp_url"`
}

// AddForYtdlp appends a link at which yt-dlp is to find videos.
func (l *List) AddForYtdlp(link string) error {
	u, err := httpx.Resolve("", link)
	if err != nil {
		return err
	}
	return json.NewEncoder(l).Encode(ytdlpLine{URL: u.String()})
}

// Play gives the list's own items, and then those that yt-dlp finds.
func (s listSource) Play(ctx context.Context, r *Runner, j job, sink protocol.Sink) (protocol.Outcome, error) {
	var links []string
	items := *j.Session
	items.Source = nil
	for line := range bytes.Lines(j.Source) {
		var forYtdlp ytdlpLine
		if json.Unmarshal(line, &forYtdlp) == nil && forYtdlp.URL != "" {
			links = append(links, forYtdlp.URL)
		} else {
			items.Source = append(items.Source, line...)
		}
	}
	j.Session = &items

	listed, err := s.playItems(ctx, r, j, sink)
	if err != nil || listed.Ending != protocol.Finished || len(links) == 0 {
		return listed, err
	}
	outcome, err := r.playYtdlp(ctx, j, links, sink)
	outcome.Emitted += listed.Emitted
	return outcome, err
}
