package api

import (
	"net/http"

	"github.com/labstack/echo/v4"
)

func (s *server) GetVideoSubtitle(c echo.Context, id, subtitleID string) error {
	vtt, err := s.app.Library.SubtitleVTT(ctxOf(c), id, subtitleID)
	if err != nil {
		return err
	}
	c.Response().Header().Set("Content-Security-Policy", "default-src 'none'")
	c.Response().Header().Set("Cache-Control", "private, max-age=60")
	return c.Blob(http.StatusOK, "text/vtt; charset=utf-8", vtt)
}
