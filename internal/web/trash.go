package web

import (
	"net/http"

	"github.com/reelin-dev/reelin/internal/library"
)

const trashPageSize = 50

func (p *Pages) trash(r *http.Request) (view, error) {
	trash, err := p.app.Library.Trash(r.Context(), library.EndOfTime, pageOf(r, trashPageSize))
	return view{name: "trash", Title: "Trash", Section: "trash", Data: trash}, err
}
