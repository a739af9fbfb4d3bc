package ingest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/playback"
	"github.com/reelin-dev/reelin/internal/text/subtitle"
)

// HasInside reports whether a file holds anything for [Versions.SaveInside]. Most do not.
func HasInside(f playback.File) bool {
	return f.NeedsKeyframes() || len(f.Contents.Chapters) > 0 || len(f.Contents.Of(media.SubtitleTrack)) > 0
}

// saveInside is SaveInside for the item's file, which has just been probed.
func (w *work) saveInside(ctx context.Context, file localFile, info media.Info) error {
	f := playback.File{SHA256: file.SHA256, Info: info, Contents: *info.Contents, Source: func(context.Context) (io.ReadSeekCloser, error) {
		content, err := os.Open(file.Path)
		if err != nil {
			return nil, unreadable(err)
		}
		return content, nil
	}}
	if !HasInside(f) {
		return nil
	}
	if _, read, err := w.Library.Keyframes(ctx, f.SHA256); read || err != nil {
		return err
	}
	return w.Versions().SaveInside(ctx, f)
}

// SaveInside saves a file's own subtitles and chapters, and its keyframes if
// streaming needs them. The file stays as it is.
func (v *Versions) SaveInside(ctx context.Context, f playback.File) error {
	found := trackList{Tracks: library.Tracks{Origin: library.Embedded, Keyframes: &media.Keyframes{}}}
	for _, c := range f.Contents.Chapters {
		found.Chapters = append(found.Chapters, protocol.Chapter{Title: c.Title, StartSeconds: c.Start, EndSeconds: c.End})
	}
	err := f.Source.Read(ctx, func(ctx context.Context, open media.Opener) error {
		if err := v.addSubtitles(ctx, &found, open, f.Contents.Of(media.SubtitleTrack)); err != nil || !f.NeedsKeyframes() {
			return err
		}
		keyframes, err := v.Media.Keyframes(ctx, open, f.Info)
		if fault.Is(err, fault.MediaError) {
			return nil // it can still be transcoded
		}
		found.Keyframes = &keyframes
		return err
	})
	if err != nil {
		return err
	}
	return v.Library.SaveTracks(ctx, f.SHA256, found.Tracks)
}

func (v *Versions) addSubtitles(ctx context.Context, found *trackList, open media.Opener, all []media.Track) error {
	describe := func(t media.Track) library.Track {
		return library.Track{Language: t.Language, Label: t.Title, Forced: t.Forced}
	}
	var texts []media.Track
	for _, t := range all[:min(len(all), protocol.MaxSubtitles)] {
		if t.IsText() {
			texts = append(texts, t)
		} else {
			found.add(describe(t), nil, fmt.Errorf("it is in the file as %s, which only other players can show", cmp.Or(t.Codec, "an unknown format")))
		}
	}
	if len(texts) == 0 {
		return nil
	}

	dir := filepath.Join(v.Dir, rand.Text())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("make a folder for subtitles: %w", err)
	}
	defer os.RemoveAll(dir)
	contents, err := v.Media.Subtitles(ctx, open, texts, dir, subtitle.MaxBytes)
	if err != nil && !fault.Is(err, fault.MediaError) {
		return err
	}
	for i, t := range texts {
		switch {
		case err != nil:
			found.add(describe(t), nil, err)
		case len(bytes.TrimSpace(contents[i])) > 0: // some cameras write an empty track
			found.add(describe(t), contents[i], nil)
		}
	}
	return nil
}
