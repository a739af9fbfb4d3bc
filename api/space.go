package api

import (
	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
)

func (s *server) GetSpace(c echo.Context, p model.GetSpaceParams) error {
	return ok(c)(s.app.Library.Space(ctxOf(c), optional.Value(p.Limit)))
}

func (s *server) FreeSpace(c echo.Context) error {
	in, err := bind[model.FreeSpaceInput](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.FreeSpace(ctxOf(c), in))
}

func (s *server) ListMovedFiles(c echo.Context) error {
	return ok(c)(s.app.Library.MovedFiles(ctxOf(c)))
}

func (s *server) PutBack(c echo.Context) error {
	in, err := bind[model.PutBackInput](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.Library.PutBack(ctxOf(c), in.TrashPath))
}
