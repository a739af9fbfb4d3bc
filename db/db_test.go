package db_test

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/testenv"
)

func TestErrorsAreSortedByType(t *testing.T) {
	t.Parallel()
	pool, err := db.Open(t.Context(), testenv.Database(t))
	require.NoError(t, err)
	defer pool.Close()
	failure := func(sql string) error {
		_, err := pool.Exec(t.Context(), sql)
		require.Error(t, err, sql)
		return err
	}

	assert.True(t, db.Unavailable(failure("SELECT pg_terminate_backend(pg_backend_pid())")))
	assert.True(t, db.BadData(failure("SELECT 'x'::integer")))
	unknown := failure("SELECT FROM no_such_table")
	assert.False(t, db.Unavailable(unknown) || db.BadData(unknown))

	conn, err := pool.Acquire(t.Context())
	require.NoError(t, err)
	defer conn.Release()
	require.NoError(t, conn.Conn().PgConn().Conn().Close())
	_, err = conn.Exec(t.Context(), "SELECT 1")
	assert.True(t, db.Unavailable(err), "a broken socket: %v", err)
	assert.False(t, db.Unavailable(io.ErrUnexpectedEOF) || db.Unavailable(net.ErrClosed), "the same from any other socket")
}

func TestADatabaseThatIsNotInUTF8IsRefused(t *testing.T) {
	t.Parallel()
	address, err := url.Parse(testenv.Database(t))
	require.NoError(t, err)
	admin, err := pgx.Connect(t.Context(), address.String())
	require.NoError(t, err)
	defer admin.Close(context.Background())

	for _, encoding := range []string{"SQL_ASCII", "LATIN1"} {
		name := "other_" + strings.ToLower(rand.Text())
		_, err := admin.Exec(t.Context(), "CREATE DATABASE "+name+" ENCODING '"+encoding+"' LOCALE 'C' TEMPLATE template0")
		require.NoError(t, err)
		address.Path = "/" + name
		_, err = db.Open(t.Context(), address.String())
		assert.ErrorContains(t, err, "encoding is "+encoding)
		_, err = admin.Exec(t.Context(), "DROP DATABASE "+name+" WITH (FORCE)")
		require.NoError(t, err)
	}
}
