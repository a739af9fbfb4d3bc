package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"strings"

	"github.com/reelin-dev/reelin/internal/archive"
	"github.com/reelin-dev/reelin/internal/domainscan"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
	"github.com/reelin-dev/reelin/internal/stack"
)

// storedArchive matches the id of a run or a scan.
var storedArchive = regexp.MustCompile(`^(\d{8}T\d{6}Z|` + domainscan.IDPrefix + `)[\w-]*$`)

// withArchive opens the archive that an argument names for the time of use.
func (p *program) withArchive(ctx context.Context, arg string, use func(*archive.Reader) error) error {
	hint := "it holds no *.warc or *.warc.gz file with a readable capture"
	files, err := archive.Files(arg)
	switch {
	case errors.Is(err, fs.ErrNotExist) && storedArchive.MatchString(arg):
		api, err := p.connect(ctx, stack.Read)
		if err != nil {
			return err
		}
		defer api.Close()
		if files, err = api.archiveFiles(ctx, arg); err != nil {
			return err
		}
		hint = "it was not started with --archive, or has not stored its files yet"
	case errors.Is(err, fs.ErrNotExist):
		return usagef("%s: no such file or folder. %s", arg, archiveArgument)
	case err != nil:
		return err
	}
	r, err := archive.Open(ctx, files, p.warn)
	if err != nil {
		return err
	}
	if r.Empty() {
		return fmt.Errorf("%s has no archive: %s", arg, hint)
	}
	return use(r)
}

func (p *program) warn(err error) { p.notef("warning: %v", err) }

// archiveFiles lists the files of a run or a scan, which are read by range.
func (c *client) archiveFiles(ctx context.Context, id string) ([]archive.File, error) {
	var list model.RunFileList
	var err error
	get := c.GetRunFile
	if strings.HasPrefix(id, domainscan.IDPrefix) {
		get = c.GetScanFile
		list, err = decode[model.RunFileList](c.ListScanFiles(ctx, id))
	} else {
		list, err = decode[model.RunFileList](c.ListRunFiles(ctx, id, &model.ListRunFilesParams{Earlier: new(true)}))
	}
	files := make([]archive.File, len(list.Files))
	for i, f := range list.Files {
		files[i] = archive.File{
			Name: f.Name, Size: f.SizeBytes, Earlier: f.EarlierRunID != nil,
			Open: func(ctx context.Context, offset int64) (io.ReadCloser, error) {
				resp, err := get(ctx, cmp.Or(optional.Value(f.EarlierRunID), id), f.Name, func(_ context.Context, req *http.Request) error {
					if offset > 0 {
						req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
					}
					return nil
				})
				if err != nil {
					return nil, err
				}
				if resp.StatusCode != http.StatusPartialContent { // a proxy on the way may drop the range
					if _, err := io.CopyN(io.Discard, resp.Body, offset); err != nil {
						return nil, errors.Join(err, resp.Body.Close())
					}
				}
				return resp.Body, nil
			},
		}
	}
	return files, err
}
