package web

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/reelin-dev/reelin/internal/library/export"
	"github.com/reelin-dev/reelin/internal/model"
)

type exportsPage struct {
	model.ExportList
	// Filters has each export's filter in words, by its id.
	Filters map[string]string
	// Form is the export that is being changed, or a new one with no id.
	Form model.Export
	// Unshown is what the form sends back as it was, in JSON, by its path.
	Unshown                       map[string]string
	MoviesTemplate, ShowsTemplate string
}

func (p *Pages) exports(r *http.Request) (view, error) {
	list, err := p.app.Exports.List(r.Context())
	if err != nil {
		return view{}, err
	}
	data := exportsPage{
		ExportList: list, Filters: map[string]string{},
		MoviesTemplate: export.DefaultTemplate(model.ExportLayoutMovies), ShowsTemplate: export.DefaultTemplate(model.ExportLayoutShows),
	}
	if id := r.PathValue("id"); id != "" {
		data.Form, err = p.app.Exports.Get(r.Context(), id)
		data.Unshown = unshownSettings(data.Form)
	}
	page := view{name: "exports", Title: "Exports", Section: "exports", Data: data}
	for _, e := range list.Exports {
		data.Filters[e.ID] = export.DescribeFilter(e.Filter)
		if e.State == model.ExportStatePending {
			page.Poll = 2 * time.Second
		}
	}
	return page, err
}

// unshownSettings returns those of an export for which the form has no field.
func unshownSettings(e model.Export) map[string]string {
	unshown := map[string]string{}
	e.Filter.CrawlerID, e.Filter.Tag, e.Filter.Author = nil, nil, nil
	for name, value := range export.Conditions(e.Filter) {
		unshown["filter."+name] = string(value)
	}
	if e.VideoIds != nil {
		ids, _ := json.Marshal(e.VideoIds) // strings always encode
		unshown["video_ids"] = string(ids)
	}
	return unshown
}
