// Package backend keeps files under keys: in a folder, an S3 bucket or on a
// WebDAV server.
package backend

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"
)

// Store is a place for files, which its first Put makes if need be. It is safe
// for concurrent use, by several processes too.
//
// A missing key is [fs.ErrNotExist]. The refusal of one file is a fault.Error.
// A store that is out of reach, is full or refuses the credentials gives a
// fault.Outage. Each names the store, and no error holds a credential.
type Store interface {
	// Put stores r, which must yield what u describes, or else Put returns
	// [ErrMismatch] and leaves the key as it was. The file appears whole or not
	// at all, and is durable on return. Putting a key again replaces its file,
	// which repairs a damaged one, and renews Entry.Modified.
	Put(ctx context.Context, u Upload, r io.Reader) error
	// Open returns a reader that lives as long as ctx. Seeking is free and
	// reading fetches only from there on.
	Open(ctx context.Context, key string) (io.ReadSeekCloser, error)
	Stat(ctx context.Context, key string) (Entry, error)
	// Delete removes a file or an unfinished upload. A missing key is no error.
	Delete(ctx context.Context, key string) error
	// List yields every file in no set order, and stops after an error. It
	// includes unfinished uploads, under keys that [Temporary] recognises and
	// Delete accepts. It leaves out files whose names are not valid keys.
	List(ctx context.Context) iter.Seq2[Entry, error]
}

// Upload describes a file that is about to be stored.
type Upload struct {
	Key    string
	Size   int64
	SHA256 string
	// TempKey is where the bytes lie until they are whole, unless the store
	// chooses that itself; see Entry.Target.
	TempKey string
}

// NewUpload returns an upload with a temporary key of its own.
func NewUpload(key string, size int64, sha256hex string) Upload {
	return Upload{Key: key, Size: size, SHA256: sha256hex, TempKey: tempKey()}
}

// Entry describes a stored file.
type Entry struct {
	Key  string
	Size int64
	// Modified is when the file was written, to the second or better.
	Modified time.Time
	// Target is the key that an unfinished upload is meant for, in a store that
	// ignores Upload.TempKey.
	Target string
}

// PutFile stores the file at path and leaves it in place. A local store on the
// same disk links to it and reads nothing, so the caller vouches for the hash
// and must never change the file afterwards. Use Put for a file the user owns.
func PutFile(ctx context.Context, s Store, u Upload, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("open the file to store: %w", err)
	}
	defer f.Close()
	if l, ok := s.(*local); ok {
		if err := l.link(ctx, u, f); !errors.Is(err, errCannotLink) {
			return err
		}
	}
	return s.Put(ctx, u, f)
}
