package storage

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
)

// Tx is a database transaction that can also change who owns files.
type Tx struct {
	conn    pgx.Tx
	q       *dbgen.Queries
	dropped []File
}

// InTx runs fn in a transaction. After the commit it deletes the files that
// fn left without an owner; those that it cannot delete are left to gc.
func (v *Vault) InTx(ctx context.Context, fn func(tx *Tx) error) error {
	var tx Tx
	err := pgx.BeginFunc(ctx, v.cfg.Pool, func(conn pgx.Tx) error {
		tx.conn, tx.q = conn, dbgen.New(conn)
		return fn(&tx)
	})
	if err != nil {
		return err
	}
	v.commits.Add(1)
	v.deleteDropped(ctx, tx.dropped)
	return nil
}

// Conn lets a package run the queries on its own tables within the transaction.
func (tx *Tx) Conn() dbgen.DBTX { return tx.conn }

// Commits counts this process's transactions, any of which may have changed who owns a file.
func (v *Vault) Commits() uint64 { return v.commits.Load() }

// Refer saves a reference, in place of what its owner had in that role.
func (tx *Tx) Refer(ctx context.Context, f File) error {
	if err := lockKey(ctx, tx.q, f.Key); err != nil {
		return err
	}
	if err := tx.Drop(ctx, Owner{f.OwnerKind, f.OwnerID}, f.Role); err != nil {
		return err
	}
	err := tx.q.SaveFile(ctx, dbgen.SaveFileParams{
		OwnerKind: f.OwnerKind, OwnerID: f.OwnerID, Role: f.Role,
		Store: f.Store, Key: f.Key, SHA256: f.SHA256, SizeBytes: f.SizeBytes, Stamp: f.Stamp,
	})
	if err != nil {
		return fmt.Errorf("save the %s of %s %s: %w", f.Role, f.OwnerKind, f.OwnerID, err)
	}
	return nil
}

// Confirm puts drafts in their proper roles.
func (tx *Tx) Confirm(ctx context.Context, drafts ...File) error {
	for _, f := range drafts {
		held, err := tx.q.DropFiles(ctx, f.OwnerKind, f.OwnerID, []string{f.Role})
		if err != nil {
			return fmt.Errorf("confirm the %s of %s %s: %w", finalRole(f), f.OwnerKind, f.OwnerID, err)
		}
		if len(held) == 0 {
			return fmt.Errorf("%s %s no longer has its %s", f.OwnerKind, f.OwnerID, f.Role)
		}
		f.Role = finalRole(f)
		if err := tx.Refer(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

// Drop gives up the owner's files in the given roles, or in all if none is given.
func (tx *Tx) Drop(ctx context.Context, owner Owner, roles ...string) error {
	dropped, err := tx.q.DropFiles(ctx, owner.Kind, owner.ID, roles)
	if err != nil {
		return fmt.Errorf("give up the files of %s %s: %w", owner.Kind, owner.ID, err)
	}
	tx.dropped = append(tx.dropped, dropped...)
	return nil
}

// Move hands over the files in the given roles, in place of the receiver's.
// It fails if from lacks one of them.
func (tx *Tx) Move(ctx context.Context, from, to Owner, role string, more ...string) error {
	roles := append([]string{role}, more...)
	if err := tx.Drop(ctx, to, roles...); err != nil {
		return err
	}
	moved, err := tx.q.MoveFiles(ctx, dbgen.MoveFilesParams{
		FromKind: from.Kind, FromID: from.ID, ToKind: to.Kind, ToID: to.ID, Roles: roles,
	})
	if err != nil {
		return fmt.Errorf("hand the files of %s %s to %s %s: %w", from.Kind, from.ID, to.Kind, to.ID, err)
	}
	if int(moved) != len(roles) {
		return fmt.Errorf("%s %s has only %d of the files %v", from.Kind, from.ID, moved, roles)
	}
	return nil
}

// Switch points every lasting reference to old at the store of the copy that
// staged holds, gives staged up, and counts the references. If staged was given
// up before, the copy may be gone, and nothing is switched.
func (tx *Tx) Switch(ctx context.Context, old, staged File) (int, error) {
	if err := lockKey(ctx, tx.q, old.Key); err != nil {
		return 0, err
	}
	held, err := tx.q.DropFiles(ctx, staged.OwnerKind, staged.OwnerID, []string{staged.Role})
	if err != nil {
		return 0, fmt.Errorf("take the new copy of %s: %w", old.Key, err)
	}
	if len(held) == 0 {
		return 0, nil
	}
	tx.dropped = append(tx.dropped, old, staged)
	switched, err := tx.q.SwitchStore(ctx, staged.Store, old.Key, old.Store)
	if err != nil {
		return 0, fmt.Errorf("point %s at store %q: %w", old.Key, staged.Store, err)
	}
	return int(switched), nil
}
