// Package dbtest gives tests a database that has reelin's tables.
package dbtest

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/testenv"
)

// migrated copies a database, which is several times as fast as migrating one.
var migrated = testenv.Template(func(url string) error {
	pool, err := db.Open(context.Background(), url)
	if err == nil {
		pool.Close()
	}
	return err
})

// Pool opens an empty library that lasts as long as the test. All such
// libraries have one id, so no two may share a store.
func Pool(t testing.TB) *pgxpool.Pool {
	t.Helper()
	pool, err := db.Open(t.Context(), migrated(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}
