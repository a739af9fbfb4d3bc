package source

import (
	"cmp"
	"context"
	"path"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
)

// Fetch reads the script or recipe at in.SourceURL, through the proxy and with
// the cookies that in gives its crawler.
func Fetch(ctx context.Context, in model.CrawlerInput, hosts *httpx.Hosts, allowPrivate bool) (Definition, error) {
	u, err := httpx.Resolve("", *in.SourceURL)
	if err != nil {
		return Definition{}, err
	}
	secrets, err := crawler.Secrets{}.With(in.Secrets)
	if err != nil {
		return Definition{}, err
	}
	client, err := httpx.New(crawler.Settings{AllowPrivate: allowPrivate || optional.Value(in.AllowPrivate)}.HTTP(secrets, hosts))
	if err != nil {
		return Definition{}, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	text, err := download.Small(ctx, client, u.String(), nil, protocol.MaxScriptBytes)
	if err != nil {
		return Definition{}, err
	}
	return Inspect(cmp.Or(optional.Value(in.FileName), path.Base(u.Path)), text)
}
