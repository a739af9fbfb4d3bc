package sidecar

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/ytdlp/infojson"
	"github.com/reelin-dev/reelin/internal/text/markup"
)

const (
	// maxNFOBytes leaves room for the pictures that some tools put inside.
	maxNFOBytes = 32 << 20
	maxNFODepth = 100
	// maxNFOValues bounds the elements of one name that are kept.
	maxNFOValues = 1000
	maxNFOIDs    = 16
)

var (
	nfoRoots = []string{"movie", "episodedetails", "musicvideo"}
	// catalogues give ids to works, not to one video of them.
	catalogues = []string{"imdb", "tmdb", "tvdb", "tvmaze", "anidb", "stash", "stashdb", "reelin", "unknown", "default", "home"}

	errNotNFO = errors.New("it is not an NFO in the XML of Kodi or Jellyfin")
)

// nfo has the texts of an NFO's elements, by their paths below the root in lower
// case, such as "actor/name". An id is under "uniqueid", after its type and a space.
type nfo map[string][]string

func (n nfo) first(paths ...string) string {
	for _, path := range paths {
		if len(n[path]) > 0 {
			return n[path][0]
		}
	}
	return ""
}

// addNFO puts what an NFO says before what the item has. If only a field is wrong,
// it returns an error and still adds the rest.
func addNFO(item *protocol.Item, data []byte) error {
	n, err := parseNFO(data)
	if err != nil {
		return err
	}
	// reelin's own exports name the crawler as the studio.
	if slices.ContainsFunc(n["uniqueid"], func(id string) bool { return strings.HasPrefix(id, "reelin ") }) {
		delete(n, "studio")
		item.Own.IsExport = true
	}
	date := n.first("premiered", "aired", "releasedate", "date")
	if strings.HasPrefix(date, "0001-") || date == "1969-12-31" { // how Jellyfin and Kodi write no date
		date = ""
	}
	if year := n.first("year"); date == "" && item.PublishedAt == nil && len(year) == len("2024") {
		date = year + "-01-01"
	}
	otherGenres := n["genre"][min(1, len(n["genre"])):]
	metadata, dropped := clean(map[string]any{
		"title":        n.first("title", "originaltitle"),
		"author":       n.first("artist", "director", "studio", "showtitle"),
		"description":  n.first("plot", "outline", "details", "tagline"),
		"category":     n.first("genre"),
		"tags":         slices.Concat(n["tag"], otherGenres, n["actor/name"], item.Tags),
		"detail_url":   n.first("url"),
		"published_at": date,
	})
	if isNear(metadata.PublishedAt, item.PublishedAt) {
		metadata.PublishedAt = item.PublishedAt // it has the time of day too
	}
	item.Metadata = metadata.Or(item.Metadata)
	item.Own.SiteKeys = append(item.Own.SiteKeys, n.siteVideo().Keys()...)
	if len(dropped) > 0 {
		return errors.New(dropped[0])
	}
	return nil
}

// siteVideo takes an id such as <uniqueid type="youtube"> as yt-dlp would name it.
func (n nfo) siteVideo() protocol.SiteVideo {
	var video protocol.SiteVideo
	for _, typed := range n["uniqueid"] {
		site, id, _ := strings.Cut(typed, " ")
		if !slices.Contains(catalogues, site) && len(video.SourceIDs) < maxNFOIDs {
			video.SourceIDs = append(video.SourceIDs, infojson.Info{ExtractorKey: site, ID: infojson.Text(id)}.SourceID())
		}
	}
	return video
}

// parseNFO reads up to the end of the first root. Kodi allows a URL after it, and
// one root for each episode in the file.
func parseNFO(data []byte) (nfo, error) {
	text, _ := markup.Decode(data, "", false, "")
	decoder := markup.NewXMLDecoder(bytes.NewReader(text))
	n := nfo{}
	var open []string
	var value strings.Builder
	var idType string
	for {
		token, err := decoder.Token()
		switch {
		case err != nil && (len(open) == 0 || errors.Is(err, io.EOF)):
			return nil, errNotNFO
		case err != nil:
			return nil, fmt.Errorf("it is damaged: %w", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			open = append(open, strings.ToLower(token.Name.Local))
			if !slices.Contains(nfoRoots, open[0]) {
				return nil, fmt.Errorf("it describes a <%.40s>, not a movie, an episode or a music video", open[0])
			}
			if len(open) > maxNFODepth {
				return nil, fmt.Errorf("its elements are nested more than %d deep", maxNFODepth)
			}
			if isField(open) {
				value.Reset()
				idType = strings.ToLower(attribute(token, "type"))
			}
		case xml.CharData:
			value.Write(token)
		case xml.EndElement:
			if len(open) == 1 {
				return n, nil
			}
			if isField(open) {
				n.add(strings.Join(open[1:], "/"), strings.TrimSpace(value.String()), idType)
			}
			open = open[:len(open)-1]
		}
	}
}

// isField reports whether the open element is one whose text is kept. Markup
// within it, such as <b> in a plot, only adds its text.
func isField(open []string) bool { return len(open) == 2 || (len(open) == 3 && open[1] == "actor") }

func (n nfo) add(path, text, idType string) {
	if text == "" || len(n[path]) >= maxNFOValues {
		return
	}
	if path == "uniqueid" {
		text = idType + " " + text
	}
	n[path] = append(n[path], text)
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if strings.EqualFold(attr.Name.Local, name) {
			return attr.Value
		}
	}
	return ""
}
