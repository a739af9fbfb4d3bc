package source

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/reelin-dev/reelin/internal/archive/capture"
	"github.com/reelin-dev/reelin/internal/crawler/frontier"
	"github.com/reelin-dev/reelin/internal/crawler/recipe"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

const (
	rowsFile      = "rows.jsonl"
	documentsFile = "documents.jsonl"
)

// runFiles keeps a recipe's rows and documents as files of its run.
type runFiles struct {
	*Runner
	job   job
	queue *frontier.Frontier
}

func (f *runFiles) file(name, sha256 string, size int64) storage.File {
	ext := strings.TrimPrefix(path.Ext(name), ".")
	return capture.Run(f.job.RunID).File(name, f.Vault.StoreName(f.job.Settings.Store), sha256, ext, size)
}

func (f *runFiles) row(ctx context.Context, row recipe.Row) error {
	return f.queue.AddLine(ctx, rowsFile, row.Key, f.job.Mask.Content(recipe.Text(row.Values)))
}

func (f *runFiles) document(ctx context.Context, d recipe.Document) error {
	if err := f.Vault.Write(ctx, f.file(d.Name, d.SHA256, int64(len(d.Page.Content))), bytes.NewReader(d.Page.Content)); err != nil {
		return fmt.Errorf("store the document %s: %w", d.Name, err)
	}
	return f.queue.AddLine(ctx, documentsFile, d.Key, f.job.Mask.Content(recipe.Text(d.Values)))
}

// store writes out the lines of all rounds so far, also for a round that was stopped.
func (f *runFiles) store(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keepTimeout)
	defer cancel()
	if err := errors.Join(f.storeLines(ctx, rowsFile), f.storeLines(ctx, documentsFile)); err != nil {
		return fmt.Errorf("store the run's rows: %w", err)
	}
	return nil
}

func (f *runFiles) storeLines(ctx context.Context, name string) error {
	scratch := filepath.Join(f.job.Dir, name)
	file, err := os.Create(scratch)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	if err := errors.Join(f.queue.WriteLines(ctx, w, name), w.Flush(), file.Close()); err != nil {
		return err
	}
	sha256, size, err := backend.HashFile(scratch)
	if err != nil || size == 0 {
		return err
	}
	return f.Vault.Put(ctx, f.file(name, sha256, size), scratch)
}
