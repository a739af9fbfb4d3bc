package api

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/playback"
)

func (s *server) GetVideoPlayback(c echo.Context, id string, p model.GetVideoPlaybackParams) error {
	return ok(c)(s.app.Player.Describe(ctxOf(c), id, optional.Value(p.CopyID)))
}

func (s *server) GetVideoStream(c echo.Context, id string, p model.GetVideoStreamParams) error {
	choice := playback.Choice{Audio: optional.Value(p.Audio), Transcode: optional.Value(p.Transcode)}
	file, playlist, err := s.app.Player.Stream(ctxOf(c), id, optional.Value(p.CopyID), choice)
	if err != nil {
		return err
	}
	// Another file can become a video's main one at any time.
	c.Response().Header().Set("Cache-Control", "private, no-cache")
	if file != "" {
		return c.Redirect(http.StatusFound, file)
	}
	return c.Blob(http.StatusOK, "application/vnd.apple.mpegurl", playlist)
}

func (s *server) GetVideoSegment(c echo.Context, id, stream, name string) error {
	segment, err := s.app.Player.Segment(ctxOf(c), id, stream, name)
	if err != nil {
		return err
	}
	defer segment.Close()
	c.Response().Header().Set("Content-Type", "video/mp2t")
	// A segment that is made again has the same frames in other bytes, so its ranges must not be joined.
	c.Response().Header().Set("Cache-Control", "no-store")
	http.ServeContent(c.Response(), c.Request(), "", time.Time{}, segment)
	return nil
}

func (s *server) GetVideoSubtitle(c echo.Context, id, subtitleID string) error {
	vtt, err := s.app.Library.SubtitleVTT(ctxOf(c), id, subtitleID)
	if err != nil {
		return err
	}
	c.Response().Header().Set("Content-Security-Policy", "default-src 'none'")
	c.Response().Header().Set("Cache-Control", "private, max-age=60")
	return c.Blob(http.StatusOK, "text/vtt; charset=utf-8", vtt)
}
