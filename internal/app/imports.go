package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/crawler/schedule"
	"github.com/reelin-dev/reelin/internal/crawler/source"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/problem"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// ImportItems starts a run of the given items and links. key is an idempotency
// key, or empty.
func (a *App) ImportItems(ctx context.Context, in model.ImportInput, key string) (model.Run, error) {
	var list source.List
	links := optional.Value(in.Urls)
	forYtdlp, err := a.chooser().WantYtdlp(ctx, optional.Value(in.Via), in.Secrets, links)
	if err != nil {
		return model.Run{}, problem.Invalid("secrets.ytdlp_args", "%v", err)
	}
	for i, link := range links {
		add := list.AddURL
		if forYtdlp[i] {
			add = list.AddForYtdlp
		}
		if err := add(link); err != nil {
			return model.Run{}, problem.Invalid(fmt.Sprintf("urls.%d", i), "URL %d: %v", i+1, err)
		}
	}
	for i, item := range optional.Value(in.Items) {
		if err := list.AddJSON(item); err != nil {
			return model.Run{}, problem.Invalid(fmt.Sprintf("items.%d", i), "item %d: %v", i+1, err)
		}
	}
	if list.Len() == 0 {
		return model.Run{}, problem.Invalid("urls", "give at least one of urls and items")
	}
	run := runs.Import(crawler.ImportCrawler, model.TriggerImport, model.CrawlerKindList, list.Bytes())
	if err := a.configure(&run.Settings, &run.Secrets, in.Settings, in.Secrets); err != nil {
		return model.Run{}, err
	}
	run.Key, run.Settings.AllowPrivate = key, optional.Value(in.AllowPrivate)
	return a.start(ctx, run)
}

// ImportFolders starts a run of files and folders on this machine, or returns
// the run of the same ones that is under way. With a schedule, it saves them first.
func (a *App) ImportFolders(ctx context.Context, in model.FolderInput, key string) (model.Run, error) {
	paths := make([]string, len(in.Paths))
	for i, path := range in.Paths {
		field := fmt.Sprintf("paths.%d", i)
		if !filepath.IsAbs(path) {
			return model.Run{}, problem.Invalid(field, "%q is not an absolute path", path)
		}
		if _, err := os.Stat(path); err != nil {
			return model.Run{}, problem.Invalid(field, "cannot import %q: %v", path, errors.Unwrap(err))
		}
		paths[i] = filepath.Clean(path)
	}
	if in.Schedule != nil {
		return a.scheduleFolders(ctx, paths, in, key)
	}
	run := runs.Import(crawler.ImportCrawler, model.TriggerImport, model.CrawlerKindFolder, source.Folders(paths))
	if err := a.configure(&run.Settings, &run.Secrets, in.Settings, nil); err != nil {
		return model.Run{}, err
	}
	run.Key, run.Settings.CopyFiles = key, optional.Value(in.Copy)
	underWay, err := a.queries().FindFolderRun(ctx, run.Source)
	if db.NoRows(err) {
		return a.start(ctx, run)
	}
	if err != nil {
		return model.Run{}, fmt.Errorf("look for an import of these paths: %w", err)
	}
	underWay.Settings.AllowPrivate = false // the server's, not the request's
	if !reflect.DeepEqual(underWay.Settings, run.Settings) {
		return model.Run{}, problem.Conflict("run %s is importing these paths with other settings; let it finish, or cancel it", underWay.ID)
	}
	return a.storedRun(ctx, underWay.ID)
}

