package recipe

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"mime"
	"net/url"
	"path"
	"strings"
	"unicode"

	"github.com/h2non/filetype"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/text/textfile"
	"github.com/reelin-dev/reelin/spider"
)

// A Document is a file that a rule asked to save. Its content is Page.Content,
// and its row says where it came from.
type Document struct {
	Row
	// Name is a safe file name, which no other content has.
	Name   string
	SHA256 string
}

// textExtensions covers what cannot be told by its first bytes.
var textExtensions = map[string]string{
	"text/html": "html", "text/plain": "txt", "text/csv": "csv", "text/xml": "xml", "application/xml": "xml", "application/json": "json",
}

func (c *Crawl) saveDocument(ctx context.Context, p *spider.Page) error {
	name, ext := fileName(p)
	if p.IsHTML() && filetype.IsSupported(ext) && !filetype.Is(p.Content, ext) {
		c.env.Warn(fmt.Errorf("%s: the site sent a web page in place of the document", httpx.Redact(p.URL)))
		return nil
	}
	if c.env.Scan != nil {
		err := c.env.Scan(ctx, bytes.NewReader(p.Content))
		if _, refused := fault.As(err); refused {
			c.env.Warn(fmt.Errorf("%s was kept out: %w", httpx.Redact(p.URL), err))
			return nil
		}
		if err != nil {
			return fmt.Errorf("scan %s for viruses: %w", httpx.Redact(p.URL), err)
		}
	}
	if kind, err := filetype.Match(p.Content); ext == "" && err == nil && kind != filetype.Unknown {
		ext = kind.Extension
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(p.Content))
	d := Document{Row: Row{Key: p.Key, Page: p, Values: map[string]any{}}, SHA256: sum}
	d.Name = fmt.Sprintf("%.12s-%s.%s", sum, cmp.Or(name, "document"), cmp.Or(ext, textExtensions[p.MIME], "bin"))
	maps.Copy(d.Values, withoutHelpers(carriedBy(&p.Request)))
	maps.Copy(d.Values, map[string]any{
		"url": p.URL, "page_url": p.Meta[metaDocument], "file": d.Name, "mime_type": p.MIME, "size_bytes": len(p.Content), "sha256": sum,
	})
	return yield(ctx, c, c.env.Document, d)
}

// fileName returns the letters and digits of what the site calls a file.
func fileName(p *spider.Page) (name, ext string) {
	_, disposition, _ := mime.ParseMediaType(p.ResponseHeader.Get("Content-Disposition"))
	if name = disposition["filename"]; name == "" {
		if u, err := url.Parse(p.URL); err == nil {
			name = path.Base(u.Path)
		}
	}
	ext = strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	if len(ext) > 8 || strings.Trim(ext, "abcdefghijklmnopqrstuvwxyz0123456789") != "" || ext == "php" || ext == "aspx" || ext == "jsp" {
		ext = ""
	}
	words := strings.FieldsFunc(strings.TrimSuffix(name, path.Ext(name)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return textfile.Cut(strings.Join(words, "-"), 120), ext
}
