package finder

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
)

// addTrack adds a text track of a kind as HTML names them.
func (d *document) addTrack(v *Video, ref, kind, language, label string) {
	link := resolve(d.page, ref)
	if strings.HasPrefix(ref, "data:") {
		link = ref
	}
	if link == "" {
		return
	}
	switch strings.ToLower(kind) {
	case "chapters":
		v.ChapterTrack = cmp.Or(v.ChapterTrack, link)
	case "", "subtitles", "captions":
		known := slices.ContainsFunc(v.Subtitles, func(s protocol.Subtitle) bool { return s.URL == link })
		if !known && len(v.Subtitles) < protocol.MaxSubtitles {
			v.Subtitles = append(v.Subtitles, protocol.Subtitle{URL: link, Language: cmp.Or(language, label), Label: label})
		}
	}
}
