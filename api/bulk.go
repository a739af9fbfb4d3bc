package api

import (
	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
)

func (s *server) EditVideos(c echo.Context) error {
	in, err := bind[model.BulkEdit](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.Library.EditMany(ctxOf(c), in))
}

func (s *server) DeleteVideos(c echo.Context) error {
	in, err := bind[model.BulkInput](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.Library.DeleteMany(ctxOf(c), in))
}

func (s *server) RestoreVideos(c echo.Context) error {
	in, err := bind[model.BulkInput](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.Library.RestoreMany(ctxOf(c), in))
}

func (s *server) ListTags(c echo.Context, p model.ListTagsParams) error {
	return ok(c)(s.app.Library.Tags(ctxOf(c), optional.Value(p.Q), pageOf(p.Cursor, p.Limit)))
}

func (s *server) ListAuthors(c echo.Context, p model.ListAuthorsParams) error {
	return ok(c)(s.app.Library.Authors(ctxOf(c), optional.Value(p.Q), pageOf(p.Cursor, p.Limit)))
}
