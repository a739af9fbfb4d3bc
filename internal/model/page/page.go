// Package page cuts lists into pages by cursor. A cursor holds the sort key of
// a page's last row, so the last page costs no more than the first.
package page

import (
	"encoding/base64"
	"encoding/json"

	"github.com/reelin-dev/reelin/internal/problem"
)

const defaultLimit = 50

// Request asks for one page.
type Request struct {
	// Cursor is empty for the first page.
	Cursor string
	// Limit is 50 when zero.
	Limit int
}

func (r Request) limit() int {
	if r.Limit <= 0 {
		return defaultLimit
	}
	return r.Limit
}

// Rows is how many rows to fetch: one more than fit, to learn if a page follows.
func (r Request) Rows() int { return r.limit() + 1 }

// Key returns the sort key in r's cursor, or first if it has none.
func Key[K any](r Request, first K) (K, error) {
	if r.Cursor == "" {
		return first, nil
	}
	var key K
	raw, err := base64.RawURLEncoding.DecodeString(r.Cursor)
	if err != nil || json.Unmarshal(raw, &key) != nil {
		return key, problem.Invalid("cursor", "cursor is not the next_cursor of this list")
	}
	return key, nil
}

// Cut returns the rows of the page, and the next page's cursor if there is one.
func Cut[Row, K any](r Request, rows []Row, key func(Row) K) ([]Row, *string) {
	if len(rows) <= r.limit() {
		return rows, nil
	}
	rows = rows[:r.limit()]
	raw, _ := json.Marshal(key(rows[len(rows)-1])) // keys are numbers and strings
	return rows, new(base64.RawURLEncoding.EncodeToString(raw))
}
