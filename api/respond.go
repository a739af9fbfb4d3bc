package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

func ctxOf(c echo.Context) context.Context { return c.Request().Context() }

func pageOf(cursor *string, limit *int) page.Request {
	return page.Request{Cursor: optional.Value(cursor), Limit: optional.Value(limit)}
}

// reply returns a function that takes an operation's two results and answers with them.
func reply(c echo.Context, status int) func(any, error) error {
	return func(value any, err error) error {
		if err != nil {
			return err
		}
		return c.JSON(status, value)
	}
}

func ok(c echo.Context) func(any, error) error { return reply(c, http.StatusOK) }

func accepted(c echo.Context) func(model.Run, error) error {
	return func(run model.Run, err error) error {
		if err == nil {
			c.Response().Header().Set("Location", prefix+"/runs/"+run.RunID)
		}
		return reply(c, http.StatusAccepted)(run, err)
	}
}

func noContent(c echo.Context, err error) error {
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

// serve answers with a stored file, honouring Range and conditional requests.
// Its type comes from our own probe, so a crawled file is never HTML or SVG.
func serve(c echo.Context) func(library.Content, error) error {
	return func(content library.Content, err error) error {
		if err != nil {
			return err
		}
		defer content.Close()
		header := c.Response().Header()
		header.Set("Content-Type", cmp.Or(content.MIME, "application/octet-stream"))
		header.Set("Content-Security-Policy", "default-src 'none'; media-src 'self'; img-src 'self'")
		header.Set("Cache-Control", "private, max-age=60")
		if content.File.Role == storage.Media {
			// Another file can become a video's main one at any time.
			header.Set("Cache-Control", "private, no-cache")
		}
		header.Set("ETag", `"`+content.File.SHA256+`"`)
		http.ServeContent(sendfile{c.Response()}, c.Request(), "", time.Time{}, content.ReadSeekCloser)
		return nil
	}
}

// sendfile gives back the kernel's copy from file to socket, which Echo's writer hides.
type sendfile struct{ *echo.Response }

func (w sendfile) ReadFrom(r io.Reader) (int64, error) { return io.Copy(w.Writer, r) }

func (s *server) handleError(err error, c echo.Context) {
	if c.Response().Committed {
		// The status is out, so only a broken connection can say that the answer is not whole.
		panic(http.ErrAbortHandler)
	}
	refusal, isRefusal := problem.As(err)
	echoed, isEchoed := errors.AsType[*echo.HTTPError](err)
	tooLarge, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isRefusal:
	case isTooLarge:
		refusal = &problem.Error{Status: http.StatusRequestEntityTooLarge, Detail: fmt.Sprintf("the request body is over the limit of %d bytes", tooLarge.Limit)}
	case isEchoed && echoed.Code == http.StatusNotFound:
		refusal = &problem.Error{Status: echoed.Code, Detail: "there is no such route; " + prefix + "/openapi.json lists them"}
	case isEchoed:
		refusal = &problem.Error{Status: echoed.Code, Detail: fmt.Sprint(echoed.Message)}
	case db.BadData(err):
		refusal = &problem.Error{Status: http.StatusBadRequest, Detail: "the request holds a value that cannot be stored: " + err.Error()}
	case ctxOf(c).Err() != nil:
		refusal = &problem.Error{Status: http.StatusServiceUnavailable, Detail: "the request was interrupted"}
	case db.Unavailable(err):
		c.Response().Header().Set("Retry-After", "1")
		refusal = &problem.Error{Status: http.StatusServiceUnavailable, Detail: "the database is not available: " + err.Error()}
	default:
		s.log.Error("a request failed", "method", c.Request().Method, "route", c.Path(), "error", err)
		refusal = &problem.Error{Status: http.StatusInternalServerError, Detail: err.Error()}
	}
	if refusal.Status >= http.StatusInternalServerError && !isAdmin(c.Request()) {
		// The cause may name a store's or the database's address.
		refusal = &problem.Error{Status: refusal.Status, Detail: "the request failed; the full token is told why"}
	}
	writeProblem(c.Response(), refusal)
}

func writeRefusal(w http.ResponseWriter, status int, detail string) {
	writeProblem(w, &problem.Error{Status: status, Detail: cmp.Or(detail, http.StatusText(status))})
}

func writeProblem(w http.ResponseWriter, p *problem.Error) {
	document := model.Problem{Type: "about:blank", Title: http.StatusText(p.Status), Status: p.Status, Detail: p.Detail}
	if p.Field != "" {
		document.Field = &p.Field
	}
	if p.RunID != "" {
		document.RunID = &p.RunID
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(document)
}
