package protocol

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/httpx"
)

// The most that an item may have of each. The rest is dropped, with a warning.
const (
	MaxAudio     = 32
	MaxSubtitles = 200
	MaxChapters  = 2000

	maxLabelBytes = 200
)

// Audio is sound that comes apart from the picture.
type Audio struct {
	// URL leads to a file, or to an HLS playlist.
	URL string `json:"url"`
	// Language may have any spelling, such as "de", "ger" or "German".
	Language string            `json:"language,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
}

// Subtitle has one of URL, Text and LocalFile. Its content tells its format.
type Subtitle struct {
	Language string `json:"language,omitempty"`
	// Label tells it from others in its language.
	Label string `json:"label,omitempty"`
	// Forced subtitles translate only a few lines.
	Forced  bool              `json:"forced,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Text    string            `json:"text,omitempty"`
	// LocalFile is a file of the user's, beside a video that is imported from a folder.
	LocalFile string `json:"local_file,omitempty"`
}

// Chapter is a named part of a video. With no end, it lasts until the next.
type Chapter struct {
	Title        string  `json:"title"`
	StartSeconds float64 `json:"start_seconds"`
	EndSeconds   float64 `json:"end_seconds,omitempty"`
}

// browserHeaders are those that a browser shows to every site.
var browserHeaders = []string{"User-Agent", "Referer", "Origin", "Accept-Language"}

// TrackHeader returns the headers with which to request the link of an [Audio]
// or a [Subtitle], given its own. With none it takes the media's, of which
// another site gets only those that hold no login.
func (i Item) TrackHeader(link string, own map[string]string) http.Header {
	header := i.MediaHeader()
	if len(own) > 0 {
		referer := header.Get("Referer")
		header = Item{}.header(own)
		if header.Get("Referer") == "" && referer != "" {
			header.Set("Referer", referer)
		}
		return header
	}
	from, fromErr := httpx.Resolve("", cmp.Or(i.MediaURL, i.DetailURL))
	to, toErr := httpx.Resolve("", link)
	if fromErr != nil || toErr != nil || !httpx.SameSite(from, to) {
		maps.DeleteFunc(header, func(name string, _ []string) bool { return !slices.Contains(browserHeaders, name) })
	} else if from.Host != to.Host {
		header.Del("Host")
	}
	return header
}

// readList reads a field that is a list of objects, or one object. An entry that
// read turns down is dropped with a warning.
func readList[T any](r *itemReader, field string, raw json.RawMessage, limit int, fix string, read func(*itemReader) (T, error)) []T {
	var entries []json.RawMessage
	if json.Unmarshal(raw, &entries) != nil && len(raw) > 0 && string(raw) != `""` {
		entries = []json.RawMessage{raw}
	}
	if len(entries) > limit {
		r.warn(fix, "%s has more than %d entries; the rest were dropped", field, limit)
	}
	var list []T
	var problem error // one warning is enough for a list
	for _, entry := range entries[:min(len(entries), limit)] {
		fields, ok := asObject(entry)
		if !ok {
			problem = cmp.Or(problem, errors.New("is not an object"))
			continue
		}
		inner := itemReader{fields: fields}
		value, err := read(&inner)
		for _, n := range inner.notices {
			r.warn(n.Fix, "in %s, %s", field, n.Problem)
		}
		if problem = cmp.Or(problem, err); err == nil {
			list = append(list, value)
		}
	}
	if problem != nil {
		r.drop("an entry of "+field, problem, fix)
	}
	return list
}

// anyOf returns the first of the named fields that is there.
func (r *itemReader) anyOf(fields ...string) string {
	for _, field := range fields {
		if r.fields[field] != nil {
			return field
		}
	}
	return fields[0]
}

func (r *itemReader) language() string {
	return r.text(r.anyOf("language", "lang", "srclang"), maxLabelBytes)
}

func (r *itemReader) trackLink(base string) (string, error) {
	link, err := r.link(r.anyOf("url", "src"), base)
	switch {
	case err != nil:
		return "", fmt.Errorf("has a url that %w", err)
	case link == "":
		return "", errors.New("has no url")
	}
	return link, nil
}

func (r *itemReader) audio(base string) []Audio {
	const fix = `Print "audio" as a list such as [{"url": "https://example.org/de.m4a", "language": "de"}].`
	return readList(r, "audio", r.fields["audio"], MaxAudio, fix, func(r *itemReader) (Audio, error) {
		link, err := r.trackLink(base)
		return Audio{URL: link, Language: r.language(), Headers: r.headers("headers")}, err
	})
}

func (r *itemReader) subtitles(base string) []Subtitle {
	const fix = `Print "subtitles" as a list such as [{"url": "https://example.org/en.vtt", "language": "en"}], with "text" in place of "url" if you have it.`
	return readList(r, "subtitles", subtitleList(r.fields["subtitles"]), MaxSubtitles, fix, func(r *itemReader) (s Subtitle, err error) {
		s = Subtitle{Language: r.language(), Label: r.text("label", maxLabelBytes), Text: r.optional("text")}
		s.Forced = slices.Contains([]string{"true", "1", "yes"}, strings.ToLower(strings.Trim(string(r.fields["forced"]), `"`)))
		if s.Text != "" {
			return s, nil
		}
		if inline, _ := cleanText(r.fields["url"]); strings.HasPrefix(inline, "data:") {
			s.URL = inline
			return s, nil
		}
		s.Headers = r.headers("headers")
		s.URL, err = r.trackLink(base)
		return s, err
	})
}

// subtitleList rewrites the short forms of subtitles as a list of objects: a
// link, a list of links, and links by their language.
func subtitleList(raw json.RawMessage) json.RawMessage {
	var entries []any
	add := func(language string, entry json.RawMessage) {
		if link, _ := cleanText(entry); strings.ContainsAny(link, "./") {
			entries = append(entries, map[string]string{"language": language, "url": link})
		} else {
			entries = append(entries, entry)
		}
	}
	var list []json.RawMessage
	fields, isObject := asObject(raw)
	switch {
	case len(raw) == 0 || string(raw) == `""`:
	case isObject && !fields.hasAny("url", "src", "text"):
		for _, language := range slices.Sorted(maps.Keys(fields)) {
			if entry, ok := asObject(fields[language]); ok {
				entry["language"], _ = json.Marshal(language) // a string always encodes
				entries = append(entries, entry)
			} else {
				add(language, fields[language])
			}
		}
	case json.Unmarshal(raw, &list) == nil:
		for _, entry := range list {
			add("", entry)
		}
	default:
		add("", raw)
	}
	rewritten, _ := json.Marshal(entries) // made of JSON that was just read
	return rewritten
}

func (r *itemReader) chapters() []Chapter {
	const fix = `Print "chapters" as a list such as [{"title": "Intro", "start_seconds": 0}].`
	return readList(r, "chapters", r.fields["chapters"], MaxChapters, fix, func(r *itemReader) (c Chapter, err error) {
		c.Title = r.text("title", maxTextBytes)
		start := r.optional(r.anyOf("start_seconds", "start_time", "start"))
		if start == "" {
			return c, errors.New("has no start_seconds")
		}
		if c.StartSeconds, err = parseDuration(start); err != nil {
			return c, fmt.Errorf("has a start that is wrong (%w)", err)
		}
		c.EndSeconds, _ = parseDuration(r.optional(r.anyOf("end_seconds", "end_time", "end"))) // the next start does as well
		return c, nil
	})
}
