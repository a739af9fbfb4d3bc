package protocol

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// Limits of an item's fields. Text past its limit is cut and further tags are
// dropped, with a warning; a URL's limit is [httpx.MaxURLBytes].
const (
	maxTextBytes        = 4 << 10
	maxDescriptionBytes = 64 << 10
	maxTags             = 500
	maxTagBytes         = 512
)

// FieldError says which required field of an item is wrong.
type FieldError struct {
	Field string
	// Problem completes a sentence that starts with the field's name.
	Problem string
	// Fix tells the crawler's author what to change.
	Fix string
}

func (e *FieldError) Error() string { return e.Field + " " + e.Problem }

// ParseItem reads one item in any of the shapes that scripts print, deriving a
// source id if it has none. Optional fields that cannot be read are dropped
// with a warning. A wrong required field gives a [*FieldError], and the item
// then holds what could be read, with a source id. Local files are not checked.
func ParseItem(data []byte) (item Item, warnings []string, err error) {
	objects, err := decodeObjects(data)
	if err != nil || len(objects) != 1 {
		return Item{SourceID: "invalid-" + digest(string(data))}, nil, errors.New("the item is not one JSON object")
	}
	r := itemReader{fields: objects[0].flatten()}
	item = r.read()
	for _, n := range r.notices {
		warnings = append(warnings, n.Problem)
	}
	return item, warnings, r.err
}

// itemReader reads an item's fields and gathers what is wrong with them.
type itemReader struct {
	fields    object
	requireID bool
	notices   []Notice
	err       error // the first wrong required field
}

func (r *itemReader) read() Item {
	item := Item{
		ThumbnailLocalFile: r.path("thumbnail_local_file"),
		DurationSeconds:    r.duration(),
		Headers:            r.headers("headers"),
		MediaHeaders:       r.headers("media_headers"),
		ThumbnailHeaders:   r.headers("thumbnail_headers"),
		Metadata: Metadata{
			Author:      r.text("author", maxTextBytes),
			Category:    r.text("category", maxTextBytes),
			Quality:     r.text("quality", maxTextBytes),
			Description: r.text("description", maxDescriptionBytes),
			DetailURL:   r.detailURL(),
			Tags:        r.tags(),
			PublishedAt: r.date(),
		},
	}
	var err error
	if item.ThumbnailURL, err = r.link("thumbnail_url", item.DetailURL); err != nil {
		r.drop("thumbnail_url", err, fixURL)
	}
	item.SourceID = r.sourceID()
	item.Title = r.title()
	item.MediaURL, item.MediaLocalFile = r.media(item.DetailURL)
	item.Audio = r.audio(item.DetailURL)
	if len(item.Audio) > 0 && item.MediaURL == "" && item.MediaLocalFile != "" {
		r.drop("audio", errors.New("is joined only to a media_url"), "Put the sound into the file that media_local_file names.")
		item.Audio = nil
	}
	item.Subtitles = r.subtitles(item.DetailURL)
	item.Chapters = r.chapters()
	if item.SourceID == "" {
		item.SourceID = guessID(item)
		item.GuessedID = item.SourceID != ""
	}
	if item.SourceID == "" {
		item.SourceID = "invalid-" + digest(fmt.Sprintf("%s", r.fields))
	}
	return item
}

const (
	fixURL      = "Print an absolute http or https URL, for example urljoin(page_url, link)."
	fixSourceID = `Print the site's own id of the video as "source_id": the same in every run, of at most 160 letters, digits, "_", "-" and ".".`
)

func (r *itemReader) warn(fix, format string, args ...any) {
	r.notices = append(r.notices, Notice{Problem: fmt.Sprintf(format, args...), Fix: fix})
}

func (r *itemReader) drop(field string, why error, fix string) {
	r.warn(fix, "%s %v, and was dropped", field, why)
}

func (r *itemReader) fail(field, problem, fix string) {
	if r.err == nil {
		r.err = &FieldError{Field: field, Problem: problem, Fix: fix}
	}
}

func (r *itemReader) sourceID() string {
	id, verbatim, err := printedID(r.fields["source_id"])
	switch {
	case err != nil:
		r.fail("source_id", err.Error(), fixSourceID)
	case id == "" && r.requireID:
		r.fail("source_id", "is missing or empty", fixSourceID)
	case !verbatim:
		r.warn(fixSourceID, "source_id is longer than %d bytes or is not one line of text; it is stored as %q, which the crawler will not recognise in the seen file",
			MaxSourceIDBytes, id)
	}
	return id
}

