package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/ingest"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/playback"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/text/lang"
)

const (
	// maxHeaders bounds the files whose headers are remembered, and maxProbes those being read.
	maxHeaders, maxProbes = 256, 4
	// catchUpPatience is how long a viewer waits for an old file's keyframes. After
	// that it is transcoded, this once.
	catchUpPatience = 700 * time.Millisecond

	// mainFile stands for the copy's id in the name of a stream of the main file.
	mainFile = "main"
)

// Player has the operations by which videos are watched.
type Player struct {
	library  *library.Library
	versions *ingest.Versions
	media    *media.Tools
	streamer *playback.Streamer
	log      *slog.Logger

	// life ends with Close.
	life context.Context
	stop context.CancelFunc
	// catchingUp is held while an old file is read through.
	catchingUp, probing *semaphore.Weighted
	catchUps            singleflight.Group

	mu      sync.Mutex
	headers map[string]media.Contents
}

func newPlayer(settings config.Config, versions *ingest.Versions, log *slog.Logger) *Player {
	life, stop := context.WithCancel(context.Background())
	return &Player{
		library: versions.Library, versions: versions, media: versions.Media, log: log, life: life, stop: stop,
		streamer: playback.NewStreamer(playback.Config{
			Media: versions.Media, Dir: settings.Scratch("streams"), CacheBytes: settings.StreamCache, Jobs: settings.StreamJobs,
		}),
		catchingUp: semaphore.NewWeighted(1), probing: semaphore.NewWeighted(maxProbes), headers: map[string]media.Contents{},
	}
}

// Close ends the programs that the player has started.
func (p *Player) Close() {
	p.stop()
	p.streamer.Close()
	_ = p.catchingUp.Acquire(context.Background(), 1) // it cannot fail, and is never given back
}

// Describe tells a player how it can play a video, or one of its copies.
func (p *Player) Describe(ctx context.Context, videoID, copyID string) (model.Playback, error) {
	f, playable, err := p.open(ctx, videoID, copyID)
	if err != nil {
		return model.Playback{}, err
	}
	described := model.Playback{
		FileURL: fileURL(videoID, copyID), FileType: f.Type(), PlaysAnywhere: f.PlaysAnywhere(), Audio: []model.AudioTrack{},
		OffsetSeconds: playable.Evidence.OffsetSeconds, Speed: cmp.Or(playable.Evidence.Speed, 1),
	}
	for i, t := range f.Audio() {
		language, label := lang.Describe(t.Language, t.Title)
		title := lang.Title(language, label, false)
		if language == "" && label == "" {
			title = fmt.Sprintf("Track %d", i+1)
		}
		described.Audio = append(described.Audio, model.AudioTrack{Language: cmp.Or(language, lang.Unknown), Title: title})
	}
	return described, nil
}

func fileURL(videoID, copyID string) string {
	if copyID != "" {
		return "/api/v1/copies/" + copyID + "/media"
	}
	return "/api/v1/videos/" + videoID + "/media"
}

// Stream returns the path of the file, if any browser plays it as chosen, or else
// an HLS playlist whose links are relative to the video's stream.
func (p *Player) Stream(ctx context.Context, videoID, copyID string, choice playback.Choice) (path string, playlist []byte, err error) {
	f, _, err := p.open(ctx, videoID, copyID)
	if err != nil {
		return "", nil, err
	}
	if f.PlaysAnywhere() && choice == (playback.Choice{}) {
		return fileURL(videoID, copyID), nil, nil
	}
	if f.Keyframes, _, err = p.library.Keyframes(ctx, f.SHA256); err != nil {
		return "", nil, err
	}
	plan, err := playback.NewPlan(f, choice)
	if err != nil {
		return "", nil, err
	}
	return "", plan.Playlist("stream/" + streamName(copyID, f.SHA256, plan.Choice()) + "/"), nil
}

// streamName has all that it takes to make a plan again, in any process.
func streamName(copyID, sha256 string, choice playback.Choice) string {
	method := "remux"
	if choice.Transcode {
		method = "transcode"
	}
	return fmt.Sprintf("%s-%.16s-%d-%s", cmp.Or(copyID, mainFile), sha256, choice.Audio, method)
}

