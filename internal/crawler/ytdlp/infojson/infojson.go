// Package infojson reads what yt-dlp says about a video, whether in an answer or
// in the .info.json that it writes beside a download.
package infojson

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// MaxBytes is the size limit of one video's description. With its comments, a
// popular video's has tens of megabytes.
const MaxBytes = 256 << 20

// Info holds the fields of yt-dlp's info dictionary that reelin has a use for.
type Info struct {
	Type string `json:"_type"`
	ID   Text   `json:"id"`
	// ExtractorKey names the extractor. An entry of a playlist has IEKey instead.
	ExtractorKey string `json:"extractor_key"`
	IEKey        string `json:"ie_key"`
	// OldArchiveIDs are source ids that earlier releases of yt-dlp gave the video.
	OldArchiveIDs []string `json:"_old_archive_ids"`

	Title       Text   `json:"title"`
	Description Text   `json:"description"`
	Channel     Text   `json:"channel"`
	Uploader    Text   `json:"uploader"`
	Creators    []Text `json:"creators"`
	UploaderID  Text   `json:"uploader_id"`
	Tags        []Text `json:"tags"`
	Categories  []Text `json:"categories"`

	// The timestamps are Unix times, and the dates are written as 20240131.
	Timestamp        float64 `json:"timestamp"`
	UploadDate       Text    `json:"upload_date"`
	ReleaseTimestamp float64 `json:"release_timestamp"`
	ReleaseDate      Text    `json:"release_date"`

	// Duration is in seconds, and zero if unknown.
	Duration float64   `json:"duration"`
	Chapters []Chapter `json:"chapters"`
	// SectionStart and SectionEnd are set if the file is a cut of a longer video.
	SectionStart float64 `json:"section_start"`
	SectionEnd   float64 `json:"section_end"`

	WebpageURL string `json:"webpage_url"`
	// PlaylistID is set if the video was downloaded as an entry of a list.
	PlaylistID Text `json:"playlist_id"`
	// URL is the link of the chosen format, if that is a single one.
	URL     string   `json:"url"`
	Formats []Format `json:"formats"`
}

// Chapter is a part of a video. Its times are in seconds.
type Chapter struct {
	Title string  `json:"title"`
	Start float64 `json:"start_time"`
	End   float64 `json:"end_time"`
}

// Format is one of the ways in which a site offers a video.
type Format struct {
	URL         string `json:"url"`
	ManifestURL string `json:"manifest_url"`
}

// Text is a string, which some extractors give as a number.
type Text string

// UnmarshalJSON reads a value of any other type as empty.
func (t *Text) UnmarshalJSON(raw []byte) error {
	var number json.Number
	if json.Unmarshal(raw, (*string)(t)) != nil && json.Unmarshal(raw, &number) == nil {
		*t = Text(number)
	}
	return nil
}

// Parse reads a description. A field of the wrong type is left empty.
func Parse(data []byte) (Info, error) {
	if len(data) > MaxBytes {
		return Info{}, fmt.Errorf("it is larger than %d MiB", MaxBytes>>20)
	}
	var info Info
	err := json.Unmarshal(textfile.Normalize(data), &info)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mistyped.Field == "" {
			return Info{}, errors.New("it is not a JSON object")
		}
	} else if err != nil {
		return Info{}, fmt.Errorf("it is not valid JSON: %w", err)
	}
	return info, nil
}

// IsVideo is false for the description of a playlist or a channel.
func (i Info) IsVideo() bool { return i.Type == "" || i.Type == "video" }

// Extractor returns the extractor's name as download archives spell it.
func (i Info) Extractor() string { return strings.ToLower(cmp.Or(i.ExtractorKey, i.IEKey)) }

// ArchiveID returns the video's line in a download archive, such as
// "youtube abc123", or "" if it has none.
func (i Info) ArchiveID() string {
	if i.ID == "" || i.Extractor() == "" {
		return ""
	}
	return protocol.SourceID(i.Extractor() + " " + string(i.ID))
}

// anySite lists the extractors that read any page. They name a video after its
// file or its place in the page, so that many are "generic video".
var anySite = []string{"generic", "html5mediaembed", "quotedhtml"}

// stockName matches what sites call any video's file or page, with the number
// that yt-dlp adds for its place in a page.
var stockName = regexp.MustCompile(`(?i)^(video|index|master|main|playlist|manifest|chunklist|stream|media|movie|file|` +
	`default|output|source|original|download|play|player|embed|watch|hd|sd|high|low|\d{3,4}p|\d{1,2})?([-_]\d{3,4}p)?(-\d+)?$`)

// SaysNothing reports whether a line of a download archive is one that any
// number of videos would have, as "generic video" is.
func SaysNothing(archiveID string) bool {
	extractor, name, _ := strings.Cut(archiveID, " ")
	return slices.Contains(anySite, extractor) && stockName.MatchString(name)
}

// SourceID returns the id that stands for this very video, or "" if there is
// none. It is the [Info.ArchiveID], unless other videos may share that.
func (i Info) SourceID() string {
	id := i.ArchiveID()
	if id == "" || !slices.Contains(anySite, i.Extractor()) {
		return id
	}
	var links []string
	for _, f := range i.Formats {
		links = append(links, cmp.Or(f.ManifestURL, f.URL))
	}
	if len(links) == 0 {
		links = []string{i.URL}
	}
	// The formats' order, and which one was chosen, depend on options.
	byLink := parseItem(map[string]any{"media_url": slices.Min(links)})
	if !byLink.GuessedID {
		return ""
	}
	return protocol.SourceID(id + "~" + strings.TrimPrefix(byLink.SourceID, "url-"))
}

// Metadata returns what the library keeps, cleaned and within an item's limits.
func (i Info) Metadata() protocol.Metadata {
	metadata := parseItem(map[string]any{
		"title":       i.Title,
		"description": i.Description,
		"author":      cmp.Or(i.Channel, i.Uploader, cmp.Or(i.Creators...), i.UploaderID),
		"tags":        i.Tags,
		"category":    cmp.Or(i.Categories...),
		"detail_url":  i.WebpageURL,
	}).Metadata
	metadata.PublishedAt = i.PublishedAt()
	return metadata
}

// PublishedAt returns when the video was put on its site, or nil. A release date
// comes second, since for a film or a song it is the work's.
func (i Info) PublishedAt() *time.Time {
	return cmp.Or(moment(i.Timestamp, i.UploadDate), moment(i.ReleaseTimestamp, i.ReleaseDate))
}

func moment(unixTime float64, date Text) *time.Time {
	const year2200 = 7_258_118_400 // past it, the number is of milliseconds or a mistake
	if unixTime > 0 && unixTime < year2200 {
		return new(time.Unix(int64(unixTime), 0).UTC())
	}
	if day, err := time.Parse("20060102", string(date)); err == nil {
		return &day
	}
	return nil
}

// parseItem cleans fields as those of a script's item are. What is missing stays empty.
func parseItem(fields map[string]any) protocol.Item {
	text, _ := json.Marshal(fields) // they are all strings
	item, _, _ := protocol.ParseItem(text)
	return item
}
