package db

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
)

// InTx runs fn in a transaction, which commits if fn returns nil. fn must use
// only q: taking a second connection from a full pool would deadlock.
func InTx(ctx context.Context, pool *pgxpool.Pool, fn func(q *dbgen.Queries) error) error {
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return fn(dbgen.New(tx)) })
}

// NoRows reports whether a query for one row found none.
func NoRows(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// BadData reports whether Postgres refused a value (SQLSTATE classes 22 and
// 54), which it will do however often it is asked.
func BadData(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (strings.HasPrefix(refusal.Code, "22") || strings.HasPrefix(refusal.Code, "54"))
}

// Away reports whether Postgres could not be reached, or ended the connection
// as it does when it stops (SQLSTATE class 57P).
func Away(err error) bool {
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	farewell, told := errors.AsType[*pgconn.PgError](err)
	return unreachable || told && strings.HasPrefix(farewell.Code, "57P")
}

// Tailored runs queries whose filters are optional. Each is planned for its
// actual arguments, so that the filters left out cost nothing.
func Tailored(ctx context.Context, pool *pgxpool.Pool, fn func(q *dbgen.Queries) error) error {
	return InTx(ctx, pool, func(q *dbgen.Queries) error {
		if err := q.PlanForArguments(ctx); err != nil {
			return err
		}
		return fn(q)
	})
}
