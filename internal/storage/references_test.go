package storage_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

func ownedBy(owner storage.Owner, f storage.File) storage.File {
	f.OwnerKind, f.OwnerID = owner.Kind, owner.ID
	return f
}

func TestReferences(t *testing.T) {
	t.Parallel()
	dir, ctx := t.TempDir(), t.Context()
	l := newLibrary(t, "", folder(dir, "main")).with("", map[string]backend.Config{
		"main": folder(dir, "main"), "alias": folder(dir, "main"), "other": folder(dir, "other"),
	})
	write := func(f storage.File, text string) { require.NoError(t, l.Write(ctx, f, strings.NewReader(text))) }
	drop := func(owner storage.Owner) { l.inTx(func(tx *storage.Tx) error { return tx.Drop(ctx, owner) }) }

	t.Run("a file goes with its last owner", func(t *testing.T) {
		l.add("a")
		write(ownedBy(storage.Copy(1), fileOf("a")), "a")
		l.drop("a")
		assert.Equal(t, []string{"a"}, l.stored())
		drop(storage.Copy(1))
		assert.Empty(t, l.stored())
		_, err := l.Open(ctx, fileOf("a"))
		assert.ErrorIs(t, err, fs.ErrNotExist)
	})

	t.Run("a transaction that fails deletes nothing", func(t *testing.T) {
		l.add("b")
		failure := errors.New("changed its mind")
		require.ErrorIs(t, l.InTx(ctx, func(tx *storage.Tx) error { return errors.Join(tx.Drop(ctx, storage.Video("b")), failure) }), failure)
		assert.Equal(t, []string{"b"}, l.stored())
		l.drop("b")
	})

	t.Run("a draft displaces the file only when confirmed", func(t *testing.T) {
		l.add("old")
		draft := storage.Draft(ownedBy(storage.Video("old"), fileOf("new")))
		write(draft, "new")
		assert.ElementsMatch(t, []string{"old", "new"}, l.stored())
		l.inTx(func(tx *storage.Tx) error { return tx.Confirm(ctx, draft) })
		assert.Equal(t, []string{"new"}, l.stored())
		require.Error(t, l.InTx(ctx, func(tx *storage.Tx) error { return tx.Confirm(ctx, draft) }), "a draft is confirmed once")
		l.drop("old")
	})

	t.Run("moving replaces the receiver's file, and needs the giver's", func(t *testing.T) {
		l.add("giver", "receiver")
		move := func(tx *storage.Tx) error {
			return tx.Move(ctx, storage.Video("giver"), storage.Video("receiver"), storage.Media)
		}
		l.inTx(move)
		require.Error(t, l.InTx(ctx, move))
		assert.Equal(t, []string{"giver"}, l.stored())
		l.drop("receiver")
	})

	t.Run("a switch deletes the source, unless it is the same place", func(t *testing.T) {
		left := map[string][]string{"other": nil, "alias": {"c"}}
		for _, store := range []string{"other", "alias"} {
			l.add("c")
			staged := storage.Draft(ownedBy(storage.Item(1), fileOf("c")))
			staged.Store = store
			write(staged, "c")
			l.inTx(func(tx *storage.Tx) error {
				switched, err := tx.Switch(ctx, fileOf("c"), staged)
				assert.Equal(t, 1, switched)
				return err
			})
			assert.Equal(t, left[store], l.stored(), store)
			assert.FileExists(t, filepath.Join(dir, strings.Replace(store, "alias", "main", 1), staged.Key))
			l.drop("c")
		}
		assert.Equal(t, []string{"c"}, l.stored(), "a write under the other name looks like another library's")
		l.adopt()
		l.sweep(storage.Sweep{})
		assert.Empty(t, l.stored())
	})

	t.Run("the user's own file is never deleted", func(t *testing.T) {
		mine := fileOf("mine")
		mine.Store, mine.Key = storage.InPlace, filepath.Join(dir, "mine.mp4")
		require.NoError(t, os.WriteFile(mine.Key, []byte("mine"), 0o644))
		l.inTx(func(tx *storage.Tx) error { return tx.Refer(ctx, mine) })
		l.drop("mine")
		assert.FileExists(t, mine.Key)
	})

	t.Run("owners that come and go never lose the file", func(t *testing.T) {
		var group errgroup.Group
		for id := range int64(6) {
			group.Go(func() error {
				f := ownedBy(storage.Copy(id), fileOf("busy"))
				for range 8 {
					if err := l.Write(ctx, f, strings.NewReader("busy")); err != nil {
						return err
					}
					assert.False(t, l.Missing(ctx, f))
					if err := l.InTx(ctx, func(tx *storage.Tx) error { return tx.Drop(ctx, storage.Copy(id)) }); err != nil {
						return err
					}
				}
				return nil
			})
		}
		require.NoError(t, group.Wait())
		assert.Empty(t, l.stored())
	})

	t.Run("a store that has left the configuration fails for good", func(t *testing.T) {
		l.add("d")
		without := l.with("", map[string]backend.Config{"other": folder(dir, "other")})
		assert.True(t, fault.Is(without.write("e"), fault.StoreError))
		assert.False(t, without.Missing(ctx, fileOf("d")))
		assert.Equal(t, model.StoreStateUnavailable, without.state())
		without.drop("d")
		assert.Equal(t, keysOf("d"), l.sweep(storage.Sweep{}).removed, "the deletion is done when the store is back")
	})
}