// scheduleFolders saves folders as a crawler with a schedule, or updates the
// crawler of the same ones, and starts a run of it unless one is under way.
func (a *App) scheduleFolders(ctx context.Context, paths []string, in model.FolderInput, key string) (model.Run, error) {
	if _, err := (schedule.Spec{}).With(*in.Schedule); err != nil {
		return model.Run{}, err
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	text, err := source.SavedFolders{Folders: paths, Copy: optional.Value(in.Copy)}.Text()
	if err != nil {
		return model.Run{}, fmt.Errorf("write down the folders: %w", err)
	}
	origin := paths[0]
	if len(paths) > 1 {
		origin = fmt.Sprintf("%s and others (%s)", paths[0], shortHash(string(source.Folders(paths))))
	}
	saved, _, err := a.RegisterCrawler(ctx, model.CrawlerInput{
		SourceBase64: &text, FileName: new(source.SavedFoldersFile), Origin: &origin, Settings: in.Settings,
	})
	if err != nil {
		return model.Run{}, err
	}
	if saved, err = a.SetSchedule(ctx, saved.ID, *in.Schedule); err != nil {
		return model.Run{}, err
	}
	run, err := a.StartRun(ctx, saved.ID, model.RunInput{}, key)
	if busy, refused := problem.As(err); refused && busy.RunID != "" {
		return a.storedRun(ctx, busy.RunID)
	}
	return run, err
}

// SavedFolders lists the crawlers that scan folders.
func (a *App) SavedFolders(ctx context.Context) ([]model.Crawler, error) {
	ids, err := a.queries().ListFolderCrawlerIDs(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the saved folders: %w", err)
	}
	var saved []model.Crawler
	for _, id := range ids {
		c, err := a.Crawler(ctx, id)
		if _, removed := problem.As(err); removed {
			continue
		} else if err != nil {
			return nil, err
		}
		saved = append(saved, c)
	}
	return saved, nil
}

// ImportUpload starts a run of the one video that content holds.
func (a *App) ImportUpload(ctx context.Context, title string, content io.Reader, key string) (model.Run, error) {
	id, err := a.queries().GetRunIDByKey(ctx, crawler.ImportCrawler, &key)
	if err == nil {
		return a.storedRun(ctx, id)
	}
	if !db.NoRows(err) {
		return model.Run{}, fmt.Errorf("look for an earlier upload with this key: %w", err)
	}
	title = strings.TrimSpace(textfile.Clean(title))
	if title == "" {
		return model.Run{}, problem.Invalid("title", "title is missing or blank")
	}
	if err := os.MkdirAll(a.UploadDir, 0o700); err != nil {
		return model.Run{}, fmt.Errorf("make the folder for uploads: %w", err)
	}
	file, err := os.CreateTemp(a.UploadDir, "upload-")
	if err != nil {
		return model.Run{}, fmt.Errorf("make a file for the upload: %w", err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	size, err := io.Copy(file, content)
	_, onDisk := errors.AsType[*fs.PathError](err)
	switch {
	case onDisk && !errors.Is(err, io.ErrUnexpectedEOF):
		return model.Run{}, fmt.Errorf("save the upload: %w", err)
	case err != nil:
		return model.Run{}, problem.Invalid("body", "the upload did not arrive whole: %v", err)
	case size == 0:
		return model.Run{}, problem.Invalid("body", "the upload is empty; send the video's bytes as the request body")
	}

	run := runs.Import(crawler.ImportCrawler, model.TriggerImport, model.CrawlerKindList, nil)
	run.Key = key
	item := protocol.Item{SourceID: "upload-" + strings.ToLower(rand.Text()), Metadata: protocol.Metadata{Title: title}}
	return a.startWith(ctx, run, item, func(owner storage.Owner) error {
		return source.Stage(ctx, a.Vault, owner, storage.Media, a.Vault.StoreName(""), file.Name())
	})
}

// startWith starts a run of one item, whose file give hands to it.
func (a *App) startWith(ctx context.Context, run runs.NewRun, item protocol.Item, give func(storage.Owner) error) (model.Run, error) {
	id, err := a.Ledger.NewItemID(ctx)
	if err != nil {
		return model.Run{}, fmt.Errorf("reserve an id for %q: %w", item.Title, err)
	}
	if err := give(storage.Item(id)); err != nil {
		return model.Run{}, fmt.Errorf("store the file of %q: %w", item.Title, err)
	}
	item.MediaLocalFile = "stored"
	run.Given = &runs.NewItem{ID: id, Item: item}
	return a.start(ctx, run)
}
