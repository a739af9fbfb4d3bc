package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// Before it writes to a store or deletes from it, the library compares the
// store's mark with its own row for the store:
//
//	row  mark
//	no   no       A new store, or one that an earlier version used. It is marked.
//	no   yes      Another library's store, which this one joins, or a second name.
//	yes  no       Unavailable: the disk is not mounted, or the folder has moved.
//	yes  another  Unavailable: the name now leads to another place. A library with
//	              no files in the store joins it instead.
//	yes  its own  In order, unless this library is a copy or has gone back in
//	              time. Then it joins under a new id.
//
// The row is committed before the mark is written, so that after a crash in
// between the library does not take its own mark for another's.

// sampleSize is how many of the library's files are looked for in a store that has no mark yet.
const sampleSize = 24

// ownedStore is a store that is in reach and carries this library's mark.
type ownedStore struct {
	backend.Store
	row dbgen.Store
	// shared means that another library's mark is there too.
	shared bool
}

// survey is what the database and a store say of each other.
type survey struct {
	name  string
	store backend.Store
	home  home
	// row is zero if the library has never used the store.
	row  dbgen.Store
	mark mark
}

func (v *Vault) survey(ctx context.Context, q *dbgen.Queries, name string) (survey, error) {
	store, err := v.cfg.Stores.Get(name)
	if err != nil {
		return survey{}, err
	}
	s := survey{name: name, store: store}
	if s.home, err = v.homeOf(ctx, q, store); err != nil {
		return s, err
	}
	if s.row, err = q.GetStore(ctx, name); err != nil && !db.NoRows(err) {
		return s, fmt.Errorf("look up store %q: %w", name, err)
	}
	s.mark, err = readMark(ctx, name, store)
	return s, err
}

// inOrder reports whether the row and the mark agree, and neither is to be written.
func (s survey) inOrder() bool {
	serial, listed := s.mark.Libraries[s.row.LibraryID]
	return s.row.Marked && s.mark.Store == s.row.ID && listed && serial <= s.row.Serial &&
		!s.home.isCopyOf(s.row) && s.home.private == s.row.Private
}

func (s survey) owned() ownedStore {
	return ownedStore{Store: s.store, row: s.row, shared: s.mark.hasOther(s.row.LibraryID)}
}

// decision is what the library is to record of a store.
type decision struct {
	row dbgen.Store
	// trust and distrust change whether the files written so far are exclusive.
	trust, distrust bool
	// replaces is a former id of this library, which is to leave the mark.
	replaces string
}

// decide changes nothing. It returns an outage if the store must not be used.
func (s survey) decide(ctx context.Context, q *dbgen.Queries) (d decision, err error) {
	used, err := q.AnyWrittenFile(ctx, s.name)
	if err != nil {
		return d, fmt.Errorf("look up the files of store %q: %w", s.name, err)
	}
	switch {
	case s.row.Marked && !s.mark.exists():
		return d, s.unavailable("its mark " + MarkKey + " is not there")
	case s.row.Marked && s.mark.Store != s.row.ID && used:
		return d, s.unavailable("its mark is that of another store, or another library has adopted it")
	case s.row.ID != "" && (s.mark.Store == s.row.ID || !s.mark.exists()):
		d = s.carryOn(s.row)
	default:
		if d, err = s.firstUse(ctx, q, used); err != nil {
			return d, err
		}
	}
	d.row.Name, d.row.Database, d.row.Folder, d.row.Private = s.name, s.home.database, s.home.folder, s.home.private
	return d, nil
}

func (s survey) unavailable(why string) error {
	return fault.NewOutage("store %q is unavailable: %s. Mount its disk, or correct its place in the configuration. "+
		"If the place is right, run `reelin storage adopt %[1]s`", s.name, why)
}

// carryOn decides on a store that the library has used before.
func (s survey) carryOn(row dbgen.Store) decision {
	wentBack := s.mark.Libraries[row.LibraryID] > row.Serial
	if !wentBack && !s.home.isCopyOf(row) {
		return decision{row: row}
	}
	d := decision{row: row, distrust: true}
	d.row.LibraryID, d.row.Confirmed = rand.Text(), false
	if s.home.private && row.Private { // the original, if it lives, has a store of its own
		d.replaces = row.LibraryID
	}
	return d
}

// firstUse decides on a store that is new to the library's rows. used says whether
// the library has written files under its name.
func (s survey) firstUse(ctx context.Context, q *dbgen.Queries, used bool) (decision, error) {
	if holds, err := s.holdsOurFiles(ctx, q); err != nil {
		return decision{}, err
	} else if !holds {
		return decision{}, s.unavailable("it has no mark of this library, and most of the library's files are not there")
	}
	if s.mark.exists() {
		otherName, err := q.GetStoreByID(ctx, s.mark.Store)
		if db.NoRows(err) {
			return decision{row: dbgen.Store{ID: s.mark.Store, LibraryID: rand.Text()}, distrust: true}, nil
		} else if err != nil {
			return decision{}, fmt.Errorf("look for another name of store %q: %w", s.name, err)
		}
		return s.carryOn(otherName), nil
	}
	confirmed, err := s.oursAlone(ctx, q, used)
	if err != nil {
		return decision{}, err
	}
	return decision{row: dbgen.Store{ID: rand.Text(), LibraryID: rand.Text(), Confirmed: confirmed}, trust: confirmed}, nil
}

