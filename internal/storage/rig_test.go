package storage_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/testenv"
)

// library has one store, "main", and keeps each text as the file of a video of that name.
type library struct {
	*storage.Vault
	t     *testing.T
	url   string
	pool  *pgxpool.Pool
	store backend.Store
}

func folder(path ...string) backend.Config {
	return backend.Config{Type: "local", Path: filepath.Join(path...)}
}

func newLibrary(t *testing.T, dataDir string, store backend.Config) *library {
	return openLibrary(t, testenv.Database(t), dataDir, store)
}

func openLibrary(t *testing.T, databaseURL, dataDir string, store backend.Config) *library {
	pool, err := db.Open(t.Context(), databaseURL)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	l := &library{t: t, url: databaseURL, pool: pool}
	return l.with(dataDir, map[string]backend.Config{"main": store})
}

// with returns the same database under other settings.
func (l *library) with(dataDir string, configs map[string]backend.Config) *library {
	stores, err := backend.NewSet(configs)
	require.NoError(l.t, err)
	next := *l
	next.store, _ = stores.Get("main") // a test may leave it out
	next.Vault = storage.New(storage.Config{
		Pool: l.pool, Stores: stores, DefaultStore: "main", DataDir: dataDir, CacheDir: l.t.TempDir(), Log: slog.New(slog.DiscardHandler),
	})
	return &next
}

// backUp returns the URL of a copy of the database as it is now.
func (l *library) backUp() string {
	copyURL := testenv.Database(l.t)
	from, err := url.Parse(l.url)
	require.NoError(l.t, err)
	to, err := url.Parse(copyURL)
	require.NoError(l.t, err)
	admin := *from
	admin.Path = "/postgres"
	conn, err := pgx.Connect(l.t.Context(), admin.String())
	require.NoError(l.t, err)
	defer conn.Close(l.t.Context())
	l.pool.Reset() // a database in use cannot be copied
	for _, statement := range []string{"drop database " + to.Path[1:], "create database " + to.Path[1:] + " template " + from.Path[1:]} {
		_, err := conn.Exec(l.t.Context(), statement)
		require.NoError(l.t, err)
	}
	return copyURL
}

func fileOf(text string) storage.File {
	return storage.Video(text).File(storage.Media, "main", fmt.Sprintf("%x", sha256.Sum256([]byte(text))), "mp4", int64(len(text)))
}

func (l *library) write(text string) error {
	return l.Write(l.t.Context(), fileOf(text), strings.NewReader(text))
}

func (l *library) add(texts ...string) {
	l.t.Helper()
	for _, text := range texts {
		require.NoError(l.t, l.write(text))
	}
}

// plant writes a file as somebody else would.
func (l *library) plant(key, text string) {
	l.t.Helper()
	f := fileOf(text)
	require.NoError(l.t, l.store.Put(l.t.Context(), backend.NewUpload(key, f.SizeBytes, f.SHA256), strings.NewReader(text)))
}

// addBeforeMarks leaves what a version that marked no stores did, once the database is migrated.
func (l *library) addBeforeMarks(texts ...string) {
	l.t.Helper()
	for _, text := range texts {
		f := fileOf(text)
		l.plant(f.Key, text)
		l.inTx(func(tx *storage.Tx) error { return tx.Refer(l.t.Context(), f) })
		l.exec("INSERT INTO written_files (store, key, size_bytes, exclusive) VALUES ('main', $1, $2, false)", f.Key, f.SizeBytes)
	}
}

func (l *library) exec(statement string, args ...any) {
	l.t.Helper()
	_, err := l.pool.Exec(l.t.Context(), statement, args...)
	require.NoError(l.t, err)
}

func (l *library) inTx(fn func(*storage.Tx) error) {
	l.t.Helper()
	require.NoError(l.t, l.InTx(l.t.Context(), fn))
}

func (l *library) drop(texts ...string) {
	l.t.Helper()
	for _, text := range texts {
		l.inTx(func(tx *storage.Tx) error { return tx.Drop(l.t.Context(), storage.Video(text)) })
	}
}

// stored returns the contents of the store's whole files, but for its mark.
func (l *library) stored() (texts []string) {
	l.t.Helper()
	for entry, err := range l.store.List(l.t.Context()) {
		require.NoError(l.t, err)
		if entry.Key == storage.MarkKey || backend.Temporary(entry.Key) {
			continue
		}
		r, err := l.store.Open(l.t.Context(), entry.Key)
		require.NoError(l.t, err)
		text, err := io.ReadAll(r)
		require.NoError(l.t, errors.Join(err, r.Close()))
		texts = append(texts, string(text))
	}
	return texts
}

func (l *library) has(key string) bool {
	l.t.Helper()
	_, err := l.store.Stat(l.t.Context(), key)
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(l.t, err)
	}
	return err == nil
}

// swept has the keys that a sweep met.
type swept struct {
	removed, kept []string
	advice        string
}

// sweep takes every unfinished upload for abandoned.
func (l *library) sweep(request storage.Sweep) (result swept) {
	l.t.Helper()
	request.Store = "main"
	if request.Abandoned.IsZero() {
		request.Abandoned = time.Now().Add(time.Minute)
	}
	request.Failed = func(err error) { l.t.Error(err) }
	request.Found = func(f storage.Leftover) {
		if f.Kept {
			result.kept = append(result.kept, f.Key)
		} else {
			result.removed = append(result.removed, f.Key)
		}
	}
	var err error
	_, result.advice, err = l.Sweep(l.t.Context(), request)
	require.NoError(l.t, err)
	return result
}

func (l *library) state() model.StoreState {
	l.t.Helper()
	stores, err := l.ListStores(l.t.Context())
	require.NoError(l.t, err)
	for _, store := range stores {
		if store.Name == "main" {
			require.Equal(l.t, store.State == model.StoreStateOk, store.Detail == "", store.Detail)
			return store.State
		}
	}
	return ""
}

func (l *library) adopt() {
	l.t.Helper()
	require.NoError(l.t, l.Adopt(l.t.Context(), "main", false))
	require.Equal(l.t, model.StoreStateOk, l.state())
}

func keysOf(texts ...string) (keys []string) {
	for _, text := range texts {
		keys = append(keys, fileOf(text).Key)
	}
	return keys
}