// Segment returns a segment by the two names that a playlist gives it.
func (p *Player) Segment(ctx context.Context, videoID, stream, segment string) (*playback.Segment, error) {
	parts := strings.Split(stream, "-")
	index, err := strconv.Atoi(strings.TrimSuffix(segment, ".ts"))
	if len(parts) != 4 || err != nil {
		return nil, problem.NotFound("segment", stream+"/"+segment)
	}
	copyID := strings.TrimPrefix(parts[0], mainFile)
	choice := playback.Choice{Transcode: parts[3] == "transcode"}
	choice.Audio, _ = strconv.Atoi(parts[2]) // the name is checked whole below

	f, _, err := p.file(ctx, videoID, copyID)
	if err != nil {
		return nil, err
	}
	if f.Keyframes, _, err = p.library.Keyframes(ctx, f.SHA256); err != nil {
		return nil, err
	}
	plan, err := playback.NewPlan(f, choice)
	if err != nil {
		return nil, err
	}
	if streamName(copyID, f.SHA256, plan.Choice()) != stream {
		return nil, library.ErrAnotherFile
	}
	return p.streamer.Segment(ctx, plan, index)
}

// open is file for a viewer who is about to start. It fails if the file is not there.
func (p *Player) open(ctx context.Context, videoID, copyID string) (playback.File, library.Playable, error) {
	f, playable, err := p.file(ctx, videoID, copyID)
	if err != nil {
		return f, playable, err
	}
	content, err := f.Source(ctx)
	if err != nil {
		return f, playable, err
	}
	_ = content.Close()
	return f, playable, p.catchUp(ctx, f)
}

// file returns a file with its header, but not its keyframes.
func (p *Player) file(ctx context.Context, videoID, copyID string) (playback.File, library.Playable, error) {
	playable, err := p.library.Playable(ctx, videoID, copyID)
	if err != nil {
		return playback.File{}, playable, err
	}
	f := playback.File{SHA256: playable.SHA256, Info: playable.Info, Source: playable.Source}
	f.Contents, err = p.header(ctx, f)
	return f, playable, err
}

func (p *Player) header(ctx context.Context, f playback.File) (media.Contents, error) {
	p.mu.Lock()
	contents, known := p.headers[f.SHA256]
	p.mu.Unlock()
	if known {
		return contents, nil
	}
	if p.media == nil {
		return contents, problem.Unavailable("this server has no ffmpeg, so it can only serve files as they are")
	}
	if err := p.probing.Acquire(ctx, 1); err != nil {
		return contents, err
	}
	defer p.probing.Release(1)
	err := f.Source.Read(ctx, func(ctx context.Context, open media.Opener) (err error) {
		contents, err = p.media.Contents(ctx, open)
		return err
	})
	if fault.Is(err, fault.MediaError) {
		return contents, problem.Conflict("the file is damaged; reelin storage verify checks it: %v", err)
	} else if err != nil {
		return contents, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.headers) == maxHeaders {
		clear(p.headers)
	}
	p.headers[f.SHA256] = contents
	return contents, nil
}

// catchUp reads the subtitles, chapters and keyframes of a file that was imported
// before imports did. It goes on if the viewer tires of waiting.
func (p *Player) catchUp(ctx context.Context, f playback.File) error {
	if !ingest.HasInside(f) {
		return nil
	}
	if _, read, err := p.library.Keyframes(ctx, f.SHA256); read || err != nil {
		return err
	}
	done := p.catchUps.DoChan(f.SHA256, func() (any, error) {
		if err := p.catchingUp.Acquire(p.life, 1); err != nil {
			return nil, err
		}
		defer p.catchingUp.Release(1)
		err := p.versions.SaveInside(p.life, f)
		if err != nil && p.life.Err() == nil {
			p.log.Warn("a file's subtitles and keyframes could not be read; its next viewer tries again", "sha256", f.SHA256, "error", err)
		}
		return nil, err
	})
	select {
	case <-done:
	case <-time.After(catchUpPatience):
	case <-ctx.Done():
	}
	return ctx.Err()
}
