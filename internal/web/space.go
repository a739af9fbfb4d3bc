package web

import (
	"net/http"
	"slices"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
)

// spaceRows is how many videos, and how many moved files, the page shows.
const spaceRows = 100

type spacePage struct {
	model.Space
	// Moved has the latest of the files in trash folders, after those that are needed.
	Moved        []model.MovedFile
	MovedCount   int
	MovedBytes   int64
	TrashFolders []string
}

func (p *Pages) space(r *http.Request) (view, error) {
	space, err := p.app.Library.Space(r.Context(), spaceRows)
	if err != nil {
		return view{}, err
	}
	moved, err := p.app.Library.MovedFiles(r.Context())
	if err != nil {
		return view{}, err
	}
	var needed, others []model.MovedFile
	for _, f := range moved.Files {
		if f.Needed {
			needed = append(needed, f)
		} else {
			others = append(others, f)
		}
	}
	data := spacePage{
		Space: space, Moved: slices.Concat(needed, others[:min(len(others), spaceRows)]),
		MovedCount: len(moved.Files), MovedBytes: moved.SizeBytes, TrashFolders: storage.TrashFoldersOf(moved.Files),
	}
	return view{name: "space", Title: "Wasted space", Section: "import", Data: data}, nil
}
