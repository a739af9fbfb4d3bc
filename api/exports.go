package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/internal/model"
)

func (s *server) ListExports(c echo.Context) error {
	return ok(c)(s.app.Exports.List(ctxOf(c)))
}

func (s *server) CreateExport(c echo.Context) error {
	in, err := bind[model.ExportInput](c)
	if err != nil {
		return err
	}
	return reply(c, http.StatusCreated)(s.app.Exports.Add(ctxOf(c), in))
}

func (s *server) GetExport(c echo.Context, id string) error {
	return ok(c)(s.app.Exports.Get(ctxOf(c), id))
}

func (s *server) ReplaceExport(c echo.Context, id string) error {
	in, err := bind[model.ExportInput](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.Exports.Replace(ctxOf(c), id, in))
}

func (s *server) SyncExport(c echo.Context, id string) error {
	return reply(c, http.StatusAccepted)(s.app.Exports.Hurry(ctxOf(c), id))
}

func (s *server) RemoveExport(c echo.Context, id string) error {
	return noContent(c, s.app.Exports.Remove(ctxOf(c), id))
}

func (s *server) ListFormerVideos(c echo.Context, p model.ListFormerVideosParams) error {
	known, err := s.app.Library.Known(ctxOf(c), p.ID)
	former := model.FormerVideoList{Videos: []model.FormerVideo{}}
	for _, id := range p.ID {
		if video, ok := known[id]; ok && !video.Listed && !video.Reimported {
			former.Videos = append(former.Videos, model.FormerVideo{ID: id})
		}
	}
	return ok(c)(former, err)
}
