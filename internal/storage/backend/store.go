// Package backend keeps files under keys: in a folder, an S3 bucket or on a
// WebDAV server.
package backend

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"iter"
	"os"
	"time"
)

// Store is a place for files, which its first Put makes if need be. It is safe
// for concurrent use, by several processes too. A missing key is
// [fs.ErrNotExist]; a server that is away never is. No error holds a credential.
type Store interface {
	// Put stores r, which must yield size bytes with the given SHA-256, or else
	// Put returns [ErrMismatch] and leaves the key as it was. The file appears
	// whole or not at all, and is durable on return. Putting a key again
	// replaces its file, which mends a damaged one, and renews Entry.Modified.
	Put(ctx context.Context, key string, r io.Reader, size int64, sha256hex string) error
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

// Entry describes a stored file.
type Entry struct {
	Key  string
	Size int64
	// Modified is no earlier than the start of the last Put, to the second.
	Modified time.Time
}

// ErrMismatch means that the bytes are not the ones that were promised.
var ErrMismatch = errors.New("content does not match its size and SHA-256")

// PutFile stores the file at path and leaves it in place. A local store on the
// same disk links to it and reads nothing, so the caller vouches for the hash
// and must never change the file afterwards. Use Put for a file the user owns.
func PutFile(ctx context.Context, s Store, key, path, sha256hex string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if l, ok := s.(*local); ok {
		if err := l.link(key, f); !errors.Is(err, errCannotLink) {
			return err
		}
	}
	stat, err := f.Stat()
	if err != nil {
		return err
	}
	return s.Put(ctx, key, f, stat.Size(), sha256hex)
}

// HashFile returns a file's SHA-256 and size.
func HashFile(path string) (sha256hex string, size int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer f.Close()
	sum := sha256.New()
	if size, err = io.Copy(sum, f); err != nil {
		return "", 0, err
	}
	return hex.EncodeToString(sum.Sum(nil)), size, nil
}

// Verified returns a reader of r that fails with [ErrMismatch] unless r has the
// given size and SHA-256. It withholds the last bytes until it knows, so a
// receiver that counts bytes never sees a whole wrong file.
func Verified(ctx context.Context, r io.Reader, size int64, sha256hex string) io.Reader {
	return &verifier{ctx: ctx, r: r, left: size, sum: sha256.New(), want: sha256hex}
}

type verifier struct {
	ctx  context.Context
	r    io.Reader
	left int64
	sum  hash.Hash
	want string
	err  error
}

func (v *verifier) Read(p []byte) (int, error) {
	if v.err == nil {
		v.err = v.ctx.Err()
	}
	if v.err != nil {
		return 0, v.err
	}
	var n int
	if v.left > 0 {
		n, v.err = v.r.Read(p[:min(int64(len(p)), v.left)])
		v.sum.Write(p[:n])
		v.left -= int64(n)
	}
	switch {
	case v.err != nil && !errors.Is(v.err, io.EOF):
		// Wrapped, since some uploaders take io.ErrUnexpectedEOF for the end.
		v.err = fmt.Errorf("reading the source: %w", v.err)
	case v.left <= 0:
		v.err = v.finish()
	case v.err != nil:
		v.err = fmt.Errorf("%w: it is %d bytes short", ErrMismatch, v.left)
	}
	if v.err != nil && !errors.Is(v.err, io.EOF) {
		return 0, v.err
	}
	return n, v.err
}

// finish returns io.EOF if all is well.
func (v *verifier) finish() error {
	n, err := io.ReadFull(v.r, make([]byte, 1))
	if n > 0 || v.left < 0 {
		return fmt.Errorf("%w: it is too long", ErrMismatch)
	}
	if got := hex.EncodeToString(v.sum.Sum(nil)); got != v.want {
		return fmt.Errorf("%w: its hash is %s, not %s", ErrMismatch, got, v.want)
	}
	return err
}
