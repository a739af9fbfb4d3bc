package sidecar

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/ytdlp/infojson"
	"github.com/reelin-dev/reelin/internal/text/lang"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	// A link is worth keeping if a crawler may find it again. A long one is signed for one visit.
	maxLinks     = 16
	maxLinkBytes = 500
)

// Read returns an item with all that the sidecars say. It has no id and no file
// yet, and may have no title. A sidecar that cannot be read is named in a warning.
//
// The NFO comes before the .info.json, since that is the one that people edit.
func (s Set) Read() protocol.Item {
	item := protocol.Item{ThumbnailLocalFile: s.Poster, Own: &protocol.OwnFile{}}
	for _, path := range slices.Sorted(maps.Keys(s.Subtitles)) {
		item.Subtitles = append(item.Subtitles, subtitle(path, s.Subtitles[path]))
	}
	read := func(path string, maxBytes int64, add func(*protocol.Item, []byte) error) {
		if path == "" {
			return
		}
		data, err := ReadFile(path, maxBytes)
		if err == nil {
			err = add(&item, data)
		}
		if err != nil {
			item.Own.Warnings = append(item.Own.Warnings, Warning(path, err))
		}
	}
	read(s.InfoJSON, infojson.MaxBytes, addInfo)
	read(s.NFO, maxNFOBytes, addNFO)
	return item
}

// Warning words what is wrong with a sidecar.
func Warning(path string, err error) string {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return textfile.Clean(fmt.Sprintf("The sidecar %s: %v.", path, err))
}

// ReadFile reads a sidecar, unless it is too large or is no plain file.
func ReadFile(path string, maxBytes int64) ([]byte, error) {
	// O_NONBLOCK keeps a named pipe from blocking.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxBytes:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxBytes>>20)
	case info.Size() == 0:
		return nil, errors.New("it is empty")
	}
	return io.ReadAll(io.LimitReader(file, maxBytes))
}

func addInfo(item *protocol.Item, data []byte) error {
	info, err := infojson.Parse(data)
	if err != nil || !info.IsVideo() {
		return err
	}
	item.Metadata = info.Metadata()
	// The chapters of a cut are those of the whole.
	if info.SectionStart > 0 || info.SectionEnd > 0 {
		item.Own.IsCut = true
		return nil
	}
	for _, chapter := range info.Chapters {
		item.Chapters = append(item.Chapters, protocol.Chapter{Title: textfile.Clean(chapter.Title), StartSeconds: chapter.Start, EndSeconds: chapter.End})
	}
	item.Own.SiteKeys, item.Own.SiteSeconds = siteVideo(info, item.Title).Keys(), info.Duration
	return nil
}

func siteVideo(info infojson.Info, title string) protocol.SiteVideo {
	video := protocol.SiteVideo{SourceIDs: []string{info.SourceID()}, Title: title, Page: info.WebpageURL}
	// An extractor that reads any site makes up its ids, and knows nothing of the page.
	if knowsSite := info.SourceID() == info.ArchiveID(); knowsSite {
		video.ID, video.OwnsPage = string(info.ID), ownsPage(info)
		video.SourceIDs = append(video.SourceIDs, info.OldArchiveIDs[:min(len(info.OldArchiveIDs), maxLinks)]...)
	}
	links := []string{info.URL}
	for _, format := range info.Formats {
		links = append(links, cmp.Or(format.ManifestURL, format.URL))
	}
	for _, link := range links {
		if link != "" && len(link) <= maxLinkBytes && len(video.Links) < maxLinks && !slices.Contains(video.Links, link) {
			video.Links = append(video.Links, link)
		}
	}
	return video
}

// ownsPage is false for an entry of a list, unless its page is named after it and
// not after the list. The videos of one post share its page, and often its title.
func ownsPage(info infojson.Info) bool {
	names := func(id infojson.Text) bool { return strings.Contains(info.WebpageURL, string(id)) }
	return info.PlaylistID == "" || names(info.ID) && !names(info.PlaylistID)
}

// subtitle reads the words of a name such as "heron.en.forced.srt", as Jellyfin and Kodi spell them.
func subtitle(path, words string) protocol.Subtitle {
	track := protocol.Subtitle{LocalFile: path}
	var label []string
	for word := range strings.SplitSeq(words, ".") {
		switch lower := strings.ToLower(word); {
		case lower == "" || lower == "default":
		case lower == "forced" || lower == "foreign":
			track.Forced = true
		case lower == "sdh" || lower == "cc" || (lower == "hi" && track.Language != ""): // alone, "hi" is Hindi
			label = append(label, "SDH")
		case track.Language == "" && lang.Tag(word) != "":
			track.Language = word
		default:
			label = append(label, word)
		}
	}
	track.Label = textfile.Clean(strings.Join(label, " "))
	return track
}

// FromTags returns what a container's tags say. Their names are in lower case.
func FromTags(tags map[string]string) protocol.Metadata {
	first := func(names ...string) string {
		for _, name := range names {
			if value := strings.TrimSpace(tags[name]); value != "" {
				return value
			}
		}
		return ""
	}
	title := first("title", "com.apple.quicktime.title")
	if strings.EqualFold(title, "untitled") {
		title = ""
	}
	// yt-dlp puts the video's page in the comment.
	page, comment := first("purl"), first("comment")
	if strings.HasPrefix(comment, "http") && !strings.ContainsAny(comment, " \n") {
		page, comment = cmp.Or(page, comment), ""
	}
	metadata, _ := clean(map[string]any{
		"title":        title,
		"author":       first("artist", "author", "album_artist", "director", "com.apple.quicktime.author"),
		"description":  cmp.Or(first("synopsis", "description", "summary", "com.apple.quicktime.description"), comment),
		"category":     first("genre"),
		"tags":         first("keywords", "com.apple.quicktime.keywords"),
		"detail_url":   page,
		"published_at": first("date_released", "date", "com.apple.quicktime.creationdate"),
	})
	return metadata
}

// clean holds fields to the rules and limits of a script's item, and says what it dropped.
func clean(fields map[string]any) (protocol.Metadata, []string) {
	text, _ := json.Marshal(fields) // they are all strings
	item, warnings, _ := protocol.ParseItem(text)
	return item.Metadata, warnings
}

// isNear reports whether two times may be one, given that one may only be a day in some time zone.
func isNear(a, b *time.Time) bool { return a != nil && b != nil && a.Sub(*b).Abs() < 24*time.Hour }
