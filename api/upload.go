package api

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// maxFormName keeps a file's name within the limit of the parameter that it stands in for.
const maxFormName = 1000

func (s *server) UploadCrawler(c echo.Context, p model.UploadCrawlerParams) error {
	text, name, err := readUpload(c, protocol.MaxScriptBytes)
	if err != nil {
		return err
	}
	return s.register(c, model.CrawlerInput{SourceBase64: &text, ID: p.ID, FileName: cmp.Or(p.FileName, &name)})
}

func (s *server) ImportUpload(c echo.Context, p model.ImportUploadParams) error {
	file, name, err := uploaded(c, download.MaxFileBytes)
	if err != nil {
		return err
	}
	title := cmp.Or(optional.Value(p.Title), strings.TrimSuffix(name, path.Ext(name)), name)
	return accepted(c)(s.app.ImportUpload(ctxOf(c), title, file, optional.Value(p.IdempotencyKey)))
}

// uploaded returns the file that a request carries: the body itself, or a form's
// first file with its name. A form is read as it arrives, never held.
func uploaded(c echo.Context, limit int64) (file io.Reader, name string, err error) {
	r := c.Request()
	if err := limitBody(c, limit); err != nil {
		return nil, "", err
	}
	form, _ := r.MultipartReader()
	if form == nil {
		return r.Body, "", nil
	}
	for {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			return nil, "", problem.Invalid("body", "the form holds no file")
		} else if err != nil {
			return nil, "", cutShort(err)
		}
		if name := part.FileName(); name != "" {
			return part, textfile.Cut(textfile.Clean(name), maxFormName), nil
		}
	}
}

func readUpload(c echo.Context, limit int64) (content []byte, name string, err error) {
	file, name, err := uploaded(c, limit)
	if err != nil {
		return nil, "", err
	}
	if content, err = io.ReadAll(file); err != nil {
		return nil, "", cutShort(err)
	}
	return content, name, nil
}

// limitBody refuses a body past limit, at once if its length is declared.
func limitBody(c echo.Context, limit int64) error {
	r := c.Request()
	if r.ContentLength > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	r.Body = http.MaxBytesReader(c.Response().Writer, r.Body, limit)
	return nil
}

// cutShort explains an error in reading a body.
func cutShort(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return err
	}
	return problem.Invalid("body", "the body did not arrive whole: %v", err)
}
