package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/identity"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// List is the source of a run whose items are known beforehand: JSON Lines.
type List struct{ bytes.Buffer }

// Add appends an item that is already clean.
func (l *List) Add(item protocol.Item) error { return json.NewEncoder(l).Encode(item) }

// AddJSON checks and appends an item as a script would print it.
func (l *List) AddJSON(raw []byte) error {
	item, _, err := protocol.ParseItem(raw)
	if err != nil {
		return err
	}
	if item.MediaLocalFile != "" || item.ThumbnailLocalFile != "" {
		return errors.New("only a script may name a local file; upload the video or import its folder")
	}
	return l.Add(item)
}

// AddURL appends a link to a video, titled after its file.
func (l *List) AddURL(link string) error {
	u, err := httpx.Resolve("", link)
	if err != nil {
		return err
	}
	title := titleOf(path.Base(u.Path))
	if title == "" || title == "/" || title == "." {
		title = u.Hostname()
	}
	raw, err := json.Marshal(map[string]string{"media_url": u.String(), "title": title})
	if err != nil {
		return err
	}
	return l.AddJSON(raw)
}

func titleOf(fileName string) string {
	if title := strings.TrimSpace(strings.TrimSuffix(fileName, path.Ext(fileName))); title != "" {
		fileName = title
	}
	return textfile.Clean(fileName)
}

// listSource yields the items of a [List].
type listSource struct{}

func (listSource) Kind() model.CrawlerKind { return model.CrawlerKindList }

func (listSource) Play(ctx context.Context, _ *Runner, j job, sink protocol.Sink) (protocol.Outcome, error) {
	sink = identity.New().Sink(sink)
	outcome := protocol.Outcome{Ending: protocol.Finished}
	for line := range bytes.Lines(j.Source) {
		var item protocol.Item
		if err := json.Unmarshal(line, &item); err != nil {
			return protocol.Outcome{Ending: protocol.Failed, Error: fmt.Sprintf("the stored list is damaged: %v", err)}, nil
		}
		outcome.Emitted++
		if err := sink.Item(ctx, item); err != nil {
			return outcome, err
		}
	}
	return outcome, nil
}
