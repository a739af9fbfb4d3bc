package db

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/internal/gen/dbgen"
)

// InTx runs fn in a transaction, which commits if fn returns nil. fn must use
// only q: taking a second connection from a full pool would deadlock.
func InTx(ctx context.Context, pool *pgxpool.Pool, fn func(q *dbgen.Queries) error) error {
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return fn(dbgen.New(tx)) })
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
