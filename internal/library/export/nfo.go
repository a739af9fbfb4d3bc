package export

import (
	"cmp"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/reelin-dev/reelin/internal/model"
)

// details is Kodi's NFO format for a movie or an episode, which Jellyfin reads too.
//
// It has no lockdata, after which Jellyfin would never read the file again. Nor
// has it the video's URL, which Kodi would take for a page to scrape.
type details struct {
	XMLName   xml.Name
	Title     string   `xml:"title"`
	Series    string   `xml:"showtitle,omitempty"`
	Season    int      `xml:"season,omitempty"`
	Episode   int      `xml:"episode,omitempty"`
	Plot      string   `xml:"plot,omitempty"`
	Runtime   int      `xml:"runtime"` // minutes
	ID        uniqueID `xml:"uniqueid"`
	Genre     string   `xml:"genre,omitempty"`
	Tags      []string `xml:"tag"`
	Director  string   `xml:"director,omitempty"`
	Studio    string   `xml:"studio,omitempty"`
	Premiered string   `xml:"premiered,omitempty"`
	Aired     string   `xml:"aired,omitempty"`
	Year      int      `xml:"year,omitempty"`
	Added     string   `xml:"dateadded"`
}

type tvShow struct {
	XMLName xml.Name `xml:"tvshow"`
	Title   string   `xml:"title"`
	ID      uniqueID `xml:"uniqueid"`
}

type uniqueID struct {
	Type    string `xml:"type,attr"`
	Default bool   `xml:"default,attr"`
	Value   string `xml:",chardata"`
}

func ourID(id string) uniqueID { return uniqueID{Type: "reelin", Default: true, Value: id} }

func detailsOf(v model.Video, element string) details {
	d := details{
		XMLName:  xml.Name{Local: element},
		Title:    cmp.Or(v.Title, v.SourceID, v.ID),
		Plot:     v.Description,
		Runtime:  int(math.Ceil(v.DurationSeconds / 60)),
		ID:       ourID(v.ID),
		Genre:    v.Category,
		Tags:     v.Tags,
		Director: v.Author,
		Studio:   v.CrawlerID,
		Added:    v.CreatedAt.UTC().Format(time.DateTime),
	}
	if v.PublishedAt != nil {
		d.Premiered, d.Year = v.PublishedAt.Format(time.DateOnly), v.PublishedAt.Year()
	}
	return d
}

func movieNFO(v model.Video) []byte { return document(detailsOf(v, "movie")) }

func episodeNFO(v model.Video, series string, number episode) []byte {
	d := detailsOf(v, "episodedetails")
	d.Series, d.Season, d.Episode, d.Aired = series, number.Season, number.Number, d.Premiered
	return document(d)
}

func seriesNFO(title, folder string) []byte {
	return document(tvShow{Title: title, ID: ourID(fmt.Sprintf("%.8x", sha256.Sum256([]byte(folder))))})
}

func document(root any) []byte {
	body, _ := xml.MarshalIndent(root, "", "  ") // no value of these types fails
	return slices.Concat([]byte(xml.Header), body, []byte("\n"))
}
