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
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

const (
	rowsFile      = "rows.jsonl"
	documentsFile = "documents.jsonl"
)

// A harvest keeps a recipe's rows and documents as files of its run.
type harvest struct {
	*Runner
	job   job
	queue *frontier.Frontier
	warn  func(error)
}

func (h *harvest) file(name, sha256 string, size int64) storage.File {
	ext := strings.TrimPrefix(path.Ext(name), ".")
	return capture.Run(h.job.RunID).File(name, h.Vault.StoreName(h.job.Settings.Store), sha256, ext, size)
}

func (h *harvest) row(ctx context.Context, row recipe.Row) error {
	return h.queue.AddLine(ctx, rowsFile, row.Key, h.job.Mask.Content(recipe.Text(row.Values)))
}

func (h *harvest) document(ctx context.Context, d recipe.Document) error {
	if h.job.Settings.VirusScan {
		err := h.Scanner.Scan(ctx, bytes.NewReader(d.Page.Content))
		if _, refused := fault.As(err); refused {
			h.warn(fmt.Errorf("%s was kept out: %w", httpx.Redact(d.Page.URL), err))
			return nil
		} else if err != nil {
			return err
		}
	}
	if err := h.Vault.Write(ctx, h.file(d.Name, d.SHA256, int64(len(d.Page.Content))), bytes.NewReader(d.Page.Content)); err != nil {
		return err
	}
	return h.queue.AddLine(ctx, documentsFile, d.Key, h.job.Mask.Content(recipe.Text(d.Values)))
}

// store writes out the lines of all rounds so far, also for a round that was stopped.
func (h *harvest) store(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keepTimeout)
	defer cancel()
	return errors.Join(h.storeLines(ctx, rowsFile), h.storeLines(ctx, documentsFile))
}

func (h *harvest) storeLines(ctx context.Context, name string) error {
	scratch := filepath.Join(h.job.Dir, name)
	file, err := os.Create(scratch)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	if err := errors.Join(h.queue.WriteLines(ctx, w, name), w.Flush(), file.Close()); err != nil {
		return err
	}
	sha256, size, err := backend.HashFile(scratch)
	if err != nil || size == 0 {
		return err
	}
	return h.Vault.Put(ctx, h.file(name, sha256, size), scratch)
}
