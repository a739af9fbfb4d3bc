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
	server, err := databaseServer()
	require.NoError(t, err)
	name := "test_" + strings.ToLower(rand.Text())
	require.NoError(t, execute(server.URL(), "create database "+name))
	t.Cleanup(func() { assert.NoError(t, execute(server.URL(), "drop database "+name+" with (force)")) })

	u, err := url.Parse(server.URL())
	require.NoError(t, err)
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
