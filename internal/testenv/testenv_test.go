package testenv_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/testenv"
)

func TestDatabasesAreSeparate(t *testing.T) {
	t.Parallel()
	for range 2 {
		conn, err := pgx.Connect(t.Context(), testenv.Database(t))
		require.NoError(t, err)
		_, err = conn.Exec(t.Context(), "create table once ()")
		require.NoError(t, err)
		require.NoError(t, conn.Close(t.Context()))
	}
}
