package source

import (
	"errors"
	"path"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// Definition is a crawler's text, checked and in UTF-8.
type Definition struct {
	Kind     model.CrawlerKind
	Name     string
	Protocol string
	FileName string
	Source   []byte
}

// Inspect reads a crawler of any kind without running it. fileName may be empty;
// if its extension does not tell the kind, the text does. Every error is a
// mistake in the text.
func Inspect(fileName string, text []byte) (Definition, error) {
	fileName = textfile.Clean(path.Base(strings.ReplaceAll("/"+fileName, `\`, "/")))
	if fileName == "/" {
		fileName = ""
	}
	for _, s := range sources {
		if c, ok := s.(Crawler); ok && c.Recognizes(fileName, text) {
			return c.Inspect(fileName, text)
		}
	}
	return Definition{}, errors.New("the file is no crawler of a known kind")
}

// Fit checks a crawler's settings and config against its definition, and sets
// what follows from both.
func (d Definition) Fit(settings *crawler.Settings, secrets crawler.Secrets) error {
	c, err := lookUp[Crawler](d.Kind)
	if err != nil {
		return err
	}
	settings.Feeds = nil
	if err := c.Fit(d, settings, secrets); err != nil {
		return err
	}
	if _, err := settings.Feeds.Choose(settings.Feed); err != nil {
		return problem.Invalid("settings.feed", `%v; choose with --feed, where "" is the default`, err)
	}
	return nil
}

// ResolvesLate reports whether the crawler lists candidates, and resolves each just before its download.
func (d Definition) ResolvesLate() bool {
	late, err := lookUp[LateCrawler](d.Kind)
	return err == nil && late.ResolvesLate(d)
}

func extension(fileName string) string { return strings.ToLower(path.Ext(fileName)) }
