package library

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage"
)

// memoLife is how long another process's change to a video's files may go unseen.
const memoLife = time.Second

// Content is an open file, with what it takes to serve it.
type Content struct {
	io.ReadSeekCloser
	MIME string
	File storage.File
}

// memo holds the files that were opened lately. A player asks for many ranges of
// one file in quick succession, and a look-up costs more than a small range.
type memo struct {
	made time.Time
	// commits is the vault's count when the memo was made.
	commits uint64
	files   sync.Map // of memoKey to Content with no reader
}

type memoKey struct{ id, role string }

// recent returns a memo that is young, and newer than this process's last change.
func (l *Library) recent() *memo {
	m, commits := l.memo.Load(), l.vault.Commits()
	if m == nil || m.commits != commits || time.Since(m.made) > memoLife {
		m = &memo{made: time.Now(), commits: commits}
		l.memo.Store(m)
	}
	return m
}

// Open opens a video's file in one of the roles of package storage.
func (l *Library) Open(ctx context.Context, id, role string) (Content, error) {
	recent, key := l.recent(), memoKey{id, role}
	if known, ok := recent.files.Load(key); ok {
		content := known.(Content)
		if r, err := l.vault.Open(ctx, content.File); err == nil {
			content.ReadSeekCloser = r
			return content, nil
		}
	}
	v, err := l.Kept(ctx, id)
	if err != nil {
		return Content{}, err
	}
	mime := "image/jpeg"
	switch role {
	case storage.Media:
		mime = v.Info.MIME
	case storage.Preview:
		mime = "video/mp4"
	}
	content, err := l.open(ctx, storage.Video(id), role, mime)
	if err == nil {
		recent.files.Store(key, Content{MIME: mime, File: content.File})
	}
	return content, err
}

func (l *Library) open(ctx context.Context, owner storage.Owner, role, mime string) (Content, error) {
	// A migration may move the file between the look-up and the opening.
	for range 2 {
		f, err := l.shared.GetFile(ctx, owner.Kind, owner.ID, role)
		if db.NoRows(err) {
			break
		} else if err != nil {
			return Content{}, fmt.Errorf("look up the %s of %s %s: %w", role, owner.Kind, owner.ID, err)
		}
		r, err := l.vault.Open(ctx, f)
		switch {
		case err == nil:
			return Content{ReadSeekCloser: r, MIME: mime, File: f}, nil
		case !errors.Is(err, fs.ErrNotExist):
			return Content{}, problem.Unavailable("cannot read from store %q: %v", f.Store, err)
		case f.Store == storage.InPlace:
			return Content{}, problem.Missing("the file is no longer at %s; import the folder that has it now", f.Key)
		}
	}
	return Content{}, problem.NotFound(role+" file for "+string(owner.Kind), owner.ID)
}
