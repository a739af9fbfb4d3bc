package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/library/export"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/stack"
	"github.com/reelin-dev/reelin/internal/text/units"
)

// The formats of an export.
const (
	asFolder    = "nfo"
	asJSONLines = "jsonl"
	asCSV       = "csv"
)

func newVideoExportCommand(p *program) *cobra.Command {
	var (
		query  videoQuery
		format string
		layout model.ExportInput
	)
	cmd := &cobra.Command{
		Use:   "export [DIR|FILE]",
		Short: "Write a folder for Jellyfin and Kodi, or a table of the videos",
		Long: `Write a folder for Jellyfin and Kodi, or a table of the videos.

A folder gets readable names, NFO files, posters and subtitles. Videos are hard
links where that is possible. A second export writes only what has changed, and
removes what has left the library; "reelin export add" does that by itself. A
table goes to FILE or stdout.`,
		Example: "  reelin video export ~/Videos/birds --crawler birds\n  reelin video export library.csv\n  reelin video export --format jsonl",
		RunE: func(cmd *cobra.Command, args []string) error {
			to := strings.Join(args, "")
			if ext := strings.ToLower(filepath.Ext(to)); format == "" && (ext == "."+asJSONLines || ext == "."+asCSV) {
				format = ext[1:]
			}
			toStdout := to == "" || to == "-"
			switch {
			case format == asCSV && toStdout && p.json:
				return usagef("--json and --format csv both want stdout; name a FILE for the table")
			case format == asCSV || format == asJSONLines:
				return p.exportTable(cmd.Context(), query, format, when(!toStdout, to))
			case toStdout:
				return usagef("export needs DIR, or --format jsonl or csv")
			}
			return p.exportFolder(cmd.Context(), query, to, layout)
		},
	}
	cmd.Flags().Var(config.OneOf(&format, asFolder, asJSONLines, asCSV), "format", "the `FORMAT`: nfo (a folder), jsonl or csv (default: by the name's extension, else nfo)")
	declareLayout(cmd.Flags(), &layout)
	query.declare(cmd.Flags())
	return cmd
}

