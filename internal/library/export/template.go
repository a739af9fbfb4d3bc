package export

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/model"
)

const (
	maxTemplateBytes = 500
	maxTemplateParts = 8
)

// defaultTemplates are by layout. That of movies gives the names of every release.
var defaultTemplates = map[model.ExportLayout]string{
	model.ExportLayoutMovies: "{crawler}/{title} [{id}]",
	model.ExportLayoutShows:  "{author}/Season {year}/{episode} - {title} [{id}]",
}

// DefaultTemplate returns the template that a layout has unless it is given one.
func DefaultTemplate(layout model.ExportLayout) string { return defaultTemplates[layout] }

// fields gives the text of each field but {episode}, which is not the video's own.
var fields = map[string]func(model.Video) string{
	"title":     func(v model.Video) string { return firstNamable(v.Title, v.SourceID, "Untitled") },
	"id":        fileID,
	"source_id": func(v model.Video) string { return firstNamable(v.SourceID, v.ID) },
	"crawler":   func(v model.Video) string { return firstNamable(v.CrawlerID, "videos") },
	"author":    func(v model.Video) string { return firstNamable(v.Author, v.CrawlerID, "Unknown") },
	"category":  func(v model.Video) string { return firstNamable(v.Category, "Unknown") },
	"date":      func(v model.Video) string { return dayOf(v).Format(time.DateOnly) },
	"year":      func(v model.Video) string { return dayOf(v).Format("2006") },
	"month":     func(v model.Video) string { return dayOf(v).Format("01") },
	"day":       func(v model.Video) string { return dayOf(v).Format("02") },
}

// firstNamable returns the first text of which something is left in a file name.
func firstNamable(texts ...string) string {
	for _, text := range texts {
		if safeName(text, maxFieldBytes) != "" {
			return text
		}
	}
	return ""
}

// dayOf is when a video was published, in its site's time zone, or else when it was added.
func dayOf(v model.Video) time.Time {
	if v.PublishedAt != nil {
		return *v.PublishedAt
	}
	return v.CreatedAt.UTC()
}

var (
	placeholder = regexp.MustCompile(`\{([^{}]*)\}`)
	// idAtEnd matches the id that ends a file's name, with its brackets.
	idAtEnd = regexp.MustCompile(`[ ._-]{0,3}(\[\{id\}\]|\(\{id\}\)|\{id\})$`)
)

// Template says where in a folder each video goes.
type Template struct {
	shows   bool
	folders []string
	// A file's name is stem, which may be cut, and then suffix, which holds the id.
	stem, suffix string
}

// ParseTemplate checks a template. An empty layout is movies, and an empty text
// is the layout's default.
func ParseTemplate(layout model.ExportLayout, text string) (Template, error) {
	layout = cmp.Or(layout, model.ExportLayoutMovies)
	text = cmp.Or(strings.TrimSpace(text), defaultTemplates[layout])
	if len(text) > maxTemplateBytes {
		return Template{}, fmt.Errorf("the template is longer than the limit of %d bytes", maxTemplateBytes)
	}
	text = placeholder.ReplaceAllStringFunc(text, func(field string) string { return strings.ToLower(strings.ReplaceAll(field, " ", "")) })
	parts := strings.Split(strings.ReplaceAll(text, `\`, "/"), "/")
	last := len(parts) - 1
	t := Template{shows: layout == model.ExportLayoutShows, folders: parts[:last], stem: parts[last], suffix: " [{id}]"}
	if err := t.check(parts); err != nil {
		return Template{}, err
	}
	if at := idAtEnd.FindStringIndex(t.stem); at != nil {
		t.stem, t.suffix = t.stem[:at[0]], t.stem[at[0]:]
	}
	if t.shows && !strings.Contains(t.stem, "{episode}") {
		t.stem = "{episode} - " + t.stem
	}
	return t, nil
}

func (t Template) check(parts []string) error {
	switch {
	case len(parts) > maxTemplateParts:
		return fmt.Errorf("the template has more than %d parts", maxTemplateParts)
	case t.shows && len(t.folders) == 0:
		return errors.New("a template for shows must start with the series' folder, such as {author}/")
	}
	for i, part := range parts {
		if strings.Trim(part, " .") == "" {
			return errors.New(`the template must be a path within the folder, such as {author}/{title}, with no empty part and no ".."`)
		}
		if strings.ContainsAny(placeholder.ReplaceAllString(part, ""), "{}") || strings.Contains(part, "%(") {
			return fmt.Errorf("%q is not understood: write a field in braces, such as {title}", part)
		}
		for _, match := range placeholder.FindAllStringSubmatch(part, -1) {
			switch name := match[1]; {
			case name == "episode" && (!t.shows || i < len(t.folders)):
				return errors.New("{episode} belongs in the file's name, in the layout shows")
			case name == "ext":
				return errors.New("leave out {ext}: each file gets its extension")
			case name != "episode" && fields[name] == nil:
				return fmt.Errorf("there is no field {%s}; there are {%s}", name, strings.Join(slices.Sorted(maps.Keys(fields)), "}, {"))
			}
		}
	}
	return nil
}

// fill puts a video's values into one part of the template.
func (t Template) fill(part string, v model.Video, number episode) string {
	return placeholder.ReplaceAllStringFunc(part, func(field string) string {
		name, limit := strings.Trim(field, "{}"), maxFieldBytes
		switch name {
		case "episode":
			return number.String()
		case "title":
			limit = maxTitleBytes
		}
		text := safeName(fields[name](v), limit)
		if t.shows {
			return withoutEpisodeMarks(text)
		}
		return text
	})
}

// series returns the title of a video's series, and its folder.
func (t Template) series(v model.Video) (title, folder string) {
	title = placeholder.ReplaceAllStringFunc(t.folders[0], func(field string) string { return fields[strings.Trim(field, "{}")](v) })
	return title, folderName(t.fill(t.folders[0], v, episode{}))
}

// base returns the path of a video's files, less their extensions. Its id makes
// it unique, whatever else is exported and in whatever order. top is the name of
// the export's own folder.
func (t Template) base(v model.Video, number episode, top string) string {
	var path []string
	parent := top
	for _, part := range t.folders {
		parent = folderName(t.fill(part, v, number))
		path = append(path, parent)
	}
	name := safeName(visibleName(t.fill(t.stem, v, number), maxStemBytes)+t.fill(t.suffix, v, number), maxBaseBytes)
	if !t.shows && !strings.Contains(parent, fileID(v)) && looksLikeVersion(name, parent) {
		name = "_" + name
	}
	return strings.Join(append(path, name), "/")
}
