// Package storage keeps files in stores for as long as something refers to them.
//
// Files are named by hash, so two owners may share one. A reference is written
// before its file, and a file is deleted only when no reference is left, both
// under a lock on the key. A crash can therefore leave a file that nobody
// needs, which gc finds, but never takes away one that somebody does.
//
// Two libraries may share a file too. So a store carries a mark (ownership.go),
// each write is recorded before it begins (write.go), and a file is deleted only
// if that record shows it to be this library's alone (delete.go).
package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/internal/fault"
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

// Item owns files until it ends.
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
	// DataDir is the data folder, if the database is in it.
	DataDir string
	Log     *slog.Logger
}

// Vault is safe for concurrent use, by several processes too.
type Vault struct {
	cfg     Config
	commits atomic.Uint64
	hashes  recentHashes
	// warned has the names of the stores in which a kept file has been logged.
	warned sync.Map
}

// New returns a vault, touching neither disk nor network.
func New(cfg Config) *Vault { return &Vault{cfg: cfg} }

func (v *Vault) queries() *dbgen.Queries { return dbgen.New(v.cfg.Pool) }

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

// Open reads a file for as long as ctx lives. One that is missing is
// fs.ErrNotExist; one in a store that lacks its mark is not missing, but an outage.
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
	r, err := s.Open(ctx, f.Key)
	if err == nil || fault.IsOutage(err) {
		return r, err
	}
	if _, unavailable := v.inspect(ctx, f.Store); unavailable != nil {
		return nil, unavailable
	}
	return nil, err
}

// Missing reports whether f is known to be gone. One in a store that is down is not.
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
