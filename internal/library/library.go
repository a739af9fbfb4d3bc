package library

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library/internal/librarydb"
	"github.com/reelin-dev/reelin/internal/storage"
)

// ErrChanged means that what a decision rested on has changed. Look again.
var ErrChanged = errors.New("the video changed while its files were being compared")

// Library is safe for concurrent use, by several processes too.
type Library struct {
	reader
	pool    *pgxpool.Pool
	vault   *storage.Vault
	holdFor time.Duration
	memo    atomic.Pointer[memo]
}

// New returns a library whose trash holds files for holdFor.
func New(pool *pgxpool.Pool, files *storage.Vault, holdFor time.Duration) *Library {
	return &Library{reader: newReader(pool), pool: pool, vault: files, holdFor: holdFor}
}

// HoldFor is how long the trash holds files. Zero means that there is no trash.
func (l *Library) HoldFor() time.Duration { return l.holdFor }

// reader has the look-ups that work both within a transaction and outside one.
type reader struct {
	q *librarydb.Queries
	// shared reaches the references to files and the fingerprint index.
	shared *dbgen.Queries
}

func newReader(conn dbgen.DBTX) reader {
	return reader{q: librarydb.New(conn), shared: dbgen.New(conn)}
}

// Tx is a transaction that holds the library's lock. Its methods are the only
// way to change a video.
type Tx struct {
	reader
	files   *storage.Tx
	holdFor time.Duration
}

// Lock takes the library's lock until the transaction ends. A transaction that
// locks runs does so first.
func (l *Library) Lock(ctx context.Context, files *storage.Tx) (*Tx, error) {
	tx := &Tx{reader: newReader(files.Conn()), files: files, holdFor: l.holdFor}
	if err := tx.shared.Lock(ctx, "library"); err != nil {
		return nil, fmt.Errorf("lock the library: %w", err)
	}
	return tx, nil
}

// Update runs fn in a transaction of its own, which commits if fn returns nil.
func (l *Library) Update(ctx context.Context, fn func(*Tx) error) error {
	return l.vault.InTx(ctx, func(files *storage.Tx) error {
		tx, err := l.Lock(ctx, files)
		if err != nil {
			return err
		}
		return fn(tx)
	})
}
