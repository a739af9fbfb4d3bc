// Package saved keeps exports that follow the library.
//
// Triggers mark every export when the library changes. A pass then compares the
// whole folder with the library, so a pass that is lost or repeated does no harm.
package saved

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/library/export"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/problem"
)

const maxExports = 100

// Exports is the library's saved exports.
type Exports struct {
	Pool    *pgxpool.Pool
	Library *library.Library
	// Reserved are the folders that reelin clears up, where no export may be.
	Reserved []string
}

func (e *Exports) queries() *dbgen.Queries { return dbgen.New(e.Pool) }

// Add saves an export, and makes its folder. A worker then fills it.
func (e *Exports) Add(ctx context.Context, in model.ExportInput) (model.Export, error) {
	return e.save(ctx, dbgen.Export{ID: strings.ToLower(rand.Text()[:10])}, in)
}

// Replace gives an export other settings. Jellyfin's key stays, unless another
// key or another address is given.
func (e *Exports) Replace(ctx context.Context, id string, in model.ExportInput) (model.Export, error) {
	row, err := e.row(ctx, id)
	if err != nil {
		return model.Export{}, err
	}
	return e.save(ctx, row.Export, in)
}

func (e *Exports) save(ctx context.Context, old dbgen.Export, in model.ExportInput) (model.Export, error) {
	in, key, err := e.check(ctx, old, in)
	if err != nil {
		return model.Export{}, err
	}
	err = db.InTx(ctx, e.Pool, func(q *dbgen.Queries) error {
		if err := requireRoom(ctx, q, old.ID, in.Folder); err != nil {
			return err
		}
		if err := export.MakeFolder(in.Folder); err != nil {
			return problem.Invalid("folder", "%v", err)
		}
		if err := q.SaveExport(ctx, dbgen.SaveExportParams{ID: old.ID, Folder: in.Folder, Request: in, JellyfinKey: key}); err != nil {
			return fmt.Errorf("save the export: %w", err)
		}
		return hurry(ctx, q, old.ID)
	})
	if err != nil {
		return model.Export{}, err
	}
	return e.Get(ctx, old.ID)
}

// check returns a request as it is stored, and Jellyfin's key apart from it.
func (e *Exports) check(ctx context.Context, old dbgen.Export, in model.ExportInput) (_ model.ExportInput, key string, err error) {
	if in.Folder = strings.TrimSpace(in.Folder); !filepath.IsAbs(in.Folder) {
		return in, "", problem.Invalid("folder", "%q is not an absolute path", in.Folder)
	}
	in.Folder = filepath.Clean(in.Folder)
	for _, reserved := range e.Reserved {
		if reserved != "" && isWithin(in.Folder, reserved) {
			return in, "", problem.Invalid("folder", "%s is within %s, which reelin manages; choose a folder beside it", in.Folder, reserved)
		}
	}
	if _, err := templateOf(in); err != nil {
		return in, "", problem.Invalid("template", "%v", err)
	}
	if in.VideoIds != nil {
		if err := e.checkIDs(ctx, in); err != nil {
			return in, "", err
		}
	}
	return checkJellyfin(old, in)
}

func (e *Exports) checkIDs(ctx context.Context, in model.ExportInput) error {
	if len(export.Conditions(optional.Value(in.Filter))) > 0 {
		return problem.Invalid("video_ids", "give the videos' ids or a filter, not both")
	}
	known, err := e.Library.Known(ctx, *in.VideoIds)
	if err != nil {
		return err
	}
	for _, id := range *in.VideoIds {
		if _, ok := known[id]; !ok {
			return problem.Invalid("video_ids", "there is no video %q", id)
		}
	}
	return nil
}

func templateOf(in model.ExportInput) (export.Template, error) {
	return export.ParseTemplate(optional.Value(in.Layout), optional.Value(in.Template))
}

