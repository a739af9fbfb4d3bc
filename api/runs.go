package api

import (
	"encoding/json"
	"fmt"

	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/web/auth"
)

func (s *server) StartRun(c echo.Context, id string, p model.StartRunParams) error {
	in, err := bind[model.RunInput](c)
	if err != nil {
		return err
	}
	return accepted(c)(s.app.StartRun(ctxOf(c), id, in, optional.Value(p.IdempotencyKey)))
}

func (s *server) ListRuns(c echo.Context, p model.ListRunsParams) error {
	return ok(c)(s.app.Runs(ctxOf(c), optional.Value(p.CrawlerID), optional.Value(p.Status), pageOf(p.Cursor, p.Limit)))
}

func (s *server) GetRun(c echo.Context, id string) error { return ok(c)(s.app.Run(ctxOf(c), id)) }

func (s *server) ListItems(c echo.Context, id string, p model.ListItemsParams) error {
	return ok(c)(s.app.Ledger.Items(ctxOf(c), id, optional.Value(p.Status), pageOf(p.Cursor, p.Limit)))
}

func (s *server) ListLogs(c echo.Context, id string, p model.ListLogsParams) error {
	return ok(c)(s.app.Ledger.Logs(ctxOf(c), id, optional.Value(p.After), pageOf(p.Cursor, p.Limit)))
}

func (s *server) PauseRun(c echo.Context, id string) error {
	return ok(c)(s.app.PauseRun(ctxOf(c), id))
}

func (s *server) ResumeRun(c echo.Context, id string) error {
	return ok(c)(s.app.ResumeRun(ctxOf(c), id))
}

func (s *server) CancelRun(c echo.Context, id string) error {
	return ok(c)(s.app.CancelRun(ctxOf(c), id))
}

func (s *server) RetryRun(c echo.Context, id string) error {
	return accepted(c)(s.app.RetryRun(ctxOf(c), id))
}

func (s *server) AddSeeds(c echo.Context, id string) error {
	in, err := bind[model.Seeds](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.AddSeeds(ctxOf(c), id, in.Urls))
}

func (s *server) ImportItems(c echo.Context, p model.ImportItemsParams) error {
	in, err := bind[model.ImportInput](c)
	if err != nil {
		return err
	}
	return accepted(c)(s.app.ImportItems(ctxOf(c), in, optional.Value(p.IdempotencyKey)))
}

func (s *server) ImportFolder(c echo.Context, p model.ImportFolderParams) error {
	in, err := bind[model.FolderInput](c)
	if err != nil {
		return err
	}
	return accepted(c)(s.app.ImportFolders(ctxOf(c), in, optional.Value(p.IdempotencyKey)))
}

func (s *server) StreamEvents(c echo.Context, id string, p model.StreamEventsParams) error {
	header := c.Response().Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-store")
	header.Set("X-Accel-Buffering", "no")
	return s.app.FollowRun(ctxOf(c), id, optional.Value(p.LastEventID), events{c})
}

// events writes server-sent events. JSON has no raw line break, so crawled
// text cannot end an event or forge one.
type events struct{ c echo.Context }

func (e events) Item(ended runs.EndedItem) error {
	return e.send(fmt.Sprintf("event: item\nid: %d", ended.Tick), ended.Item)
}

func (e events) Run(run model.Run) error { return e.send("event: run", run) }

func (e events) send(fields string, value any) error {
	data, err := json.Marshal(auth.Visible(ctxOf(e.c), value))
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(e.c.Response(), "%s\ndata: %s\n\n", fields, data); err != nil {
		return err
	}
	e.c.Response().Flush()
	return nil
}
