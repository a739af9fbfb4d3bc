package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/internal/model"
)

func (s *server) ListStores(c echo.Context) error { return ok(c)(s.app.Stores(ctxOf(c))) }

func (s *server) AdoptStore(c echo.Context, name string) error {
	in, err := bind[model.AdoptInput](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.AdoptStore(ctxOf(c), name, in))
}

func (s *server) ListJobs(c echo.Context, p model.ListJobsParams) error {
	return ok(c)(s.app.Jobs.List(ctxOf(c), pageOf(p.Cursor, p.Limit)))
}

func (s *server) StartJob(c echo.Context) error {
	in, err := bind[model.JobInput](c)
	if err != nil {
		return err
	}
	return reply(c, http.StatusAccepted)(s.app.StartJob(ctxOf(c), in))
}

func (s *server) GetJob(c echo.Context, id string) error { return ok(c)(s.app.Jobs.Get(ctxOf(c), id)) }

func (s *server) CancelJob(c echo.Context, id string) error {
	return ok(c)(s.app.CancelJob(ctxOf(c), id))
}

func (s *server) ListWebhooks(c echo.Context) error { return ok(c)(s.app.Hooks.List(ctxOf(c))) }

func (s *server) CreateWebhook(c echo.Context) error {
	in, err := bind[model.WebhookInput](c)
	if err != nil {
		return err
	}
	return reply(c, http.StatusCreated)(s.app.AddWebhook(ctxOf(c), in))
}

func (s *server) RemoveWebhook(c echo.Context, id string) error {
	return noContent(c, s.app.Hooks.Remove(ctxOf(c), id))
}
