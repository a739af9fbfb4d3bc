package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/internal/model"
)

func (s *server) ListNotifications(c echo.Context) error {
	return ok(c)(s.app.Hooks.ListNotifications(ctxOf(c)))
}

func (s *server) CreateNotification(c echo.Context) error {
	in, err := bind[model.NotificationInput](c)
	if err != nil {
		return err
	}
	return reply(c, http.StatusCreated)(s.app.AddNotification(ctxOf(c), in))
}

func (s *server) TestNotification(c echo.Context, id string) error {
	return noContent(c, s.app.Hooks.TestNotification(ctxOf(c), id))
}

func (s *server) RemoveNotification(c echo.Context, id string) error {
	return noContent(c, s.app.Hooks.RemoveNotification(ctxOf(c), id))
}