// requireRoom refuses a folder that another export has, or is in, or holds.
func requireRoom(ctx context.Context, q *dbgen.Queries, id, folder string) error {
	if err := q.LockExports(ctx); err != nil {
		return fmt.Errorf("lock the exports: %w", err)
	}
	rows, err := q.ListExports(ctx, "")
	if err != nil {
		return fmt.Errorf("list the exports: %w", err)
	}
	others := 0
	for _, row := range rows {
		other := row.Export
		if other.ID == id {
			continue
		}
		if isWithin(folder, other.Folder) || isWithin(other.Folder, folder) {
			return problem.Conflict("export %s has the folder %s; change that export, or choose a folder beside it", other.ID, other.Folder)
		}
		others++
	}
	if others >= maxExports {
		return problem.Conflict("there are %d exports, which is the limit; remove one first", others)
	}
	return nil
}

// isWithin reports whether path is dir or leads into it.
func isWithin(path, dir string) bool {
	relative, err := filepath.Rel(resolve(dir), resolve(path))
	return err == nil && filepath.IsLocal(relative)
}

// resolve follows the links in as much of an absolute path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

// Hurry has a worker go over an export's folder now, and then tell Jellyfin.
func (e *Exports) Hurry(ctx context.Context, id string) (model.Export, error) {
	if err := hurry(ctx, e.queries(), id); err != nil {
		return model.Export{}, err
	}
	return e.Get(ctx, id)
}

func hurry(ctx context.Context, q *dbgen.Queries, id string) error {
	if _, err := q.HurryExport(ctx, id); err != nil {
		return fmt.Errorf("mark export %s as due: %w", id, err)
	}
	return nil
}

// Remove forgets an export. Its folder stays as it is.
func (e *Exports) Remove(ctx context.Context, id string) error {
	removed, err := e.queries().DeleteExport(ctx, id)
	if err != nil {
		return fmt.Errorf("remove export %s: %w", id, err)
	}
	if removed == 0 {
		return problem.NotFound("export", id)
	}
	return nil
}

// List returns every export, oldest first.
func (e *Exports) List(ctx context.Context) (model.ExportList, error) {
	rows, err := e.queries().ListExports(ctx, "")
	if err != nil {
		return model.ExportList{}, fmt.Errorf("list the exports: %w", err)
	}
	list := model.ExportList{Exports: make([]model.Export, len(rows))}
	for i, row := range rows {
		list.Exports[i] = describe(row)
	}
	return list, nil
}

// Get returns one export.
func (e *Exports) Get(ctx context.Context, id string) (model.Export, error) {
	row, err := e.row(ctx, id)
	return describe(row), err
}

func (e *Exports) row(ctx context.Context, id string) (dbgen.ListExportsRow, error) {
	rows, err := e.queries().ListExports(ctx, id)
	if err != nil {
		return dbgen.ListExportsRow{}, fmt.Errorf("look up export %s: %w", id, err)
	}
	if len(rows) == 0 || id == "" {
		return dbgen.ListExportsRow{}, problem.NotFound("export", id)
	}
	return rows[0], nil
}

func describe(row dbgen.ListExportsRow) model.Export {
	saved, in := row.Export, row.Export.Request
	layout := cmp.Or(optional.Value(in.Layout), model.ExportLayoutMovies)
	described := model.Export{
		ID: saved.ID, Folder: saved.Folder, Layout: layout, Template: optional.Value(in.Template), Copy: optional.Value(in.Copy),
		Filter: optional.Value(in.Filter), VideoIds: in.VideoIds, JellyfinURL: optional.Value(in.JellyfinURL), JellyfinError: saved.JellyfinError,
		State: model.ExportStateCurrent, Report: saved.Report, SyncedAt: saved.SyncedAt, CreatedAt: saved.CreatedAt,
	}
	described.Report.Problems = append([]string{}, saved.Report.Problems...)
	described.Report.Kept = append([]string{}, saved.Report.Kept...)
	// Jellyfin is told at once after a change of the export, and else in its own time.
	awaitsJellyfin := saved.RefreshDue && saved.RefreshedAt == nil && saved.JellyfinError == ""
	switch {
	case row.Outdated || saved.StartedAt != nil || awaitsJellyfin:
		described.State = model.ExportStatePending
	case len(saved.Report.Problems) > 0 || saved.JellyfinError != "":
		described.State = model.ExportStateFailed
	}
	return described
}
