package db

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/pressly/goose/v3"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/secret"
)

// maskOldRuns is migration 14. Until then, runs stored text in which few secrets
// were masked. It is masked here, while each run still has its copy of them.
func maskOldRuns() *goose.Migration {
	return goose.NewGoMigration(14, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		groups, err := selectPairs(ctx, tx, `SELECT secrets::text, array_agg(run_id)::text FROM plans WHERE secrets::text <> '{}' GROUP BY 1`)
		if err != nil {
			return fmt.Errorf("list the secrets of runs: %w", err)
		}
		for _, group := range groups {
			var secrets crawler.Secrets
			if err := json.Unmarshal([]byte(group.key), &secrets); err != nil {
				return fmt.Errorf("read the secrets of runs %.80s: %w", group.value, err)
			}
			for _, column := range oldColumns(secrets.Mask()) {
				if err := column.mask(ctx, tx, group.value); err != nil {
					return fmt.Errorf("mask %s.%s: %w", column.table, column.name, err)
				}
			}
		}
		return nil
	}}, nil)
}

// oldColumn is a column that may hold a run's secrets.
type oldColumn struct {
	table, name, sqlType string
	// ofRuns selects the rows of the runs in $1.
	ofRuns string
	hide   func(string) string
}

func oldColumns(mask *secret.Mask) []oldColumn {
	const (
		byRun     = `run_id = ANY ($1::text::text[])`
		byCrawler = `crawler_id IN (SELECT crawler_id FROM runs WHERE id = ANY ($1::text::text[]))`
	)
	maskItem := inJSON(func(item protocol.Item) protocol.Item { return item.Masked(mask) })
	showItem := inJSON(func(item protocol.Item) protocol.Item { return item.Shown(mask) })
	return []oldColumn{
		{"log_lines", "text", "text", byRun, mask.Message},
		{"runs", "error", "text", `id = ANY ($1::text::text[])`, mask.Message},
		{"rounds", "error", "text", byRun, mask.Message},
		{"rounds", "progress", "jsonb", byRun, inJSON(func(progress map[string]any) map[string]any {
			if message, ok := progress["message"].(string); ok {
				progress["message"] = mask.Message(message)
			}
			return progress
		})},
		{"items", "message", "text", byRun, mask.Message},
		{"items", "data", "jsonb", byRun, maskItem},
		{"copies", "data", "jsonb", byCrawler, showItem},
		{"videos", "detail_url", "text", byCrawler, mask.Link},
		{"videos", "description", "text", byCrawler, mask.Content},
	}
}

// inJSON makes a function on values one on their JSON. It returns the very text
// that it was given if nothing changes.
func inJSON[T any](change func(T) T) func(string) string {
	return func(text string) string {
		var value T
		if json.Unmarshal([]byte(text), &value) != nil {
			return text
		}
		before, _ := json.Marshal(value) // it was read from JSON
		after, _ := json.Marshal(change(value))
		if string(after) == string(before) {
			return text
		}
		return string(after)
	}
}

// mask reads the column through a cursor, since a log may not fit in memory.
func (c oldColumn) mask(ctx context.Context, tx *sql.Tx, runIDs string) error {
	declare := fmt.Sprintf(`DECLARE old CURSOR FOR SELECT ctid::text, %s::text FROM %s WHERE %s`, c.name, c.table, c.ofRuns)
	update := fmt.Sprintf(`UPDATE %s SET %s = $2::text::%s WHERE ctid = $1::text::tid`, c.table, c.name, c.sqlType)
	if _, err := tx.ExecContext(ctx, declare, runIDs); err != nil {
		return err
	}
	for {
		rows, err := selectPairs(ctx, tx, `FETCH 1000 FROM old`)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			_, err := tx.ExecContext(ctx, `CLOSE old`)
			return err
		}
		for _, row := range rows {
			masked := c.hide(row.value)
			if masked == row.value {
				continue
			}
			if _, err := tx.ExecContext(ctx, update, row.key, masked); err != nil {
				return err
			}
		}
	}
}

type pair struct{ key, value string }

func selectPairs(ctx context.Context, tx *sql.Tx, query string, args ...any) ([]pair, error) {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var pairs []pair
	for rows.Next() {
		var p pair
		if err := rows.Scan(&p.key, &p.value); err != nil {
			return nil, err
		}
		pairs = append(pairs, p)
	}
	return pairs, rows.Err()
}
