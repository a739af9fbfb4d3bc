package storage

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// lookUpSize is how many keys one query deals with.
const lookUpSize = 1000

// Sweep is a request to clean up one store.
type Sweep struct {
	Store string
	// Abandoned is the time before which an unfinished upload was given up.
	Abandoned time.Time
	// Force removes unknown files too, if the store's state is ok.
	Force  bool
	DryRun bool
	// Found is told of each leftover, and Failed of each file that would not go.
	Found  func(Leftover)
	Failed func(error)
}

// Sweep deletes what this library wrote to a store and no longer needs, and finds
// the unknown files. It returns how many files it looked at, and what the user
// can do about those that it kept.
func (v *Vault) Sweep(ctx context.Context, request Sweep) (listed int, advice string, err error) {
	owned, err := v.inspect(ctx, request.Store)
	if err != nil {
		return 0, "", err
	}
	used, err := v.queries().AnyWrittenFile(ctx, request.Store)
	if err != nil {
		return 0, "", fmt.Errorf("look up the files of store %q: %w", request.Store, err)
	}
	// A store that was never used is not made just to be swept.
	if (used || owned.row.Marked) && !request.DryRun {
		if owned, err = v.mark(ctx, request.Store); err != nil {
			return 0, "", err
		}
	}
	s := &sweeper{Sweep: request, vault: v, store: owned}
	if err := s.sweepUnknown(ctx); err != nil {
		return s.listed, "", err
	}
	err = s.deletePending(ctx)
	return s.listed, s.advice(), err
}

type sweeper struct {
	Sweep
	vault  *Vault
	store  ownedStore
	listed int
	// These count the files that stay.
	keptWritten, keptUnknown int
}

func (s *sweeper) advice() string {
	if s.keptWritten+s.keptUnknown == 0 {
		return ""
	}
	if state, _ := s.store.state(); state != model.StoreStateOk || s.keptWritten > 0 {
		return s.store.adviceOnKept()
	}
	return fmt.Sprintf("store %q has files that are unknown to this library. "+
		"If no other library uses it, `reelin storage gc --force` removes them", s.Store)
}

// deletePending does the deletions that a crash or an outage left undone.
func (s *sweeper) deletePending(ctx context.Context) error {
	for after := ""; ; {
		keys, err := s.vault.queries().ListUnreferencedFiles(ctx, s.Store, after, lookUpSize)
		if err != nil {
			return fmt.Errorf("list the unused files of store %q: %w", s.Store, err)
		}
		if len(keys) == 0 {
			return nil
		}
		for _, key := range keys {
			leftover, err := s.vault.deleteWritten(ctx, s.store, key, s.DryRun)
			if err := s.carryOnAfter(err); err != nil {
				return err
			}
			if leftover == nil {
				continue
			}
			if leftover.Kept {
				s.keptWritten++
			}
			s.Found(*leftover)
		}
		after = keys[len(keys)-1]
	}
}

// carryOnAfter reports the refusal of one file, and returns any other error.
func (s *sweeper) carryOnAfter(err error) error {
	if _, refused := fault.As(err); refused {
		s.Failed(err)
		return nil
	}
	return err
}

// sweepUnknown goes through the files that have no record of their own: this
// library's unfinished uploads, and what others wrote.
func (s *sweeper) sweepUnknown(ctx context.Context) error {
	q := s.vault.queries()
	var entries []backend.Entry
	for entry, err := range unknownFiles(ctx, q, s.Store, s.list(ctx)) {
		if err != nil {
			return err
		}
		entries = append(entries, entry)
	}
	// After the listing, so that every upload of ours in it has its row or has ended.
	uploads, err := q.ListUploads(ctx, s.Store)
	if err != nil {
		return fmt.Errorf("list the uploads to store %q: %w", s.Store, err)
	}
	for _, entry := range entries {
		isThis := func(u dbgen.Upload) bool { return u.TempKey == entry.Key || u.Key == entry.Target }
		i := slices.IndexFunc(uploads, isThis)
		switch {
		case backend.Temporary(entry.Key) && !entry.Modified.Before(s.Abandoned), i >= 0 && !uploads[i].StartedAt.Before(s.Abandoned):
			uploads = slices.DeleteFunc(uploads, isThis) // it may still be running
		case i >= 0:
			err = s.remove(ctx, entry, "an abandoned upload")
		default:
			err = s.keepOrForce(ctx, entry)
		}
		if err := s.carryOnAfter(err); err != nil {
			return err
		}
	}
	return s.forgetAbandoned(ctx, uploads)
}

