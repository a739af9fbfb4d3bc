package web

import (
	"context"
	"net/http"
	"slices"

	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/model/page"
	"github.com/reelin-dev/reelin/internal/text/lang"
)

const relatedSize = 6

type videoPage struct {
	model.Video
	// Playing is the file in the player.
	Playing playing
	// Gone means that the main file is missing.
	Gone bool
	// Copies leaves out the versions, which have a list of their own.
	Copies model.CopyList
	// Related are others by the same author or, with none named, the same crawler.
	Related []model.Video
}

type playing struct {
	// VersionID is empty for the main file.
	VersionID       string
	URL, Extension  string
	DurationSeconds float64
}

// TrackTitle names one of the video's subtitles for a viewer.
func (videoPage) TrackTitle(s model.Subtitle) string {
	return lang.Title(s.Language, s.Label, s.Forced)
}

// LanguageName returns the English name of a language, if it has one.
func (videoPage) LanguageName(tag string) string { return lang.Name(tag) }

func (p *Pages) video(r *http.Request) (view, error) {
	video, err := p.app.Library.Video(r.Context(), r.PathValue("id"))
	if err != nil {
		return view{}, err
	}
	data := videoPage{Video: video, Playing: fileToPlay(video, r.URL.Query().Get("play")), Gone: optional.Value(video.Missing)}
	if data.Copies, err = p.app.Library.Copies(r.Context(), video.ID, "", pageOf(r, 0)); err != nil {
		return view{}, err
	}
	data.Copies.Copies = slices.DeleteFunc(data.Copies.Copies, func(c model.Copy) bool { return c.Version })
	if data.Related, err = p.related(r.Context(), video); err != nil {
		return view{}, err
	}
	return view{name: "video", Title: video.Title, Section: "library", Data: data}, nil
}

// fileToPlay returns the version with the given id, or else the main file.
func fileToPlay(video model.Video, versionID string) playing {
	for _, v := range video.Versions {
		if v.ID == versionID {
			return playing{VersionID: v.ID, URL: "/api/v1/copies/" + v.ID + "/media", Extension: v.Extension, DurationSeconds: v.DurationSeconds}
		}
	}
	return playing{URL: "/api/v1/videos/" + video.ID + "/media", Extension: video.Extension, DurationSeconds: video.DurationSeconds}
}

func (p *Pages) related(ctx context.Context, video model.Video) ([]model.Video, error) {
	like := library.Search{Author: video.Author}
	if video.Author == "" {
		like.CrawlerID = video.CrawlerID
	}
	found, err := p.app.Library.Search(ctx, like, page.Request{Limit: relatedSize + 1})
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(found.Videos, func(v model.Video) bool { return v.ID == video.ID })
	return others[:min(len(others), relatedSize)], nil
}
