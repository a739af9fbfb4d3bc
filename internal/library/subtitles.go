package library

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/lang"
	"github.com/reelin-dev/reelin/internal/text/subtitle"
)

// leastOffset is the least offset of a copy, in seconds, that is more than the matcher's doubt.
const leastOffset = 0.25

// storedTrack is a track of one of a video's files.
type storedTrack struct{ librarydb.ListTracksRow }

// onMain turns a time in the track's file into the time in the video's main file.
func (t storedTrack) onMain(seconds float64) float64 {
	if math.Abs(t.OffsetSeconds) < leastOffset {
		return seconds * t.Speed
	}
	return seconds*t.Speed + t.OffsetSeconds
}

// id changes whenever the subtitle's WebVTT does.
func (t storedTrack) id() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, t.ContentSHA256, t.onMain(0), t.Speed, t.Language, t.Label, t.Forced, t.Ordinal)))
}

// makesNeedless reports whether a subtitle stands in for one that comes later. A
// copy adds only the languages that the video lacks.
func (t storedTrack) makesNeedless(later storedTrack) bool {
	switch {
	case t.Forced != later.Forced:
		return false
	case t.FileSHA256 != later.FileSHA256:
		return lang.Matches(t.Language, later.Language)
	case t.Origin != later.Origin:
		return t.Language == later.Language && t.Label == later.Label
	}
	return false
}

// tracksOf returns the tracks of each video's files, the most trusted first.
func (r reader) tracksOf(ctx context.Context, videoIDs ...string) (map[string][]storedTrack, error) {
	rows, err := r.q.ListTracks(ctx, videoIDs)
	if err != nil {
		return nil, fmt.Errorf("list the subtitles and chapters of videos: %w", err)
	}
	tracks := map[string][]storedTrack{}
	for _, row := range rows {
		tracks[row.VideoID] = append(tracks[row.VideoID], storedTrack{row})
	}
	return tracks, nil
}

// chooseSubtitles returns the subtitles that a video offers, by language.
func chooseSubtitles(tracks []storedTrack) (chosen []storedTrack) {
	for _, t := range tracks {
		if t.Kind == kindSubtitle && t.Problem == "" && !isNeedless(t, chosen) {
			chosen = append(chosen, t)
		}
	}
	slices.SortStableFunc(chosen, func(a, b storedTrack) int { return strings.Compare(a.Language, b.Language) })
	return chosen
}

func isNeedless(t storedTrack, chosen []storedTrack) bool {
	return slices.ContainsFunc(chosen, func(c storedTrack) bool { return c.makesNeedless(t) })
}

// describeTracks gives a video its subtitles, its chapters and what is missing.
func describeTracks(video *model.Video, tracks []storedTrack) (err error) {
	video.Subtitles, video.MissingTracks, video.Chapters = []model.Subtitle{}, []model.MissingTrack{}, []model.Chapter{}
	chosen := chooseSubtitles(tracks)
	for _, t := range chosen {
		video.Subtitles = append(video.Subtitles, model.Subtitle{
			ID: t.id(), Language: t.Language, Label: t.Label, Forced: t.Forced, URL: "/api/v1/videos/" + video.ID + "/subtitles/" + t.id(),
		})
	}
	for _, t := range tracks {
		missing := model.MissingTrack{Kind: model.MissingTrackKind(t.Kind), Language: t.Language, Message: t.Problem}
		switch {
		case t.Kind == kindChapters && len(video.Chapters) == 0:
			if video.Chapters, err = t.chapters(video.DurationSeconds); err != nil {
				return err
			}
		case t.Problem == "", slices.Contains(video.MissingTracks, missing):
		case t.Kind == kindAudio && t.IsMain, t.Kind == kindSubtitle && !isNeedless(t, chosen):
			video.MissingTracks = append(video.MissingTracks, missing)
		}
	}
	return nil
}

// chapters returns those that fall within the main file, in order, each with an end and a title.
func (t storedTrack) chapters(duration float64) ([]model.Chapter, error) {
	var given []protocol.Chapter
	if err := json.Unmarshal([]byte(t.Chapters), &given); err != nil {
		return nil, fmt.Errorf("read the chapters of file %s: %w", t.FileSHA256, err)
	}
	slices.SortStableFunc(given, func(a, b protocol.Chapter) int { return cmp.Compare(a.StartSeconds, b.StartSeconds) })
	chapters := []model.Chapter{}
	for i, c := range given {
		start, end := max(0, t.onMain(c.StartSeconds)), duration
		if i+1 < len(given) {
			end = min(end, t.onMain(given[i+1].StartSeconds))
		}
		if c.EndSeconds > c.StartSeconds {
			end = min(end, t.onMain(c.EndSeconds))
		}
		if end > start {
			title := cmp.Or(strings.TrimSpace(c.Title), fmt.Sprintf("Chapter %d", len(chapters)+1))
			chapters = append(chapters, model.Chapter{Title: title, StartSeconds: start, EndSeconds: end})
		}
	}
	return chapters, nil
}

// SubtitleVTT returns one of a video's subtitles as WebVTT, timed to its main file.
func (l *Library) SubtitleVTT(ctx context.Context, videoID, subtitleID string) ([]byte, error) {
	if _, err := l.Kept(ctx, videoID); err != nil {
		return nil, err
	}
	tracks, err := l.tracksOf(ctx, videoID)
	if err != nil {
		return nil, err
	}
	chosen := chooseSubtitles(tracks[videoID])
	i := slices.IndexFunc(chosen, func(t storedTrack) bool { return t.id() == subtitleID })
	if i < 0 {
		return nil, problem.NotFound("subtitle", subtitleID)
	}
	t := chosen[i]
	text, err := l.q.GetSubtitleText(ctx, librarydb.GetSubtitleTextParams{FileSHA256: t.FileSHA256, ContentSHA256: t.ContentSHA256})
	if db.NoRows(err) {
		return nil, problem.NotFound("subtitle", subtitleID)
	}
	var cues []subtitle.Cue
	if err == nil {
		cues, err = subtitle.Parse(text)
	}
	if err != nil {
		return nil, fmt.Errorf("read subtitle %s of video %s: %w", subtitleID, videoID, err)
	}
	return subtitle.VTT(subtitle.Retime(cues, t.onMain)), nil
}