// exportTable writes to a file, whole or not at all, or to stdout if name is
// empty. In a folder, the table is named videos.
func (p *program) exportTable(ctx context.Context, query videoQuery, format, name string) error {
	api, err := p.connect(ctx, stack.Read)
	if err != nil {
		return err
	}
	videos, err := query.videos(ctx, api)
	api.Close()
	if err != nil {
		return err
	}
	var text strings.Builder
	write := export.JSONLines
	if format == asCSV {
		write = export.CSV
	}
	err = write(&text, func(yield func(model.Video, error) bool) {
		for _, video := range videos {
			if !yield(video, nil) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	if name == "" {
		_, err := io.WriteString(p.stdout, p.exact(text.String()))
		return stdoutError(err)
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		name = filepath.Join(name, "videos."+format)
	}
	if err := writeFile(name, text.String()); err != nil {
		return err
	}
	return p.print(map[string]any{"path": name, "count": len(videos)}, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %s to %s.\n", units.Count(len(videos), "video"), term.Clean(name))
	})
}

// folderExport is what an export did to a folder.
type folderExport struct {
	Videos []export.Result `json:"videos"`
	// Removed are the ids of the videos that had left the library.
	Removed []string `json:"removed"`
}

func (p *program) exportFolder(ctx context.Context, query videoQuery, dir string, layout model.ExportInput) error {
	template, err := export.ParseTemplate(optional.Value(layout.Layout), optional.Value(layout.Template))
	if err != nil {
		return usageError{err}
	}
	var failed int
	err = ask(ctx, p, stack.Read, func(api *client) (result folderExport, err error) {
		videos, err := query.videos(ctx, api)
		if err != nil {
			return result, err
		}
		if optional.Value(layout.Layout) == model.ExportLayoutShows { // a day's episodes are numbered as they came
			slices.SortStableFunc(videos, func(a, b model.Video) int { return a.CreatedAt.Compare(b.CreatedAt) })
		}
		folder, err := openFolder(api, dir, template, optional.Value(layout.Copy))
		if err != nil {
			return result, err
		}
		defer func() { err = errors.Join(err, folder.Close()) }()
		if result.Videos, err = p.exportEach(ctx, folder, videos); err != nil {
			return result, err
		}
		failed = len(videos) - len(result.Videos)
		result.Removed, err = p.removeFormer(ctx, api, folder)
		return result, err
	}, func(w io.Writer, result folderExport) {
		count := map[export.Outcome]int{}
		for _, r := range result.Videos {
			count[r.Outcome]++
		}
		fmt.Fprintf(w, "%s in %s: %d linked, %d copied, %d unchanged%s%s\n", units.Count(len(result.Videos), "video"), term.Clean(dir),
			count[export.Linked], count[export.Copied], count[export.Unchanged],
			when(count[export.Renamed] > 0, fmt.Sprintf(", %d renamed", count[export.Renamed])),
			when(len(result.Removed) > 0, fmt.Sprintf("; %d removed", len(result.Removed))))
	})
	if err == nil && failed > 0 {
		return fmt.Errorf("%s could not be exported", units.Count(failed, "video"))
	}
	return err
}

func openFolder(api *client, dir string, template export.Template, copyFiles bool) (*export.Folder, error) {
	if err := export.MakeFolder(dir); err != nil {
		return nil, err
	}
	return export.OpenFolder(dir, export.Options{
		Template: template,
		Media: func(ctx context.Context, v model.Video) (io.ReadCloser, error) {
			return openBody(api.GetVideoMedia(ctx, v.ID))
		},
		Thumbnail: func(ctx context.Context, v model.Video) (io.ReadCloser, error) {
			return openBody(api.GetVideoThumbnail(ctx, v.ID))
		},
		Subtitle: func(ctx context.Context, v model.Video, id string) (io.ReadCloser, error) {
			return openBody(api.GetVideoSubtitle(ctx, v.ID, id))
		},
		Copy: copyFiles || !api.link.Local,
	})
}

// removeFormer removes the videos that have left the library, and returns their
// ids. Those that only this export's filters leave out stay.
func (p *program) removeFormer(ctx context.Context, api *client, folder *export.Folder) ([]string, error) {
	const idsPerRequest = 200
	removed := []string{}
	for ids := range slices.Chunk(folder.Others(), idsPerRequest) {
		former, err := decode[model.FormerVideoList](api.ListFormerVideos(ctx, &model.ListFormerVideosParams{ID: ids}))
		if err != nil {
			return nil, err
		}
		for _, video := range former.Videos {
			removed = append(removed, video.ID)
		}
	}
	kept, err := folder.Remove(removed)
	for _, name := range kept {
		p.notef("Left as you edited it: %s", name)
	}
	return removed, err
}

// exportEach goes on past a video that fails, unless the rest would fail too.
func (p *program) exportEach(ctx context.Context, folder *export.Folder, videos []model.Video) ([]export.Result, error) {
	board := p.stderr.NewBoard()
	defer board.Close()
	results := []export.Result{}
	for i, video := range videos {
		board.Show(term.Row{Label: video.Title, Note: fmt.Sprintf("%d of %d", i+1, len(videos)), Done: int64(i), Total: int64(len(videos))})
		result, err := folder.Add(ctx, video)
		_, lost := errors.AsType[unreachableError](err)
		switch {
		case err == nil:
			results = append(results, result)
		case ctx.Err() != nil, lost, errors.Is(err, syscall.ENOSPC):
			return nil, err
		default:
			p.notef("Not exported: %s (%s): %v", term.Shorten(video.Title, 60), video.ID, err)
		}
		for _, name := range result.Kept {
			p.notef("Left as you edited it: %s", name)
		}
	}
	return results, nil
}

// openBody returns the answer of a call as a file would be opened.
func openBody(resp *http.Response, err error) (io.ReadCloser, error) {
	if problem, missing := refusal(err, http.StatusNotFound); missing {
		return nil, fmt.Errorf("%s: %w", problem.Detail, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}
