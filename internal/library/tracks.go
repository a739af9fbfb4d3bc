package library

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/text/lang"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const (
	maxLabelBytes   = 200
	maxProblemBytes = 1000
	// trackGrace is far longer than an item takes from saving its tracks to holding its file.
	trackGrace = 24 * time.Hour
)

// TrackOrigin is where a file's subtitles or chapters came from.
type TrackOrigin string

// The origins, the most trusted first.
const (
	FromSidecar TrackOrigin = "sidecar"
	FromSite    TrackOrigin = "site"
	Embedded    TrackOrigin = "embedded"
)

// The kinds of row in the table of tracks.
const (
	kindSubtitle  = "subtitle"
	kindChapters  = "chapters"
	kindAudio     = "audio"
	kindKeyframes = "keyframes"
)

// Track is a subtitle, or a note that a subtitle or an audio language is missing.
type Track struct {
	// Language may have any spelling.
	Language, Label string
	Forced          bool
	// Text is in a format of package subtitle. It is empty if Problem says why.
	Text, Problem string
	// IsSound is set only with a Problem.
	IsSound bool
}

// Tracks is what came with a file from one origin.
type Tracks struct {
	Origin   TrackOrigin
	List     []Track
	Chapters []protocol.Chapter
	// Keyframes is set, if only to none, for what is from inside the file.
	Keyframes *media.Keyframes
}

// SaveTracks notes the subtitles and chapters of the file with the given hash.
// Any video that has that file, now or later, as its own or as a copy, has them.
func (l *Library) SaveTracks(ctx context.Context, fileSHA256 string, given Tracks) error {
	rows, err := given.rows()
	if err != nil || len(rows) == 0 {
		return err
	}
	err = pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		reader := newReader(tx)
		if err := reader.shared.Lock(ctx, "tracks "+fileSHA256); err != nil {
			return err
		}
		if err := reader.q.TouchTracks(ctx, fileSHA256); err != nil {
			return err
		}
		for _, row := range rows {
			row.FileSHA256, row.Origin = fileSHA256, string(given.Origin)
			row.ContentSHA256 = fmt.Sprintf("%x", sha256.Sum256([]byte(row.Content)))
			if err := reader.q.SaveTrack(ctx, row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("save the subtitles and chapters of file %s: %w", fileSHA256, err)
	}
	return nil
}

func (t Tracks) rows() (rows []librarydb.SaveTrackParams, err error) {
	alike := map[librarydb.SaveTrackParams]int{}
	for _, track := range t.List {
		row := librarydb.SaveTrackParams{Kind: kindSubtitle, Forced: track.Forced}
		if track.IsSound {
			row.Kind = kindAudio
		}
		row.Language, row.Label = lang.Describe(track.Language, shortText(track.Label, maxLabelBytes))
		row.Language = cmp.Or(row.Language, lang.Unknown)
		ordinal := alike[row]
		alike[row]++
		row.Ordinal, row.Content, row.Problem = ordinal, track.Text, shortText(track.Problem, maxProblemBytes)
		rows = append(rows, row)
	}
	if t.Keyframes != nil {
		content, err := json.Marshal(t.Keyframes)
		if err != nil {
			return nil, fmt.Errorf("encode the keyframes: %w", err)
		}
		rows = append(rows, librarydb.SaveTrackParams{Kind: kindKeyframes, Content: string(content)})
	}
	if len(t.Chapters) == 0 {
		return rows, nil
	}
	var chapters []protocol.Chapter
	for _, c := range t.Chapters[:min(len(t.Chapters), protocol.MaxChapters)] {
		c.Title = shortText(c.Title, maxLabelBytes)
		chapters = append(chapters, c)
	}
	content, err := json.Marshal(chapters)
	if err != nil {
		return nil, fmt.Errorf("encode the chapters: %w", err)
	}
	return append(rows, librarydb.SaveTrackParams{Kind: kindChapters, Content: string(content)}), nil
}

func shortText(text string, limit int) string { return textfile.Cut(textfile.Clean(text), limit) }

// DropUnusedTracks forgets the tracks of files that no video, in the library or
// in the trash, and no item has.
func (l *Library) DropUnusedTracks(ctx context.Context) error {
	if _, err := l.q.DropUnusedTracks(ctx, time.Now().Add(-trackGrace)); err != nil {
		return fmt.Errorf("drop the subtitles and chapters of files that are gone: %w", err)
	}
	return nil
}
