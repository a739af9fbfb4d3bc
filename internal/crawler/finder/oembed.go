package finder

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reelin-dev/reelin/internal/text/markup"
	"github.com/reelin-dev/reelin/spider"
)

// readOEmbed returns the player that an oEmbed answer describes, in JSON or XML.
func readOEmbed(p *spider.Page) (Result, error) {
	answer := strings.TrimSpace(p.Text())
	field := func(name string) string { return gjson.Get(answer, name).String() }
	if strings.HasPrefix(answer, "<") {
		var root element
		if err := markup.NewXMLDecoder(strings.NewReader(answer)).Decode(&root); err != nil {
			return Result{}, fmt.Errorf("read the oEmbed answer: %w", err)
		}
		field = func(name string) string { return root.text(name) }
	}
	snippet := field("html")
	if IsLink(field("url")) {
		snippet = `<video controls src="` + html.EscapeString(field("url")) + `">`
	}
	found, err := readHTML(p, snippet)
	// A blog offers a card of each post as "rich", whether it has a video or not.
	if field("type") != "video" && !strings.Contains(snippet, "allowfullscreen") {
		found.Leads = nil
	}
	said := Video{Title: field("title"), Author: field("author_name"), Thumbnail: resolve(p, field("thumbnail_url")), Duration: field("duration")}
	for i, v := range found.Videos {
		v.Page = ""
		found.Videos[i] = said.Or(v)
	}
	found.Leads = slices.DeleteFunc(found.Leads, func(l Lead) bool { return !l.IsEmbed() })
	for i, l := range found.Leads {
		found.Leads[i] = Lead{URL: l.URL, Kind: Player, Video: said, Fallback: cmp.Or(said.Title, l.Fallback)}
	}
	return found, err
}
