package source

import (
	"context"
	"fmt"
	"os"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/check"
	"github.com/reelin-dev/reelin/internal/crawler/script"
	"github.com/reelin-dev/reelin/internal/crawler/ytdlp"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
)

// Checker makes dry runs. It needs no database and stores nothing.
type Checker struct {
	// Hosts may be nil for default limits.
	Hosts *httpx.Hosts
	// Media checks local files. With none, they pass untried.
	Media    *media.Tools
	Chromium string
	// Secrets are the product's own, which no script may inherit or log.
	Secrets []string
	Scripts script.Host
	Ytdlp   ytdlp.Program
}

// Trial is a crawler to try.
type Trial struct {
	Definition
	// CrawlerID is empty for a crawler that is not registered.
	CrawlerID string
	Settings  crawler.Settings
	Secrets   crawler.Secrets
	// Items is how many to ask for; zero means a few.
	Items int
	// Past, if set, answers the requests in place of the web.
	Past *Past
}

// trial is a Trial with what it takes to make it.
type trial struct {
	Trial
	HTTP *httpx.Client
	Dir  string
}

// Check runs a crawler for its first few items and tries their links.
func (c Checker) Check(ctx context.Context, t Trial) (model.CheckReport, error) {
	mask := t.Secrets.Mask()
	report, err := c.check(ctx, t)
	return check.Masked(report, mask), mask.Error(err)
}

func (c Checker) check(ctx context.Context, t Trial) (model.CheckReport, error) {
	source, err := lookUp[Crawler](t.Kind)
	if err != nil {
		return model.CheckReport{}, err
	}
	client, err := httpx.New(t.Settings.HTTP(t.Secrets, c.Hosts))
	if err != nil {
		return model.CheckReport{}, err
	}
	defer client.Close()
	dir, err := c.Scripts.TrialDir()
	if err != nil {
		return model.CheckReport{}, fmt.Errorf("make the check's scratch folder: %w", err)
	}
	defer os.RemoveAll(dir)
	if t.Past != nil {
		return c.replay(ctx, source, trial{t, client, dir})
	}
	return source.Check(ctx, c, trial{t, client, dir})
}
