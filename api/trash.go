package api

import (
	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
)

func (s *server) ListTrash(c echo.Context, p model.ListTrashParams) error {
	return ok(c)(s.app.Library.Trash(ctxOf(c), library.EndOfTime, pageOf(p.Cursor, p.Limit)))
}

func (s *server) EmptyTrash(c echo.Context) error {
	return ok(c)(s.app.EmptyTrash(ctxOf(c)))
}

func (s *server) RestoreFromTrash(c echo.Context, id string) error {
	return ok(c)(s.app.Versions.Restore(ctxOf(c), id))
}

func (s *server) GetTrashThumbnail(c echo.Context, id string) error {
	return serve(c)(s.app.Library.OpenTrashThumbnail(ctxOf(c), id))
}
