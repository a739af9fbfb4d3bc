package library

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

// Playable is one of a video's files, to be watched.
type Playable struct {
	SHA256 string
	Info   media.Info
	// Evidence ties a copy's times to the main file's. It is zero for that file.
	Evidence model.Evidence
	// Source fails if the file is gone, or the video has another by now.
	Source media.Source
}

// Playable returns a video's main file, or that of one of its copies if copyID is set.
func (l *Library) Playable(ctx context.Context, videoID, copyID string) (Playable, error) {
	video, err := l.Kept(ctx, videoID)
	if err != nil {
		return Playable{}, err
	}
	p, owner := Playable{SHA256: video.SHA256, Info: video.Info}, storage.Video(videoID)
	if copyID != "" {
		c, err := l.copy(ctx, copyID)
		if err != nil {
			return Playable{}, err
		}
		if c.VideoID != videoID || c.State != model.CopyStateMerged {
			return Playable{}, problem.NotFound("copy of this video", strconv.FormatInt(c.ID, 10))
		}
		p, owner = Playable{SHA256: c.SHA256, Info: c.Info, Evidence: c.Evidence}, storage.Copy(c.ID)
	}
	sha256, mime := p.SHA256, p.Info.MIME
	p.Source = func(ctx context.Context) (io.ReadSeekCloser, error) {
		content, err := l.open(ctx, owner, storage.Media, mime)
		if err == nil && content.File.SHA256 != sha256 {
			_ = content.Close()
			return nil, ErrAnotherFile
		}
		return content.ReadSeekCloser, err
	}
	return p, nil
}

// ErrAnotherFile means that a video's file has been swapped while it was being watched.
var ErrAnotherFile = problem.Missing("the video has another file now; start playing it again")

// Keyframes returns what was saved of a file's keyframes, which may be none. read
// reports whether anything at all has been saved from inside the file.
func (l *Library) Keyframes(ctx context.Context, fileSHA256 string) (keyframes media.Keyframes, read bool, err error) {
	content, err := l.q.GetKeyframes(ctx, fileSHA256)
	if db.NoRows(err) {
		return keyframes, false, nil
	}
	if err == nil {
		err = json.Unmarshal([]byte(content), &keyframes)
	}
	if err != nil {
		return keyframes, false, fmt.Errorf("read the keyframes of file %s: %w", fileSHA256, err)
	}
	return keyframes, true, nil
}
