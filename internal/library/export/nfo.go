package export

import (
	"cmp"
	"encoding/xml"
	"math"
	"slices"
	"time"

	"github.com/reelin-dev/reelin/internal/model"
)

// movie is Kodi's NFO format, which Jellyfin reads too.
type movie struct {
	XMLName   xml.Name `xml:"movie"`
	Title     string   `xml:"title"`
	Plot      string   `xml:"plot,omitempty"`
	Runtime   int      `xml:"runtime"` // minutes
	ID        uniqueID `xml:"uniqueid"`
	Genre     string   `xml:"genre,omitempty"`
	Tags      []string `xml:"tag"`
	Director  string   `xml:"director,omitempty"`
	Studio    string   `xml:"studio,omitempty"`
	Premiered string   `xml:"premiered,omitempty"`
	Year      int      `xml:"year,omitempty"`
	Added     string   `xml:"dateadded"`
	// Locked keeps Jellyfin from matching the title to some film online.
	Locked bool `xml:"lockdata"`
}

type uniqueID struct {
	Type    string `xml:"type,attr"`
	Default bool   `xml:"default,attr"`
	Value   string `xml:",chardata"`
}

// nfo leaves out the video's URL, since Kodi takes a URL in an NFO as a page
// to scrape.
func nfo(v model.Video) []byte {
	m := movie{
		Title:    cmp.Or(v.Title, v.SourceID, v.ID),
		Plot:     v.Description,
		Runtime:  int(math.Ceil(v.DurationSeconds / 60)),
		ID:       uniqueID{Type: "reelin", Default: true, Value: v.ID},
		Genre:    v.Category,
		Tags:     v.Tags,
		Director: v.Author,
		Studio:   v.CrawlerID,
		Added:    v.CreatedAt.UTC().Format(time.DateTime),
		Locked:   true,
	}
	if v.PublishedAt != nil {
		m.Premiered, m.Year = v.PublishedAt.UTC().Format(time.DateOnly), v.PublishedAt.UTC().Year()
	}
	body, _ := xml.MarshalIndent(m, "", "  ") // no value of these types fails
	return slices.Concat([]byte(xml.Header), body, []byte("\n"))
}
