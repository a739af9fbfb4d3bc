package storage

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// Check reads all of a file, and fails with [backend.ErrMismatch] if it is
// damaged. The references to the file remember the answer.
func (v *Vault) Check(ctx context.Context, f File) error {
	r, err := v.Open(ctx, f)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(io.Discard, backend.Verified(ctx, r, f.SizeBytes, f.SHA256))
	damaged := errors.Is(err, backend.ErrMismatch)
	if (err != nil && !damaged) || damaged == f.Damaged {
		return err
	}
	if err := v.queries().MarkFilesDamaged(ctx, damaged, f.Key, f.Store); err != nil {
		return fmt.Errorf("record the state of %s: %w", f.Key, err)
	}
	return err
}
