// Package source runs whatever yields a run's items: a script, a recipe, a
// list or some folders. All four feed the same queue.
package source

import (
	"errors"
	"path"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/recipe"
	"github.com/reelin-dev/reelin/internal/model"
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

// Inspect reads a script or a recipe without running it. fileName may be empty;
// if its extension does not tell which of the two it is, the text does. Every
// error is a mistake in the text.
func Inspect(fileName string, text []byte) (Definition, error) {
	fileName = textfile.Clean(path.Base(strings.ReplaceAll("/"+fileName, `\`, "/")))
	if fileName == "/" {
		fileName = ""
	}
	ext := strings.ToLower(path.Ext(fileName))
	if ext == ".yaml" || ext == ".yml" || ext == ".json" {
		return inspectRecipe(fileName, text)
	}
	manifest, err := protocol.Inspect(text)
	if err != nil {
		if ext != ".py" && errors.Is(err, protocol.ErrNoName) && recipe.Resembles(text) {
			return inspectRecipe(fileName, text)
		}
		return Definition{}, err
	}
	if ext != ".py" {
		fileName = "crawler.py"
	}
	decoded, err := protocol.DecodeScript(text)
	return Definition{
		Kind: model.CrawlerKindScript, Name: manifest.Name, Protocol: manifest.Protocol, FileName: fileName, Source: decoded,
	}, err
}
