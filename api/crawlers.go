package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/internal/model"
)

const plainText = "text/plain; charset=utf-8"

func (s *server) ListCrawlers(c echo.Context, p model.ListCrawlersParams) error {
	return ok(c)(s.app.Crawlers(ctxOf(c), pageOf(p.Cursor, p.Limit)))
}

func (s *server) CreateCrawler(c echo.Context) error {
	in, err := bind[model.CrawlerInput](c)
	if err != nil {
		return err
	}
	return s.register(c, in)
}

func (s *server) register(c echo.Context, in model.CrawlerInput) error {
	crawler, created, err := s.app.RegisterCrawler(ctxOf(c), in)
	if err != nil || !created {
		return ok(c)(crawler, err)
	}
	c.Response().Header().Set("Location", prefix+"/crawlers/"+crawler.ID)
	return c.JSON(http.StatusCreated, crawler)
}

func (s *server) GetCrawler(c echo.Context, id string) error {
	return ok(c)(s.app.Crawler(ctxOf(c), id))
}

func (s *server) UpdateCrawler(c echo.Context, id string) error {
	patch, err := bind[model.CrawlerPatch](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.UpdateCrawler(ctxOf(c), id, patch))
}

func (s *server) RemoveCrawler(c echo.Context, id string) error {
	return noContent(c, s.app.RemoveCrawler(ctxOf(c), id))
}

func (s *server) GetCrawlerSource(c echo.Context, id string) error {
	text, err := s.app.CrawlerSource(ctxOf(c), id)
	if err != nil {
		return err
	}
	return c.Blob(http.StatusOK, plainText, text)
}

func (s *server) CheckCrawler(c echo.Context, id string) error {
	options, err := bind[model.CheckOptions](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.CheckCrawler(ctxOf(c), id, options))
}

func (s *server) CheckSource(c echo.Context) error {
	in, err := bind[model.CheckInput](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.CheckSource(ctxOf(c), in))
}

func (s *server) ExportSeen(c echo.Context, id string) error {
	c.Response().Header().Set("Content-Type", plainText)
	return s.app.ExportSeen(ctxOf(c), id, c.Response())
}

func (s *server) ImportSeen(c echo.Context, id string) error {
	in, err := bind[model.SourceIDs](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.ImportSeen(ctxOf(c), id, in.SourceIds))
}

func (s *server) ForgetSeen(c echo.Context, id string) error {
	in, err := bind[model.SourceIDs](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.ForgetSeen(ctxOf(c), id, in.SourceIds))
}

func (s *server) SetSchedule(c echo.Context, id string) error {
	in, err := bind[model.ScheduleInput](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.SetSchedule(ctxOf(c), id, in))
}

func (s *server) RemoveSchedule(c echo.Context, id string) error {
	return noContent(c, s.app.RemoveSchedule(ctxOf(c), id))
}
