package testenv

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/stack/postgres"
)

var databaseServer = sync.OnceValues(func() (*postgres.Server, error) {
	dir, err := sharedDir()
	if err != nil {
		return nil, err
	}
	return postgres.Start(context.Background(), postgres.Config{
		Dir:        filepath.Join(dir, "postgres"),
		Bin:        os.Getenv("REELIN_POSTGRES_BIN"),
		Disposable: true,
	})
})

// Database returns the URL of a new, empty database that is dropped when the
// test ends. $REELIN_POSTGRES_BIN picks the PostgreSQL installation.
func Database(t testing.TB) string {
	t.Helper()
	return copyOf(t, "template1")
}

// Template returns a function like [Database], whose databases are copies of
// one that prepare has filled. That is done once, and must leave no connection open.
func Template(prepare func(url string) error) func(testing.TB) string {
	name := newName()
	create := sync.OnceValue(func() error {
		server, err := databaseServer()
		if err != nil {
			return err
		}
		if err := execute(server.URL(), "create database "+name); err != nil {
			return err
		}
		return prepare(urlOf(server, name))
	})
	return func(t testing.TB) string {
		t.Helper()
		require.NoError(t, create())
		return copyOf(t, name)
	}
}

func copyOf(t testing.TB, template string) string {
	t.Helper()
	server, err := databaseServer()
	require.NoError(t, err)
	name := newName()
	require.NoError(t, execute(server.URL(), "create database "+name+" template "+template))
	t.Cleanup(func() { assert.NoError(t, execute(server.URL(), "drop database "+name+" with (force)")) })
	return urlOf(server, name)
}

func newName() string { return "test_" + strings.ToLower(rand.Text()) }

func urlOf(server *postgres.Server, name string) string {
	u, _ := url.Parse(server.URL()) // it was made from a URL
	u.Path = "/" + name
	return u.String()
}

func execute(url, statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// Dump returns every row of a database as text, with bytea readable.
func Dump(t testing.TB, pool *pgxpool.Pool) string {
	t.Helper()
	var dump strings.Builder
	require.NoError(t, pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(t.Context(), "SET LOCAL bytea_output = 'escape'"); err != nil {
			return err
		}
		rows, _ := tx.Query(t.Context(), "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") // CollectRows reports an error
		tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
		require.NoError(t, err)
		for _, table := range tables {
			var text string
			query := "SELECT coalesce(string_agg(t::text, E'\\n'), '') FROM " + pgx.Identifier{table}.Sanitize() + " t"
			require.NoError(t, tx.QueryRow(t.Context(), query).Scan(&text))
			dump.WriteString(table + ": " + text + "\n")
		}
		return nil
	}))
	return dump.String()
}
