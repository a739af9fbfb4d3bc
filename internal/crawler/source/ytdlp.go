package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/check"
	"github.com/reelin-dev/reelin/internal/crawler/identity"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/script"
	"github.com/reelin-dev/reelin/internal/crawler/ytdlp"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/text/textfile"
	"github.com/reelin-dev/reelin/internal/text/yamlfile"
)

const maxYtdlpNameBytes = 500

// NewYtdlp returns the yt-dlp at path, or on the PATH. It inherits none of the product's secrets.
func NewYtdlp(path string, secrets []string) ytdlp.Program {
	return ytdlp.Program{Path: path, Env: script.WithoutOurs(os.Environ(), secrets)}
}

// ytdlpSource gets the videos of a channel, a playlist or a page through yt-dlp.
type ytdlpSource struct{}

var _ LateCrawler = ytdlpSource{}

// ytdlpFile is the text of such a crawler. It has no place for yt-dlp's
// arguments, which can run programs, so a stranger's file is safe to add.
type ytdlpFile struct {
	Name string `yaml:"name"`
	URL  string `yaml:"yt-dlp"`
}

var ytdlpKey = regexp.MustCompile(`(?m)^yt-dlp *:`)

func parseYtdlpFile(text []byte) (f ytdlpFile, err error) {
	body, err := yamlfile.Parse(string(text))
	if err != nil {
		return f, err
	}
	if body == nil || yaml.NodeToValue(body, &f, yaml.Strict()) != nil {
		return f, errors.New("a crawler that uses yt-dlp has two lines and no more: `name: NAME` and `yt-dlp: URL`")
	}
	u, err := httpx.Resolve("", f.URL)
	if err != nil {
		return f, fmt.Errorf("yt-dlp: %w", err)
	}
	f.URL = u.String()
	f.Name = textfile.Cut(cmp.Or(strings.TrimSpace(textfile.Clean(f.Name)), u.Hostname()), maxYtdlpNameBytes)
	return f, nil
}

func (ytdlpSource) Kind() model.CrawlerKind { return model.CrawlerKindYtDlp }

func (ytdlpSource) ResolvesLate(Definition) bool { return true }

func (ytdlpSource) Recognizes(fileName string, text []byte) bool {
	return isYAMLWith(ytdlpKey, fileName, text)
}

// isYAMLWith reports whether a crawler's text has a key, and is no script.
func isYAMLWith(key *regexp.Regexp, fileName string, text []byte) bool {
	if extension(fileName) == ".py" || !key.Match(textfile.Normalize(text)) {
		return false
	}
	_, err := protocol.Inspect(text) // a script may have such a line, in a string or as a variable's type
	return err != nil
}

func (s ytdlpSource) Inspect(fileName string, text []byte) (Definition, error) {
	text, err := textfile.Decode(text)
	if err != nil {
		return Definition{}, err
	}
	f, err := parseYtdlpFile(text)
	if extension(fileName) == "" {
		fileName = "yt-dlp.yaml"
	}
	return Definition{Kind: s.Kind(), Name: f.Name, FileName: fileName, Source: text}, err
}

func (ytdlpSource) Fit(_ Definition, settings *crawler.Settings, _ crawler.Secrets) error {
	settings.NoVideos = false
	if settings.ScopeFile != "" || settings.SeedsFile != "" {
		return problem.Invalid("settings", "a scope file or a seeds file steers a recipe or the page finder, and this crawler uses yt-dlp")
	}
	return nil
}

func (ytdlpSource) Play(ctx context.Context, r *Runner, j job, sink protocol.Sink) (protocol.Outcome, error) {
	f, err := parseYtdlpFile(j.Source)
	if err != nil {
		return protocol.Outcome{Ending: protocol.GaveUp, Error: err.Error()}, nil
	}
	return r.playYtdlp(ctx, j, []string{f.URL}, sink)
}

// playYtdlp plays a round of the videos that yt-dlp finds at some links.
func (r *Runner) playYtdlp(ctx context.Context, j job, links []string, sink protocol.Sink) (protocol.Outcome, error) {
	options := ytdlp.Options{
		Program: r.Ytdlp, URLs: links, Loose: !j.isCrawler, Dir: j.Dir, Settings: j.Settings, Secrets: j.Secrets,
		Pages: j.HTTP.Transport(), Media: j.HTTP.Transport(),
	}
	if j.Settings.Archive == model.ArchiveModePages {
		unrecorded, err := r.Sessions.Get(ctx, j.RunID)
		if err != nil {
			return protocol.Outcome{}, err
		}
		options.Media = unrecorded.HTTP.Transport()
	}
	run, err := r.Ledger.Record(ctx, j.RunID)
	if err != nil {
		return protocol.Outcome{}, err
	}
	options.Seen = func(ctx context.Context, id string) (bool, error) {
		known, err := r.Ledger.Known(ctx, run, j.Number, []string{id})
		return known[id] == runs.Done, err
	}
	options.Downloader, err = r.Downloader.In(filepath.Join(j.Dir, "joining"))
	if err != nil {
		return protocol.Outcome{}, err
	}
	return r.playLate(ctx, j, options.Open, sink)
}

func (ytdlpSource) Check(ctx context.Context, c Checker, t trial) (model.CheckReport, error) {
	return check.Run(ctx, check.Options{
		Name: t.Name, Client: t.HTTP, Items: t.Items,
		FixFailure: "Fix the cause named above.",
		FixEmpty:   "Check the URL, and that yt-dlp is up to date (reelin doctor). For a page that it does not know, try --via finder.",
		FixItem:    "Such a video fails in a crawl too. If many do, give the crawler cookies, or update yt-dlp.",
		Round: func(ctx context.Context, sink protocol.Sink) (protocol.Outcome, error) {
			return c.tryYtdlp(ctx, t, nil, sink)
		},
	})
}

func (ytdlpSource) Replay(ctx context.Context, c Checker, t trial, _ *identity.Namer, sink protocol.Sink) (protocol.Outcome, error) {
	return c.tryYtdlp(ctx, t, t.Past.Seen, sink)
}

func (c Checker) tryYtdlp(ctx context.Context, t trial, seen []string, sink protocol.Sink) (protocol.Outcome, error) {
	f, err := parseYtdlpFile(t.Source)
	if err != nil {
		return protocol.Outcome{Ending: protocol.Failed, Error: err.Error()}, nil
	}
	options := ytdlp.Options{
		Program: c.Ytdlp, URLs: []string{f.URL}, Dir: t.Dir, Settings: t.Settings, Secrets: t.Secrets, Pages: t.HTTP.Transport(),
	}
	return check.Resolved(ctx, options.Open, seen, sink)
}
