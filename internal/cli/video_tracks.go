package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/text/lang"
)

func writeTracks(t *term.Table, v model.Video) {
	var subtitles []string
	for _, s := range v.Subtitles {
		subtitles = append(subtitles, lang.Title(s.Language, s.Label, s.Forced))
	}
	t.Field("subtitles", strings.Join(subtitles, ", "))
	t.Field("chapters", when(len(v.Chapters) > 0, strconv.Itoa(len(v.Chapters))))
	for _, m := range v.MissingTracks {
		t.Field("lacks", fmt.Sprintf("%s %s: %s", cmp.Or(lang.Name(m.Language), "one"), m.Kind, m.Message))
	}
}
