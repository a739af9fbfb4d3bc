package web

import (
	"net/http"

	"github.com/reelin-dev/reelin/internal/model"
)

const namesShown = 300

type browsePage struct {
	model.NameList
	// Filter is the library's parameter that takes one of the names.
	Filter string
}

func (p *Pages) authors(r *http.Request) (view, error) {
	names, err := p.app.Library.Authors(r.Context(), r.URL.Query().Get("q"), pageOf(r, namesShown))
	return view{name: "browse", Title: "Authors", Section: "library", Data: browsePage{names, "author"}}, err
}

func (p *Pages) tags(r *http.Request) (view, error) {
	names, err := p.app.Library.Tags(r.Context(), r.URL.Query().Get("q"), pageOf(r, namesShown))
	return view{name: "browse", Title: "Tags", Section: "library", Data: browsePage{names, "tag"}}, err
}
