package spider

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/reelin-dev/reelin/spider/internal/weburl"
)

// Mirror writes the cached pages under dir as HOST/PATH, with their content
// unchanged. A path that ends in a slash, or is HTML with no extension, becomes
// PATH/index.html. A query, and whatever else a file name cannot hold or would
// share with another, is replaced by a short hash.
func (c *DiskCache) Mirror(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	// A name is known to be a file's only once every folder is known.
	names := map[string]string{} // by cache file
	folders := map[string]bool{}
	err = c.each(ctx, func(file, abs, mime string, _ []byte) error {
		names[file] = mirrorName(abs, mime)
		for folder := path.Dir(names[file]); folder != "."; folder = path.Dir(folder) {
			folders[folder] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	written := map[string]bool{}
	return c.each(ctx, func(file, abs, _ string, content []byte) error {
		name, ok := names[file]
		if !ok {
			return nil // cached meanwhile
		}
		if folders[name] || written[name] {
			name = withHash(name, abs)
		}
		written[name] = true
		if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		return root.WriteFile(name, content, 0o666)
	})
}

func (c *DiskCache) each(ctx context.Context, f func(file, abs, mime string, content []byte) error) error {
	return filepath.WalkDir(c.dir, func(file string, _ fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil || !strings.HasSuffix(file, ".page") {
			return err
		}
		abs, header, content, err := readCached(file)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		return f(file, abs, mimeType(header.Get("Content-Type")), content)
	})
}

func mirrorName(abs, mime string) string {
	target, query, _ := strings.Cut(weburl.Target(abs), "?")
	if strings.HasSuffix(target, "/") || mime == "text/html" && path.Ext(target) == "" {
		target += "/index.html"
	}
	name := fileName(weburl.Host(abs))
	for segment := range strings.SplitSeq(target, "/") {
		if segment != "" {
			name += "/" + fileName(segment)
		}
	}
	if query != "" {
		return withHash(name, query)
	}
	return name
}

// fileName makes one segment of a URL safe to use as one.
func fileName(segment string) string {
	const maxBytes = 200
	plain, _ := url.PathUnescape(segment)
	safe := strings.Map(func(r rune) rune {
		if r < ' ' || r == '/' || r == '\\' {
			return '_'
		}
		return r
	}, plain)
	safe = strings.ToValidUTF8(safe[:min(len(safe), maxBytes)], "")
	if safe != plain || strings.Trim(safe, ".") == "" {
		return withHash("_"+safe, segment)
	}
	return safe
}

func withHash(name, of string) string {
	ext, sum := path.Ext(name), sha256.Sum256([]byte(of))
	return fmt.Sprintf("%s-%x%s", strings.TrimSuffix(name, ext), sum[:4], ext)
}
