package media

import (
	"context"
	"fmt"
)

// TrackKind says what a track holds.
type TrackKind string

// The kinds of track that a viewer can choose among.
const (
	VideoTrack    TrackKind = "video"
	AudioTrack    TrackKind = "audio"
	SubtitleTrack TrackKind = "subtitle"
)

// Track is one stream of a file, as its header describes it.
type Track struct {
	Kind TrackKind
	// Stream is the index for -map 0:N.
	Stream int
	Codec  string
	// Language is the tag as the file spells it, such as "ger", "de" or "und".
	Language string
	// Channels is zero for all but audio.
	Channels int
	// Forced subtitles translate only a few lines.
	Forced bool
	// Seconds is zero if the header does not say.
	Seconds float64
}

// Tracks lists a file's video, audio and subtitle tracks, without cover art.
func (t *Tools) Tracks(ctx context.Context, path string) ([]Track, error) {
	found, err := t.inspect(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("listing the file's tracks: %w", err)
	}
	var tracks []Track
	for _, s := range found.Streams {
		if s.isVideo() || s.isAudio() || s.Type == string(SubtitleTrack) {
			tracks = append(tracks, Track{
				Kind: TrackKind(s.Type), Stream: s.Index, Codec: s.Codec, Language: s.Tags.Language,
				Channels: s.Channels, Forced: s.Disposition.Forced != 0, Seconds: s.length(),
			})
		}
	}
	return tracks, nil
}