func (r *itemReader) title() string {
	const fix = `Print the video's name as a string in "title", or its id where the site gives none.`
	title, err := cleanText(r.fields["title"])
	if err != nil {
		r.fail("title", err.Error(), fix)
	} else if title == "" {
		r.fail("title", "is missing or empty", fix)
	}
	return r.cut("title", title, maxTextBytes)
}

func (r *itemReader) media(base string) (link, file string) {
	file = r.path("media_local_file")
	link, err := r.link("media_url", base)
	switch {
	case err != nil && file != "":
		r.drop("media_url", err, fixURL)
	case err != nil:
		r.fail("media_url", err.Error(), fixURL)
	case link == "" && file == "":
		r.fail("media_url", "is missing or empty, and there is no media_local_file",
			`Print the link to the video file or playlist in "media_url", and skip entries that have none.`)
	}
	return link, file
}

// optional returns a field's text, or "" if it has none.
func (r *itemReader) optional(field string) string {
	s, err := cleanText(r.fields[field])
	if err != nil {
		r.drop(field, err, fmt.Sprintf("Print %q as a string, or leave it out.", field))
	}
	return s
}

func (r *itemReader) text(field string, limit int) string {
	return r.cut(field, r.optional(field), limit)
}

// path keeps the spaces that a file's name may end in.
func (r *itemReader) path(field string) string {
	if r.optional(field) == "" {
		return ""
	}
	s, _ := scalar(r.fields[field])
	return r.cut(field, textfile.Clean(s), maxTextBytes)
}

func (r *itemReader) cut(field, s string, limit int) string {
	if len(s) > limit {
		r.warn(fmt.Sprintf("Print a shorter %q.", field), "%s has %d bytes, and was cut to %d", field, len(s), limit)
	}
	return textfile.Cut(s, limit)
}

// link reads a URL as a browser would on the page at base.
func (r *itemReader) link(field, base string) (string, error) {
	s, err := cleanText(r.fields[field])
	if err != nil || s == "" {
		return "", err
	}
	if len(s) > httpx.MaxURLBytes {
		return "", fmt.Errorf("is longer than %d KiB", httpx.MaxURLBytes>>10)
	}
	if base == "" && strings.HasPrefix(s, "//") {
		s = "https:" + s
	}
	if u, err := httpx.Resolve(base, s); err == nil {
		return u.String(), nil
	}
	if base == "" && !strings.Contains(s, ":") && field != "detail_url" {
		return "", fmt.Errorf("%q is relative, with no detail_url to resolve it against", excerpt(s))
	}
	return "", fmt.Errorf("%q is not an http or https URL", excerpt(s))
}

// detailURL keeps the printed spelling where it can, since people read it.
func (r *itemReader) detailURL() string {
	link, err := r.link("detail_url", "")
	if err != nil {
		r.drop("detail_url", err, fixURL)
	}
	printed, _ := cleanText(r.fields["detail_url"])
	plain := strings.HasPrefix(printed, "http://") || strings.HasPrefix(printed, "https://")
	if link != "" && plain && !strings.ContainsAny(printed, "\t\r\n") {
		return printed
	}
	return link
}

func (r *itemReader) duration() float64 {
	seconds, err := parseDuration(r.optional("duration_seconds"))
	if err != nil {
		r.drop("duration_seconds", err, `Print "duration_seconds" as a number of seconds, or leave it out.`)
	}
	return seconds
}

func (r *itemReader) date() *time.Time {
	s := r.optional("published_at")
	if s == "" || s == "0" {
		return nil
	}
	t, err := parseDate(s)
	if err != nil {
		r.drop("published_at", err, `Print "published_at" as 2026-01-31 or 2026-01-31T12:00:00Z, or leave it out.`)
		return nil
	}
	return &t
}

func (r *itemReader) tags() []string {
	const fix = `Print "tags" as a list of short strings.`
	var printed []string
	var list []json.RawMessage
	var unreadable error
	if json.Unmarshal(r.fields["tags"], &list) != nil {
		printed = strings.FieldsFunc(r.optional("tags"), func(c rune) bool { return strings.ContainsRune(",，、", c) })
	}
	for _, raw := range list {
		tag, err := cleanText(raw)
		printed, unreadable = append(printed, tag), cmp.Or(unreadable, err)
	}
	if unreadable != nil {
		r.drop("an entry of tags", unreadable, fix)
	}

	var tags []string
	for _, tag := range printed {
		if len(tags) == maxTags {
			r.warn(fix, "tags has more than %d entries; the rest were dropped", maxTags)
			break
		}
		tag = strings.TrimSpace(tag)
		if len(tag) > maxTagBytes {
			r.warn(fix, "an entry of tags has %d bytes, and was cut to %d", len(tag), maxTagBytes)
			tag = strings.TrimSpace(textfile.Cut(tag, maxTagBytes))
		}
		if tag != "" && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}
