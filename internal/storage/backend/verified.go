package backend

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
)

// ErrMismatch means that the bytes are not the ones that were promised.
var ErrMismatch = errors.New("content does not match its size and SHA-256")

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

// source labels the errors of the reader that Put was given.
type source struct{ r io.Reader }

func (s source) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = sourceError{err}
	}
	return n, err
}