// list lists the store, and counts the files that are named as reelin names them.
func (s *sweeper) list(ctx context.Context) iter.Seq2[backend.Entry, error] {
	return func(yield func(backend.Entry, error) bool) {
		for entry, err := range s.store.List(ctx) {
			if backend.Managed(entry.Key) {
				s.listed++
			}
			if !yield(entry, err) {
				return
			}
		}
	}
}

func (s *sweeper) keepOrForce(ctx context.Context, entry backend.Entry) error {
	const reason = "unknown to this library"
	if state, _ := s.store.state(); s.Force && state == model.StoreStateOk {
		return s.remove(ctx, entry, reason)
	}
	s.keptUnknown++
	s.Found(Leftover{Store: s.Store, Key: entry.Key, Size: entry.Size, Kept: true, Reason: reason})
	return nil
}

// remove deletes a file that has no record, unless it has got one since it was listed.
func (s *sweeper) remove(ctx context.Context, entry backend.Entry, reason string) error {
	return db.InTx(ctx, s.vault.cfg.Pool, func(q *dbgen.Queries) error {
		if err := lockKey(ctx, q, entry.Key); err != nil {
			return err
		}
		unknown, err := q.FilterUnknownKeys(ctx, []string{entry.Key})
		if err != nil {
			return fmt.Errorf("look up %s: %w", entry.Key, err)
		}
		if len(unknown) == 0 {
			return nil
		}
		if !s.DryRun {
			if err := s.store.Delete(ctx, entry.Key); err != nil {
				return err
			}
		}
		s.Found(Leftover{Store: s.Store, Key: entry.Key, Size: entry.Size, Reason: reason})
		return nil
	})
}

func (s *sweeper) forgetAbandoned(ctx context.Context, uploads []dbgen.Upload) error {
	if s.DryRun {
		return nil
	}
	var tempKeys []string
	for _, upload := range uploads {
		if upload.StartedAt.Before(s.Abandoned) {
			tempKeys = append(tempKeys, upload.TempKey)
		}
	}
	if err := s.vault.queries().ForgetUploads(ctx, tempKeys); err != nil {
		return fmt.Errorf("forget the abandoned uploads to store %q: %w", s.Store, err)
	}
	return nil
}

// unknownFiles yields the files in a store that are named as reelin names them,
// and that this library neither wrote nor refers to. It stops after an error.
func unknownFiles(ctx context.Context, q *dbgen.Queries, name string, listing iter.Seq2[backend.Entry, error]) iter.Seq2[backend.Entry, error] {
	return func(yield func(backend.Entry, error) bool) {
		batch := map[string]backend.Entry{}
		flush := func() bool {
			defer clear(batch)
			unknown, err := q.FilterUnknownKeys(ctx, slices.Sorted(maps.Keys(batch)))
			if err != nil {
				yield(backend.Entry{}, fmt.Errorf("look up the files of store %q: %w", name, err))
				return false
			}
			for _, key := range unknown {
				if !yield(batch[key], nil) {
					return false
				}
			}
			return true
		}
		for entry, err := range listing {
			if err != nil {
				yield(entry, err)
				return
			}
			if backend.Managed(entry.Key) {
				batch[entry.Key] = entry
			}
			if len(batch) == lookUpSize && !flush() {
				return
			}
		}
		flush()
	}
}
