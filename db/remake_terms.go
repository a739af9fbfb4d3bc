package db

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/pressly/goose/v3"

	"github.com/reelin-dev/reelin/internal/text/searchterm"
)

// remakeTerms is migration 13. Until then, a video's terms lacked its whole tags
// and author, and its sort title took a number for its digits.
func remakeTerms() *goose.Migration {
	return goose.NewGoMigration(13, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		// A later migration makes the listings anew, which is faster than row by row.
		if _, err := tx.ExecContext(ctx, `ALTER TABLE videos DISABLE TRIGGER list_video`); err != nil {
			return err
		}
		for after := ""; ; {
			last, err := remakeSomeTerms(ctx, tx, after)
			if err != nil {
				return fmt.Errorf("remake the search terms of videos: %w", err)
			}
			if last == "" {
				break
			}
			after = last
		}
		_, err := tx.ExecContext(ctx, `ALTER TABLE videos ENABLE TRIGGER list_video`)
		return err
	}}, nil)
}

// remakeSomeTerms returns the id of the last video that it did, or "" if none was left.
func remakeSomeTerms(ctx context.Context, tx *sql.Tx, after string) (last string, err error) {
	rows, err := selectPairs(ctx, tx, `
		SELECT id, json_build_object('title', title, 'author', author, 'tags', tags)::text
		FROM videos WHERE id > $1 ORDER BY id LIMIT 1000`, after)
	if err != nil || len(rows) == 0 {
		return "", err
	}
	var remade []map[string]any
	for _, row := range rows {
		var video struct {
			Title, Author string
			Tags          []string
		}
		if err := json.Unmarshal([]byte(row.value), &video); err != nil {
			return "", err
		}
		remade = append(remade, map[string]any{
			"id": row.key, "sort_title": searchterm.SortKey(video.Title), "terms": searchterm.Of(video.Title, video.Author, video.Tags),
		})
	}
	batch, err := json.Marshal(remade)
	if err != nil {
		return "", err
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE videos SET sort_title = remade.sort_title, terms = array_to_tsvector(remade.terms)
		FROM json_to_recordset($1::text::json) AS remade (id text, sort_title text, terms text[])
		WHERE videos.id = remade.id`, string(batch))
	return rows[len(rows)-1].key, err
}
