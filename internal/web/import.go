package web

import (
	"net/http"

	"github.com/reelin-dev/reelin/internal/model"
)

type importPage struct {
	// Intervals are the choices for scanning a folder again, in seconds.
	Intervals []int
	Saved     []model.Crawler
}

func (p *Pages) importer(r *http.Request) (view, error) {
	saved, err := p.app.SavedFolders(r.Context())
	return view{name: "import", Title: "Import", Section: "import", Data: importPage{intervals(nil), saved}}, err
}
