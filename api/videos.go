package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/storage"
)

func (s *server) ListVideos(c echo.Context, p model.ListVideosParams) error {
	search := library.SearchOf(model.VideoFilter{
		Q: p.Q, CrawlerID: p.CrawlerID, Tag: p.Tag, Author: p.Author, Pinned: p.Pinned, MinHeight: p.MinHeight,
		MinDurationSeconds: p.MinDurationSeconds, MaxDurationSeconds: p.MaxDurationSeconds,
		PublishedAfter: p.PublishedAfter, PublishedBefore: p.PublishedBefore,
	})
	search.Sort = optional.Value(p.Sort)
	return ok(c)(s.app.Library.Search(ctxOf(c), search, pageOf(p.Cursor, p.Limit)))
}

func (s *server) GetVideo(c echo.Context, id string) error {
	return ok(c)(s.app.Library.Video(ctxOf(c), id))
}

func (s *server) UpdateVideo(c echo.Context, id string) error {
	patch, err := bind[model.VideoPatch](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.Library.Edit(ctxOf(c), id, patch))
}

func (s *server) DeleteVideo(c echo.Context, id string) error {
	return noContent(c, s.app.Library.Delete(ctxOf(c), id))
}

func (s *server) GetVideoMedia(c echo.Context, id string) error {
	return serve(c)(s.app.Library.Open(ctxOf(c), id, storage.Media))
}

func (s *server) GetVideoThumbnail(c echo.Context, id string) error {
	return serve(c)(s.app.Library.Open(ctxOf(c), id, storage.Thumbnail))
}

func (s *server) GetVideoPreview(c echo.Context, id string) error {
	return serve(c)(s.app.Library.Open(ctxOf(c), id, storage.Preview))
}

func (s *server) GetVideoSprite(c echo.Context, id string) error {
	return serve(c)(s.app.Library.Open(ctxOf(c), id, storage.Sprite))
}

func (s *server) GetVideoSpriteVTT(c echo.Context, id string) error {
	vtt, err := s.app.Library.SpriteVTT(ctxOf(c), id, "sprite")
	if err != nil {
		return err
	}
	return c.Blob(http.StatusOK, "text/vtt; charset=utf-8", vtt)
}

func (s *server) ListCopies(c echo.Context, p model.ListCopiesParams) error {
	return ok(c)(s.app.Library.Copies(ctxOf(c), optional.Value(p.VideoID), optional.Value(p.State), pageOf(p.Cursor, p.Limit)))
}

func (s *server) GetCopy(c echo.Context, id string) error {
	return ok(c)(s.app.Library.Copy(ctxOf(c), id))
}

func (s *server) GetCopyMedia(c echo.Context, id string) error {
	return serve(c)(s.app.Library.OpenCopy(ctxOf(c), id))
}

func (s *server) KeepCopy(c echo.Context, id string) error {
	return ok(c)(s.app.KeepCopy(ctxOf(c), id))
}

func (s *server) MergeCopy(c echo.Context, id string) error {
	in, err := bind[model.MergeInput](c)
	if err != nil {
		return err
	}
	return ok(c)(s.app.MergeCopy(ctxOf(c), id, in))
}

func (s *server) MakeMain(c echo.Context, id string) error {
	return ok(c)(s.app.MakeMain(ctxOf(c), id))
}

func (s *server) DropVersion(c echo.Context, id string) error {
	return noContent(c, s.app.Versions.DropVersion(ctxOf(c), id))
}
