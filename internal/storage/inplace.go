package storage

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// A file that the user owns is known by its bytes, and its path is only where
// they were last seen. Hashing it at every use would be too slow, so a reference
// keeps a stamp, and the file is hashed again when that has changed.

// ReplacedError means that a path now holds other bytes than the reference's.
// It is both [fs.ErrNotExist] and [backend.ErrMismatch].
type ReplacedError struct{ Path string }

func (e *ReplacedError) Error() string { return e.Path + " has been replaced by another file" }

func (e *ReplacedError) Unwrap() []error { return []error{fs.ErrNotExist, backend.ErrMismatch} }

// Stamp returns a text that changes whenever the bytes at path may have. It
// includes the time of the last status change, which a rename or a write always
// moves and no program can set back.
func Stamp(path string) (string, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return "", &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return stampOf(&stat), nil
}

func stampOf(stat *unix.Stat_t) string {
	return fmt.Sprintf("%d %d %d", stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
}

// HashInPlace returns a reference, with no owner yet, to the user's file at path.
func HashInPlace(path string) (File, error) {
	// The stamp comes first, so that a change during the hashing outdates it.
	stamp, err := Stamp(path)
	if err != nil {
		return File{}, err
	}
	hash, size, err := backend.HashFile(path)
	return File{Role: Media, Store: InPlace, Key: path, SHA256: hash, SizeBytes: size, Stamp: stamp}, err
}

// openInPlace opens the user's file, provided that it still has f's bytes.
func (v *Vault) openInPlace(ctx context.Context, f File) (*os.File, error) {
	// O_NONBLOCK keeps a named pipe that took the file's place from blocking.
	file, err := os.OpenFile(f.Key, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err := v.checkInPlace(ctx, f, file); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func (v *Vault) checkInPlace(ctx context.Context, f File, file *os.File) error {
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return &fs.PathError{Op: "stat", Path: f.Key, Err: err}
	}
	stamp := stampOf(&stat)
	if stamp == f.Stamp {
		return nil
	}
	if stat.Size != f.SizeBytes {
		return &ReplacedError{f.Key}
	}
	hash, err := v.hashes.of(file, stat.Size, stamp)
	if err != nil {
		return fmt.Errorf("hash %s: %w", f.Key, err)
	}
	if hash != f.SHA256 {
		return &ReplacedError{f.Key}
	}
	if err := dbgen.New(v.cfg.Pool).RestampFiles(ctx, stamp, f.Key, hash); err != nil {
		return fmt.Errorf("record that %s is unchanged: %w", f.Key, err)
	}
	return nil
}

// maxRecentHashes is far more files than are in use at once.
const maxRecentHashes = 1000

// recentHashes lets the many requests of one player share one reading of a file.
type recentHashes struct {
	mu     sync.Mutex
	hashes map[[2]string]func() (string, error)
}

func (r *recentHashes) of(file *os.File, size int64, stamp string) (string, error) {
	key := [2]string{file.Name(), stamp}
	r.mu.Lock()
	hash, ok := r.hashes[key]
	if !ok {
		if r.hashes == nil || len(r.hashes) >= maxRecentHashes {
			r.hashes = map[[2]string]func() (string, error){}
		}
		hash = sync.OnceValues(func() (string, error) {
			sum := sha256.New()
			_, err := io.Copy(sum, io.NewSectionReader(file, 0, size))
			return hex.EncodeToString(sum.Sum(nil)), err
		})
		r.hashes[key] = hash
	}
	r.mu.Unlock()

	sum, err := hash()
	if err != nil {
		r.mu.Lock()
		delete(r.hashes, key)
		r.mu.Unlock()
	}
	return sum, err
}
