package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reelin-dev/reelin/internal/crawler/recipe"
	"github.com/reelin-dev/reelin/internal/httpx"
)

// findWithReelin runs the crawl that `reelin video add` makes of a page.
func findWithReelin(s *site, pages []string) (map[string][]download, error) {
	client, err := httpx.New(httpx.Options{})
	if err != nil {
		return nil, err
	}
	defer client.Close()
	found := map[string][]download{}
	for _, page := range pages {
		known := map[string]bool{}
		env := recipe.Env{
			HTTP: client.Via(func(http.RoundTripper) http.RoundTripper { return s }),
			Warn: func(error) {}, // Frames and the like are not among the saved pages.
			Item: func(_ context.Context, v recipe.FoundVideo) error {
				if !known[v.Item.SourceID] {
					known[v.Item.SourceID] = true
					found[page] = append(found[page], download{v.Item.MediaURL, v.Item.Title})
				}
				return nil
			},
		}
		if err := crawlPage(s.pageURL(page), env); err != nil {
			return nil, fmt.Errorf("%s: %w", page, err)
		}
	}
	return found, nil
}

func crawlPage(link string, env recipe.Env) error {
	text, err := recipe.ForOnePage(link)
	if err != nil {
		return err
	}
	r, err := recipe.Parse(text, nil)
	if err != nil {
		return err
	}
	r.Politeness.Delay = new(time.Duration)
	crawl, err := r.Crawl(context.Background(), env)
	if err != nil {
		return err
	}
	defer crawl.Close()
	return crawl.Run(context.Background())
}

func findWithYtdlp(s *site, pages []string) (map[string][]download, error) {
	cmd := exec.Command("yt-dlp", "--ignore-config", "--no-plugin-dirs", "--no-cache-dir", "--proxy", s.URL,
		"--force-generic-extractor", "--dump-single-json", "--ignore-errors", "--no-check-formats", "--extractor-retries", "0")
	names := map[string]string{}
	for _, page := range pages {
		cmd.Args = append(cmd.Args, s.pageURL(page))
		names[s.pageURL(page)] = page
	}
	out, err := cmd.Output()
	// It exits with 1 if any page has no video.
	if exit, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || exit.ExitCode() != 1) {
		return nil, err
	}
	found := map[string][]download{}
	for line := range bytes.Lines(out) {
		if info := gjson.ParseBytes(line); info.IsObject() {
			found[names[info.Get("original_url").Str]] = downloadsOf(info)
		}
	}
	return found, nil
}

// downloadsOf returns the format that yt-dlp has picked of each video.
func downloadsOf(info gjson.Result) (downloads []download) {
	for _, entry := range info.Get("entries").Array() {
		downloads = append(downloads, downloadsOf(entry)...)
	}
	link := cmp.Or(info.Get("manifest_url").Str, info.Get("url").Str, info.Get("requested_formats.0.url").Str)
	// It also takes a page's audio, which is no mistake of its own.
	if link != "" && info.Get("vcodec").Str != "none" {
		downloads = append(downloads, download{link, info.Get("title").Str})
	}
	return downloads
}
