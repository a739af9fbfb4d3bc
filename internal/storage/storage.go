// Package storage keeps files in stores for as long as something refers to them.
//
// Files are named by hash, so two owners may share one. A reference is written
// before its file, and a file is deleted only when no reference is left, both
// under a lock on the key. A crash can therefore leave a file that nobody
// needs, which gc finds, but never takes away one that somebody does.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// The roles that a file has for an item, a video or a copy.
const (
	Media     = "media"
	Thumbnail = "thumbnail"
	Preview   = "preview"
	Sprite    = "sprite"
	// Cover is the site's picture, until a thumbnail is made of it.
	Cover = "cover"
)

// InPlace is the store of a file that the user owns. Its key is its path, and
// it is never changed or deleted.
const InPlace = ""

// File is one reference to a stored file.
type File = dbgen.File

// Owner is what needs a file. It has at most one in each role.
type Owner struct {
	Kind dbgen.OwnerKind
	ID   string
}

// Item owns files until it settles.
func Item(id int64) Owner { return Owner{dbgen.OwnerKindItem, strconv.FormatInt(id, 10)} }

// Video owns files until it is deleted.
func Video(id string) Owner { return Owner{dbgen.OwnerKindVideo, id} }

// Copy owns a duplicate's file while it is held.
func Copy(id int64) Owner { return Owner{dbgen.OwnerKindCopy, strconv.FormatInt(id, 10)} }

// File returns a reference, not yet saved, to a file of the given hash.
func (o Owner) File(role, storeName, sha256, ext string, size int64) File {
	return File{
		OwnerKind: o.Kind, OwnerID: o.ID, Role: role,
		Store: storeName, Key: backend.Key(sha256, ext), SHA256: sha256, SizeBytes: size,
	}
}

// Draft returns f in a role of its own, from which [Tx.Confirm] takes it once it
// is whole. An attempt that has been given up for dead, but is not, can then
// store what it likes without displacing its successor's file.
func Draft(f File) File {
	f.Role += " " + f.Store + "/" + f.Key
	return f
}

func finalRole(f File) string {
	role, _, _ := strings.Cut(f.Role, " ")
	return role
}

// Config is what a Vault works with.
type Config struct {
	Pool   *pgxpool.Pool
	Stores *backend.Set
	// DefaultStore takes the files of a crawler that names no store.
	DefaultStore string
	// CacheDir holds this host's copies of files in remote stores.
	CacheDir string
	Log      *slog.Logger
}

// Vault is safe for concurrent use, by several processes too.
type Vault struct {
	cfg     Config
	commits atomic.Uint64
	hashes  recentHashes
}

// New returns a vault, touching neither disk nor network.
func New(cfg Config) *Vault { return &Vault{cfg: cfg} }

// Stores returns the configured stores.
func (v *Vault) Stores() *backend.Set { return v.cfg.Stores }

// Require refuses a field that names a store which is not configured.
func (v *Vault) Require(field, name string) error {
	if _, err := v.cfg.Stores.Get(name); err != nil {
		return problem.Invalid(field, "there is no store %q; the configured ones are %s", name, strings.Join(v.cfg.Stores.Names(), ", "))
	}
	return nil
}

// StoreName returns the store that a crawler's setting means.
func (v *Vault) StoreName(setting string) string {
	if setting == "" {
		return v.cfg.DefaultStore
	}
	return setting
}

// Put stores the scratch file at path as f, in place of what f's owner had in
// that role. The file may be linked to, so it must never change afterwards.
func (v *Vault) Put(ctx context.Context, f File, path string) error {
	return v.save(ctx, f, func(s backend.Store) error {
		if _, local := backend.LocalPath(s, f.Key); !local && finalRole(f) == Media {
			v.keepCached(f, path)
		}
		return backend.PutFile(ctx, s, f.Key, path, f.SHA256)
	})
}

// Write is Put for content that is not ours to link to. It fails with
// [backend.ErrMismatch] unless r yields what f describes.
func (v *Vault) Write(ctx context.Context, f File, r io.Reader) error {
	return v.save(ctx, f, func(s backend.Store) error { return s.Put(ctx, f.Key, r, f.SizeBytes, f.SHA256) })
}

func (v *Vault) save(ctx context.Context, f File, write func(backend.Store) error) error {
	s, err := v.cfg.Stores.Get(f.Store)
	if err != nil {
		return err
	}
	if err := v.InTx(ctx, func(tx *Tx) error { return tx.Refer(ctx, f) }); err != nil {
		return err
	}
	if err := write(s); err != nil {
		return fmt.Errorf("write to store %q: %w", f.Store, err)
	}
	return nil
}

// Open reads a file for as long as ctx lives. One that is missing is
// fs.ErrNotExist.
func (v *Vault) Open(ctx context.Context, f File) (io.ReadSeekCloser, error) {
	if f.Store == InPlace {
		file, err := v.openInPlace(ctx, f)
		if err != nil {
			return nil, err
		}
		return file, nil
	}
	s, err := v.cfg.Stores.Get(f.Store)
	if err != nil {
		return nil, err
	}
	return s.Open(ctx, f.Key)
}

// Missing reports whether f is known to be gone. One in a store that is away is not.
func (v *Vault) Missing(ctx context.Context, f File) bool {
	r, err := v.Open(ctx, f)
	if err == nil {
		_ = r.Close()
	}
	return errors.Is(err, fs.ErrNotExist)
}

// Path returns where f is on this host's disks, unless its store is remote.
func (v *Vault) Path(f File) (string, bool) {
	if f.Store == InPlace {
		return f.Key, true
	}
	s, err := v.cfg.Stores.Get(f.Store)
	if err != nil {
		return "", false
	}
	return backend.LocalPath(s, f.Key)
}

// Collect deletes a file unless something refers to it in that store. The
// caller vouches that no store which does refer to it is the same place.
func (v *Vault) Collect(ctx context.Context, storeName, key string) (deleted bool, err error) {
	return v.collect(ctx, storeName, key, func(user string) bool { return user == storeName })
}

// collect spares the file if one of the stores that refer to its key counts.
func (v *Vault) collect(ctx context.Context, storeName, key string, counts func(storeName string) bool) (deleted bool, err error) {
	if storeName == InPlace {
		return false, nil
	}
	s, err := v.cfg.Stores.Get(storeName)
	if err != nil {
		return false, err
	}
	err = db.InTx(ctx, v.cfg.Pool, func(q *dbgen.Queries) error {
		if err := lockKey(ctx, q, key); err != nil {
			return err
		}
		if users, err := q.ListStoresOfKey(ctx, key); err != nil || slices.ContainsFunc(users, counts) {
			return err
		}
		deleted = true
		return s.Delete(ctx, key)
	})
	return deleted && err == nil, err
}

// lockKey ignores the store, whose name is only an alias for a place.
func lockKey(ctx context.Context, q *dbgen.Queries, key string) error {
	return q.Lock(ctx, "file "+key)
}
