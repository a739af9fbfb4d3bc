package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/sidecar"
	"github.com/reelin-dev/reelin/internal/download"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/text/lang"
	"github.com/reelin-dev/reelin/internal/text/subtitle"
)

// maxTrackBytes bounds the text of a file's subtitles from one origin.
const maxTrackBytes = 128 << 20

// withSounds adds the item's sounds to its request, and the languages that its crawler wants.
func (w *work) withSounds(req download.Request) download.Request {
	item := w.item.Data
	for _, a := range item.Audio[:min(len(item.Audio), protocol.MaxAudio)] {
		req.Sounds = append(req.Sounds, download.Sound{URL: a.URL, Header: item.TrackHeader(a.URL, a.Headers), Language: lang.Tag(a.Language)})
	}
	req.Languages, _ = lang.List(w.session.Settings.AudioLanguages) // it was checked when it was set
	return req
}

// saveGivenTracks saves the subtitles and chapters that the item and its stream
// give. One that cannot be had is noted with the reason, and costs nothing else.
func (w *work) saveGivenTracks(ctx context.Context, file download.File) error {
	item, mask := w.item.Data, w.session.Mask
	found := trackList{Tracks: library.Tracks{Origin: library.FromSite, Chapters: item.Chapters}}
	if w.fromFolder() {
		found.Origin = library.FromSidecar
	}
	limited, cancel := context.WithTimeout(ctx, download.SubtitleTime)
	defer cancel()
	for _, s := range item.Subtitles[:min(len(item.Subtitles), protocol.MaxSubtitles)] {
		content, err := w.obtainSubtitle(limited, s)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		found.add(library.Track{Language: s.Language, Label: s.Label, Forced: s.Forced}, content, err)
		if problem := found.List[len(found.List)-1].Problem; problem != "" && s.LocalFile != "" {
			if err := w.warnOfSidecar(ctx, s.LocalFile, cmp.Or(err, errors.New(problem))); err != nil {
				return err
			}
		}
	}
	named := slices.Clone(found.List)
	for _, s := range file.Subtitles {
		track := library.Track{Language: s.Language, Label: s.Label, Forced: s.Forced}
		if !slices.ContainsFunc(named, func(t library.Track) bool { return t.Text != "" && sameTrack(t, track) }) {
			found.add(track, []byte(s.VTT), nil)
		}
	}
	for _, loss := range file.Losses {
		found.add(library.Track{Language: loss.Language, Label: loss.Label, Forced: loss.Forced, IsSound: loss.IsSound}, nil, errors.New(loss.Message))
	}
	for i := range found.List {
		t := &found.List[i]
		t.Label, t.Text, t.Problem = mask.Content(t.Label), mask.Content(t.Text), mask.Message(t.Problem)
	}
	if err := w.Library.SaveTracks(ctx, file.SHA256, found.Tracks); err != nil {
		return err
	}
	return w.logMissing(ctx, found.List)
}

func sameTrack(a, b library.Track) bool {
	language, label := lang.Describe(a.Language, a.Label)
	return language == b.Language && label == b.Label && a.Forced == b.Forced
}

func (w *work) obtainSubtitle(ctx context.Context, s protocol.Subtitle) ([]byte, error) {
	switch {
	case s.LocalFile != "" && w.fromFolder():
		return sidecar.ReadFile(s.LocalFile, subtitle.MaxBytes)
	case s.URL != "":
		return download.FetchSubtitle(ctx, w.session.HTTP, s.URL, w.item.Data.TrackHeader(s.URL, s.Headers))
	}
	return []byte(s.Text), nil
}

func (w *work) logMissing(ctx context.Context, tracks []library.Track) error {
	var lines []string
	for _, t := range tracks {
		what := "subtitles"
		if t.IsSound {
			what = "sound"
		}
		if t.Problem != "" {
			what = strings.TrimSpace(lang.Name(t.Language) + " " + what)
			lines = append(lines, fmt.Sprintf("warning: %q is kept without its %s: %s", w.item.Data.Title, what, t.Problem))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return w.Ledger.Log(ctx, w.item.RunID, w.item.Round, lines)
}

// trackList gathers tracks within the limits.
type trackList struct {
	library.Tracks
	bytes int
}

// add takes a subtitle's content, or the error that came in its place.
func (l *trackList) add(t library.Track, content []byte, err error) {
	if err == nil {
		t.Text, err = l.read(t, content)
	}
	if err != nil {
		t.Problem = err.Error()
	}
	l.bytes += len(t.Text)
	l.List = append(l.List, t)
}

func (l *trackList) read(t library.Track, content []byte) (string, error) {
	switch {
	case len(content) > subtitle.MaxBytes:
		return "", fmt.Errorf("it is over the limit of %d MiB", subtitle.MaxBytes>>20)
	case l.bytes+len(content) > maxTrackBytes:
		return "", fmt.Errorf("the video's subtitles are over the limit of %d MiB in all", maxTrackBytes>>20)
	}
	language, _ := lang.Describe(t.Language, t.Label)
	text := subtitle.Decode(content, language)
	cues, err := subtitle.Parse(text)
	switch {
	case err != nil:
		return "", err
	case len(cues) == 0:
		return "", errors.New("it holds no text")
	}
	return text, nil
}
