package db

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// NoRows reports whether a query for one row found none.
func NoRows(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// BadData reports whether Postgres refused a value, which it will do however
// often it is asked.
func BadData(err error) bool {
	const badValue, overLimit = "22", "54"
	return hasState(err, badValue, overLimit)
}

// Unavailable reports whether Postgres as a whole is down or takes no work, so that
// any other query would have failed too.
func Unavailable(err error) bool {
	const (
		connectionFailed = "08"
		readOnly         = "25006" // as it is during a failover
		diskFull         = "53100"
		tooManyClients   = "53300"
		stopping         = "57P"
	)
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	_, lost := errors.AsType[lostError](err)
	return unreachable || lost || errors.Is(err, pgconn.ErrConnClosed) ||
		hasState(err, connectionFailed, readOnly, diskFull, tooManyClients, stopping)
}

// hasState reports whether err has an SQLSTATE that begins with one of the prefixes.
func hasState(err error, prefixes ...string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(refusal.Code, prefix) })
}

// lostError is the failure of an open connection to Postgres. pgx returns the
// socket's own error, which looks like that of any other socket.
type lostError struct{ cause error }

func (e lostError) Error() string { return "lost the connection to the database: " + e.cause.Error() }

func (e lostError) Unwrap() error { return e.cause }

// markLosses returns a dialer whose connections fail with a lostError.
func markLosses(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return markingConn{conn}, nil
	}
}

type markingConn struct{ net.Conn }

func (c markingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	return n, markLoss(err)
}

func (c markingConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	return n, markLoss(err)
}

// markLoss leaves a passed deadline alone, since that is how pgx cancels a query.
func markLoss(err error) error {
	if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return lostError{err}
}