// holdsOurFiles tells the library's store from an empty mount point. A few files
// are not enough: earlier versions wrote into a mount point.
func (s survey) holdsOurFiles(ctx context.Context, q *dbgen.Queries) (bool, error) {
	keys, err := q.SampleStoreKeys(ctx, s.name, sampleSize)
	if err != nil {
		return false, fmt.Errorf("list the library's files in store %q: %w", s.name, err)
	}
	found := 0
	for _, key := range keys {
		if _, err := s.store.Stat(ctx, key); err == nil {
			found++
		} else if !errors.Is(err, fs.ErrNotExist) {
			return false, asOutage(ctx, s.name, err)
		}
	}
	return 2*found >= len(keys), nil
}

// oursAlone reports whether no other library can need what an unmarked store
// holds. One that has only files that this library has too leaves no trace, so
// outside the data folder that is known only of a store with none of ours.
func (s survey) oursAlone(ctx context.Context, q *dbgen.Queries, used bool) (bool, error) {
	if used && !s.home.private {
		return false, nil
	}
	for entry, err := range unknownFiles(ctx, q, s.name, s.store.List(ctx)) {
		if err != nil || !backend.Temporary(entry.Key) {
			return false, err
		}
	}
	return true, nil
}

// own returns a store that the library may write to, and marks it if need be.
func (v *Vault) own(ctx context.Context, name string) (ownedStore, error) {
	s, err := v.survey(ctx, v.queries(), name)
	if err != nil && !errors.Is(err, errBadMark) {
		return ownedStore{}, err
	}
	if s.inOrder() {
		return s.owned(), nil
	}
	// This looks again, under the lock: the mark may have been read while it was replaced.
	return v.mark(ctx, name)
}

// Mark renews the library's mark on a store, which lets an older state of the
// database find out that it is one.
func (v *Vault) Mark(ctx context.Context, name string) error {
	_, err := v.mark(ctx, name)
	return err
}

func (v *Vault) mark(ctx context.Context, name string) (ownedStore, error) {
	var d decision
	err := v.withStoreLock(ctx, name, func(q *dbgen.Queries, s survey) (err error) {
		if d, err = s.decide(ctx, q); err != nil {
			return err
		}
		d.row.Serial++
		return d.save(ctx, q)
	})
	if err != nil {
		return ownedStore{}, err
	}
	var owned ownedStore
	err = v.withStoreLock(ctx, name, func(q *dbgen.Queries, s survey) error {
		// The store may have changed hands, or gone, since the row was saved.
		if s.mark.Store != s.row.ID && (s.mark.exists() || s.row.Marked) {
			return s.unavailable("its mark has just changed")
		}
		s.mark = s.mark.with(s.row, d.replaces)
		if err := writeMark(ctx, name, s.store, s.mark); err != nil {
			return err
		}
		if err := q.SetStoreMarked(ctx, s.row.ID); err != nil {
			return fmt.Errorf("record the mark of store %q: %w", name, err)
		}
		owned = s.owned()
		return nil
	})
	return owned, err
}

// with returns the mark with row's library in it, and without the id replaces.
func (m mark) with(row dbgen.Store, replaces string) mark {
	next := mark{Store: row.ID, Libraries: map[string]int64{}}
	maps.Copy(next.Libraries, m.Libraries)
	delete(next.Libraries, replaces)
	next.Libraries[row.LibraryID] = row.Serial
	return next
}

func (d decision) save(ctx context.Context, q *dbgen.Queries) error {
	err := saveStore(ctx, q, d.row)
	if err == nil && d.trust {
		err = q.TrustWrittenFiles(ctx, new(time.Now()), d.row.Name)
	}
	if err == nil && d.distrust {
		err = q.DistrustWrittenFiles(ctx, d.row.ID)
	}
	if err != nil {
		return fmt.Errorf("record store %q: %w", d.row.Name, err)
	}
	return nil
}

func saveStore(ctx context.Context, q *dbgen.Queries, row dbgen.Store) error {
	return q.SaveStore(ctx, dbgen.SaveStoreParams(row))
}

// withStoreLock runs fn in a transaction, during which no other process of this
// library changes the store's row or mark.
func (v *Vault) withStoreLock(ctx context.Context, name string, fn func(*dbgen.Queries, survey) error) error {
	return db.InTx(ctx, v.cfg.Pool, func(q *dbgen.Queries) error {
		if err := lockStore(ctx, q, name); err != nil {
			return err
		}
		s, err := v.survey(ctx, q, name)
		if err != nil {
			return err
		}
		return fn(q, s)
	})
}

func lockStore(ctx context.Context, q *dbgen.Queries, name string) error {
	if err := q.Lock(ctx, "store "+name); err != nil {
		return fmt.Errorf("lock store %q: %w", name, err)
	}
	return nil
}
